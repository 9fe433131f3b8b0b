package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/mpibench/mpibench/fabric"
	"github.com/mpibench/mpibench/internal/collect/setup"
	"github.com/mpibench/mpibench/internal/job"
	"github.com/mpibench/mpibench/internal/launch"
	"github.com/mpibench/mpibench/results"
)

// doctorSite holds the flags that say which hosts doctor examines, and for what.
type doctorSite struct {
	hosts   *hostFlags
	program string
	// plan holds the flags that run has too.
	plan results.Plan
}

func addDoctorSite(cmd *cobra.Command) *doctorSite {
	s := &doctorSite{hosts: addHostFlags(cmd), plan: results.Plan{Timeout: 10 * time.Second}}
	addSettingFlag(cmd, &s.plan, "exclude-device", "RDMA `devices` to leave alone, each NAME[:PORT]")
	addSettingFlag(cmd, &s.plan, "mpi-library", "the libmpi `file` to check (default: the launcher's own)")
	addSettingFlag(cmd, &s.plan, "timeout", "`time` for which a host may be silent (default 10s)")
	cmd.Flags().StringVar(&s.program, "program", "", "check that this executable `file`, and all that it needs, is the same on every host")
	return s
}

// wanted says whether the user pointed at hosts.
func (s *doctorSite) wanted() bool {
	_, outer := launch.Outer()
	return outer || s.hosts.named() || s.program != ""
}

// visit starts on the hosts, and hands use a function that examines them. It does not call use on an outer launcher's other ranks.
func (s *doctorSite) visit(ctx context.Context, use func(examine func(context.Context, *results.Result) error) error) error {
	if s.plan.Timeout < 100*time.Millisecond {
		return fmt.Errorf("--timeout %v is too short; give at least 100ms", s.plan.Timeout)
	}
	program, err := programPath(s.hosts.cmd, s.program)
	if err != nil {
		return err
	}
	start, err := s.hosts.resolve()
	if err != nil {
		return err
	}
	s.hosts.apply(&s.plan.Network)
	cluster, err := job.Open(ctx, job.Site{Start: start, Network: s.plan.Network, Timeout: s.plan.Timeout, UsesMPI: true})
	if errors.Is(err, job.ErrServed) {
		return nil
	} else if err != nil {
		return err
	}
	defer cluster.Close()
	if err := unknownInterface(cluster); err != nil {
		return err
	}
	return use(func(ctx context.Context, r *results.Result) error {
		return setup.Run(ctx, cluster, r, setup.Options{Program: program})
	})
}

// unknownInterface refuses an --interface that no host has. That is a slip of the user's, not a fault in the hosts.
func unknownInterface(cluster *job.Cluster) (err error) {
	for _, n := range cluster.Hosts() {
		if cluster.Network.Interface != "" && n.Err() == nil {
			if _, err = fabric.Preferred(n.Inventory, cluster.Network.Interface); err == nil {
				break
			}
		}
	}
	return err
}
