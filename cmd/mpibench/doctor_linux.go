package main

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/mpibench/mpibench/fabric"
	"github.com/mpibench/mpibench/internal/cluster"
	"github.com/mpibench/mpibench/internal/collect"
	"github.com/mpibench/mpibench/internal/collect/setup"
	"github.com/mpibench/mpibench/internal/launch/outer"
	"github.com/mpibench/mpibench/internal/store"
	"github.com/mpibench/mpibench/results"
)

// doctorSite holds the flags that say which hosts doctor examines, and for what.
type doctorSite struct {
	hosts   *hostFlags
	program string
	local   bool
	// plan holds the flags that run has too.
	plan results.Plan
}

func addDoctorSite(cmd *cobra.Command) *doctorSite {
	s := &doctorSite{hosts: addHostFlags(cmd), plan: results.Plan{Timeout: 10 * time.Second}}
	cmd.Flags().BoolVar(&s.local, "local", false, "check this host alone, with no launcher (default inside a Slurm Prolog)")
	cmd.MarkFlagsMutuallyExclusive("local", "hosts", "hostfile", "partition")
	s.hosts.NoLoad = true
	addSettingFlag(cmd, &s.plan, "exclude-device", "RDMA `devices` to leave alone, each NAME[:PORT]")
	addSettingFlag(cmd, &s.plan, "mpi-library", "the libmpi `file` to check (default: the launcher's own)")
	addSettingFlag(cmd, &s.plan, "timeout", "`time` for which a host may be silent (default 10s)")
	cmd.Flags().StringVar(&s.program, "program", "", "check that this executable `file`, and all that it needs, is the same on every host")
	return s
}

// wanted says whether the user pointed at hosts.
func (s *doctorSite) wanted() bool {
	_, isRank := outer.Find()
	return isRank || s.local || s.hosts.named() || s.program != ""
}

// examine fills the result from the hosts, and calls finish with the failure, if there was one.
func (s *doctorSite) examine(ctx context.Context, out *store.Output, r *results.Result, finish func(error) error) error {
	if s.plan.Timeout < 100*time.Millisecond {
		return fmt.Errorf("--timeout %v is too short; give at least 100ms", s.plan.Timeout)
	}
	program, err := programPath(s.hosts.cmd, s.program)
	if err != nil {
		return err
	}
	s.hosts.apply(&s.plan.Network)
	if s.local || setup.InNodeScript() && !s.hosts.named() {
		if err := out.Begin(); err != nil {
			return err
		}
		return finish(setup.RunLocal(ctx, r, s.plan.Network, s.plan.Timeout, setup.Options{Program: program}))
	}
	start, err := s.hosts.resolve()
	if err != nil {
		return err
	}
	site := cluster.Site{Start: start, Network: s.plan.Network, Timeout: s.plan.Timeout, KeepPMI: true}
	return collect.Visit(ctx, site, out, func(agents *cluster.Cluster) error {
		if err := unknownInterface(agents); err != nil {
			return err
		}
		return finish(setup.Run(ctx, agents, r, setup.Options{Program: program}))
	})
}

// unknownInterface refuses an --interface that no host has. That is a slip of the user's, not a fault in the hosts.
func unknownInterface(agents *cluster.Cluster) (err error) {
	for _, n := range agents.Hosts() {
		if agents.Network.Interface != "" && n.Err() == nil {
			if _, err = fabric.Preferred(n.Inventory, agents.Network.Interface); err == nil {
				break
			}
		}
	}
	return err
}
