package sweep

import (
	"context"
	"errors"
	"slices"

	"github.com/mpibench/mpibench/internal/cluster"
	"github.com/mpibench/mpibench/internal/job"
	"github.com/mpibench/mpibench/internal/transport"
	"github.com/mpibench/mpibench/internal/transport/paths"
	"github.com/mpibench/mpibench/results"
)

// tryPath says why a default path cannot be used on some nodes, or returns nil. A failed trial is warned of,
// and keeps the path from being chosen between hosts.
func (r *Run) tryPath(ctx context.Context, d *transport.Driver, nodes []*cluster.Node) error {
	_, err := job.Choose(r.cluster, d, nodes)
	if err != nil || d.Choose == nil || d.AskedFor != nil && d.AskedFor(r.plan.Network) {
		return err
	}
	tried := cluster.Hosts(nodes)
	if len(tried) == 1 {
		tried = nodes[:2]
	}
	err = job.Try(ctx, r.cluster, job.LaunchSpec{Path: d.Path, Nodes: tried})
	if failed, ok := errors.AsType[*job.TrialError](err); ok {
		r.failedTrials[d.Path] = err
		warning := failed.Warning(d.Path, d.Title)
		r.note(warning.Severity, warning.Code, warning.Message, warning.Advice)
	}
	return err
}

// choosesBetweenHosts reports whether the plan names a path that takes a default one between its hosts.
func (r *Run) choosesBetweenHosts() bool {
	hasTwoLevels := func(path results.Path) bool { return paths.Find(path).Within != nil }
	return len(r.Result.Hosts) > 1 && slices.ContainsFunc(r.plan.Paths, hasTwoLevels)
}
