package results

import "time"

// Launch is one start of fresh processes on one path: the unit of repetition.
type Launch struct {
	// ID is what samples refer to. It is unique within a result.
	ID      int         `json:"id"`
	Path    Path        `json:"path"`
	Started time.Time   `json:"started_utc,omitzero"`
	Wait    Wait        `json:"wait,omitempty"`
	Ranks   []Placement `json:"ranks,omitempty"`
	// CacheLineNanoseconds is the time for one cache line to pass between the CPUs of ranks 0 and 1, as a mean
	// over the launch. On a virtual machine it keeps changing, and every path within a host follows it.
	CacheLineNanoseconds float64 `json:"cache_line_ns,omitempty"`
	// Counters are those that changed during the launch, by how much.
	Counters []Counter `json:"counter_changes,omitempty"`
	MPI      *MPI      `json:"mpi,omitempty"`
}

// Placement says where one rank ran, and what it sent through.
type Placement struct {
	Rank int    `json:"rank"`
	Host string `json:"host"`
	// CPUs has one entry for each stream. It is empty for a rank that was not pinned.
	CPUs      []int       `json:"cpus,omitempty"`
	Interface string      `json:"interface,omitempty"`
	Address   string      `json:"address,omitempty"`
	RDMA      *RDMAChoice `json:"rdma,omitempty"`
	OFI       *OFI        `json:"ofi,omitempty"`
	// PeakMemory is the most that the process held in RAM.
	PeakMemory int64 `json:"peak_memory_bytes,omitempty"`
	// PageSize is that of the pages that held most of the rank's buffers.
	PageSize int `json:"page_size_bytes,omitempty"`
	// Peers counts the ranks that this one connected to.
	Peers int `json:"peers,omitempty"`
}

// RDMAChoice is the port that a rank used, and how it was addressed.
type RDMAChoice struct {
	Device string `json:"device"`
	Port   int    `json:"port"`
	// Driver is the kernel's.
	Driver string `json:"driver,omitempty"`
	// LinkLayer is "InfiniBand" or "Ethernet".
	LinkLayer string `json:"link_layer"`
	GIDIndex  int    `json:"gid_index"`
	GID       string `json:"gid,omitempty"`
	GIDType   string `json:"gid_type,omitempty"`
	PKeyIndex int    `json:"pkey_index"`
	PKey      string `json:"pkey,omitempty"`
	// IWARP is set for an iWARP port, which has the IP address Address in place of a GID, and no path MTU.
	IWARP   bool   `json:"iwarp,omitempty"`
	Address string `json:"address,omitempty"`
	// MTU is the path MTU. It and Tuning are known once the rank has connected.
	MTU    int        `json:"mtu_bytes,omitempty"`
	Tuning RDMATuning `json:"tuning,omitzero"`
	// Software is set for a device that the kernel emulates. Its figures say nothing about RDMA hardware.
	Software bool   `json:"software,omitempty"`
	Reason   string `json:"reason,omitempty"`
}

// Name returns DEVICE:PORT.
func (c RDMAChoice) Name() string { return RDMAPort{Device: c.Device, Port: c.Port}.Name() }

// Counter is one statistic of an interface, an RDMA port or a protocol: a reading, or a change.
type Counter struct {
	Host string `json:"host,omitempty"`
	// Device is an interface, an RDMA port as NAME:PORT, or "tcp".
	Device string `json:"device"`
	// Name ends in "_bytes" where the value counts bytes.
	Name  string `json:"name"`
	Value uint64 `json:"value"`
}
