package probes

import (
	"github.com/mpibench/mpibench/internal/schedule"
	"github.com/mpibench/mpibench/results"
)

var gather = Probe{
	Name: "gather", Summary: "rank 0 gets every rank's block",
	Unit: results.Microseconds, SizeStep: 1, Party: Everyone, Fenced: true, BusFactor: otherRanks,
	Build: func(b *Builder) {
		tree := b.blockTree()
		from, held := b.input(b.size, schedule.Noise), b.alloc(tree.blocks*b.size)
		for rank := 0; b.rank == 0 && rank < b.Ranks(); rank++ {
			b.expect(held+rank*b.size, b.size, rank, 0)
		}
		if b.library(schedule.Gather, held, from) {
			return
		}
		b.built.Algorithm = tree.name
		for _, child := range tree.children {
			b.receive(child.rank, held+(child.rank-b.rank)*b.size, child.blocks*b.size)
		}
		if len(tree.children) > 0 {
			b.copy(held, from, b.size)
			b.wait()
			from = held
		}
		if b.rank > 0 {
			b.send(tree.parent, from, tree.blocks*b.size)
		}
	},
}

var scatter = Probe{
	Name: "scatter", Summary: "rank 0 sends every rank a block of its own",
	Unit: results.Microseconds, SizeStep: 1, Party: Everyone, Fenced: true, BusFactor: otherRanks,
	Build: func(b *Builder) {
		tree, to := b.blockTree(), b.alloc(b.size)
		b.expect(to, b.size, 0, b.rank*b.size)
		held := to
		if b.rank == 0 {
			held = b.input(tree.blocks*b.size, schedule.Noise)
		} else if len(tree.children) > 0 {
			held = b.alloc(tree.blocks * b.size)
		}
		if b.library(schedule.Scatter, to, held) {
			return
		}
		b.built.Algorithm = tree.name
		if b.rank > 0 {
			b.receive(tree.parent, held, tree.blocks*b.size)
			b.wait()
		}
		for _, child := range tree.children {
			b.send(child.rank, held+(child.rank-b.rank)*b.size, child.blocks*b.size)
		}
		b.wait() // before the copy, which would hold up the others
		b.copy(to, held, b.size)
	},
}

// otherRanks is how many blocks cross the root's link.
func otherRanks(ranks int) float64 { return float64(ranks - 1) }

// branch is a rank, and how many blocks pass through it: its own, and those of the ranks that follow it.
type branch struct{ rank, blocks int }

// blockTree is this rank's place in the tree along which blocks are gathered or scattered.
type blockTree struct {
	branch
	name   string
	parent int
	// children come with the largest branch first.
	children []branch
}

// blockTree forwards small blocks along a binomial tree, as in Thakur et al., and has large ones go straight.
func (b *Builder) blockTree() blockTree {
	const forwardedBlock = 1024
	n, me := b.Ranks(), b.rank
	if b.size > forwardedBlock || n <= 4 {
		tree := blockTree{branch: branch{me, 1}, name: "linear"}
		for rank := 1; me == 0 && rank < n; rank++ {
			tree.blocks, tree.children = n, append(tree.children, branch{rank, 1})
		}
		return tree
	}
	span := b.all.subtree()
	tree := blockTree{branch: branch{me, min(span, n-me)}, name: "binomial", parent: me - span}
	for distance := span / 2; distance > 0; distance /= 2 {
		if child := me + distance; child < n {
			tree.children = append(tree.children, branch{child, min(distance, n-child)})
		}
	}
	return tree
}
