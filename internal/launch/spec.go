package launch

import (
	"io"
	"net/netip"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/mpibench/mpibench/internal/base/hostlist"
	"github.com/mpibench/mpibench/internal/handshake"
	"github.com/mpibench/mpibench/internal/launch/meet"
)

// DefaultTimeout is used by a Spec that has none.
const DefaultTimeout = 30 * time.Second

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

	// Args are this binary's arguments, and Env holds NAME=VALUE pairs for it. Other users can see both.
	Args, Env []string

	// Launcher is nil until the user or launchers.Resolve has chosen it. ByDefault says that the latter did.
	Launcher  Launcher
	ByDefault bool
	// Program is the launcher's program, where its traits list any.
	Program string
	// LauncherArgs are the user's own options for the launcher.
	LauncherArgs []string
	// RemoteShell is the user's replacement for ssh.
	RemoteShell []string
	// Pods are the user's options for a PodLauncher.
	Pods PodOptions
	// Allocation is the batch job that this process runs in. JobID is a job that an earlier Start asked for.
	Allocation hostlist.Allocation
	JobID      string

	// MPIFollows says that MPI will be started on the same hosts while these processes run.
	MPIFollows bool
	// CallsMPI says that these processes will call MPI_Init themselves, and Crowded that they will share CPUs.
	CallsMPI, Crowded bool
	// PMI is the exchange that their MPI library needs, "pmix" or "pmi2", or empty for the site's default.
	PMI string

	// Ports are those that may be listened on.
	Ports handshake.Ports
	// Timeout bounds the start, apart from time in a batch queue or spent copying the binary.
	Timeout time.Duration
	// Stderr gets what the processes and launchers print there. Nil means os.Stderr.
	Stderr io.Writer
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

// HasLogin says whether a host was given a user or a port, which only ssh can use.
func (s Spec) HasLogin(host string) bool { return s.Logins[host] != hostlist.Login{} }

// InAllocation says whether the batch system can start on every host, with no login and no new job.
func (s Spec) InAllocation() bool {
	return s.Allocation.Holds(s.Hosts) && !slices.ContainsFunc(s.Hosts, s.HasLogin)
}

// AllHere says whether every process is to run on this host.
func (s Spec) AllHere() bool {
	return !slices.ContainsFunc(s.Hosts, func(host string) bool { return !s.IsHere(host) })
}

// IsHere says whether a name means this host and this user. It asks no name server.
func (s Spec) IsHere(host string) bool {
	if s.HasLogin(host) {
		return false
	}
	if address, err := netip.ParseAddr(host); err == nil {
		return address.IsLoopback() || slices.Contains(meet.OwnAddresses(), address)
	}
	own, _ := os.Hostname()
	short, _, _ := strings.Cut(own, ".")
	return strings.EqualFold(host, "localhost") || strings.EqualFold(host, own) || strings.EqualFold(host, short)
}
