package advise

import (
	"math"

	"github.com/mpibench/mpibench/internal/read/workload"
)

// timing is a job's run time on one network, in seconds. docs/cost-model.md explains the model.
type timing struct {
	compute, transfer, waiting float64
	low, high                  float64
	measured                   bool
}

func (t timing) total() float64 { return t.compute + t.transfer + t.waiting }

const (
	// An application's messages take up to this much longer than a benchmark's. So much of the
	// unexplained time is taken to shrink on a faster network, and at worst to grow on a slower one.
	unexplainedTransfer = 0.25
	// A range is widened by the network's share of the run, within these bounds. It is a rule of thumb.
	leastMargin, mostMargin = 0.03, 0.15
	// With no run to hold it against, the transfer time is trusted only this far.
	transferBelow, transferAbove = 0.75, 1.25
)

// criticalPath is the compute and transfer time of the rank whose sum of them is longest.
type criticalPath struct {
	rank              workload.Rank
	compute, transfer float64
}

func (p criticalPath) total() float64 { return p.compute + p.transfer }

// slowestRank finds the critical path. Compute is multiplied by slowdown.
func slowestRank(w *workload.Workload, slowdown float64, transfer func(workload.Rank) float64) criticalPath {
	var found criticalPath
	for i, r := range w.Members {
		if p := (criticalPath{r, slowdown * r.Compute.Seconds(), transfer(r)}); i == 0 || p.total() > found.total() {
			found = p
		}
	}
	return found
}

func noTransfer(workload.Rank) float64 { return 0 }

// exposed is the part of a rank's transfer on a network that holds it up. Where the rank spent less
// time in MPI than its traffic takes on the profiled network, it hides the difference behind compute.
func exposed(r workload.Rank, profiled, target model, o outlook) float64 {
	there, here, seen := profiled.transfer(r, expected), target.transfer(r, o), r.MPI.Seconds()
	switch {
	case there <= seen:
		return here
	case here < there:
		return here * seen / there
	}
	return here - (there - seen)
}

// observed splits the time of the profiled run.
func observed(w *workload.Workload, profiled model) timing {
	p := slowestRank(w, 1, func(r workload.Rank) float64 { return exposed(r, profiled, profiled, expected) })
	wall := w.Wall().Seconds()
	return timing{p.compute, p.transfer, max(wall-p.total(), 0), wall, wall, true}
}

// predicted estimates a profiled run's time on another network.
func predicted(w *workload.Workload, profiled, target model, slowdown float64) timing {
	var on [3]criticalPath
	for _, o := range outlooks {
		on[o] = slowestRank(w, slowdown, func(r workload.Rank) float64 { return exposed(r, profiled, target, o) })
	}
	was := observed(w, profiled)
	t := timing{compute: on[expected].compute, transfer: on[expected].transfer, waiting: slowdown * was.waiting}
	mostWaiting := t.waiting
	if was.transfer > 0 {
		change := min(t.waiting, unexplainedTransfer*was.transfer) * (t.transfer/was.transfer - 1)
		t.waiting, mostWaiting = t.waiting+min(change, 0), mostWaiting+max(change, 0)
	}
	share := (max(t.transfer, was.transfer) + was.waiting) / min(t.total(), was.total())
	margin := min(leastMargin+share, mostMargin)
	t.low = (1 - margin) * min(on[best].total(), t.total())
	t.high = (1 + margin) * (max(on[worst].total(), on[expected].total()) + mostWaiting)
	return t
}

// composed adds up the time of a job that has run on neither network. Its compute and waiting are the same on both.
func composed(w *workload.Workload, target model, slowdown float64) timing {
	on := func(o outlook, trust float64) criticalPath {
		return slowestRank(w, slowdown, func(r workload.Rank) float64 { return trust * target.transfer(r, o) })
	}
	p, waiting := on(expected, 1), slowdown*(w.Wall().Seconds()-slowestRank(w, 1, noTransfer).compute)
	return timing{
		compute: p.compute, transfer: p.transfer, waiting: waiting,
		low:  min(on(best, transferBelow).total(), p.total()) + waiting,
		high: max(on(worst, transferAbove).total(), p.total()) + waiting,
	}
}

// bounded gives the only bounds that hold without sizes: RDMA can at best remove the time in MPI, and the
// standard network can add any amount to it.
func bounded(w *workload.Workload, role Role, profiled bool, slowdown float64) timing {
	compute, wall := slowdown*slowestRank(w, 1, noTransfer).compute, w.Wall().Seconds()
	t := timing{compute: compute, transfer: math.NaN(), waiting: math.NaN(), low: compute, high: math.Inf(1)}
	switch {
	case profiled:
		t.low, t.high, t.measured = wall, wall, true
	case role == RDMA && !w.Local:
		t.high = max(slowdown, 1) * wall
	}
	return t
}
