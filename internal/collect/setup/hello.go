package setup

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/mpibench/mpibench/internal/cluster"
	"github.com/mpibench/mpibench/internal/job"
	"github.com/mpibench/mpibench/internal/launch/launchers"
	"github.com/mpibench/mpibench/internal/transport/mpi"
	"github.com/mpibench/mpibench/results"
)

// mpiLauncher returns what would start MPI's ranks, for mpi.Find, and whether it comes with the library.
func (v *visit) mpiLauncher() (program string, ownedByMPI bool) {
	if v.Outer {
		return "", false
	}
	spec, err := launchers.ForMPI(v.Start)
	if err != nil || spec.Program == "" {
		return "mpirun", false
	}
	return spec.Program, spec.Launcher.Traits().PartOfMPI
}

// hello starts MPI with a rank on each host, and verifies one small allreduce.
func (v *visit) hello(ctx context.Context) {
	hosts := v.hosts()
	lacksMPI := func(n *cluster.Node) bool { return v.setups[n].MPI.Problem != "" }
	ranks := slices.DeleteFunc(slices.Clone(hosts), lacksMPI)
	if len(ranks) == 0 || slices.Contains(v.doctor.Skipped, "mpi-hello") {
		return // hosts without MPI are a finding of their own
	}
	if v.Outer {
		ranks = v.Nodes
	} else if len(ranks) == 1 {
		ranks = slices.Repeat(ranks, 2)
	}
	if err := v.whyNoHello(ranks); err != nil {
		v.doctor.Hello = &results.Hello{Skipped: err.Error()}
		return
	}
	version, err := v.allreduce(ctx, ranks)
	hello := &results.Hello{Ranks: len(ranks), Version: version}
	switch {
	case err == nil:
	case slices.ContainsFunc(ranks, func(n *cluster.Node) bool { return n.Err() != nil }):
		hello = &results.Hello{Skipped: "a host was lost as it started"}
	case IsOwnTrouble(err):
		hello = &results.Hello{Skipped: err.Error()}
	default:
		hello.Error = err.Error()
	}
	if ctx.Err() == nil {
		v.doctor.Hello = hello
	}
}

// whyNoHello gives a reason that is no fault of MPI's, or that would only make it hang.
func (v *visit) whyNoHello(ranks []*cluster.Node) error {
	cutOff := func(n *cluster.Node) bool { return len(v.setups[n].Unreached) > 0 }
	unfit := func(n *cluster.Node) bool {
		return n.Err() != nil || v.setups[n] != nil && v.setups[n].MPI.Problem != ""
	}
	if err := cmp.Or(mpi.Available(), mpi.CanStartOn(cluster.Inventories(v.Hosts()))); err != nil {
		return err
	}
	switch {
	case v.doctor.NetworkError != "" || slices.ContainsFunc(v.hosts(), cutOff):
		return errors.New("the hosts cannot all reach each other")
	case !v.Outer:
		_, err := launchers.ForMPI(v.Start)
		return err
	case !v.KeepPMI:
		return errors.New("under a launcher, only 'mpibench doctor' starts MPI")
	case len(ranks) < 2 || slices.ContainsFunc(ranks, unfit):
		return errors.New("under a launcher, it needs at least 2 ranks, all of them alive and with an MPI library")
	}
	return nil
}

func (v *visit) allreduce(ctx context.Context, ranks []*cluster.Node) (version string, err error) {
	const probe, size = "allreduce", 8
	l, err := job.Start(ctx, v.Cluster, job.LaunchSpec{
		Path: results.PathMPI, Nodes: ranks, Sweeps: []results.Sweep{{Probe: probe, Sizes: []int{size}}},
		Unpinned: true,
	})
	if err != nil {
		return "", err
	}
	if l.Record.MPI != nil {
		version = l.Record.MPI.Version
	}
	_, err = l.Measure(ctx, job.Request{Probe: probe, Size: size, Share: time.Millisecond, Iterations: 1})
	return version, errors.Join(err, l.Close(ctx))
}
