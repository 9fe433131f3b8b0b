package mpi

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/mpibench/mpibench/internal/launch"
	"github.com/mpibench/mpibench/internal/transport"
	"github.com/mpibench/mpibench/results"
)

// Driver is the mpi path.
var Driver = &transport.Driver{
	Path: results.PathMPI, Title: "MPI", Library: true, NeedsCgo: true,
	Agents: agents, Open: findAndOpen, StartAdvice: StartAdvice, HangAdvice: HangAdvice,
}

// agents turns a way of starting processes into one for ranks that call MPI_Init, or says why there is none.
func agents(start *launch.Spec, network results.Network, crowded bool) error {
	if err := Available(); err != nil {
		return err
	}
	if start == nil {
		_, err := Find("", network.MPILibrary)
		return err
	}
	spec, err := start.ForMPI()
	if err != nil {
		return err
	}
	// Each rank finds the library again on its own host. A login host may have none, so only a local run can fail here.
	library, err := Find(spec.Program, network.MPILibrary)
	if err != nil && len(spec.Hosts) == 0 {
		return err
	}
	if err == nil && spec.Launcher == launch.Srun {
		spec.PMI = SlurmPlugin(library)
	}
	spec.Env = slices.Concat(spec.Env, yieldSetting(spec, crowded))
	*start = spec
	return nil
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

func findAndOpen(setup transport.Setup) (transport.Transport, error) {
	library, err := Find("", setup.Network.MPILibrary)
	if err != nil {
		return nil, err
	}
	t, about, err := Open(setup.Config, library)
	setup.Used.MPI = &about
	return t, err
}
