package probes

import (
	"math/bits"

	"github.com/mpibench/mpibench/internal/schedule"
	"github.com/mpibench/mpibench/results"
)

var allreduce = Probe{
	Name: "allreduce", Summary: "every rank gets the sum of all ranks' vectors",
	Unit: results.Microseconds, datatype: "float32", MinSize: floatBytes, SizeStep: floatBytes,
	Party: Everyone, Fenced: true,
	Build: func(b *Builder) {
		from, to := b.input(b.size, schedule.Floats), b.alloc(b.size)
		b.expectSum(to, b.size, 0)
		if b.library(schedule.Allreduce, to, from) {
			return
		}
		if local, leaders, ok := b.levels(); ok {
			b.built.Algorithm = twoLevel(b.allreduce(leaders, to, b.hostSum(local, from)))
			b.broadcast(local, to, b.size)
		} else {
			b.built.Algorithm = b.allreduce(b.all, to, from)
		}
	},
}

// allreduce gives the group its sum, and returns the algorithm's name. The ring is from Patarasuk and Yuan,
// "Bandwidth Optimal All-reduce Algorithms for Clusters of Workstations", 2009.
func (b *Builder) allreduce(g group, to, from int) string {
	switch {
	case g.size() == 0:
		return ""
	case b.size < largeVector:
		b.recursiveDoubling(g, to, from)
		return "recursive-doubling"
	}
	blocks := evenCuts(b.size, g.size(), floatBytes)
	b.ringReduceScatter(g, to+blocks[g.me], from, blocks)
	b.ringAllgather(g, to, blocks)
	return "ring"
}

// recursiveDoubling swaps whole vectors with partners 1, 2, 4 and so on places away, as in Thakur et al.
func (b *Builder) recursiveDoubling(g group, to, from int) {
	arrived := b.alloc(b.size)
	f := fold(g)
	if f.secondOfPair() {
		b.send(g.at(-1), from, b.size)
		b.receive(g.at(-1), to, b.size)
		b.wait()
		return
	}
	from = b.sumPair(f, to, from, arrived)
	for distance := 1; distance < f.slots; distance *= 2 {
		b.send(f.rank(f.slot()^distance), from, b.size)
		b.receive(f.rank(f.slot()^distance), arrived, b.size)
		b.wait()
		b.sum(to, from, arrived, b.size)
		from = to
	}
	b.copy(to, from, b.size)
	if f.firstOfPair() {
		b.send(g.at(1), to, b.size)
		b.wait()
	}
}

// folded fits a group into a power of two of slots. The first slots each hold a pair of ranks:
// the first of a pair takes part for both, and the second waits for the result.
type folded struct {
	group
	slots, pairs int
}

func fold(g group) folded {
	slots := 1 << (bits.Len(uint(g.size())) - 1)
	return folded{g, slots, g.size() - slots}
}

func (f folded) secondOfPair() bool { return f.me < 2*f.pairs && f.me%2 == 1 }
func (f folded) firstOfPair() bool  { return f.me < 2*f.pairs && f.me%2 == 0 }
func (f folded) slot() int          { return max(f.me/2, f.me-f.pairs) }

// place returns the index in the group of a slot's first rank.
func (f folded) place(slot int) int { return slot + min(slot, f.pairs) }
func (f folded) rank(slot int) int  { return f.ranks[f.place(slot)] }

// sumPair adds in the vector of the rank that shares this one's slot, and returns where the slot's vector is.
func (b *Builder) sumPair(f folded, to, from, arrived int) int {
	if !f.firstOfPair() {
		return from
	}
	b.receive(f.at(1), arrived, b.size)
	b.wait()
	b.sum(to, from, arrived, b.size)
	return to
}
