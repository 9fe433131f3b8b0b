package setup

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/mpibench/mpibench/fabric"
	"github.com/mpibench/mpibench/internal/base/sys"
	"github.com/mpibench/mpibench/internal/cluster"
	"github.com/mpibench/mpibench/internal/collect"
	"github.com/mpibench/mpibench/internal/collect/targets"
	"github.com/mpibench/mpibench/internal/launch/outer"
	"github.com/mpibench/mpibench/internal/store"
	"github.com/mpibench/mpibench/results"
)

// Request is what the user asked of doctor.
type Request struct {
	Options
	Hosts *targets.Request
	// Local examines this host alone, with no launcher.
	Local   bool
	Network results.Network
	// Timeout is how long a host may be silent.
	Timeout time.Duration
	Stderr  io.Writer
}

// Examine completes a result of doctor, and calls finish with the failure that cut it short, if there was one.
// Under the user's own launcher, only rank 0 calls finish. A result that has pools needs no hosts.
func Examine(ctx context.Context, q Request, r *results.Result, out *store.Output, finish func(error) error) error {
	defer out.Close()
	conclude := func(failure error) error {
		collect.Conclude(r, failure)
		return finish(failure)
	}
	_, isRank := outer.Find()
	if r.Doctor.Pools != nil && !isRank && !q.Local && !q.Hosts.Named() && q.Program == "" {
		if err := out.Begin(); err != nil {
			return err
		}
		return conclude(nil)
	}
	if err := sys.Supported(); err != nil {
		return fmt.Errorf("here doctor checks only --azure-pool: %w", err)
	}
	if q.Timeout < 100*time.Millisecond {
		return fmt.Errorf("--timeout %v is too short; give at least 100ms", q.Timeout)
	}
	site := cluster.Site{Network: q.Network, Timeout: q.Timeout, KeepPMI: true}
	if q.Local || inNodeScript() && !q.Hosts.Named() {
		if err := out.Begin(); err != nil {
			return err
		}
		return conclude(runLocal(ctx, r, site, q.Options))
	}
	q.Hosts.NoLoad = true
	start, err := q.Hosts.Resolve(ctx, nil, q.Stderr)
	if err != nil {
		return err
	}
	site.Start = start
	return collect.Visit(ctx, site, out, func(agents *cluster.Cluster) error {
		if err := checkInterface(agents); err != nil {
			return err
		}
		return conclude(Run(ctx, agents, r, q.Options))
	})
}

// checkInterface refuses an --interface that no host has. That is the user's mistake, not a fault in the hosts.
func checkInterface(agents *cluster.Cluster) (err error) {
	for _, n := range agents.Hosts() {
		if agents.Network.Interface == "" || n.Err() != nil {
			continue
		}
		_, err = fabric.Preferred(n.Inventory, agents.Network.Interface)
		if err == nil {
			return nil
		}
	}
	return err
}
