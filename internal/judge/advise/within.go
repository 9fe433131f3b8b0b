package advise

import (
	"math"

	"github.com/mpibench/mpibench/internal/read/workload"
)

// What is assumed of shared memory. docs/cost-model.md holds it against published collectives.
const (
	// sharedLatency is the seconds that a message takes between two ranks of a node.
	sharedLatency = 0.5e-6
	// A node's ranks together copy nodeCopyRate bytes a second, and each of them between the other two rates.
	nodeCopyRate, leastCopyRate, mostCopyRate = 40e9, 1.25e9, 5e9
)

func copyTime(bytes, perNode float64) float64 {
	return bytes / min(max(nodeCopyRate/perNode, leastCopyRate), mostCopyRate)
}

// within is the time that a rank's traffic spends inside its node, which no network shortens.
func (m model) within(r workload.Rank) (seconds float64) {
	if m.perNode == 1 {
		return 0
	}
	for _, t := range r.Sent {
		if t.Op == workload.Send {
			seconds += t.Count * (1 - m.offNode(t, expected)) * (sharedLatency + copyTime(t.Bytes, m.perNode))
		} else {
			seconds += m.collective(t, expected).within
		}
	}
	return seconds
}

// withinNode is the time that a collective takes to combine and hand out data among the ranks of one node.
// perNode counts all the ranks there, which share its memory.
func withinNode(op workload.Op, bytes float64, s shape, perNode float64) float64 {
	local := s.ranks / s.nodes
	if local <= 1 {
		return 0
	}
	tree, others := math.Ceil(math.Log2(local))*sharedLatency, 1-1/local
	switch op {
	case workload.Alltoall:
		return 2*(local-1)*sharedLatency + copyTime((s.ranks-1)*bytes, perNode)
	case workload.Allgather:
		return 2*tree + copyTime((s.ranks-1)*bytes, perNode)
	case workload.Gather, workload.Scatter:
		return tree + copyTime((local-1)*bytes, 1)
	case workload.Broadcast, workload.Reduce, workload.ReduceScatter:
		return tree + copyTime(others*bytes, perNode)
	default: // allreduce, barrier and scan go up the tree and down again
		return 2 * (tree + copyTime(others*bytes, perNode))
	}
}
