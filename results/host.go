package results

// Host is one machine's inventory.
type Host struct {
	Name       string      `json:"name"`
	Kernel     string      `json:"kernel,omitempty"`
	Arch       string      `json:"arch,omitempty"`
	CPUModel   string      `json:"cpu_model,omitempty"`
	CPUs       int         `json:"cpus,omitempty"`
	Governor   string      `json:"cpu_governor,omitempty"`
	Memory     int64       `json:"memory_bytes,omitempty"`
	Interfaces []Interface `json:"interfaces,omitempty"`
	RDMAPorts  []RDMAPort  `json:"rdma_ports,omitempty"`
	// Setup is what doctor saw from inside a rank.
	Setup *Setup `json:"setup,omitempty"`
}

// Interface is a network interface.
type Interface struct {
	Name      string `json:"name"`
	Kind      string `json:"kind,omitempty"`
	State     string `json:"state,omitempty"`
	SpeedMbit int    `json:"speed_mbit_per_s,omitempty"`
	MTU       int    `json:"mtu_bytes,omitempty"`
	Driver    string `json:"driver,omitempty"`
	Firmware  string `json:"firmware,omitempty"`
	// Addresses are in CIDR form.
	Addresses []string `json:"addresses,omitempty"`
}

// RDMAPort is one port of an RDMA device.
type RDMAPort struct {
	Device string `json:"device"`
	Port   int    `json:"port"`
	// Kind is "InfiniBand", "RoCE", "iWARP", "EFA", "Omni-Path" or "software".
	Kind      string `json:"kind,omitempty"`
	State     string `json:"state,omitempty"`
	SpeedMbit int    `json:"speed_mbit_per_s,omitempty"`
	Driver    string `json:"driver,omitempty"`
	Firmware  string `json:"firmware,omitempty"`
	Interface string `json:"interface,omitempty"`
	NUMANode  *int   `json:"numa_node,omitempty"`
	// NearCPUs are the CPUs of the adapter's NUMA node.
	NearCPUs []int `json:"near_cpus,omitempty"`
}
