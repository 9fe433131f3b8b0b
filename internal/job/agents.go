package job

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
)

// usedOuterLauncher is set once a launch has used the PMI connections of the launcher that started this process.
var usedOuterLauncher atomic.Bool

// startOwnAgents replaces the launch's nodes with fresh ones, since MPI starts only once under each launcher.
func (l *Launch) startOwnAgents(ctx context.Context) (err error) {
	c := l.cluster
	if c.Outer {
		if !slices.Equal(l.Nodes, c.Nodes) || usedOuterLauncher.Swap(true) || !c.KeepPMI {
			return fmt.Errorf("under a launcher, %s can run only once, and only on all of its ranks", l.Driver.Title)
		}
		return nil
	}
	start := *l.agentStart
	if len(start.Hosts) == 0 {
		start.Count = len(l.Nodes)
	} else {
		start.Hosts = make([]string, len(l.Nodes))
		for rank, n := range l.Nodes {
			start.Hosts[rank] = n.Name
		}
	}
	l.ownAgents, err = c.StartMore(ctx, start)
	if err != nil {
		return err
	}
	if err := l.ownAgents.Err(); err != nil {
		return err
	}
	// The launcher may have bound each agent to CPUs of its own.
	spec := l.LaunchSpec
	spec.Nodes = l.ownAgents.Nodes
	l.Layout, err = Lay(c, spec)
	return err
}
