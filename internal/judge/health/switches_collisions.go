package health

import (
	"slices"

	"github.com/mpibench/mpibench/internal/judge/cabling"
	"github.com/mpibench/mpibench/internal/judge/health/matrix"
	"github.com/mpibench/mpibench/results"
)

// trunksOf returns the cables between switches that a direction crosses, or nil if its route is not known.
func (n *network) trunksOf(e matrix.Ends) []*cabling.End {
	route, _ := cabling.Route(n.plugs[e.From].End, n.plugs[e.To].End)
	return slices.DeleteFunc(route, func(e *cabling.End) bool { return !e.Cable.JoinsSwitches() })
}

// company is what a slow stream met on its route.
type company int

const (
	hadRouteAlone company = iota
	sharedACable
	// sharedAFullCable is also for a stream that got its even share of one.
	sharedAFullCable
)

// companyOfSlowStreams goes through the rounds. It has no entry for a stream that had its route alone.
func (n *network) companyOfSlowStreams() map[*results.Pair]company {
	const fullShare = 0.8
	type load struct {
		streams int
		mbit    float64
	}
	met := map[*results.Pair]company{}
	for rest := n.Readings; len(rest) > 0; {
		size := slices.IndexFunc(rest, func(r matrix.Reading) bool { return r.Pair.Round != rest[0].Pair.Round })
		if size < 0 {
			size = len(rest)
		}
		loads, routes := map[*cabling.End]load{}, make([][]*cabling.End, size)
		for i, r := range rest[:size] {
			routes[i] = n.trunksOf(r.Ends)
			for _, e := range routes[i] {
				loads[e] = load{loads[e].streams + int(passes(r.Mbit > 0)), loads[e].mbit + r.Mbit}
			}
		}
		for i, r := range rest[:size] {
			for _, e := range routes[i] {
				switch rated := float64(e.Cable.Mbit()); {
				case loads[e].streams < 2 || r.Mbit >= slow.clearsFrom*n.NormalMbit(r.Ends):
				case rated > 0 && max(loads[e].mbit, r.Mbit*float64(loads[e].streams)) >= fullShare*rated:
					met[r.Pair] = sharedAFullCable
				default:
					met[r.Pair] = max(met[r.Pair], sharedACable)
				}
			}
		}
		rest = rest[size:]
	}
	return met
}

// discountCollisions voids the slow streams that shared a full cable with others of their round. Fixed routes make
// streams meet even in a tree that could carry them all.
func (n *network) discountCollisions() {
	met := n.companyOfSlowStreams()
	n.Discount(func(r matrix.Reading) bool { return met[r.Pair] == sharedAFullCable })
}

// collidedPaths counts the paths that are left with no bandwidth.
func collidedPaths(q *inquiry) int {
	count := 0
	hadFigure := func(r matrix.Reading) bool { return r.Pair.BandwidthMBPerS > 0 }
	for _, n := range q.rails {
		for p := range n.Paths() {
			count += int(passes(n.RatedMbit > 0 && p.Mbit() == 0 && slices.ContainsFunc(p, hadFigure)))
		}
	}
	return count
}
