package health

import (
	"math"
	"slices"

	"github.com/mpibench/mpibench/internal/judge/health/matrix"
	"github.com/mpibench/mpibench/results"
)

const (
	// A suspect is named after leastRetests bad ones, or more where readings are noisy.
	// After mostRetests it is given up as undecided, or after twice as many if most controls do better.
	leastRetests, mostRetests = 3, 8
	// nearly is the ratio within which two readings are about as bad.
	nearly = 1.15
)

// stage is where a suspect's retests stand. One good retest ends the suspicion, so that needs no stage.
type stage int

const (
	open stage = iota
	confirmed
	givenUp // sound pairs did as badly, or it varied with the streams beside it
)

// trial is what a suspect's retests show.
type trial struct {
	stage stage
	// retests counts those that bear on it, and alone those of them that had the network to themselves.
	retests, alone int
	// mostAtOnce is how many retests may run beside its next one. Zero means any number.
	mostAtOnce int
}

// control is the health of a sound pair that was measured alone, just after a round of retests.
type control struct{ bandwidth, latency float64 }

// controls are keyed by the round that each follows.
type controls map[int]control

func controlsOf(rails []*network) controls {
	all := controls{}
	for _, n := range rails {
		for _, r := range n.Readings {
			if r.Pair.Purpose == results.PurposeControl && r.Mbit > 0 {
				bandwidth, _ := slow.ofReading(n, r)
				latency, _ := laggard.ofReading(n, r)
				all[r.Pair.Round-1] = control{bandwidth, latency}
			}
		}
	}
	return all
}

// try weighs a suspect's retests.
func (s *suspect) try(controls controls) {
	switch {
	case s.survey == nil:
		s.stage = confirmed
		return
	case s.net.Imported:
		s.stage = confirmed
		if s.scope != onePort || !slices.ContainsFunc(s.readings(), s.hasPartner) {
			s.stage = givenUp
		}
		return
	}
	retests, made := s.bearingRetests()
	var own, beside []float64
	for _, r := range retests {
		health, _ := s.symptom.ofReading(s.net, r)
		own = append(own, health)
		s.alone += int(passes(r.Pair.AtOnce <= 1))
		if c, followed := controls[r.Pair.Round]; followed && s.symptom.control != nil {
			beside = append(beside, s.symptom.control(c))
		}
	}
	s.retests = len(own)
	steady := !s.symptom.sharesLinks || s.isSteady(retests, own)
	if !steady && len(retests) > 0 {
		s.mostAtOnce = max(slices.MinFunc(retests, byCrowd).Pair.AtOnce/2, 1)
	}
	switch {
	case s.retests >= s.retestsNeeded() && steady && s.standsOut(own, beside), made == 0 && s.surveyConvicts():
		s.stage = confirmed
	case len(beside) >= mostRetests && !s.mayStandOut(own, beside), made >= 2*mostRetests:
		s.stage = givenUp
	}
}

// surveyConvicts reports whether a finished check, which made no retest of a limit, shows without one that the limit
// is missed: as many of its readings do as retests would have to, and shared links account for none of those.
func (s *suspect) surveyConvicts() bool {
	if !s.net.isOver || !s.symptom.isUsersLimit || s.scope == onePair {
		return false
	}
	telling := slices.DeleteFunc(s.readings(), func(r matrix.Reading) bool {
		return !s.survey.isBad(r) || s.survey.inTraffic(r) || s.scope == onePort && !s.hasPartner(r)
	})
	return len(telling) >= s.retestsNeeded()
}

func byCrowd(a, b matrix.Reading) int { return a.Pair.AtOnce - b.Pair.AtOnce }

// hasPartner reports whether a reading of a suspect port was made with a peer that has done well.
func (s *suspect) hasPartner(r matrix.Reading) bool {
	role := matrix.Receiver
	if r.To == s.port {
		role = matrix.Sender
	}
	peer := r.Peer(s.port)
	return s.survey.isPartner(peer, role) || s.net.Ports[peer].Trusted && !s.net.accused[role][peer]
}

// bearingRetests returns the retests that show the symptom and that no other port accounts for,
// and counts all that were made.
func (s *suspect) bearingRetests() (bearing []matrix.Reading, made int) {
	for _, p := range s.paths {
		for _, r := range s.survey.badSince(p) {
			made += int(passes(r.IsRetest()))
			if r.IsRetest() && s.survey.isBad(r) && (s.scope != onePort || s.hasPartner(r)) {
				bearing = append(bearing, r)
			}
		}
	}
	for _, role := range s.roles {
		made = max(made, s.survey.side(s.port, role).retests)
	}
	return bearing, made
}

// isSteady reports whether the retests' figure is the suspect's own. Retests that run together may share a link
// that nobody knows of, and would then do better among half as many.
func (s *suspect) isSteady(retests []matrix.Reading, healths []float64) bool {
	var nearBest []matrix.Reading
	for i, r := range retests {
		if r.Pair.AtOnce <= 1 {
			return true
		}
		if nearly*healths[i] >= s.health {
			nearBest = append(nearBest, r)
		}
	}
	return len(nearBest) > 0 &&
		slices.MaxFunc(nearBest, byCrowd).Pair.AtOnce >= 2*slices.MinFunc(nearBest, byCrowd).Pair.AtOnce
}

// retestsNeeded is how many bad retests in a row chance would hardly give on any path, going by
// how often sound paths gave a reading about as bad.
func (s *suspect) retestsNeeded() int {
	const falseAlarms = 1e-4
	asBad, _ := slices.BinarySearch(s.survey.noise, math.Nextafter(min(nearly*s.health, s.limit()), 1))
	chance := float64(asBad) / float64(max(s.survey.readings, 1))
	n := leastRetests
	for n < mostRetests && float64(asBad)*math.Pow(chance, float64(n)) > falseAlarms {
		n++
	}
	return n
}

// standsOut reports whether the best retest is bad beside the controls, by more than they vary.
// The worst control of five or more is forgiven, and one more for every two past mostRetests.
func (s *suspect) standsOut(own, controls []float64) bool {
	if s.symptom.control == nil {
		return true
	}
	if len(controls) < leastRetests {
		return false
	}
	slices.Sort(controls)
	forgiven := min(len(controls)/5, 1) + max(len(controls)-mostRetests, 0)/2
	low, middle := controls[forgiven], controls[len(controls)/2]
	return slices.Max(own) < s.limit()*low*(low/middle)
}

// mayStandOut reports whether the best retest is bad beside the middle control, so that more of them could settle it.
func (s *suspect) mayStandOut(own, controls []float64) bool {
	slices.Sort(controls)
	return slices.Max(own) < s.limit()*controls[len(controls)/2]
}
