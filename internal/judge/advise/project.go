package advise

import (
	"fmt"
	"slices"
	"time"

	"github.com/mpibench/mpibench/internal/read/workload"
	"github.com/mpibench/mpibench/results"
)

// mostGrowth is how many times the profiled nodes a job is projected to. Times fitted on up to 8 nodes missed
// published ones by 10% at 16 nodes, and by 42% at 32.
const mostGrowth = 2

// project returns the job of counts, which may have been crowded, with its times scaled from the smaller run w
// on the profiled network. If that is too far to project, it returns w with a caveat that allows no verdict.
func project(w, counts *workload.Workload, profiled *Network) (*workload.Workload, error) {
	switch {
	case counts.Unsized != "":
		return nil, fmt.Errorf("%s cannot give counts, because %s", counts.Source, counts.Unsized)
	case w.Unsized != "":
		return nil, fmt.Errorf("%s cannot be projected, because %s", w.Source, w.Unsized)
	case counts.Ranks <= w.Ranks:
		return nil, fmt.Errorf("the counts of %s are for %d ranks, and %s has %d already; "+
			"take counts from a run of more ranks", counts.Source, counts.Ranks, w.Source, w.Ranks)
	}
	had, perNode := w.Nodes, w.RanksPerNode()
	if w.Local {
		had, perNode = 1, w.Ranks
	}
	nodes := (counts.Ranks + perNode - 1) / perNode
	if nodes > mostGrowth*had {
		return tooFar(w, had, nodes), nil
	}
	job := *counts
	job.Spread(nodes)
	job.Name, job.Source = w.Name, fmt.Sprintf("%s with the counts of %s", w.Source, counts.Source)
	job.Timed, job.Local, job.Projected, job.Carrier = false, false, true, w.Carrier

	compute := slowestRank(w, 1, expected, noTraffic).compute
	waiting := w.Wall().Seconds() - compute
	c := caveats(slices.Concat(withoutCode(w.Caveats, "one-host"), withoutCode(counts.Caveats, workload.Crowded)))
	if profiled != nil {
		waiting = observed(w, newModel(w, profiled)).waiting
		c.ofCarrier(w, profiled)
	}
	scaled := func(seconds float64) time.Duration {
		return time.Duration(seconds * float64(w.Ranks) / float64(job.Ranks) * float64(time.Second))
	}
	for i := range job.Members {
		r := &job.Members[i]
		r.Compute, r.MPI, r.Queued = scaled(compute), scaled(waiting), scaled(longestQueued(w))
	}
	c.warn("projected", fmt.Sprintf("The job has not run on %d nodes. Its traffic is that of %s, and the compute "+
		"of %s is assumed to divide evenly among %d ranks.", nodes, counts.Source, w.Source, job.Ranks),
		"Both runs must have the same input and number of steps.")
	if w.Name != counts.Name {
		c.ofPrograms(w, counts)
	}
	job.Caveats = c
	return &job, nil
}

// tooFar returns the job with the caveat that it says nothing about so many nodes.
func tooFar(w *workload.Workload, had, nodes int) *workload.Workload {
	job, c := *w, caveats(slices.Clone(w.Caveats))
	least := max((nodes+mostGrowth-1)/mostGrowth, had)
	c.warn("too-far", fmt.Sprintf("The job is to run on %d nodes, and %s ran on %d.", nodes, w.Source, had),
		fmt.Sprintf("Profile it on %d nodes. Or take times from at least %d, and counts from a run of all its ranks, "+
			"which may share CPUs.", nodes, least))
	job.Caveats = c
	return &job
}

func withoutCode(findings []results.Finding, code string) []results.Finding {
	return slices.DeleteFunc(slices.Clone(findings), func(f results.Finding) bool { return f.Code == code })
}
