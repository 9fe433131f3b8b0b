package routed

import (
	"iter"
	"slices"
)

// A flow that crosses a bad link, or whose acknowledgements do, says little of the other links on its route. So beside
// a fault, some links may be neither named nor shown to be sound. This file finds those.

// blamed yields each confirmed suspect with the links of each fault that it shows.
func (q *Inquiry) blamed() iter.Seq2[*suspect, []linkID] {
	return func(yield func(*suspect, []linkID) bool) {
		for _, s := range q.surveys {
			for _, f := range s.suspects {
				if f.stage != confirmed {
					continue
				}
				for _, links := range f.culprits() {
					if !yield(f, links) {
						return
					}
				}
			}
		}
	}
}

// backOf returns the other direction of a link's cable, or noLink if no trace showed it.
func (g *graph) backOf(id linkID) linkID {
	own, isOutward := g.cableOf(id)
	leaves := g.links[id].leaves
	for back := range linkID(len(g.links)) {
		if g.links[back].leaves != [2]int{leaves[1], leaves[0]} {
			continue
		}
		if other, way := g.cableOf(back); other.Ends == own.Ends && way != isOutward {
			return back
		}
	}
	return noLink
}

// isSlowToo reports whether the way back of a slow cable has only bad flows, which no other cable accounts for.
// Those get no trial of their own, since their acknowledgements may cross the link that is already blamed.
func (s *survey) isSlowToo(back linkID) bool {
	if s.symptom != Slow || back == noLink || s.records[back].hasPassed() {
		return false
	}
	isInDoubt := func(id linkID) bool { return id != back && !s.records[id].hasPassed() }
	flows := map[flowID]bool{}
	for _, x := range s.links[back].across[stream] {
		t := x.trips[stream]
		if t.isWhole && s.isBad(x) && s.isClear(x) && s.hasAbleEnds(x) && !slices.ContainsFunc(t.links, isInDoubt) {
			flows[x.flow(stream)] = true
		}
	}
	return len(flows) >= witnesses
}

// uncovered counts the links that are neither settled nor at fault. It returns their cables too, without those that
// are named for their other direction.
func (q *Inquiry) uncovered() (links int, cables [][2]string) {
	isAtFault, isListed := map[linkID]bool{}, map[[2]string]bool{}
	for f, ids := range q.blamed() {
		for _, id := range ids {
			cable, _ := q.cableOf(id)
			isAtFault[id], isListed[cable.Ends] = true, true
			if back := q.backOf(id); f.isSlowToo(back) {
				isAtFault[back] = true
			}
		}
	}
	for id := range linkID(len(q.links)) {
		isOpen := func(s *survey) bool {
			// Where a link is bad, that may be why no other route did better than this one.
			lacksExcuse := len(isAtFault) > 0 && s.records[id].isExcused && !s.records[id].hasPassed()
			return s.isTraceable(s.kind) && (!s.isSettled(id) || lacksExcuse)
		}
		if isAtFault[id] || !slices.ContainsFunc(q.surveys, isOpen) {
			continue
		}
		links++
		if cable, _ := q.cableOf(id); !isListed[cable.Ends] {
			isListed[cable.Ends], cables = true, append(cables, cable.Ends)
		}
	}
	return links, cables
}
