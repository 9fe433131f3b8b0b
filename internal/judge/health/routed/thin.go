package routed

import (
	"cmp"
	"slices"

	"github.com/mpibench/mpibench/internal/judge/health/matrix"
)

// Where every route from a leaf is slower than its hosts, as it may be by design, the hosts are not to blame for that.

// findThin keeps the best bandwidth of the routes of each length at each leaf, where a host there
// has done clearly better.
func (q *Inquiry) findThin(s *survey) {
	for _, role := range matrix.Roles {
		q.thin[role] = slices.Clone(s.leafBest[role])
		for number, l := range q.leaves {
			hostsBest := 0.0
			for _, port := range l.ports {
				hostsBest = max(hostsBest, min(s.portBest[role][port], q.m.Ports[port].NormalMbit))
			}
			for length, best := range q.thin[role][number] {
				if best >= betterShare*hostsBest {
					q.thin[role][number][length] = 0
				} else if best > 0 {
					q.hasThin = true
				}
			}
		}
	}
}

// Limit returns the most that one stream gets on any route like a reading's, and false unless that holds back the hosts
// at one of its ends. It may be called on nil.
func (q *Inquiry) Limit(r matrix.Reading) (mbit float64, isThin bool) {
	if q == nil || !q.hasThin || q.leafOf[r.From] == q.leafOf[r.To] {
		return 0, false
	}
	length := lengthOf(r.Pair.Flow)
	for _, role := range matrix.Roles {
		if limit := q.thin[role][q.leafOf[r.End(role)]][length]; limit > 0 {
			mbit = min(cmp.Or(mbit, limit), limit)
		}
	}
	return mbit, mbit > 0
}

// Thin returns the ports of the leaves that have a limit and no bad link, and the lowest limit.
func (q *Inquiry) Thin() (ports []matrix.ID, mbit float64) {
	isThin := make([]bool, len(q.leaves))
	for _, leaves := range q.thin {
		for number, limits := range leaves {
			if limit := slices.Max(limits[:]); limit > 0 {
				isThin[number], mbit = true, min(cmp.Or(mbit, limit), limit)
			}
		}
	}
	for id, l := range q.links {
		for _, leaf := range l.leaves {
			if leaf != noLeaf && q.claimed[id] { // its fault is what holds it back
				isThin[leaf] = false
			}
		}
	}
	return q.m.Where(func(port matrix.ID) bool { return isThin[q.leafOf[port]] }), mbit
}
