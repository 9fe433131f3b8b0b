// Package local starts child processes on this host.
package local

import (
	"context"
	"fmt"

	"github.com/mpibench/mpibench/internal/base/hostlist"
	"github.com/mpibench/mpibench/internal/launch"
)

// Launcher is the default where every host is this one.
var Launcher launch.Launcher = launcher{}

type launcher struct{}

func (launcher) Traits() launch.Traits { return launch.Traits{Name: "local", ThisHostOnly: true} }

func (launcher) Suits(s launch.Spec) bool { return s.AllHere() }

func (launcher) Prepare(s launch.Spec) (launch.Spec, error) {
	if !s.AllHere() {
		return s, fmt.Errorf("--launcher local starts nothing on other hosts, yet the hosts are %s",
			hostlist.Compact(s.Hosts))
	}
	return s, nil
}

func (launcher) Start(ctx context.Context, g *launch.Group) error { return g.StartEach(ctx, nil) }
