package job

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/mpibench/mpibench/internal/launch"
	"github.com/mpibench/mpibench/internal/rank/worker"
	"github.com/mpibench/mpibench/internal/transport/mpi"
	"github.com/mpibench/mpibench/results"
)

// mpiStart returns how to start ranks that can call MPI_Init, or why that cannot be done.
func (c *Cluster) mpiStart() (launch.Spec, error) {
	if err := mpi.Available(); err != nil {
		return launch.Spec{}, err
	}
	if c.Outer {
		_, err := mpi.Find("", c.Network.MPILibrary)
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
	layout, err := c.Lay(l.LaunchSpec)
	if err != nil {
		return err
	}
	spec.Env = slices.Concat(spec.Env, yieldSetting(spec, layout.Crowded != ""))
	if l.group, err = launch.Start(ctx, spec); err != nil {
		return err
	}
	l.Nodes = c.greet(ctx, l.group.Links, false)
	return l.group.Err()
}

// yieldSetting tells Open MPI whether ranks share CPUs, unless the user has. It would judge that
// by the slots in its hostfile, which are only a list of ranks.
func yieldSetting(spec launch.Spec, crowded bool) []string {
	const parameter = "mpi_yield_when_idle"
	typed := strings.Contains(strings.Join(spec.LauncherArgs, " "), parameter)
	if spec.Family != launch.OpenMPI || typed || os.Getenv("OMPI_MCA_"+parameter) != "" {
		return nil
	}
	return []string{fmt.Sprintf("OMPI_MCA_%s=%t", parameter, crowded)}
}

// unfinalised is set in an agent from when its worker starts MPI until that worker has closed.
var unfinalised atomic.Bool

// noteMPI follows a request that an agent passes to its worker.
func noteMPI(r worker.Request, reply worker.Reply) {
	if r.Open != nil && r.Open.Path == results.PathMPI {
		unfinalised.Store(true)
	} else if r.Close && reply.Fault == nil {
		unfinalised.Store(false)
	}
}

// leave is the last thing that a rank of an outer launcher does.
func (c *Cluster) leave() {
	if step, outer := launch.Outer(); outer && c.UsesMPI {
		step.Leave(!unfinalised.Load())
	}
}
