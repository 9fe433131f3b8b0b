package collect

import (
	"context"
	"errors"

	"github.com/mpibench/mpibench/internal/base/interrupt"
	"github.com/mpibench/mpibench/internal/base/openfiles"
	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/internal/cluster"
	"github.com/mpibench/mpibench/internal/launch/outer"
	"github.com/mpibench/mpibench/internal/store"
)

// Visit claims the output folder, starts an agent on each host, calls work, and releases them all.
// Work ends with out.Finish. Under the user's own launcher only rank 0 calls work; the other ranks
// serve it as agents, and return nil.
func Visit(ctx context.Context, site cluster.Site, out *store.Output, work func(*cluster.Cluster) error) error {
	interrupt.EndGracefully(ctx)
	defer out.Close()
	// A folder that cannot be used is refused before the launcher waits in a queue. Under the user's
	// launcher that wait is over, and the other ranks would hang if rank 0 left before meeting them.
	if _, isRank := outer.Find(); !isRank {
		if err := out.Begin(); err != nil {
			return err
		}
	}
	agents, err := cluster.Open(ctx, site)
	if errors.Is(err, cluster.ErrServed) {
		return nil
	} else if err != nil {
		return explainShortage(err, site)
	}
	defer agents.Close()
	for _, node := range agents.Nodes {
		if openfiles.Exhausted(node.Err()) { // our own trouble, for which no host may be blamed
			return explainShortage(node.Err(), site)
		}
	}
	if err := out.Begin(); err != nil {
		return err
	}
	return work(agents)
}

// explainShortage says how many open files the hosts need, if a lack of them is the error.
func explainShortage(err error, site cluster.Site) error {
	const filesPerHost = 4 // the three pipes of a remote shell, and a handle on its process
	if !openfiles.Exhausted(err) {
		return err
	}
	hosts := max(len(site.Start.Hosts), 1)
	return openfiles.Shortage(units.Count(hosts, "host"), filesPerHost*hosts)
}
