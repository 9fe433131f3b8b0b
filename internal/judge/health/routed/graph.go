package routed

import (
	"slices"

	"github.com/mpibench/mpibench/internal/judge/health/matrix"
	"github.com/mpibench/mpibench/results"
)

// kind is one of the routes of a flow.
type kind int

const (
	stream kind = iota
	replies
	datagrams
	kinds
)

// trip is a route, and the links on it. Its Route is nil where it was not traced.
type trip struct {
	*results.Route
	links []linkID
	// isWhole is set if every link on it is known.
	isWhole bool
}

func isWhole(r *results.Route) bool {
	return r != nil && r.Arrived && !r.Changed && len(r.Hops) >= 2 && !slices.Contains(r.Hops[1:], "")
}

// sample is a reading that has a flow, or a flow that was only traced.
type sample struct {
	matrix.Reading
	trips [kinds]trip
	// isFar is set if its ports are under different leaves.
	isFar bool
	// isCrowded is set if another stream of its round shared a link with its own, or may have.
	isCrowded bool
	// isPlanned is set for a reading that was taken for the sake of its route.
	isPlanned bool
	// length is how many routers its stream passes, or 0 if that is not known.
	length uint8
}

func (x *sample) ends(k kind) matrix.Ends {
	if k == replies {
		return x.Reversed()
	}
	return x.Ends
}

func lengthOf(f *results.Flow) uint8 {
	if f == nil || f.Stream == nil || !f.Stream.Arrived {
		return 0
	}
	return uint8(min(len(f.Stream.Hops), mostRouters))
}

// flowID is the five-tuple of one kind of packet.
type flowID struct {
	matrix.Ends
	kind     kind
	from, to uint16
}

func (x *sample) flow(k kind) flowID {
	return flowID{x.Ends, k, x.trips[k].SourcePort, x.trips[k].DestinationPort}
}

// linkID is an index into a graph's links.
type linkID int32

// noLeaf stands for a router that has no host under test.
const noLeaf = -1

// link is one direction of a cable between two routers.
type link struct {
	// from and to are addresses with which the routers at its ends answered. Of a leaf, from may be "".
	from, to string
	// leaves has the leaf at the sender's end and that at the receiver's, or noLeaf.
	leaves [2]int
	// example is two ports whose packets crossed it, and sightings counts the traces that did.
	example   matrix.Ends
	sightings int
	// across holds the samples whose route of each kind crosses it, oldest first. It leaves out replies.
	across [kinds][]*sample
}

// graph is a network's routers and links, as far as traces show them.
type graph struct {
	m *matrix.Matrix
	// samples has the flows that were only traced, and then the readings in the order that they were made.
	samples []sample
	// sentBy holds the samples of each sending port.
	sentBy [][]*sample
	// planned holds the readings of each flow that were taken for the sake of its route.
	planned map[flowID][]*sample

	leaves []leaf
	leafOf []int
	// answersByPort is set where routers answer with the address of the port at which a packet came in.
	answersByPort bool
	links         []link
	// traced counts the routes between leaves of each kind, and whole those of them that are known in full.
	traced, whole [kinds]int
}

func newGraph(m *matrix.Matrix, traces []matrix.Reading) *graph {
	g := &graph{
		m: m, samples: make([]sample, 0, len(traces)+len(m.Readings)), sentBy: make([][]*sample, len(m.Ports)),
		planned: map[flowID][]*sample{},
	}
	for _, readings := range [][]matrix.Reading{traces, m.Readings} {
		for _, r := range readings {
			if r.Pair.Flow != nil {
				g.add(r)
			}
		}
	}
	g.findLeaves()
	g.answersByPort = g.secondHopsKeepToOneLeaf() && g.lastHopsFollowTheHopBefore()
	g.findLinks()
	g.findCrowded()
	return g
}

func (g *graph) add(r matrix.Reading) {
	isPlanned := r.Pair.Purpose == results.PurposeRoute && r.Pair.Round > 0
	g.samples = append(g.samples, sample{Reading: r, isPlanned: isPlanned, length: lengthOf(r.Pair.Flow)})
	x, flow := &g.samples[len(g.samples)-1], r.Pair.Flow
	for k, route := range [kinds]*results.Route{flow.Stream, flow.Replies, flow.Datagrams} {
		x.trips[k] = trip{Route: route, isWhole: isWhole(route)}
		if route != nil && x.isPlanned {
			id := x.flow(kind(k))
			g.planned[id] = append(g.planned[id], x)
		}
	}
	g.sentBy[r.From] = append(g.sentBy[r.From], x)
}

// linkKey tells links apart. Where routers answer by port, the address at a link's far end is enough, and parallel
// cables differ. Otherwise a link is known by the routers at its ends.
type linkKey struct {
	from, to string
	leaves   [2]int
}

// findLinks takes links from whole routes only. A route with gaps is credited with those of them that it shows.
func (g *graph) findLinks() {
	ids := map[linkKey]linkID{}
	for _, whole := range []bool{true, false} {
		for i := range g.samples {
			x := &g.samples[i]
			x.isFar = x.isFar || g.leafOf[x.From] != g.leafOf[x.To]
			for k := range kinds {
				if t := x.trips[k]; t.Route != nil && t.isWhole == whole && (whole || x.isFar) {
					g.follow(x, k, ids)
				}
			}
		}
	}
}

func (g *graph) follow(x *sample, k kind, ids map[linkKey]linkID) {
	t, e := &x.trips[k], x.ends(k)
	g.traced[k]++
	if t.isWhole {
		g.whole[k]++
		x.isFar, t.links = true, make([]linkID, 0, len(t.Hops)-1)
	}
	for hop := 1; hop < len(t.Hops) && !t.Changed; hop++ {
		key := linkKey{from: t.Hops[hop-1], to: t.Hops[hop], leaves: [2]int{noLeaf, noLeaf}}
		if hop == 1 {
			key.from, key.leaves[matrix.Sender] = "", g.leafOf[e.From]
		}
		if hop == len(t.Hops)-1 && t.Arrived {
			key.to, key.leaves[matrix.Receiver] = "", g.leafOf[e.To]
		}
		leaves := key.leaves
		if g.answersByPort {
			key = linkKey{to: t.Hops[hop]}
		}
		id, isKnown := ids[key]
		if !isKnown && !t.isWhole {
			continue
		}
		if !isKnown {
			id, ids[key] = linkID(len(g.links)), linkID(len(g.links))
			g.links = append(g.links, link{from: t.Hops[hop-1], to: t.Hops[hop], leaves: leaves, example: e})
		}
		l := &g.links[id]
		l.sightings++
		if k != replies {
			l.across[k] = append(l.across[k], x)
		}
		t.links = append(t.links, id)
	}
}

// lanes appends what a stream may compete for: its links, or where those are not known, the way out of its sender's
// leaf and the way into its receiver's.
func (g *graph) lanes(lanes []linkID, e matrix.Ends, t trip) []linkID {
	if t.isWhole {
		return append(lanes, t.links...)
	}
	first := len(g.links)
	return append(lanes, linkID(first+2*g.leafOf[e.From]), linkID(first+2*g.leafOf[e.To]+1))
}

func (g *graph) findCrowded() {
	users := make([]int, len(g.links)+2*len(g.leaves))
	var lanes []linkID
	for rest := g.samples; len(rest) > 0; {
		size := 1
		for size < len(rest) && rest[size].Pair.Round == rest[0].Pair.Round {
			size++
		}
		round := rest[:size]
		rest = rest[size:]
		if round[0].Pair.Round == 0 {
			continue
		}
		clear(users)
		for i := range round {
			if x := &round[i]; x.isFar {
				for _, lane := range append(g.lanes(lanes[:0], x.Ends, trip{}), x.trips[stream].links...) {
					users[lane]++
				}
			}
		}
		for i := range round {
			x := &round[i]
			lanes = g.lanes(lanes[:0], x.Ends, x.trips[stream])
			x.isCrowded = x.isFar && slices.ContainsFunc(lanes, func(lane linkID) bool { return users[lane] > 1 })
		}
	}
}

// isTraceable reports whether enough routes of a kind are known in full for every link to be tested with that kind.
func (g *graph) isTraceable(k kind) bool { return g.whole[k] > 0 && 4*g.whole[k] >= g.traced[k] }
