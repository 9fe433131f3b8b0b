package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/mpibench/mpibench/fabric"
	"github.com/mpibench/mpibench/internal/doctor/examine"
	"github.com/mpibench/mpibench/internal/job"
	"github.com/mpibench/mpibench/internal/launch"
	"github.com/mpibench/mpibench/results"
)

// doctorSite holds the flags that say which hosts doctor examines, and for what.
type doctorSite struct {
	hosts   *hostFlags
	program string
	network results.Network
	timeout time.Duration
}

func addDoctorSite(cmd *cobra.Command) *doctorSite {
	s := &doctorSite{hosts: addHostFlags(cmd)}
	flags := cmd.Flags()
	flags.StringSliceVar(&s.network.ExcludedDevices, "exclude-device", nil, "RDMA `devices` to leave alone, each NAME[:PORT]")
	flags.StringVar(&s.network.MPILibrary, "mpi-library", "", "`path` of libmpi.so, or of its installation (default: the launcher's)")
	flags.DurationVar(&s.timeout, "timeout", 10*time.Second, "how long a host may be silent")
	flags.StringVar(&s.program, "program", "", "check that this executable `file`, and all that it needs, is the same on every host")
	return s
}

// wanted says whether the user pointed at hosts.
func (s *doctorSite) wanted() bool {
	_, outer := launch.Outer()
	return outer || s.hosts.named() || s.program != ""
}

// visit starts on the hosts, and hands use a function that examines them. It does not call use on an outer launcher's other ranks.
func (s *doctorSite) visit(ctx context.Context, use func(examine func(context.Context, *results.Result) error) error) error {
	if s.timeout < 100*time.Millisecond {
		return fmt.Errorf("--timeout %v is too short; give at least 100ms", s.timeout)
	}
	program, err := s.programPath()
	if err != nil {
		return err
	}
	start, err := s.hosts.resolve()
	if err != nil {
		return err
	}
	s.hosts.apply(&s.network)
	cluster, err := job.Open(ctx, job.Site{Start: start, Network: s.network, Timeout: s.timeout, UsesMPI: true})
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
		return examine.Run(ctx, cluster, r, examine.Options{Program: program})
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

// programPath makes a path absolute, since other hosts start in other folders. A bare name that is no file here is left for their PATH.
func (s *doctorSite) programPath() (string, error) {
	if s.program == "" && s.hosts.cmd.Flags().Changed("program") {
		return "", errors.New("--program is empty; give it your executable")
	}
	if _, err := os.Stat(s.program); err == nil || strings.Contains(s.program, "/") {
		return filepath.Abs(s.program)
	}
	return s.program, nil
}
