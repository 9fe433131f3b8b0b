package probes

import (
	"github.com/mpibench/mpibench/internal/schedule"
	"github.com/mpibench/mpibench/results"
)

var reduceScatter = Probe{
	Name: "reduce-scatter", Summary: "every rank gets one block of the sum",
	Unit: results.Microseconds, datatype: "float32", MinSize: floatBytes, SizeStep: floatBytes,
	Party: Everyone, Fenced: true,
	Build: func(b *Builder) {
		blocks := evenCuts(b.size, b.all.size(), floatBytes)
		from, whole := b.input(b.size, schedule.Floats), b.alloc(b.size)
		to := whole + blocks[b.rank]
		b.expectSum(to, blocks.length(b.rank), blocks[b.rank])
		if b.library(schedule.ReduceScatter, to, from) {
			return
		}
		if local, leaders, ok := b.levels(); ok {
			b.built.Algorithm = twoLevel(b.reduceScatter(leaders, whole, b.hostSum(local, from), blocks.byHost(leaders)))
			b.scatter(local, whole, blocks[local.ranks[0]:])
		} else {
			b.built.Algorithm = b.reduceScatter(b.all, whole, from, blocks)
		}
	},
}

// reduceScatter leaves each rank's block of the sum at its place in whole, and returns the algorithm's name.
func (b *Builder) reduceScatter(g group, whole, from int, blocks cuts) string {
	switch {
	case g.size() == 0:
		return ""
	case b.size < largeVector:
		b.recursiveHalving(g, whole, from, blocks)
		return "recursive-halving"
	}
	b.ringReduceScatter(g, whole+blocks[g.me], from, blocks)
	return "ring"
}

// ringReduceScatter passes each block once around the ring, and leaves this rank's block of the sum at to.
func (b *Builder) ringReduceScatter(g group, to, from int, blocks cuts) {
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

// recursiveHalving swaps half of what is left with a partner at each step, and sums the other half,
// as in Thakur et al.
func (b *Builder) recursiveHalving(g group, whole, from int, blocks cuts) {
	arrived := b.alloc(b.size)
	f := fold(g)
	if f.secondOfPair() {
		b.send(g.at(-1), from, b.size)
		b.receive(g.at(-1), whole+blocks[g.me], blocks.length(g.me))
		b.wait()
		return
	}
	from = b.sumPair(f, whole, from, arrived)
	for half := f.slots / 2; half > 0; half /= 2 {
		around := func(slot int) (start, length int) {
			first := slot &^ (half - 1)
			start = blocks[f.place(first)]
			return start, blocks[f.place(first+half)] - start
		}
		partner := f.slot() ^ half
		given, givenLength := around(partner)
		kept, keptLength := around(f.slot())
		b.send(f.rank(partner), from+given, givenLength)
		b.receive(f.rank(partner), arrived, keptLength)
		b.wait()
		b.sum(whole+kept, from+kept, arrived, keptLength)
		from = whole
	}
	b.copy(whole, from, b.size)
	if f.firstOfPair() {
		b.send(g.at(1), whole+blocks[g.me+1], blocks.length(g.me+1))
		b.wait()
	}
}
