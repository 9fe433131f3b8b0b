package workload

import (
	"fmt"
	"time"

	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/internal/read/profile"
)

// Crowded is the code of the caveat that a run's ranks lacked CPUs, so that its times say little.
const Crowded = "crowded"

const crowdedAdvice = "Profile it on idle nodes, with a CPU for each rank. " +
	"This run's counts are still exact: --counts joins them to a smaller run's times."

// A rank that was queued for less of the run than this had its CPU.
const negligibleQueueing = 0.1

// noteCrowding sets the members' Queued, if any was kept from a CPU for long. Where a host has more ranks than CPUs,
// they cannot all have run at once, whatever the kernel counted.
func (w *Workload) noteCrowding(ranks []profile.Rank) {
	onHost, cpus := map[string]int{}, map[string]map[int]bool{}
	for _, r := range ranks {
		onHost[r.Host]++
		if cpus[r.Host] == nil {
			cpus[r.Host] = map[int]bool{}
		}
		for _, cpu := range r.CPUs {
			cpus[r.Host][cpu] = true
		}
		w.CPUsKnown = w.CPUsKnown || len(r.CPUs) > 0 || r.CPU > 0
	}
	queued := make([]time.Duration, len(ranks))
	worst, reason := negligibleQueueing, ""
	for i, r := range ranks {
		share := min(max(float64(r.Queued)/float64(r.Wall), 0), 1)
		why := fmt.Sprintf("rank %d waited for a CPU for %.0f%% of the run", r.Rank, 100*share)
		if had := len(cpus[r.Host]); had > 0 && had < onHost[r.Host] {
			share = max(share, 1-float64(had)/float64(onHost[r.Host]))
			why = fmt.Sprintf("%d ranks shared %s on %s", onHost[r.Host], units.Count(had, "CPU"), r.Host)
		}
		queued[i] = time.Duration(share * float64(r.Wall))
		if share > worst {
			worst, reason = share, why
		}
	}
	if reason == "" {
		return
	}
	for i := range w.Members {
		w.Members[i].Queued = queued[i]
	}
	w.warn(Crowded, fmt.Sprintf("In %s, %s, so its times are not the application's own.", w.Source, reason),
		crowdedAdvice)
}

// suspectCrowding distrusts a run on one host that does not say what CPUs it had, if it looks like a crowded one.
func (w *Workload) suspectCrowding() {
	var compute time.Duration
	for _, r := range w.Members {
		compute = max(compute, r.Compute)
	}
	wall := w.Wall()
	if w.CPUsKnown || compute >= wall/2 {
		return
	}
	for i := range w.Members {
		w.Members[i].Queued = wall
	}
	w.warn(Crowded, fmt.Sprintf("In %s, every rank spent over half of the run in MPI on one host, "+
		"as when ranks share CPUs, and it does not say what CPUs they had.", w.Source), crowdedAdvice)
}
