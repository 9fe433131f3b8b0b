package probes

import (
	"github.com/mpibench/mpibench/internal/schedule"
	"github.com/mpibench/mpibench/results"
)

var alltoallv = Probe{
	Name: "alltoallv", Summary: "an alltoall with uneven blocks, whose mean is the size",
	Unit: results.Microseconds, SizeStep: 1, Party: Everyone, Fenced: true, BusFactor: otherRanks,
	Build: func(b *Builder) {
		n, me := b.Ranks(), b.rank
		out, in := make(cuts, n+1), make(cuts, n+1)
		for rank := range n {
			out[rank+1] = out[rank] + schedule.UnevenBlock(b.size, me, rank, n)
			in[rank+1] = in[rank] + schedule.UnevenBlock(b.size, rank, me, n)
		}
		from, to := b.input(out[n], schedule.Noise), b.alloc(in[n])
		// A sender's block for this rank follows those for the ranks before. The next sender's distances to those
		// ranks are the same, but for one at each end.
		position := out[me]
		for step := range n {
			sender := b.all.index(step)
			b.expect(to+in[sender], in.length(sender), sender, position)
			position += schedule.UnevenBlock(b.size, sender, n-1, n) - schedule.UnevenBlock(b.size, sender, (me+n-1)%n, n)
		}
		if b.library(schedule.Alltoallv, to, from) {
			return
		}
		b.built.Algorithm = "pairwise"
		b.pairwise(b.all, to, from, in, out)
	},
}
