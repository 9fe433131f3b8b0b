package probes

import (
	"github.com/mpibench/mpibench/internal/schedule"
	"github.com/mpibench/mpibench/results"
)

var barrier = Probe{
	Name: "barrier", Summary: "all ranks wait for each other",
	Unit: results.Microseconds, Party: Everyone,
	Build: (*Builder).barrier,
}

func (b *Builder) barrier() {
	if b.library(schedule.Barrier, 0, 0) {
		return
	}
	b.built.Algorithm = "dissemination"
	local, leaders, ok := b.levels()
	if !ok {
		b.disseminate(b.all)
		return
	}
	b.built.Algorithm = twoLevel(b.built.Algorithm)
	b.binomialReduce(local, 0, 0, 0)
	b.disseminate(leaders)
	b.binomialBroadcast(local, 0, 0)
}

// disseminate signals at distances 1, 2, 4 and so on, until every rank has heard from all.
// It is from Hensgen, Finkel and Manber, "Two Algorithms for Barrier Synchronization", 1988.
func (b *Builder) disseminate(g group) {
	for distance := 1; distance < g.size(); distance *= 2 {
		b.send(g.at(distance), 0, 0)
		b.receive(g.at(-distance), 0, 0)
		b.wait()
	}
}
