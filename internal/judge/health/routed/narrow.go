package routed

import (
	"slices"

	"github.com/mpibench/mpibench/internal/judge/health/matrix"
)

// A router that reports a smaller MTU lowers the sender's for that peer, on every route and for minutes. So retests
// and controls would show nothing, and only the first low reading of each pair tells where the narrow link is.

// reportedMTU returns the largest packet of a reading that lost none for its size, or else 0.
func reportedMTU(r matrix.Reading) int {
	if d := r.Pair.Datagrams; d != nil && d.PathMTU >= d.MTU {
		return d.MTU
	}
	return 0
}

// widest holds the largest packet that each port, each link and each two leaves have passed.
type widest struct {
	*graph
	ofPort, ofLink []int
	ofLeaves       map[[2]int]int
}

func (g *graph) widest() widest {
	w := widest{g, make([]int, len(g.m.Ports)), make([]int, len(g.links)), map[[2]int]int{}}
	for _, r := range g.m.Readings {
		mtu, leaves := reportedMTU(r), g.leavesOf(r.Ends)
		w.ofPort[r.From], w.ofPort[r.To] = max(w.ofPort[r.From], mtu), max(w.ofPort[r.To], mtu)
		w.ofLeaves[leaves] = max(w.ofLeaves[leaves], mtu)
	}
	for id, l := range g.links {
		for _, x := range l.across[datagrams] {
			w.ofLink[id] = max(w.ofLink[id], reportedMTU(x.Reading))
		}
	}
	return w
}

func (g *graph) leavesOf(e matrix.Ends) [2]int {
	return [2]int{min(g.leafOf[e.From], g.leafOf[e.To]), max(g.leafOf[e.From], g.leafOf[e.To])}
}

// expected returns the MTU that a pair's own ports, and another flow between their leaves, have had.
func (w widest) expected(e matrix.Ends) int {
	return min(w.ofPort[e.From], w.ofPort[e.To], w.ofLeaves[w.leavesOf(e)])
}

// candidates returns the links that may have lowered a reading's MTU: those of its datagrams and of its pair's earlier
// streams that no larger packet has crossed. It returns false unless all those routes are known.
func (w widest) candidates(low *sample) (links []linkID, isKnown bool) {
	trips := []trip{low.trips[datagrams]}
	for _, x := range w.sentBy[low.From] {
		if x.To == low.To && x.Pair.Round > 0 && x.Pair.Round < low.Pair.Round {
			trips = append(trips, x.trips[stream])
		}
	}
	for _, t := range trips {
		if !t.isWhole {
			return nil, false
		}
		for _, id := range t.links {
			if w.ofLink[id] <= reportedMTU(low.Reading) && !slices.Contains(links, id) {
				links = append(links, id)
			}
		}
	}
	return links, true
}

// narrowFaults returns the cables at which routers report a smaller MTU than other routes between the same leaves
// have. Where none can be named, it returns one fault with all the pairs.
func (g *graph) narrowFaults() []Fault {
	w, isTaken := g.widest(), map[matrix.Ends]bool{}
	unnamed := Fault{Symptom: Narrow, IsConfirmed: true}
	var named faultList
	predatesCheck := false
	for i := range g.samples {
		x := &g.samples[i]
		if mtu := reportedMTU(x.Reading); !x.isFar || mtu == 0 || mtu >= w.expected(x.Ends) || isTaken[x.Ends] {
			continue
		}
		isTaken[x.Ends] = true
		f := Fault{
			Symptom: Narrow, IsConfirmed: true, Bad: []matrix.Reading{x.Reading}, Flows: 1, OthersMTU: w.expected(x.Ends),
		}
		unnamed.Bad, unnamed.OthersMTU = append(unnamed.Bad, x.Reading), max(unnamed.OthersMTU, f.OthersMTU)
		links, isKnown := w.candidates(x)
		predatesCheck = predatesCheck || isKnown && len(links) == 0
		if len(links) > 0 {
			g.setCables(&f, links)
			named.add(f)
		}
	}
	faults := slices.DeleteFunc(named.faults, func(f Fault) bool { return len(f.Bad) < witnesses || predatesCheck })
	isAmbiguous := func(f Fault) bool { return len(f.Cables) > 1 }
	switch exact := slices.DeleteFunc(slices.Clone(faults), isAmbiguous); {
	case len(exact) > 0:
		return exact
	case len(faults) > 0:
		return faults[:1]
	case len(unnamed.Bad) > 0:
		return []Fault{unnamed}
	}
	return nil
}
