package routed

import (
	"github.com/mpibench/mpibench/internal/judge/health/matrix"
)

// Where routers do not answer, links cannot be seen, and are covered by trying enough flows at each leaf.

// tally counts the readings that left a leaf, or entered it.
type tally struct {
	// flows counts those that were measured, and gaps those whose route is not known in full.
	flows, gaps int
	// useful counts those that did well, or that had the leaf's links to themselves.
	useful int
	// isBlind is set if so many routes have gaps that some links may not have been seen.
	isBlind bool
}

func (s *survey) tallies() [2][]tally {
	tallies := [2][]tally{make([]tally, len(s.leaves)), make([]tally, len(s.leaves))}
	gaps := 0
	for i := range s.samples {
		x := &s.samples[i]
		_, isKnown := s.score(x)
		if !x.isFar || !isKnown && !x.isPlanned {
			continue
		}
		for _, role := range matrix.Roles {
			t := &tallies[role][s.leafOf[x.End(role)]]
			t.flows++
			if !x.trips[s.kind].isWhole {
				t.gaps, gaps = t.gaps+1, gaps+1
			}
			if x.isPlanned || s.isClear(x) || !s.isBad(x) {
				t.useful++
			}
		}
	}
	const strayGaps = 3 * len(matrix.Roles) // a few answers go missing on any network
	for _, role := range matrix.Roles {
		for leaf, t := range tallies[role] {
			tallies[role][leaf].isBlind = 5*t.gaps > t.flows && (gaps > strayGaps || !s.isTraceable(s.kind))
		}
	}
	return tallies
}

// blindWants asks for new flows at the leaves whose links cannot be seen.
func (s *survey) blindWants() []want {
	var wants []want
	for role, tallies := range s.tallies() {
		for leaf, t := range tallies {
			if t.flows == 0 && s.isTraceable(s.kind) || t.flows > 0 && !t.isBlind {
				continue
			}
			for turn := t.useful; turn < min(blindFlows, t.useful+mostRounds); turn++ {
				wants = append(wants, want{choices: s.newFlowsAt(leaf, matrix.Role(role), turn)})
			}
		}
	}
	return wants
}

// newFlowsAt pairs a leaf's ports with those of other leaves. Each turn starts with other ports.
func (s *survey) newFlowsAt(leaf int, role matrix.Role, turn int) []choice {
	var choices []choice
	own := s.leaves[leaf].ports
	for i := 0; i < max(len(s.leaves), mostChoices) && len(choices) < mostChoices; i++ {
		far := s.leaves[(leaf+turn+i)%len(s.leaves)].ports
		shift := turn + i/len(s.leaves)
		e := role.With(own[shift%len(own)], far[(shift+shift/len(own))%len(far)])
		x := &sample{Reading: matrix.Reading{Ends: e}}
		// A port that has not done well may only have met the bad route so far, so it gets the first turns too.
		if s.leafOf[x.From] != s.leafOf[x.To] && (s.hasAbleEnds(x) || turn < blindFlows/2 && s.isUsable(x.Ends)) {
			choices = append(choices, choice{Ends: x.Ends})
		}
	}
	return choices
}
