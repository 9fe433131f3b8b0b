package routed

import (
	"slices"

	"github.com/mpibench/mpibench/internal/judge/health/matrix"
)

// Summary says what was found of a routed network, and how much of it was tested.
type Summary struct {
	Network string `json:"network,omitempty"`
	// Groups has the hosts under each leaf.
	Groups [][]string `json:"groups"`
	// Flows counts the readings between groups whose ports are known, and FlowsWithGaps those with a hop that is not.
	Flows         int `json:"flows"`
	FlowsWithGaps int `json:"flows_with_gaps"`
	// Links counts the links between routers that traces showed, once for each direction.
	// LinksCovered counts those that have passed, that are at fault, or that these hosts can test no better.
	Links        int `json:"links"`
	LinksCovered int `json:"links_covered"`
	// CablesNotCovered has the addresses at the ends of the rest, except for cables that are at fault one way.
	CablesNotCovered [][2]string `json:"cables_not_covered,omitempty"`
	// HasStreams is false where the ports of streams could not be chosen, so that links were tested only for loss.
	HasStreams bool `json:"bandwidth_tested"`
	// IsBlind is set if some leaf's links may not all have been seen. FewestFlows then left or entered each such leaf.
	IsBlind     bool `json:"-"`
	FewestFlows int  `json:"-"`
}

// Summary returns the network's.
func (q *Inquiry) Summary() Summary {
	sum := Summary{Network: q.m.Network, Links: len(q.links), HasStreams: q.traced[stream] > 0}
	for _, l := range q.leaves {
		sum.Groups = append(sum.Groups, q.m.Hosts(l.ports))
	}
	for i := range q.samples {
		if x := &q.samples[i]; x.isFar && x.Pair.Round > 0 {
			sum.Flows++
			if slices.ContainsFunc(x.trips[:], func(t trip) bool { return t.Route != nil && !t.isWhole }) {
				sum.FlowsWithGaps++
			}
		}
	}
	missed, cables := q.uncovered()
	sum.LinksCovered, sum.CablesNotCovered = sum.Links-missed, cables
	for _, s := range q.surveys {
		for _, tallies := range s.tallies() {
			for _, t := range tallies {
				if t.isBlind && (!sum.IsBlind || t.useful < sum.FewestFlows) {
					sum.IsBlind, sum.FewestFlows = true, t.useful
				}
			}
		}
	}
	return sum
}

// LacksFlows reports whether the check ended before enough flows had been tried where links cannot be seen.
func (q *Inquiry) LacksFlows() bool {
	return slices.ContainsFunc(q.surveys, func(s *survey) bool {
		return slices.ContainsFunc(s.blindWants(), func(w want) bool { return len(w.choices) > 0 })
	})
}

// PeerLeaves returns the ports of each leaf, if all routes between leaves are as long, and else nil. Such leaves form
// no larger groups. It may be called on nil.
func (q *Inquiry) PeerLeaves() [][]matrix.ID {
	if q == nil {
		return nil
	}
	lengths := map[int]bool{}
	for _, hops := range q.wholeTrips {
		lengths[len(hops)] = true
	}
	if len(lengths) != 1 {
		return nil
	}
	ports := make([][]matrix.ID, len(q.leaves))
	for i, l := range q.leaves {
		ports[i] = l.ports
	}
	return ports
}
