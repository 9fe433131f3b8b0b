package routed

import (
	"slices"

	"github.com/mpibench/mpibench/internal/judge/health/matrix"
	"github.com/mpibench/mpibench/results"
)

// Symptom is one way in which a flow can be bad.
type Symptom int

// The symptoms.
const (
	BlackHole Symptom = iota // large packets vanish
	Lossy
	Slow   // or the stream fails
	Narrow // a router reports a smaller MTU; this has no survey
)

// symptoms come in the order that they explain each other.
var symptoms = []Symptom{BlackHole, Lossy, Slow}

const (
	// badShare is the share of what other routes carry under which a flow is slow.
	badShare = 0.8
	// betterShare is the share of another flow's score under which a flow is clearly the worse of the two.
	betterShare = 0.85
	// mostRouters is the longest route that is told from others by its length.
	mostRouters = 15
)

// survey is the state of every link of a network for one symptom.
type survey struct {
	*Inquiry
	symptom Symptom
	kind    kind
	// readings counts the samples that have a score.
	readings int
	// portBest is each port's best score in each role, or -1.
	portBest [2][]float64
	// leafBest is the best bandwidth out of each leaf and into it, for each length of route. At 0 it is that of any.
	leafBest [2][][mostRouters + 1]float64
	// networkBest is the best of those.
	networkBest float64
	records     []record

	// noise is how often a sound flow reads as bad.
	noise    float64
	suspects []*suspect
	// tried counts the flows that are suspects or have been, and dismissed those whose route was not to blame.
	tried, dismissed int
}

// record is what a link has shown.
type record struct {
	// best is the best score that a flow had across it, and bar the best that its fellows allow.
	best, bar float64
	// readings counts the flows that had it to themselves, or did not need to. needed is how many it takes to pass.
	readings, needed int
	// dismissals counts the suspects on it that were dismissed. isExcused is set if no route did better than one.
	dismissals int
	isExcused  bool
}

func (r record) hasPassed() bool {
	return r.readings >= r.needed && r.best > 0 && r.best >= badShare*r.bar
}

func newSurvey(q *Inquiry, symptom Symptom) *survey {
	s := &survey{Inquiry: q, symptom: symptom, kind: datagrams, records: make([]record, len(q.links))}
	if symptom == Slow {
		s.kind = stream
	}
	for _, role := range matrix.Roles {
		s.portBest[role] = slices.Repeat([]float64{-1}, len(q.m.Ports))
		s.leafBest[role] = make([][mostRouters + 1]float64, len(q.leaves))
	}
	for i := range q.samples {
		if score, isKnown := s.score(&q.samples[i]); isKnown {
			s.credit(&q.samples[i], score)
		}
	}
	for i := 0; symptom == Slow && i < len(q.m.Readings); i++ {
		for _, role := range matrix.Roles { // a port also shows what it can do with several streams
			if r := &q.m.Readings[i]; r.Mbit > 0 {
				s.portBest[role][r.End(role)] = max(s.portBest[role][r.End(role)], r.Mbit)
			}
		}
	}
	for id := range s.records {
		s.records[id] = s.recordOf(&q.links[id])
	}
	for port := range q.isSick {
		isBad := s.portBest[matrix.Sender][port] == 0 || s.portBest[matrix.Receiver][port] == 0
		q.isSick[port] = q.isSick[port] || isBad
	}
	return s
}

// score is a stream's bandwidth, or 1 for datagrams that are free of the symptom and 0 for others.
func (s *survey) score(x *sample) (score float64, isKnown bool) {
	d, isSound := x.Pair.Datagrams, false
	switch {
	case x.trips[s.kind].Route == nil:
		return 0, false
	case s.symptom == Slow:
		return x.Mbit, x.Mbit > 0 || x.Pair.Error != "" && !x.Pair.HasWrongData()
	case d == nil || d.Sent == 0:
		return 0, false
	case s.symptom == Lossy:
		isSound = float64(d.Lost) <= s.limits.Loss*float64(d.Sent)
	default:
		isSound = d.PathMTU >= d.MTU
	}
	if isSound {
		return 1, true
	}
	return 0, true
}

func (s *survey) credit(x *sample, score float64) {
	s.readings++
	for _, role := range matrix.Roles {
		s.portBest[role][x.End(role)] = max(s.portBest[role][x.End(role)], score)
	}
	hasMoreQueuePairs := x.Pair.Path == results.PathRDMA && x.Pair.Retest && !x.isPlanned
	if s.symptom != Slow || !x.isFar || hasMoreQueuePairs {
		return
	}
	// A lucky reading must not set the bar. One far above normal shows that the survey met only bad routes.
	const luck = 0.75
	if normal := s.m.NormalMbit(x.Ends); normal >= luck*score {
		score = min(score, normal)
	}
	s.networkBest = max(s.networkBest, score)
	for _, role := range matrix.Roles {
		best := &s.leafBest[role][s.leafOf[x.End(role)]]
		best[0], best[x.length] = max(best[0], score), max(best[x.length], score)
	}
}

// atLeaf returns the best score of the flows like a sample's at the leaf of one of its ends.
func (s *survey) atLeaf(x *sample, role matrix.Role) float64 {
	if s.symptom != Slow {
		return 1
	}
	best := s.leafBest[role][s.leafOf[x.End(role)]][x.length]
	if enough := s.limits.EnoughMbit(x.Ends); enough > 0 {
		return min(best, enough/badShare)
	}
	return best
}

// potential returns the score that a flow would have on the best route between its leaves. So uplinks that are all
// slower than a host, or a distant site, are no fault.
func (s *survey) potential(x *sample) float64 {
	return min(s.atLeaf(x, matrix.Sender), s.atLeaf(x, matrix.Receiver))
}

func (s *survey) isBad(x *sample) bool {
	score, isKnown := s.score(x)
	return isKnown && score < badShare*s.potential(x)
}

// isClear reports whether a sample has a score that no other stream can have lowered.
func (s *survey) isClear(x *sample) bool {
	_, isKnown := s.score(x)
	return isKnown && (s.kind != stream || !x.isCrowded && x.Pair.Purpose != results.PurposeTogether)
}

// isUsable reports whether a stream between two ports can be expected to run.
func (q *Inquiry) isUsable(e matrix.Ends) bool {
	return q.m.Alive(e) && q.works[matrix.Sender][e.From] && q.works[matrix.Receiver][e.To]
}

// hasAbleEnds reports whether nothing shows that a sample's own ports would keep it from its potential.
func (s *survey) hasAbleEnds(x *sample) bool {
	for _, role := range matrix.Roles {
		port := x.End(role)
		if best := s.portBest[role][port]; s.isSick[port] || best >= 0 && best < badShare*s.potential(x) {
			return false
		}
	}
	return s.isUsable(x.Ends)
}

// isFit reports whether a flow could show that a link is sound.
func (s *survey) isFit(x *sample, id linkID) bool {
	potential := s.potential(x)
	return s.hasAbleEnds(x) && (potential == 0 || potential >= badShare*s.records[id].bar)
}

// recordOf holds a leaf's link to the best of that leaf's others, whatever the far leaves of its flows can take.
func (s *survey) recordOf(l *link) record {
	r, normal := record{needed: 1}, 0.0
	for _, x := range l.across[s.kind] {
		bar := s.potential(x)
		for _, role := range matrix.Roles {
			if l.leaves[role] != noLeaf && l.leaves[role.Other()] == noLeaf {
				bar = s.atLeaf(x, role)
			}
		}
		r.bar, normal = max(r.bar, bar), max(normal, s.m.NormalMbit(x.Ends))
		// A crowded stream that falls short of its hosts shows only what its share of the link is.
		if score, isKnown := s.score(x); isKnown && (s.isClear(x) || score >= badShare*s.m.NormalMbit(x.Ends)) {
			r.best, r.readings = max(r.best, score), r.readings+1
		}
	}
	// A leaf that does worse than others on all its links may have one bad link, and a spoilt reading on the rest.
	if isLeafs := l.leaves != [2]int{noLeaf, noLeaf}; isLeafs && r.bar < badShare*min(normal, s.networkBest) {
		r.needed = 3
	}
	return r
}

// isSettled reports whether a link has passed, or has been measured as well as these hosts can.
func (s *survey) isSettled(id linkID) bool {
	r := s.records[id]
	if r.hasPassed() || r.isExcused {
		return true
	}
	isFit := func(x *sample) bool { return s.isFit(x, id) }
	return r.readings > 0 && !slices.ContainsFunc(s.links[id].across[s.kind], isFit)
}
