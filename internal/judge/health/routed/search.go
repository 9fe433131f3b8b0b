package routed

import (
	"cmp"
	"slices"

	"github.com/mpibench/mpibench/internal/judge/health/matrix"
	"github.com/mpibench/mpibench/results"
)

// This file chooses the bad flows that are worth a trial.

// findSuspects takes the bad flows in turn, and passes by those that an earlier suspect accounts for.
func (s *survey) findSuspects() {
	limit := max(16, len(s.m.Ports))
	s.noise = s.measureNoise()
	isTaken, isSeen := map[matrix.Ends]bool{}, map[flowID]bool{}
	for _, x := range s.badFlows() {
		if isTaken[x.Ends] || isSeen[x.flow(s.kind)] || s.crossesClaimed(x, s.kind) {
			continue
		}
		isSeen[x.flow(s.kind)] = true
		isFull := s.tried >= limit && s.retestsOf(x) == 0 || s.dismissed >= mostDismissed
		if !s.crossesUnproven(x) && (isFull || s.hasConfirmedUnnamed()) {
			continue
		}
		found := newSuspect(s, x)
		s.tried++
		isTaken[x.Ends] = found.stage != cleared
		s.note(found)
	}
}

func (s *survey) note(found *suspect) {
	switch found.stage {
	case open, confirmed:
		s.suspects = append(s.suspects, found)
		for _, id := range found.candidates {
			s.claimed[id] = true
		}
		s.hasUnnamed = s.hasUnnamed || len(found.candidates) == 0 && found.good > 0
	case noBetter, dismissed:
		s.dismissed++
		for _, id := range found.candidates {
			s.records[id].dismissals++
			s.records[id].isExcused = s.records[id].isExcused || found.stage == noBetter
		}
	case cleared:
	}
}

func (s *survey) hasConfirmedUnnamed() bool {
	isUnnamed := func(found *suspect) bool { return found.stage == confirmed && len(found.candidates) == 0 }
	hasOne := func(s *survey) bool { return slices.ContainsFunc(s.suspects, isUnnamed) }
	return s.hasUnnamed && (hasOne(s) || slices.ContainsFunc(s.surveys, hasOne))
}

// crossesUnproven reports whether a flow crosses a link that has not passed, and that is still worth a trial.
func (s *survey) crossesUnproven(x *sample) bool {
	const mostDismissals = 2
	return slices.ContainsFunc(x.trips[s.kind].links, func(id linkID) bool {
		return !s.records[id].hasPassed() && s.records[id].dismissals < mostDismissals
	})
}

func (s *survey) retestsOf(x *sample) (retests int) {
	for _, again := range s.planned[x.flow(s.kind)] {
		if again.Pair.Retest {
			retests++
		}
	}
	return retests
}

// badFlows returns the bad readings that neither their hosts nor other streams account for. Those on links that have
// not passed come first, and among them those whose trial is furthest along, and then the worst.
func (s *survey) badFlows() []*sample {
	type ranked struct {
		*sample
		rank   int
		health float64
	}
	var all []ranked
	for i := range s.samples {
		x := &s.samples[i]
		isPlain := x.Pair.Purpose == "" || x.Pair.Purpose == results.PurposeControl || x.isPlanned
		mayBeCrowded := isPlain && !x.trips[s.kind].isWhole
		if !x.isFar || !isPlain || !s.isBad(x) || !s.isClear(x) && !mayBeCrowded || !s.hasAbleEnds(x) {
			continue
		}
		r := ranked{sample: x, rank: s.retestsOf(x), health: x.Mbit / s.potential(x)}
		if s.crossesUnproven(x) {
			r.rank += mostControls * unnamedRetests
		}
		if s.kind == datagrams {
			r.health = -float64(x.Pair.Datagrams.Lost) / float64(x.Pair.Datagrams.Sent)
		}
		all = append(all, r)
	}
	slices.SortStableFunc(all, func(a, b ranked) int { return cmp.Or(b.rank-a.rank, cmp.Compare(a.health, b.health)) })
	flows := make([]*sample, len(all))
	for i, r := range all {
		flows[i] = r.sample
	}
	return flows
}
