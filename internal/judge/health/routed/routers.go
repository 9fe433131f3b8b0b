package routed

import (
	"cmp"
	"net/netip"

	"github.com/mpibench/mpibench/internal/judge/health/matrix"
)

// A router has many addresses, and may answer a trace with that of the port at which the packet came in, that of the
// port by which the answer leaves, or one for the whole router. This file finds out what the answers stand for.

// leaf is a router that hosts are plugged into.
type leaf struct {
	ports []matrix.ID
	// address is one with which it answered, or "".
	address string
}

// findLeaves joins the ports that have at most one router between them, and those that are reached through a router
// with the same address. It does not go by their gateways, since all leaves may share one address for that.
func (g *graph) findLeaves() {
	parent := g.m.Where(func(matrix.ID) bool { return true })
	root := func(port matrix.ID) matrix.ID {
		for parent[port] != port {
			parent[port] = parent[parent[port]]
			port = parent[port]
		}
		return port
	}
	behind, addresses := map[string]matrix.ID{}, make([]string, len(parent))
	for i := range g.samples {
		for k, t := range g.samples[i].trips {
			switch e := g.samples[i].ends(kind(k)); {
			case t.Route == nil || !t.Arrived:
			case len(t.Hops) <= 1:
				parent[root(e.From)] = root(e.To)
			case t.isWhole:
				last := t.Hops[len(t.Hops)-1]
				addresses[e.To] = cmp.Or(addresses[e.To], last)
				if other, isKnown := behind[last]; isKnown {
					parent[root(e.To)] = root(other)
				} else {
					behind[last] = e.To
				}
			}
		}
	}
	numbers := map[matrix.ID]int{}
	g.leafOf = make([]int, len(parent))
	for port := range matrix.ID(len(parent)) {
		number, isKnown := numbers[root(port)]
		if !isKnown {
			number, numbers[root(port)] = len(g.leaves), len(g.leaves)
			g.leaves = append(g.leaves, leaf{})
		}
		l := &g.leaves[number]
		l.ports, l.address, g.leafOf[port] = append(l.ports, port), cmp.Or(l.address, addresses[port]), number
	}
}

// wholeTrips yields enough whole routes to tell how routers answer.
func (g *graph) wholeTrips(yield func(matrix.Ends, []string) bool) {
	const enough = 8192
	for i := range min(len(g.samples), enough) {
		for k, t := range g.samples[i].trips {
			if t.isWhole && !yield(g.samples[i].ends(kind(k)), t.Hops) {
				return
			}
		}
	}
}

// secondHopsKeepToOneLeaf is false where a router gives all leaves the same address.
func (g *graph) secondHopsKeepToOneLeaf() bool {
	leafBefore := map[string]int{}
	for e, hops := range g.wholeTrips {
		if other, isKnown := leafBefore[hops[1]]; isKnown && other != g.leafOf[e.From] {
			return false
		}
		leafBefore[hops[1]] = g.leafOf[e.From]
	}
	return true
}

// lastHopsFollowTheHopBefore is false where a leaf's answer does not depend on the cable that a packet came by.
// It compares the routes between the same two leaves: those that pass the same router before the last should get
// the same last answer far more often than those that pass different ones.
func (g *graph) lastHopsFollowTheHopBefore() bool {
	type group struct {
		from, to     int
		before, last string
	}
	seen := map[group]float64{}
	var all, sameBefore, sameLast, sameBoth float64
	count := func(pairs *float64, key group) {
		*pairs += seen[key]
		seen[key]++
	}
	for e, hops := range g.wholeTrips {
		if n := len(hops); n > 2 {
			from, to := g.leafOf[e.From], g.leafOf[e.To]
			count(&all, group{from, to, "", ""})
			count(&sameBefore, group{from, to, hops[n-2], ""})
			count(&sameLast, group{from, to, "", hops[n-1]})
			count(&sameBoth, group{from, to, hops[n-2], hops[n-1]})
		}
	}
	const farMore = 1.5
	return all == sameBefore || (sameBoth+1)/(sameBefore+1) > farMore*(sameLast-sameBoth)/(all-sameBefore)
}

// Cable is the addresses at the ends of a cable, with a leaf's first.
type Cable struct {
	Ends [2]string
	// IsExact is set if both are those of its own ports. Otherwise they are only addresses of the routers at its ends.
	IsExact bool
	// Hosts are those under the leaf at its first end, if that is one.
	Hosts []string
}

// cableOf returns a link's cable, and whether the link runs from its first end to its second.
func (g *graph) cableOf(id linkID) (c Cable, isOutward bool) {
	l := &g.links[id]
	c.Ends = [2]string{l.from, l.to}
	if leaf := l.leaves[matrix.Sender]; leaf != noLeaf {
		c.Ends[0] = cmp.Or(g.leaves[leaf].address, l.from)
	}
	if leaf := l.leaves[matrix.Receiver]; leaf != noLeaf && !g.answersByPort {
		c.Ends[1] = g.leaves[leaf].address
	}
	if mate := g.mateOf(l); mate != "" {
		c.Ends[0], c.IsExact = mate, true
	}
	near, far := l.leaves[matrix.Sender], l.leaves[matrix.Receiver]
	isOutward = c.Ends[0] < c.Ends[1]
	if (near == noLeaf) != (far == noLeaf) {
		isOutward = near != noLeaf
	}
	if !isOutward {
		c.Ends[0], c.Ends[1], near = c.Ends[1], c.Ends[0], far
	}
	if near != noLeaf {
		c.Hosts = g.m.Hosts(g.leaves[near].ports)
	}
	return c, isOutward
}

// mateOf returns the address of the port at a link's near end, or "". No trace along the link shows that address,
// but one that crosses the cable the other way does. It is the other of a subnet that holds two.
func (g *graph) mateOf(l *link) string {
	own, err := netip.ParseAddr(l.to)
	if err != nil || !g.answersByPort {
		return ""
	}
	// In a subnet of two, the addresses differ in their last bit. In one of four, they end in 01 and 10.
	for _, bits := range []byte{1, 3} {
		bytes := own.AsSlice()
		last := &bytes[len(bytes)-1]
		if bits == 3 && (*last&3 == 0 || *last&3 == 3) {
			break
		}
		*last ^= bits
		mate, _ := netip.AddrFromSlice(bytes)
		address := mate.String()
		for i := range g.links {
			if back := &g.links[i]; back.to == address && back.leaves == [2]int{l.leaves[1], l.leaves[0]} {
				return address
			}
		}
	}
	return ""
}
