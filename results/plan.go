package results

import "time"

// Path is a way for bytes to travel between ranks.
type Path string

// The paths that a run can measure. An imported result may name others.
const (
	PathShm  Path = "shm"
	PathTCP  Path = "tcp"
	PathRDMA Path = "rdma"
	PathOFI  Path = "ofi"
	PathMPI  Path = "mpi"
	PathAuto Path = "auto"
)

// Wait is how a rank waits for its peers.
type Wait string

// The ways to wait. A plan that names none spins, or yields where CPUs are shared.
const (
	WaitSpin  Wait = "spin"
	WaitYield Wait = "yield"
	WaitBlock Wait = "block"
)

// Plan is what to measure: a scenario with flags applied. It holds enough to repeat a run.
type Plan struct {
	Scenario string `json:"scenario,omitempty"`
	// Paths left empty means every path that the hosts have, except mpi.
	Paths []Path `json:"paths,omitempty"`
	// Probes lists each probe with its sizes, in the order that they run.
	Probes []Sweep `json:"probes"`

	// Hosts left empty means this host alone.
	Hosts []string `json:"hosts,omitempty"`
	// HostCounts repeats the plan on the first so many hosts, to show scaling.
	HostCounts []int `json:"host_counts,omitempty"`
	// EveryHost gives two-rank probes another pair of hosts in each launch, in place of the first two.
	EveryHost bool `json:"every_host,omitempty"`
	// Ranks and RanksPerHost left at zero mean 2 ranks on one host, or 1 on each of several.
	Ranks        int `json:"ranks,omitempty"`
	RanksPerHost int `json:"ranks_per_host,omitempty"`

	// LeastRepeats, if it is set, lets a run make fewer than Repeats launches where the budget is too short for them.
	LeastRepeats int `json:"least_repeats,omitempty"`

	Repeats int           `json:"repeats"`
	Budget  time.Duration `json:"budget_ns"`
	Timeout time.Duration `json:"timeout_ns"`
	// Iterations, Window and CPUs are chosen by the run unless they are set.
	Iterations int     `json:"iterations,omitempty"`
	Window     int     `json:"window,omitempty"`
	CPUs       []int   `json:"cpus,omitempty"`
	Streams    int     `json:"streams,omitempty"`
	Wait       Wait    `json:"wait,omitempty"`
	Buffers    Buffers `json:"buffers,omitzero"`

	// Environment holds NAME=VALUE pairs to set in every rank.
	Environment []string `json:"environment,omitempty"`

	Network Network `json:"network,omitzero"`
}

// Sweep is one probe over a list of sizes. A probe without a payload has the single size 0.
type Sweep struct {
	Probe string `json:"probe"`
	Sizes []int  `json:"sizes_bytes"`
	// Rewritten are sizes to measure with rewritten buffers, whatever the plan's Buffers.
	Rewritten []int `json:"rewritten_sizes_bytes,omitempty"`
}

// Network holds the choices that a user made by hand. The rest are made on each host.
type Network struct {
	// Interface is a name or a subnet.
	Interface string `json:"interface,omitempty"`
	PortRange string `json:"port_range,omitempty"`
	// Devices are NAME[:PORT]: one for all ranks, or one for each rank on a host.
	Devices []string `json:"devices,omitempty"`
	// ExcludedDevices are never chosen, and their counters are never read.
	ExcludedDevices []string     `json:"excluded_devices,omitempty"`
	GIDIndex        *int         `json:"gid_index,omitempty"`
	ServiceLevel    int          `json:"service_level,omitempty"`
	TrafficClass    int          `json:"traffic_class,omitempty"`
	RDMA            RDMASettings `json:"rdma,omitzero"`
	MPILibrary      string       `json:"mpi_library,omitempty"`
	// Provider is libfabric's, for the ofi path.
	Provider string `json:"provider,omitempty"`
}
