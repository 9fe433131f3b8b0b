package compare

import (
	"errors"
	"maps"
	"slices"

	"github.com/mpibench/mpibench/internal/schedule"
	"github.com/mpibench/mpibench/probes"
	"github.com/mpibench/mpibench/results"
)

// PlanFor returns a plan that measures an imported result's figures again, as far as one run can.
// The usual plan gives the repeats and the time limits.
func PlanFor(imported *results.Result, usual results.Plan) (results.Plan, error) {
	plan := results.Plan{
		LeastRepeats: usual.LeastRepeats, Repeats: usual.Repeats, Budget: usual.Budget, Timeout: usual.Timeout,
	}
	ours := repeatable(imported)
	if unclear, others := unclearVariants(ours); len(unclear) > 0 && others == 0 {
		return plan, errors.New("it has " + unclear[0] + ", and a run would match none of them. " + keepOneVariant)
	}
	plan.Ranks = commonestRanks(ours)
	sizes := map[string][]int{}
	for _, c := range ours {
		info, _ := probes.Describe(c.Probe)
		if everyRank(c.Probe) && c.Ranks != 0 && c.Ranks != plan.Ranks {
			continue
		}
		for _, p := range c.Points {
			if p.Size == 0 && info.SizeStep == 0 || info.SizeStep > 0 && p.Size >= info.MinSize && p.Size%info.SizeStep == 0 {
				sizes[c.Probe] = append(sizes[c.Probe], p.Size)
			}
		}
		// Any other path is the user's label for what an MPI library did.
		path := c.Path
		own := []results.Path{results.PathShm, results.PathTCP, results.PathRDMA, results.PathOFI, results.PathAuto}
		if !slices.Contains(own, path) {
			path = results.PathMPI
		}
		if !slices.Contains(plan.Paths, path) {
			plan.Paths = append(plan.Paths, path)
		}
	}
	for _, probe := range probes.Names() {
		if list := sizes[probe]; len(list) > 0 {
			slices.Sort(list)
			plan.Probes = append(plan.Probes, results.Sweep{Probe: probe, Sizes: slices.Compact(list)})
		}
	}
	if len(plan.Probes) == 0 {
		return plan, errors.New("it has no figure that mpibench measures the same way, only " + contents(imported) +
			"; run that tool again, and give both outputs to compare")
	}
	return plan, nil
}

// everyRank reports whether a probe's figure depends on the number of ranks in the job.
func everyRank(probe string) bool {
	p, known := schedule.Find(probe)
	return known && p.Party != schedule.OnePair
}

// commonestRanks returns the rank count with the most points, the larger in a tie, or 0 where none is known.
func commonestRanks(curves []results.Curve) int {
	points := map[int]int{}
	for _, c := range curves {
		if everyRank(c.Probe) && c.Ranks > 1 {
			points[c.Ranks] += len(c.Points)
		}
	}
	best := 0
	for _, ranks := range slices.Sorted(maps.Keys(points)) {
		if points[ranks] >= points[best] {
			best = ranks
		}
	}
	return best
}
