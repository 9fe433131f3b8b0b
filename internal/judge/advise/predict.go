package advise

import (
	"math"

	"github.com/mpibench/mpibench/internal/read/workload"
)

// timing is a job's run time on one network, in seconds. docs/cost-model.md explains the model.
type timing struct {
	compute, within, transfer, waiting float64
	low, high                          float64
	// leastTransfer and mostTransfer bound the part of a prediction that depends on its network.
	leastTransfer, mostTransfer float64
	measured                    bool
}

func (t timing) total() float64 { return t.compute + t.within + t.transfer + t.waiting }

// estimate is NaN where only bounds are known.
func (t timing) estimate() float64 {
	if t.measured {
		return t.high
	}
	return t.total()
}

const (
	// An application's messages take up to this much longer than a benchmark's. So much of the
	// unexplained time is taken to shrink on a faster network, and at worst to grow on a slower one.
	unexplainedTransfer = 0.25
	// A range is widened by the network's share of the run, within these bounds. It is a rule of thumb.
	leastMargin, mostMargin = 0.03, 0.15
	// With no run to hold it against, the transfer time is trusted only this far.
	transferBelow, transferAbove = 0.75, 1.25
	// projectedMargin widens the range of a job whose times were scaled from fewer ranks.
	projectedMargin = 0.1
)

// timeOn gives a job's time on the target network, where compute takes slowdown times as long.
// The job's own times are from the profiled network, which is nil if they are from none.
func timeOn(w *workload.Workload, profiled, target *Network, slowdown float64) timing {
	switch {
	case w.Unsized != "":
		return bounded(w, profiled, target, slowdown)
	case profiled == nil:
		return composed(w, newModel(w, target), slowdown)
	case profiled == target:
		return observed(w, newModel(w, target))
	}
	return predicted(w, newModel(w, profiled), newModel(w, target), slowdown)
}

// criticalPath is the time of one rank that the model explains.
type criticalPath struct {
	rank                      workload.Rank
	compute, within, transfer float64
}

func (p criticalPath) total() float64 { return p.compute + p.within + p.transfer }

// trafficTime gives the time of a rank's traffic within its node, and between nodes.
type trafficTime func(workload.Rank) (within, transfer float64)

func noTraffic(workload.Rank) (within, transfer float64) { return 0, 0 }

func (m model) inFull(r workload.Rank) (within, transfer float64) {
	return m.within(r), m.transfer(r, expected)
}

// slowestRank finds the critical path. Work on the node is multiplied by slowdown. At best, all of a rank's
// wait for a CPU came out of its compute.
func slowestRank(w *workload.Workload, slowdown float64, o outlook, traffic trafficTime) criticalPath {
	var found criticalPath
	for i, r := range w.Members {
		compute := r.Compute
		if o == best {
			compute = max(compute-r.Queued, 0)
		}
		within, transfer := traffic(r)
		p := criticalPath{r, slowdown * compute.Seconds(), slowdown * within, transfer}
		if i == 0 || p.total() > found.total() {
			found = p
		}
	}
	return found
}

// leastCompute is the job's time if its traffic took none. No prediction is below it.
func leastCompute(w *workload.Workload, slowdown float64) float64 {
	return slowestRank(w, slowdown, best, noTraffic).compute
}

// longestQueued is the most seconds that any rank waited for a CPU.
func longestQueued(w *workload.Workload) (seconds float64) {
	for _, r := range w.Members {
		seconds = max(seconds, r.Queued.Seconds())
	}
	return seconds
}

// exposed gives the part of a rank's traffic on the target that holds it up. Where the rank spent less
// time in MPI than its traffic takes on the profiled network, it hides the difference behind compute.
func exposed(profiled, target model, o outlook) trafficTime {
	return func(r workload.Rank) (within, transfer float64) {
		there, here, seen := profiled.transfer(r, expected), target.transfer(r, o), 1.0
		if full := there + profiled.within(r); full > r.MPI.Seconds() {
			seen = r.MPI.Seconds() / full
		}
		return seen * target.within(r), here - (1-seen)*min(here, there)
	}
}

// observed splits the time of the profiled run.
func observed(w *workload.Workload, profiled model) timing {
	traffic, wall := exposed(profiled, profiled, expected), w.Wall().Seconds()
	p := slowestRank(w, 1, expected, traffic)
	t := timing{compute: p.compute, within: p.within, transfer: p.transfer, waiting: max(wall-p.total(), 0)}
	t.low, t.high, t.measured = wall, wall, true
	if longestQueued(w) > 0 {
		t.low = min(slowestRank(w, 1, best, traffic).total(), wall)
	}
	return t
}

// predicted estimates a profiled run's time on another network.
func predicted(w *workload.Workload, profiled, target model, slowdown float64) timing {
	var on [3]criticalPath
	for _, o := range outlooks {
		on[o] = slowestRank(w, slowdown, o, exposed(profiled, target, o))
	}
	was, p := observed(w, profiled), on[expected]
	t := timing{compute: p.compute, within: p.within, transfer: p.transfer, waiting: slowdown * was.waiting}
	mostWaiting := t.waiting
	if was.transfer > 0 {
		change := min(t.waiting, unexplainedTransfer*was.transfer) * (t.transfer/was.transfer - 1)
		t.waiting, mostWaiting = t.waiting+min(change, 0), mostWaiting+max(change, 0)
	}
	share := (max(t.transfer, was.transfer) + was.waiting) / min(t.total(), was.total())
	margin := min(leastMargin+share, mostMargin)
	t.low = max((1-margin)*min(on[best].total()-on[best].within/2, t.total()), leastCompute(w, slowdown))
	t.high = (1 + margin) * (max(on[worst].total(), p.total()) + mostWaiting)
	t.leastTransfer = transferBelow * min(on[best].transfer, t.transfer)
	t.mostTransfer = transferAbove*max(on[worst].transfer, t.transfer) + mostWaiting - t.waiting
	return t
}

// composed adds up the time of a job that has run on neither network. Its compute and waiting are the same on both.
// A run on one host has its traffic within nodes in that waiting already.
func composed(w *workload.Workload, target model, slowdown float64) timing {
	on := func(o outlook, trust float64) criticalPath {
		return slowestRank(w, slowdown, o, func(r workload.Rank) (within, transfer float64) {
			if !w.Timed {
				within = target.within(r)
			}
			return within, trust * target.transfer(r, o)
		})
	}
	p, least, most := on(expected, 1), on(best, transferBelow), on(worst, transferAbove)
	waiting := max(w.Wall().Seconds()-slowestRank(w, 1, expected, noTraffic).compute, 0)
	t := timing{
		compute: p.compute, within: p.within, transfer: p.transfer, waiting: slowdown * waiting,
		low:           min(least.total(), p.total()) + slowdown*max(waiting-longestQueued(w), 0),
		high:          max(most.total(), p.total()) + slowdown*waiting,
		leastTransfer: min(least.transfer, p.transfer), mostTransfer: max(most.transfer, p.transfer),
	}
	if w.Projected {
		t.low, t.high = (1-projectedMargin)*t.low, (1+projectedMargin)*t.high
	}
	return t
}

// bounded gives the only bounds that hold without sizes: a faster network can at best remove the time in MPI, and
// a slower one can add any amount to it.
func bounded(w *workload.Workload, profiled, target *Network, slowdown float64) timing {
	wall := w.Wall().Seconds()
	t := timing{compute: slowestRank(w, slowdown, expected, noTraffic).compute, transfer: math.NaN(), waiting: math.NaN()}
	t.low, t.high = leastCompute(w, slowdown), math.Inf(1)
	switch {
	case profiled == target:
		t.high, t.measured = wall, true
		if longestQueued(w) == 0 {
			t.low = wall
		}
	case profiled != nil && target.noSlowerThan(profiled):
		t.high = max(slowdown, 1) * wall
	}
	return t
}
