package catalog

import (
	"github.com/mpibench/mpibench/internal/schedule"
	"github.com/mpibench/mpibench/results"
)

var reduceScatter = &Probe{
	Name: "reduce-scatter", Summary: "every rank gets one block of the sum",
	Unit: results.Microseconds, Datatype: "float32", MinSize: floatBytes, SizeStep: floatBytes, Party: Everyone, Fenced: true,
	build: func(b *builder) {
		blocks := evenCuts(b.Size, b.all.size(), floatBytes)
		from, whole := b.input(b.Size, schedule.Floats), b.alloc(b.Size)
		to := whole + blocks[b.Rank]
		b.expectSum(to, blocks.length(b.Rank), blocks[b.Rank])
		if b.library(schedule.ReduceScatter, to, from) {
			return
		}
		if local, leaders, ok := b.levels(); ok {
			b.Algorithm = twoLevel(b.reduceScatter(leaders, whole, b.hostSum(local, from), blocks.byHost(leaders)))
			b.scatter(local, whole, blocks[local.ranks[0]:])
		} else {
			b.Algorithm = b.reduceScatter(b.all, whole, from, blocks)
		}
	},
}

// reduceScatter leaves each rank's block of the sum at its place in whole, and returns the algorithm's name.
func (b *builder) reduceScatter(g group, whole, from int, blocks cuts) string {
	switch {
	case g.size() == 0:
		return ""
	case b.Size < largeVector:
		b.recursiveHalving(g, whole, from, blocks)
		return "recursive-halving"
	}
	b.ringReduceScatter(g, whole+blocks[g.me], from, blocks)
	return "ring"
}

// ringReduceScatter passes each block once around the ring, and leaves this rank's block of the sum at to.
func (b *builder) ringReduceScatter(g group, to, from int, blocks cuts) {
	if g.size() == 1 {
		b.copy(to, from, blocks.length(0))
		return
	}
	longest := 0
	for i := range g.size() {
		longest = max(longest, blocks.length(i))
	}
	spare := [2]int{b.alloc(longest), b.alloc(longest)}
	outgoing := from + blocks[g.index(-1)]
	for step := 1; step < g.size(); step++ {
		block, arrived := g.index(-step-1), spare[step%2]
		if block == g.me {
			arrived = to
		}
		b.receive(g.at(-1), arrived, blocks.length(block))
		b.send(g.at(1), outgoing, blocks.length(g.index(-step)))
		b.wait()
		b.sum(arrived, arrived, from+blocks[block], blocks.length(block))
		outgoing = arrived
	}
}

// recursiveHalving swaps half of what is left with a partner at each step, and sums the other half.
func (b *builder) recursiveHalving(g group, whole, from int, blocks cuts) {
	arrived := b.alloc(b.Size)
	f := fold(g)
	if f.sitsOut() {
		b.send(g.at(-1), from, b.Size)
		b.receive(g.at(-1), whole+blocks[g.me], blocks.length(g.me))
		b.wait()
		return
	}
	from = b.absorb(f, whole, from, arrived)
	for half := f.seats / 2; half > 0; half /= 2 {
		around := func(seat int) (start, length int) {
			first := seat &^ (half - 1)
			start = blocks[f.place(first)]
			return start, blocks[f.place(first+half)] - start
		}
		partner := f.seat() ^ half
		given, givenLength := around(partner)
		kept, keptLength := around(f.seat())
		b.send(f.rank(partner), from+given, givenLength)
		b.receive(f.rank(partner), arrived, keptLength)
		b.wait()
		b.sum(whole+kept, from+kept, arrived, keptLength)
		from = whole
	}
	b.copy(whole, from, b.Size)
	if f.speaksForTwo() {
		b.send(g.at(1), whole+blocks[g.me+1], blocks.length(g.me+1))
		b.wait()
	}
}
