package sweep

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/mpibench/mpibench/internal/cluster"
	"github.com/mpibench/mpibench/internal/collect"
	"github.com/mpibench/mpibench/internal/launch"
	"github.com/mpibench/mpibench/internal/launch/outer"
	"github.com/mpibench/mpibench/internal/store"
	"github.com/mpibench/mpibench/internal/transport/paths"
	"github.com/mpibench/mpibench/results"
)

// Side is a plan, where it runs, and where it is saved.
type Side struct {
	Plan  results.Plan
	Start launch.Spec
	Out   *store.Output
}

// Visit starts on the hosts, prepares the plan, and hands the run to use. As in collect.Visit,
// only rank 0 of the user's own launcher calls use.
func Visit(ctx context.Context, plan results.Plan, start launch.Spec, out *store.Output, use func(*Run) error) error {
	if _, isRank := outer.Find(); isRank && len(plan.Environment) > 0 {
		return errors.New("a launcher has started these ranks already, so --env cannot reach them; " +
			"set the variables with its own options")
	}
	start.Env = slices.Concat(start.Env, plan.Environment)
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
		run.Out = out
		return use(run)
	})
}

// VisitBoth is Visit for two sides whose launches are to take turns. Each has agents of its own.
func VisitBoth(ctx context.Context, a, b Side, use func(a, b *Run) error) error {
	if _, isRank := outer.Find(); isRank {
		return errors.New("--versus starts the ranks of each side itself; run mpibench without the launcher")
	}
	return Visit(ctx, a.Plan, a.Start, a.Out, func(first *Run) error {
		if err := joinJob(&b.Start, first.cluster.Launcher()); err != nil {
			return err
		}
		prepared := false
		err := Visit(ctx, b.Plan, b.Start, b.Out, func(second *Run) error {
			if err := checkComparable(first, second); err != nil {
				return err
			}
			prepared = true
			return use(first, second)
		})
		if err != nil && !prepared {
			return fmt.Errorf("--versus: %w", err)
		}
		return err
	})
}

// joinJob puts the second side in a job that the first has asked for. A job of its own on any of the same hosts
// would wait in the queue for ever.
func joinJob(second, first *launch.Spec) error {
	inJob := func(host string) bool { return slices.Contains(first.Hosts, host) }
	switch {
	case first.JobID == "" || len(second.Hosts) > 0 && !slices.ContainsFunc(second.Hosts, inJob):
	case slices.ContainsFunc(second.Hosts, func(host string) bool { return !inJob(host) }):
		return errors.New("--versus: the sides share only some hosts, so each would wait for the other's job; " +
			"run inside one allocation of them all")
	default:
		second.JobID = first.JobID
	}
	return nil
}

// checkComparable refuses two runs whose groups do not measure the same things, before any time is spent on them.
func checkComparable(a, b *Run) error {
	if (len(a.plan.Paths) > 1 || len(b.plan.Paths) > 1) && !slices.Equal(a.plan.Paths, b.plan.Paths) {
		return fmt.Errorf("one side has the paths %v and the other %v; give both the same --path, or one path each",
			a.plan.Paths, b.plan.Paths)
	}
	samePoint := func(x, y *item) bool { return x.Point == y.Point }
	if !slices.EqualFunc(a.Groups, b.Groups, func(x, y *Group) bool {
		return len(x.Ranks) == len(y.Ranks) && len(x.placements) == len(y.placements) &&
			slices.EqualFunc(x.items, y.items, samePoint)
	}) {
		return errors.New("the sides would measure different things; " +
			"give both the same probes, sizes, buffers, and numbers of hosts and ranks")
	}
	return nil
}

// Record measures, and saves the finished points as it goes. It calls progress between timed spans.
func (c Course) Record(ctx context.Context, progress func(done float64, next string)) error {
	return c.Measure(ctx, func(done float64, next string) error {
		progress(done, next)
		for _, r := range c.Runs {
			if len(r.Result.Points) > 0 {
				r.Out.Checkpoint(r.Result)
			}
		}
		return nil
	})
}
