package advise

import (
	"math"

	"github.com/mpibench/mpibench/internal/read/workload"
)

// shape is how a collective lies on the nodes.
type shape struct {
	ranks, nodes float64
	// together is how many such collectives share each node's link.
	together float64
}

// modelled is the time that a collective spends between nodes, for a library that first combines
// within each node and picks the better of its algorithms for small and for large sizes.
// largest is the largest message that it needs.
func (n *Network) modelled(op workload.Op, bytes float64, s shape, o outlook) (seconds, largest float64) {
	steps, perNode := math.Ceil(math.Log2(s.nodes)), s.ranks/s.nodes
	hop := func(bytes, flows float64) float64 {
		if flows > 1 {
			return max(n.loneTime(bytes, o), n.linkTime(flows*bytes, o))
		}
		return n.loneTime(bytes, o)
	}
	// halving moves all but this node's part of a vector, in steps that each halve.
	halving := func(vector float64) (seconds float64) {
		unit := vector * (1 - 1/s.nodes) / (math.Exp2(steps) - 1)
		for i := range int(steps) {
			seconds += hop(unit*math.Exp2(float64(i)), s.together)
		}
		return seconds
	}
	switch tree := steps * hop(bytes, s.together); op {
	case workload.Broadcast, workload.Reduce, workload.Allreduce:
		return min(tree, 2*halving(bytes)), bytes
	case workload.ReduceScatter:
		return halving(bytes), bytes / 2
	case workload.Allgather, workload.Gather, workload.Scatter:
		return halving(bytes * s.ranks), bytes * s.ranks / 2
	case workload.Alltoall:
		far, flows := s.ranks-perNode, perNode*s.together
		direct := n.loneTime(bytes, o) + max(far-1, 0)*n.streamedTime(bytes, o)
		if flows > 1 {
			direct = max(direct, n.linkTime(flows*far*bytes, o))
		}
		return min(direct, steps*hop(bytes*s.ranks/2, flows)), bytes
	default: // barrier and scan
		return tree, bytes
	}
}
