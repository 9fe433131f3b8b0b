package probes

import (
	"github.com/mpibench/mpibench/internal/schedule"
	"github.com/mpibench/mpibench/results"
)

var reduce = Probe{
	Name: "reduce", Summary: "rank 0 gets the sum of all ranks' vectors",
	Unit: results.Microseconds, datatype: "float32", MinSize: floatBytes, SizeStep: floatBytes,
	Party: Everyone, Fenced: true,
	Build: func(b *Builder) {
		from, to := b.input(b.size, schedule.Floats), b.alloc(b.size)
		if b.rank == 0 {
			b.expectSum(to, b.size, 0)
		}
		if b.library(schedule.ReduceToRoot, to, from) {
			return
		}
		if local, leaders, ok := b.levels(); ok {
			b.built.Algorithm = twoLevel(b.reduce(leaders, to, b.hostSum(local, from)))
		} else {
			b.built.Algorithm = b.reduce(b.all, to, from)
		}
	},
}

// hostSum sums a host's vectors, and returns where the host's first rank has the result.
func (b *Builder) hostSum(local group, from int) int {
	if local.size() == 1 {
		return from
	}
	to := b.alloc(b.size)
	b.reduce(local, to, from)
	return to
}

// reduce leaves the group's sum with its first rank, and returns the algorithm's name.
// A large one is Rabenseifner's reduce-scatter and gather. Both ways are in Thakur et al.
func (b *Builder) reduce(g group, to, from int) string {
	if b.size < largeVector || g.size() <= 2 {
		b.binomialReduce(g, to, from, b.size)
		return "binomial"
	}
	blocks := evenCuts(b.size, g.size(), floatBytes)
	b.ringReduceScatter(g, to+blocks[g.me], from, blocks)
	b.gather(g, to, blocks)
	return "reduce-scatter-gather"
}

func (b *Builder) binomialReduce(g group, to, from, size int) {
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
