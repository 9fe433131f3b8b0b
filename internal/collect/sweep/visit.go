package sweep

import (
	"context"
	"slices"

	"github.com/mpibench/mpibench/internal/cluster"
	"github.com/mpibench/mpibench/internal/collect"
	"github.com/mpibench/mpibench/internal/launch"
	"github.com/mpibench/mpibench/internal/store"
	"github.com/mpibench/mpibench/internal/transport/paths"
	"github.com/mpibench/mpibench/results"
)

// Visit starts on the hosts, prepares the plan, and hands the run to use. As in collect.Visit,
// only rank 0 of the user's own launcher calls use.
func Visit(ctx context.Context, plan results.Plan, start launch.Spec, out *store.Output, use func(*Run) error) error {
	callsMPI := slices.ContainsFunc(plan.Paths, func(p results.Path) bool { return paths.Find(p).NeedsOwnAgents() })
	site := cluster.Site{Start: start, Network: plan.Network, Timeout: plan.Timeout, KeepPMI: callsMPI}
	return collect.Visit(ctx, site, out, func(agents *cluster.Cluster) error {
		run, err := Prepare(ctx, agents, plan)
		if err != nil {
			return err
		}
		if folder := out.Folder(); folder != "" {
			run.Result.Name, run.Result.Location = folder.Name(), string(folder)
		}
		return use(run)
	})
}

// Record measures, and saves the finished points as it goes. It calls progress between timed spans.
func (r *Run) Record(ctx context.Context, out *store.Output, progress func(done float64, next string)) error {
	return r.Measure(ctx, func(done float64, next string) error {
		progress(done, next)
		if len(r.Result.Points) > 0 {
			out.Checkpoint(r.Result)
		}
		return nil
	})
}
