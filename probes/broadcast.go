package probes

import (
	"math/bits"

	"github.com/mpibench/mpibench/internal/schedule"
	"github.com/mpibench/mpibench/results"
)

var broadcast = Probe{
	Name: "broadcast", Summary: "rank 0 sends a vector to all",
	Unit: results.Microseconds, SizeStep: 1, Party: Everyone, Fenced: true,
	Build: func(b *Builder) {
		var buffer int
		if b.rank == 0 {
			buffer = b.input(b.size, schedule.Noise)
		} else {
			buffer = b.alloc(b.size)
			b.expect(buffer, b.size, 0, 0)
		}
		if b.library(schedule.Broadcast, buffer, buffer) {
			return
		}
		if local, leaders, ok := b.levels(); ok {
			b.built.Algorithm = twoLevel(b.broadcast(leaders, buffer, b.size))
			b.broadcast(local, buffer, b.size)
		} else {
			b.built.Algorithm = b.broadcast(b.all, buffer, b.size)
		}
	},
}

// broadcast copies the first rank's buffer to the group, and returns the algorithm's name.
// A large one is van de Geijn's scatter and allgather. Both ways are in Thakur et al.
func (b *Builder) broadcast(g group, buffer, size int) string {
	if size < largeVector || g.size() <= 2 {
		b.binomialBroadcast(g, buffer, size)
		return "binomial"
	}
	blocks := evenCuts(size, g.size(), 1)
	b.scatter(g, buffer, blocks)
	for step := 1; step < g.size(); step++ { // a ring allgather that leaves out the root, which has every block
		in, out := g.index(-step), g.index(-step+1)
		if g.me > 0 {
			b.receive(g.at(-1), buffer+blocks[in], blocks.length(in))
		}
		if g.me < g.size()-1 {
			b.send(g.at(1), buffer+blocks[out], blocks.length(out))
		}
		b.wait()
	}
	return "scatter-allgather"
}

// announce copies the first bytes of the leader's memory to all that take part.
func (b *Builder) announce() {
	local, leaders, ok := b.levels()
	if !ok || b.all.size() < len(b.hosts) {
		b.binomialBroadcast(b.all, 0, schedule.Announcement)
		return
	}
	b.binomialBroadcast(leaders, 0, schedule.Announcement)
	b.binomialBroadcast(local, 0, schedule.Announcement)
}

// subtree is how many places a rank heads in the binomial tree, counting those past the group's end.
// Its parent is that far before it, and its children are a half, a quarter and so on after it.
func (g group) subtree() int {
	if g.me == 0 {
		return 1 << bits.Len(uint(max(g.size(), 1)-1))
	}
	return g.me & -g.me
}

func (b *Builder) binomialBroadcast(g group, buffer, size int) {
	if g.me > 0 {
		b.receive(g.at(-g.subtree()), buffer, size)
		b.wait()
	}
	for child := g.subtree() / 2; child > 0; child /= 2 {
		if g.me+child < g.size() {
			b.send(g.at(child), buffer, size)
		}
	}
	b.wait()
}

// scatter gives each rank its block of the first rank's buffer, in the same place in its own.
func (b *Builder) scatter(g group, buffer int, blocks cuts) {
	if g.me > 0 {
		b.receive(g.ranks[0], buffer+blocks[g.me], blocks.length(g.me))
	}
	for i := 1; g.me == 0 && i < g.size(); i++ {
		b.send(g.ranks[i], buffer+blocks[i], blocks.length(i))
	}
	b.wait()
}

// gather is the reverse of scatter.
func (b *Builder) gather(g group, buffer int, blocks cuts) {
	if g.me > 0 {
		b.send(g.ranks[0], buffer+blocks[g.me], blocks.length(g.me))
	}
	for i := 1; g.me == 0 && i < g.size(); i++ {
		b.receive(g.ranks[i], buffer+blocks[i], blocks.length(i))
	}
	b.wait()
}
