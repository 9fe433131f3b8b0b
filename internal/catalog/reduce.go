package catalog

import (
	"github.com/mpibench/mpibench/internal/schedule"
	"github.com/mpibench/mpibench/results"
)

var reduce = &Probe{
	Name: "reduce", Summary: "rank 0 gets the sum of all ranks' vectors",
	Unit: results.Microseconds, Datatype: "float32", MinSize: floatBytes, SizeStep: floatBytes, Party: Everyone, Fenced: true,
	build: func(b *builder) {
		from, to := b.input(b.Size, schedule.Floats), b.alloc(b.Size)
		if b.Rank == 0 {
			b.expectSum(to, b.Size, 0)
		}
		if b.library(schedule.ReduceToRoot, to, from) {
			return
		}
		if local, leaders, ok := b.levels(); ok {
			b.Algorithm = twoLevel(b.reduce(leaders, to, b.hostSum(local, from)))
		} else {
			b.Algorithm = b.reduce(b.all, to, from)
		}
	},
}

// hostSum sums a host's vectors, and returns where the host's first rank has the result.
func (b *builder) hostSum(local group, from int) int {
	if local.size() == 1 {
		return from
	}
	to := b.alloc(b.Size)
	b.reduce(local, to, from)
	return to
}

// reduce leaves the group's sum with its first rank, and returns the algorithm's name.
func (b *builder) reduce(g group, to, from int) string {
	if b.Size < largeVector || g.size() <= 2 {
		b.binomialReduce(g, to, from, b.Size)
		return "binomial"
	}
	blocks := evenCuts(b.Size, g.size(), floatBytes)
	b.ringReduceScatter(g, to+blocks[g.me], from, blocks)
	b.gather(g, to, blocks)
	return "reduce-scatter-gather"
}

func (b *builder) binomialReduce(g group, to, from, size int) {
	arrived := b.alloc(size)
	for child := 1; child < g.subtree() && g.me+child < g.size(); child *= 2 {
		b.receive(g.at(child), arrived, size)
		b.wait()
		b.sum(to, from, arrived, size)
		from = to
	}
	if g.me > 0 {
		b.send(g.at(-g.subtree()), from, size)
		b.wait()
	} else if g.size() == 1 {
		b.copy(to, from, size)
	}
}
