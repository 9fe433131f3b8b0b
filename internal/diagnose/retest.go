package diagnose

import (
	"math"
	"slices"

	"github.com/mpibench/mpibench/results"
)

const (
	// A suspect is named after leastRetests bad ones, or more where readings are noisy.
	// After mostRetests it is given up as undecided.
	leastRetests, mostRetests = 3, 8
	// nearly is the ratio within which two readings are about as bad.
	nearly = 1.15
	// waveSize suspects are retested in turn, so that a budget ends with some decided, not with all begun.
	waveSize = 8
	// Once this many pairs have the same symptom, retesting more tells nothing new.
	enoughPairs = 4
	// Pairs that shared a thin uplink are retested only until a scan has made this many retests.
	excusedRetests = 48
)

// outcome is where a suspect's retests stand. One good retest ends the suspicion, so no outcome is needed for it.
type outcome int

const (
	open outcome = iota
	confirmed
	undecided // sound pairs did as badly
)

type trial struct {
	outcome outcome
	retests int
}

// try weighs a suspect's retests against the sound pairs that were measured just after them.
func (m *matrix) try(s *suspect) trial {
	var retests, controls []reading
	for _, r := range s.readings() {
		if r.Retest && r.Purpose == "" {
			retests = append(retests, r)
			if control, ok := m.controls[r.Round]; ok {
				controls = append(controls, control)
			}
		}
	}
	own := s.healths(m, retests)
	t := trial{retests: len(own)}
	switch {
	case len(own) >= s.retestsNeeded() && (!s.graded || m.standsOut(s, own, s.healths(m, controls))):
		t.outcome = confirmed
	case len(retests) >= mostRetests:
		t.outcome = undecided
	}
	return t
}

// retestsNeeded is how many bad retests in a row chance would hardly give on any path, going by
// how often sound paths gave a reading about as bad.
func (s *suspect) retestsNeeded() int {
	const falseAlarms = 1e-4
	noise := s.among.noise
	asBad, _ := slices.BinarySearch(noise, min(nearly*s.health, s.limit())+math.SmallestNonzeroFloat64)
	chance := float64(asBad) / float64(max(len(noise), 1))
	n := leastRetests
	for n < mostRetests && float64(asBad)*math.Pow(chance, float64(n)) > falseAlarms {
		n++
	}
	return n
}

// standsOut reports whether the best retest is bad beside the controls, by more than they vary.
// The worst control of five or more is forgiven.
func (m *matrix) standsOut(s *suspect, own, controls []float64) bool {
	if len(controls) < leastRetests {
		return false
	}
	slices.Sort(controls)
	low, middle := controls[len(controls)/5], controls[len(controls)/2]
	return slices.Max(own) < s.limit()*low*(low/middle)
}

// Direction is a sender and a receiver.
type Direction struct{ From, To string }

// Retest is a pair to measure alone.
type Retest struct {
	Direction
	// ForLoss asks for more datagrams than a survey sends.
	ForLoss bool
	// Control, if there is one, is a sound pair to measure next, should Bad hold for the retest.
	Control *Direction
	Bad     func(results.Pair) bool
}

// Retests returns the next wave of retests, of hosts before pairs. It is empty once all is decided.
func Retests(r *results.Result, pairsToo bool) []Retest {
	m := newMatrix(r)
	settled := map[*symptom]int{}
	for _, s := range m.suspects {
		if s.role == onePair && s.trial.outcome != open {
			settled[s.symptom]++
		}
	}
	spent := m.coverage().Retests >= excusedRetests
	var wave []Retest
	for _, pairs := range []bool{false, true} {
		for _, s := range m.suspects {
			if len(wave) == waveSize || s.trial.outcome != open || (s.role == onePair) != pairs {
				continue
			}
			if pairs && (!pairsToo || settled[s.symptom] >= enoughPairs || spent && s.trial.retests == 0 && m.excused(s)) {
				continue
			}
			if e, ok := m.nextRetest(s); ok {
				wave = append(wave, m.retest(s, e))
			}
		}
		if len(wave) > 0 {
			break
		}
	}
	return wave
}

func (m *matrix) direction(e ends) Direction { return Direction{m.hosts[e.from], m.hosts[e.to]} }

func (m *matrix) retest(s *suspect, e ends) Retest {
	retest := Retest{Direction: m.direction(e), ForLoss: s.symptom == &lossy, Bad: func(p results.Pair) bool {
		health, known := s.symptom.health(m, reading{&p, e})
		return known && health < s.limit()
	}}
	usable := func(p *path) bool { return !m.lost[p.from] && !m.lost[p.to] }
	if sound := s.among.sound; s.graded && len(sound) > 0 {
		first := len(m.readings) % len(sound)
		turned := slices.Concat(sound[first:], sound[:first])
		if i := slices.IndexFunc(turned, usable); i >= 0 {
			retest.Control = new(m.direction(turned[i].ends))
		}
	}
	return retest
}

// nextRetest chooses the suspect's path that was retested least, to a peer in good standing if it can.
func (m *matrix) nextRetest(s *suspect) (ends, bool) {
	if s.role == onePair && s.trial.retests > 0 || s.isHost() && s.sudden && s.trial.retests == 0 {
		if e, ok := m.triangulate(s); ok {
			return e, true
		}
	}
	var chosen *path
	least := 0
	for _, p := range s.paths {
		if m.lost[p.from] || m.lost[p.to] {
			continue
		}
		cost := 0
		for _, r := range p.readings {
			cost += int(passes(r.Retest))
		}
		if s.isHost() && m.suspected[p.from+p.to-s.host] {
			cost += mostRetests
		}
		if chosen == nil || cost < least {
			chosen, least = p, cost
		}
	}
	if chosen == nil {
		return ends{}, false
	}
	return chosen.ends, true
}

// triangulate tries a suspect's hosts with other peers, where nothing vouches for them. That tells
// a bad host from a bad path when a scan was short, or a host died during it.
func (m *matrix) triangulate(s *suspect) (ends, bool) {
	for _, r := range []role{sender, receiver} {
		host := s.paths[0].end(r)
		if s.isHost() && host != s.host || s.vouchedFor(host, r) {
			continue
		}
		for _, p := range s.among.sound {
			e := ends{host, p.to}
			if r == receiver {
				e = ends{p.from, host}
			}
			known := m.pathOf[e]
			fresh := known == nil || s.sudden && known.last().Error == "" && !known.last().Retest
			if fresh && e.from != e.to && !m.lost[e.from] && !m.lost[e.to] {
				return e, true
			}
		}
	}
	return ends{}, false
}
