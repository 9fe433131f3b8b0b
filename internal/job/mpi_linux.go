package job

import (
	"context"
	"errors"
	"slices"

	"github.com/mpibench/mpibench/internal/launch"
	"github.com/mpibench/mpibench/internal/transport/mpi"
)

// mpiStart returns how to start ranks that can call MPI_Init, or why that cannot be done.
func (c *Cluster) mpiStart() (launch.Spec, error) {
	if err := mpi.Available(); err != nil || c.Outer {
		return launch.Spec{}, err
	}
	spec, err := c.group.Spec.ForMPI()
	if err != nil {
		return spec, err
	}
	// Each rank finds the library again on its own host. A login host may have none, so only a local run can fail here.
	library, err := mpi.Find(spec.Program, c.Network.MPILibrary)
	if err == nil && spec.Launcher == launch.Srun {
		spec.PMI = mpi.SlurmPlugin(library)
	}
	if len(spec.Hosts) > 0 {
		err = nil
	}
	return spec, err
}

// startMPIAgents replaces the launch's nodes with fresh ones under an MPI launcher, since MPI starts once for each of those.
func (l *Launch) startMPIAgents(ctx context.Context) error {
	c := l.cluster
	spec, err := c.mpiStart()
	if err != nil {
		return err
	}
	if c.Outer {
		if !slices.Equal(l.Nodes, c.Nodes) || c.usedMPI.Swap(true) || !c.UsesMPI {
			return errors.New("under a launcher, MPI can run only once, and only on all of its ranks")
		}
		return nil
	}
	if len(spec.Hosts) == 0 {
		spec.Count = len(l.Nodes)
	} else {
		spec.Hosts = make([]string, len(l.Nodes))
		for rank, n := range l.Nodes {
			spec.Hosts[rank] = n.Name
		}
	}
	if l.group, err = launch.Start(ctx, spec); err != nil {
		return err
	}
	l.Nodes = c.greet(ctx, l.group.Links, false)
	return l.group.Err()
}
