//go:build linux

package launch

import (
	"io"
	"slices"
	"time"

	"github.com/mpibench/mpibench/internal/base/hostlist"
	"github.com/mpibench/mpibench/internal/handshake"
)

// Launcher is a way to start processes.
type Launcher string

// The launchers. A Spec that names none has one chosen.
const (
	Local  Launcher = "local"
	SSH    Launcher = "ssh"
	Srun   Launcher = "srun"
	Mpirun Launcher = "mpirun"
	Batch  Launcher = "batch"
)

// Family is whose launcher a program is. That decides its options, and which MPI libraries work under it.
type Family string

// The families.
const (
	OpenMPI Family = "openmpi"
	Hydra   Family = "hydra" // MPICH, Intel MPI and MVAPICH
	Slurm   Family = "slurm"
	Other   Family = "other" // a launcher that only the user can start
)

const defaultTimeout = 30 * time.Second

// Spec says what to start, and where.
type Spec struct {
	// Hosts has an entry for each process, in rank order. Names may repeat.
	Hosts []string
	// Count is how many processes start on this host when Hosts is empty.
	// With neither, one starts here over pipes, whatever the launcher.
	Count int
	// Logins and Slots hold, by host, what a host list said beside the name.
	Logins map[string]hostlist.Login
	Slots  map[string]int

	// Args are this binary's arguments. They are visible to other users, so hold no secret.
	Args []string
	// Env holds NAME=VALUE pairs that each process gets. They too may be visible.
	Env []string

	Launcher Launcher
	// Program is the srun or mpirun to use. Resolve fills it in, and Family with it.
	Program string
	Family  Family
	// LauncherArgs are the user's own options for the launcher.
	LauncherArgs []string
	// RemoteShell is a command that takes a host and a command line, as ssh does.
	RemoteShell []string
	// PMI is srun's --mpi: "pmix" or "pmi2" for processes that will call MPI_Init, or empty for the site's default.
	PMI string
	// MPIFollows says that mpirun may be started on the same hosts while these processes run.
	MPIFollows bool

	// Ports are those that processes under srun and mpirun listen on.
	Ports handshake.Ports
	// Timeout bounds the start, apart from time in a batch queue or spent copying the binary.
	Timeout time.Duration
	// Stderr gets what the processes and launchers print there. Nil means os.Stderr.
	Stderr io.Writer

	allocation hostlist.Allocation
	version    string // what mpirun --version printed
	callsMPI   bool
	chosen     bool   // the user left the launcher to Resolve
	slurmJob   string // an allocation that an earlier Start made
}

// WithHosts returns the spec with those of the hosts added that it does not have yet.
func (s Spec) WithHosts(hosts []hostlist.Host) Spec {
	logins, slots := map[string]hostlist.Login{}, map[string]int{}
	for _, name := range s.Hosts {
		logins[name], slots[name] = s.Logins[name], s.Slots[name]
	}
	s.Hosts, s.Logins, s.Slots = slices.Clone(s.Hosts), logins, slots
	for _, host := range hosts {
		if _, known := logins[host.Name]; !known {
			s.Hosts = append(s.Hosts, host.Name)
			logins[host.Name], slots[host.Name] = host.Login, host.Slots
		}
	}
	return s
}
