package results

import "time"

// Doctor is what doctor saw of the hosts together. What it saw of each is in that host's Setup.
type Doctor struct {
	// Unreached are the hosts that could not be examined.
	Unreached []Failure `json:"unreached,omitempty"`
	// Unexamined are the hosts that were not examined, through trouble of the coordinator's or the launcher's.
	Unexamined []Failure `json:"unexamined,omitempty"`
	// Skipped are the codes of the checks that the user left out, and ExcludedDevices the RDMA devices.
	Skipped         []string `json:"skipped,omitempty"`
	ExcludedDevices []string `json:"excluded_devices,omitempty"`
	// Network names the network that a job would use. NetworkError says why there is none.
	Network      string `json:"network,omitempty"`
	NetworkError string `json:"network_error,omitempty"`
	// Rejected says why each better network was passed over.
	Rejected []string `json:"rejected_networks,omitempty"`
	Hello    *Hello   `json:"mpi_hello,omitempty"`
	// Pools are the Azure Batch pools in the user's file.
	Pools []BatchPool `json:"azure_pools,omitempty"`
}

// Specification is a file that says what is expected of hosts. It is saved as the user wrote it.
type Specification struct {
	// Name is the file's path as the user gave it.
	Name string `json:"name"`
	Text string `json:"text"`
}

// Failure is something that went wrong with a host.
type Failure struct {
	Host  string `json:"host"`
	Error string `json:"error"`
}

// Hello is the outcome of starting MPI with a rank on each host, and passing a message among them.
type Hello struct {
	Ranks int `json:"ranks,omitempty"`
	// Skipped says why it was not tried, and Error why it failed.
	Skipped string `json:"skipped,omitempty"`
	Error   string `json:"error,omitempty"`
	Version string `json:"version,omitempty"`
}

// Setup is how a host looks to a job: its limits, software and clock.
type Setup struct {
	// Hostname is what the host calls itself.
	Hostname string `json:"hostname,omitempty"`
	Root     bool   `json:"root,omitempty"`
	// Interface and Address are the host's place on the network that a job would use.
	Interface string `json:"interface,omitempty"`
	Address   string `json:"address,omitempty"`
	// Reached and Unreached are the peers that the host tried to connect to there.
	Reached   []string  `json:"reached,omitempty"`
	Unreached []Failure `json:"unreached,omitempty"`
	// Lookups are what its own name, and some of its peers', resolve to.
	Lookups []Lookup `json:"lookups,omitempty"`
	Clock   *Clock   `json:"clock,omitempty"`

	Memlock      *Limit        `json:"memlock_bytes,omitempty"`
	OpenFiles    *Limit        `json:"open_files,omitempty"`
	SharedMemory *SharedMemory `json:"shared_memory,omitempty"`
	// VerbsError says why a host with an RDMA device cannot use it.
	VerbsError string `json:"verbs_error,omitempty"`
	// PathMTUs holds the largest payload of a packet, for each RDMA port on which a queue pair was created.
	PathMTUs map[string]int `json:"path_mtu_bytes,omitempty"`

	// MPI is the library that a job would load. It has a Name only if the user gave one.
	// MPIVersion is what its mpirun says of itself, or on Windows what the library says.
	MPI        *File  `json:"mpi_library,omitempty"`
	MPIVersion string `json:"mpi_version,omitempty"`
	// LaunchService is set on a Windows host that has MS-MPI.
	LaunchService *LaunchService `json:"mpi_launch_service,omitempty"`
	// LibraryPath is LD_LIBRARY_PATH.
	LibraryPath string   `json:"library_path,omitempty"`
	Program     *Program `json:"program,omitempty"`
}

// Lookup is the answer of a host's resolver. It has no addresses where the name is not known.
type Lookup struct {
	Name      string   `json:"name"`
	Addresses []string `json:"addresses,omitempty"`
	// TimedOut is set where the resolver gave no answer either way.
	TimedOut bool `json:"timed_out,omitempty"`
}

// Clock is how far a host's wall clock is ahead of the coordinator's, give or take Uncertainty.
type Clock struct {
	Offset      time.Duration `json:"offset_ns"`
	Uncertainty time.Duration `json:"uncertainty_ns"`
}

// Limit is a resource limit as a job inherits it. A nil bound is unlimited.
type Limit struct {
	Soft *int64 `json:"soft"`
	Hard *int64 `json:"hard"`
}

// SharedMemory is the state of /dev/shm. Error says why a file cannot be made there.
type SharedMemory struct {
	Size  int64  `json:"size_bytes"`
	Free  int64  `json:"free_bytes"`
	Error string `json:"error,omitempty"`
}

// File is a program, library or runtime as one host has it.
type File struct {
	// Name is what it is asked for by, and Path where it was found.
	Name string `json:"name"`
	Path string `json:"path,omitempty"`
	// Digest is equal for equal contents. A runtime has its version here.
	Digest string `json:"digest,omitempty"`
	// Problem says why it cannot be used.
	Problem string `json:"problem,omitempty"`
}

// Program is a user's executable and what it needs.
type Program struct {
	File
	// Format is "native", "script" or ".NET".
	Format    string `json:"format,omitempty"`
	Runtimes  []File `json:"runtimes,omitempty"`
	Libraries []File `json:"libraries,omitempty"`
	// Unchecked says why the libraries could not be listed.
	Unchecked string `json:"unchecked,omitempty"`
}

// BatchPool holds the settings of an Azure Batch pool that matter to MPI.
// One that a template leaves to an expression is unknown.
type BatchPool struct {
	Name      string `json:"name,omitempty"`
	VMSize    string `json:"vm_size,omitempty"`
	InterNode *bool  `json:"inter_node_communication,omitempty"`
	TaskSlots int    `json:"task_slots_per_node,omitempty"`
	Windows   bool   `json:"windows,omitempty"`
	// Subnet is the name of the pool's own subnet. Ranges are the subnets' addresses, where the file has them.
	Subnet string   `json:"subnet,omitempty"`
	Ranges []string `json:"subnet_ranges,omitempty"`
}
