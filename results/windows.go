package results

// Windows holds the facts that only a Windows host has.
type Windows struct {
	// NetworkDirect names the installed NetworkDirect providers, through which MS-MPI reaches RDMA adapters.
	// It is empty if there are none, and nil if they could not be listed.
	NetworkDirect []string `json:"network_direct_providers,omitzero"`
}

// LaunchService is the means by which MS-MPI's mpiexec starts ranks on a host.
type LaunchService struct {
	// State is that of the Windows service: "running", "stopped" or "not installed". It is empty if it is unknown.
	// An smpd that was started by hand does the same work, and shows only in the trial connection.
	State string `json:"state,omitempty"`
	// TriedFrom is the host that tried to connect to its Port, if one did. Error says why that failed.
	TriedFrom string `json:"tried_from,omitempty"`
	Port      int    `json:"port,omitempty"`
	Error     string `json:"error,omitempty"`
}
