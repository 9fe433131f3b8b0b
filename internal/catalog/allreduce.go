package catalog

import (
	"math/bits"

	"github.com/mpibench/mpibench/internal/schedule"
	"github.com/mpibench/mpibench/results"
)

var allreduce = &Probe{
	Name: "allreduce", Summary: "every rank gets the sum of all ranks' vectors",
	Unit: results.Microseconds, Datatype: "float32", MinSize: floatBytes, SizeStep: floatBytes, Party: Everyone, Fenced: true,
	build: func(b *builder) {
		from, to := b.input(b.Size, schedule.Floats), b.alloc(b.Size)
		b.expectSum(to, b.Size, 0)
		if b.library(schedule.Allreduce, to, from) {
			return
		}
		if local, leaders, ok := b.levels(); ok {
			b.Algorithm = twoLevel(b.allreduce(leaders, to, b.hostSum(local, from)))
			b.broadcast(local, to, b.Size)
		} else {
			b.Algorithm = b.allreduce(b.all, to, from)
		}
	},
}

// allreduce gives the group its sum, and returns the algorithm's name.
func (b *builder) allreduce(g group, to, from int) string {
	switch {
	case g.size() == 0:
		return ""
	case b.Size < largeVector:
		b.recursiveDoubling(g, to, from)
		return "recursive-doubling"
	}
	blocks := evenCuts(b.Size, g.size(), floatBytes)
	b.ringReduceScatter(g, to+blocks[g.me], from, blocks)
	b.ringAllgather(g, to, blocks)
	return "ring"
}

func (b *builder) recursiveDoubling(g group, to, from int) {
	arrived := b.alloc(b.Size)
	f := fold(g)
	if f.sitsOut() {
		b.send(g.at(-1), from, b.Size)
		b.receive(g.at(-1), to, b.Size)
		b.wait()
		return
	}
	from = b.absorb(f, to, from, arrived)
	for distance := 1; distance < f.seats; distance *= 2 {
		b.send(f.rank(f.seat()^distance), from, b.Size)
		b.receive(f.rank(f.seat()^distance), arrived, b.Size)
		b.wait()
		b.sum(to, from, arrived, b.Size)
		from = to
	}
	b.copy(to, from, b.Size)
	if f.speaksForTwo() {
		b.send(g.at(1), to, b.Size)
		b.wait()
	}
}

// folded seats a group at a power of two of seats. The first seats hold two ranks each,
// of which the first speaks for both.
type folded struct {
	group
	seats, shared int
}

func fold(g group) folded {
	seats := 1 << (bits.Len(uint(g.size())) - 1)
	return folded{g, seats, g.size() - seats}
}

func (f folded) sitsOut() bool      { return f.me < 2*f.shared && f.me%2 == 1 }
func (f folded) speaksForTwo() bool { return f.me < 2*f.shared && f.me%2 == 0 }
func (f folded) seat() int          { return max(f.me/2, f.me-f.shared) }

// place returns the index in the group of a seat's first rank.
func (f folded) place(seat int) int { return seat + min(seat, f.shared) }
func (f folded) rank(seat int) int  { return f.ranks[f.place(seat)] }

// absorb adds in the vector of the rank that shares this one's seat, and returns where the seat's vector is.
func (b *builder) absorb(f folded, to, from, arrived int) int {
	if !f.speaksForTwo() {
		return from
	}
	b.receive(f.at(1), arrived, b.Size)
	b.wait()
	b.sum(to, from, arrived, b.Size)
	return to
}
