package job

import (
	"context"
	"slices"

	"github.com/mpibench/mpibench/internal/cluster"
	"github.com/mpibench/mpibench/results"
)

// TrialError says that the hosts have ports for a path, and that no message got through them.
type TrialError struct{ Err error }

func (e *TrialError) Error() string { return "a trial message did not get through: " + e.Err.Error() }
func (e *TrialError) Unwrap() error { return e.Err }

// Warning is the finding of a command that left a path out for this reason.
func (e *TrialError) Warning(path results.Path, title string) results.Finding {
	return results.Finding{
		Severity: results.SeverityWarn, Code: string(path) + "-not-carried",
		Message: title + " was not measured, though the hosts have adapters for it: " + e.Error() + ".",
		Advice: "Many Ethernet adapters offer RDMA on a network that does not carry it. If yours should, repair it " +
			"and test with --path " + string(path) + "; if not, give --path tcp.",
	}
}

// Try finds out whether a launch's ranks reach each other, where their ports cannot tell: an Ethernet adapter is
// an RDMA device whether or not the network carries RoCE. It returns a *TrialError if they do not.
// The spec needs only its path and nodes.
func Try(ctx context.Context, c *cluster.Cluster, spec LaunchSpec) error {
	spec.Sweeps = []results.Sweep{{Probe: "barrier", Sizes: []int{0}}}
	spec.Wait, spec.Unpinned = results.WaitBlock, true
	layout, err := Lay(c, spec)
	onEthernet := func(p results.Placement) bool { return p.RDMA != nil && p.RDMA.LinkLayer == "Ethernet" }
	if err != nil || !slices.ContainsFunc(layout.Ranks, onEthernet) {
		return err
	}
	l, err := Start(ctx, c, spec)
	if err == nil {
		_, err = l.Measure(ctx, Request{Probe: "barrier", Iterations: 1})
		_ = l.Close(ctx) // only the messages are on trial
	}
	if err == nil || ctx.Err() != nil {
		return err
	}
	return &TrialError{err}
}
