package mpi

import (
	"fmt"
	"runtime"

	"github.com/mpibench/mpibench/internal/launch"
	"github.com/mpibench/mpibench/internal/launch/launchers"
	"github.com/mpibench/mpibench/internal/transport"
	"github.com/mpibench/mpibench/results"
)

// Driver is the mpi path.
var Driver = &transport.Driver{
	Path: results.PathMPI, Title: "MPI", Library: true, OneSided: true, NeedsCgo: !onWindows, Refuses: refuses,
	Adapt: adapt, Agents: agents, Open: findAndOpen, StartAdvice: StartAdvice, HangAdvice: HangAdvice,
}

var onWindows = runtime.GOOS == "windows"

// CanStartOn says why this host's MPI launcher cannot start ranks on some hosts, or returns nil.
func CanStartOn(hosts []results.Host) error {
	for _, h := range hosts {
		if isKnown := h.Arch != ""; isKnown && (h.Windows != nil) != onWindows {
			return fmt.Errorf("MPI cannot span Linux and Windows, and %s runs another system than this host; "+
				"run mpibench on one of the hosts, with hosts of its system only", h.Name)
		}
	}
	return nil
}

func adapt(d *transport.Driver, hosts []results.Host, _ results.Network) {
	if err := CanStartOn(hosts); err != nil {
		d.Agents = func(*launch.Spec, results.Network, bool) error { return err }
	}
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
	spec, err := launchers.ForMPI(*start)
	if err != nil {
		return err
	}
	// Each rank finds the library again on its own host. A login host may have none, so only a local run can fail here.
	library, err := Find(spec.Program, network.MPILibrary)
	if err != nil && len(spec.Hosts) == 0 {
		return err
	}
	spec.PMI, spec.Crowded = SlurmPlugin(library), crowded
	*start = spec
	return nil
}

func findAndOpen(setup transport.Setup) (transport.Transport, error) {
	library, err := Find("", setup.Network.MPILibrary)
	if err != nil {
		return nil, err
	}
	t, about, err := Open(setup.Config, library)
	setup.Used.MPI = about
	return t, err
}
