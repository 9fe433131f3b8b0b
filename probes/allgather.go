package probes

import (
	"github.com/mpibench/mpibench/internal/schedule"
	"github.com/mpibench/mpibench/results"
)

var allgather = Probe{
	Name: "allgather", Summary: "every rank gets every rank's block",
	Unit: results.Microseconds, SizeStep: 1, Party: Everyone, Fenced: true,
	Build: func(b *Builder) {
		n := b.all.size()
		blocks := evenCuts(n*b.size, n, 1)
		from, whole := b.input(b.size, schedule.Noise), b.alloc(n*b.size)
		for rank := range n {
			b.expect(whole+blocks[rank], b.size, rank, 0)
		}
		if b.library(schedule.Allgather, whole, from) {
			return
		}
		b.copy(whole+blocks[b.rank], from, b.size)
		if local, leaders, ok := b.levels(); ok {
			b.gather(local, whole, blocks[local.ranks[0]:])
			b.built.Algorithm = twoLevel(b.allgather(leaders, whole, blocks.byHost(leaders)))
			b.broadcast(local, whole, n*b.size)
		} else {
			b.built.Algorithm = b.allgather(b.all, whole, blocks)
		}
	},
}

// allgather fills in the other ranks' blocks of whole, and returns the algorithm's name.
func (b *Builder) allgather(g group, whole int, blocks cuts) string {
	if g.size() > 3 && blocks[g.size()] < largeVector {
		b.bruckAllgather(g, whole, blocks)
		return "bruck"
	}
	b.ringAllgather(g, whole, blocks)
	return "ring"
}

// ringAllgather passes each block around the ring, as in Thakur et al.
func (b *Builder) ringAllgather(g group, whole int, blocks cuts) {
	for step := 1; step < g.size(); step++ {
		in, out := g.index(-step), g.index(-step+1)
		b.receive(g.at(-1), whole+blocks[in], blocks.length(in))
		b.send(g.at(1), whole+blocks[out], blocks.length(out))
		b.wait()
	}
}

// bruckAllgather doubles the run of blocks that each rank holds, in a copy that starts with its own.
// It is the concatenation of Bruck et al.
func (b *Builder) bruckAllgather(g group, whole int, blocks cuts) {
	n, total := g.size(), blocks[g.size()]
	held := make(cuts, n+1)
	for i := range n {
		held[i+1] = held[i] + blocks.length(g.index(i))
	}
	turned := b.alloc(total)
	b.copy(turned, whole+blocks[g.me], blocks.length(g.me))
	for have := 1; have < n; have *= 2 {
		count := min(have, n-have)
		b.send(g.at(-have), turned, held[count])
		b.receive(g.at(have), turned+held[have], held[have+count]-held[have])
		b.wait()
	}
	b.copy(whole+blocks[g.me], turned, total-blocks[g.me])
	b.copy(whole, turned+total-blocks[g.me], blocks[g.me])
}
