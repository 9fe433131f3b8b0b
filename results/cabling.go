package results

import "time"

// SwitchPort is where an interface is plugged in, as the switch says by LLDP.
type SwitchPort struct {
	// Switch is the switch's own name, which it may lack or share. Chassis tells it from any other.
	Switch  string `json:"switch,omitempty"`
	Chassis string `json:"chassis,omitempty"`
	Port    string `json:"port,omitempty"`
}

// Cabling is what the network and the batch system say of the switches. LLDP's answers are with each interface.
type Cabling struct {
	Subnets []Subnet `json:"infiniband_subnets,omitempty"`
	// SlurmSwitches were read from the topology.conf at SlurmFile.
	SlurmFile     string        `json:"slurm_file,omitempty"`
	SlurmSwitches []SlurmSwitch `json:"slurm_switches,omitempty"`
}

// SlurmSwitch is one line of Slurm's topology.conf. A leaf has nodes, and any other has switches.
type SlurmSwitch struct {
	Name     string   `json:"name"`
	Nodes    []string `json:"nodes,omitempty"`
	Switches []string `json:"switches,omitempty"`
}

// Subnet is an InfiniBand subnet.
type Subnet struct {
	// Source is the host or port that it was read from, or if FromFile is set, the saved output of ibnetdiscover.
	Source   string `json:"source"`
	FromFile bool   `json:"from_file,omitempty"`
	// Origin is the GUID of the node that asked.
	Origin string       `json:"origin,omitempty"`
	Nodes  []SubnetNode `json:"nodes"`
	Cables []Cable      `json:"cables"`
	// Unanswered are the ports that have a link, and behind which nothing answered.
	Unanswered []SubnetPort `json:"unanswered_ports,omitempty"`
	// Watched is the time between two readings of the error counters. It is absent where there were not two.
	Watched time.Duration `json:"watched_ns,omitempty"`
}

// The kinds of node in a subnet.
const (
	NodeSwitch  = "switch"
	NodeAdapter = "adapter"
	NodeRouter  = "router"
	// NodeInternal looks like an adapter, but is part of a switch, as SHARP's aggregation nodes are.
	NodeInternal = "internal"
)

// SubnetNode is a switch, an adapter or a router.
type SubnetNode struct {
	// GUID is "0x" and 16 digits.
	GUID        string `json:"guid"`
	Kind        string `json:"kind"`
	Description string `json:"description,omitempty"`
	// Model is the maker and the device ID, as in "0x2c9:0xd2f0".
	Model string `json:"model,omitempty"`
	// Routes is a switch's forwarding table: for each LID, the port that leads to it, or 255.
	// A check reads those on the routes among its hosts.
	Routes []byte `json:"routes,omitempty"`
	// Uncounted is set where the node's error counters could not be read both times.
	Uncounted bool `json:"uncounted,omitempty"`
}

// Cable joins two ports of a subnet.
type Cable struct {
	Ends [2]SubnetPort `json:"ends"`
	// Lanes and Speed are what the link trained to, such as 4 and "EDR".
	Lanes int    `json:"lanes,omitempty"`
	Speed string `json:"speed,omitempty"`
}

// SubnetPort is a port of a node.
type SubnetPort struct {
	// Node is the node's GUID. Only the ports of adapters and routers have a GUID of their own.
	Node string `json:"node"`
	Port int    `json:"port"`
	GUID string `json:"guid,omitempty"`
	LID  int    `json:"lid,omitempty"`
	// Errors are the counts of errors on the wire at the last reading, and Rises are by how much they rose since the
	// first. Both go by the kernel's names, such as "symbol_error".
	Errors map[string]uint64 `json:"errors,omitempty"`
	Rises  map[string]uint64 `json:"rises,omitempty"`
}
