package probes

import (
	"github.com/mpibench/mpibench/internal/schedule"
	"github.com/mpibench/mpibench/results"
)

// Small blocks are worth forwarding through other ranks, to save messages. Large ones go straight.
const (
	smallBlock = 256
	bruckRanks = 8
)

var alltoall = Probe{
	Name: "alltoall", Summary: "every rank sends every other a block of its own",
	Unit: results.Microseconds, SizeStep: 1, Party: Everyone, Fenced: true,
	Build: func(b *Builder) {
		n := b.all.size()
		from, to := b.input(n*b.size, schedule.Noise), b.alloc(n*b.size)
		for rank := range n {
			b.expect(to+rank*b.size, b.size, rank, b.rank*b.size)
		}
		if b.library(schedule.Alltoall, to, from) {
			return
		}
		local, leaders, ok := b.levels()
		switch {
		case b.size <= smallBlock && ok:
			b.built.Algorithm = twoLevel("pairwise")
			b.hostwiseAlltoall(local, leaders, to, from)
		case b.size <= smallBlock && n >= bruckRanks:
			b.built.Algorithm = "bruck"
			b.bruckAlltoall(to, from)
		default:
			b.built.Algorithm = "pairwise"
			blocks := evenCuts(n*b.size, n, 1)
			b.pairwise(b.all, to, from, blocks, blocks)
		}
	},
}

// pairwise sends to one rank and receives from another at each step, as in Thakur et al.
func (b *Builder) pairwise(g group, to, from int, received, sent cuts) {
	for step := 1; step < g.size(); step++ {
		out, in := g.index(step), g.index(-step)
		b.send(g.ranks[out], from+sent[out], sent.length(out))
		b.receive(g.ranks[in], to+received[in], received.length(in))
		b.wait()
	}
	b.copy(to+received[g.me], from+sent[g.me], sent.length(g.me))
}

// bruckAlltoall moves a block that must go a distance d in one hop for each bit of d.
// It is the index algorithm of Bruck et al.
func (b *Builder) bruckAlltoall(to, from int) {
	g, n, size := b.all, b.all.size(), b.size
	byDistance, packed, arrived := b.alloc(n*size), b.alloc(n*size), b.alloc(n*size)
	b.copy(byDistance, from+g.me*size, (n-g.me)*size)
	b.copy(byDistance+(n-g.me)*size, from, g.me*size)
	for bit := 1; bit < n; bit *= 2 {
		eachRun := func(do func(inOrder, inPack, length int)) (total int) {
			for d := bit; d < n; d += 2 * bit {
				length := min(bit, n-d) * size
				do(d*size, total, length)
				total += length
			}
			return total
		}
		total := eachRun(func(inOrder, inPack, length int) { b.copy(packed+inPack, byDistance+inOrder, length) })
		b.send(g.at(bit), packed, total)
		b.receive(g.at(-bit), arrived, total)
		b.wait()
		eachRun(func(inOrder, inPack, length int) { b.copy(byDistance+inOrder, arrived+inPack, length) })
	}
	for d := range n {
		b.copy(to+g.index(-d)*size, byDistance+d*size, size)
	}
}

// hostwiseAlltoall gathers a host's blocks at its first rank, which sends each other host one message.
func (b *Builder) hostwiseAlltoall(local, leaders group, to, from int) {
	n, k, size := b.all.size(), local.size(), b.size
	row := n * size
	if local.me > 0 {
		b.send(local.ranks[0], from, row)
		b.receive(local.ranks[0], to, row)
		b.wait()
		return
	}
	rows, packed, arrived := b.alloc(k*row), b.alloc(k*row), b.alloc(k*row)
	b.copy(rows, from, row)
	b.gather(local, rows, evenCuts(k*row, k, 1))

	// A message holds a sender's blocks for the whole host, then the next sender's.
	messages := evenCuts(k*row, n, 1).byHost(leaders)
	for host := range leaders.size() {
		length := messages.length(host) / k
		for i := range k {
			b.copy(packed+messages[host]+i*length, rows+i*row+messages[host]/k, length)
		}
	}
	b.pairwise(leaders, arrived, packed, messages, messages)
	for sender := range n {
		for i := range k {
			b.copy(rows+i*row+sender*size, arrived+(sender*k+i)*size, size)
		}
	}
	b.scatter(local, rows, evenCuts(k*row, k, 1))
	b.copy(to, rows, row)
}
