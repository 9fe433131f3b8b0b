package results

import (
	"strconv"
	"strings"
)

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
	// TCPCongestionControl is the kernel's default algorithm, such as "cubic".
	TCPCongestionControl string `json:"tcp_congestion_control,omitempty"`
	// InterfacesError says why Interfaces is empty, or lacks addresses or routes.
	InterfacesError string `json:"interfaces_error,omitempty"`
	// LLDPError says why lldpd, which runs on the host, could not be asked for the interfaces' switch ports.
	LLDPError string `json:"lldp_error,omitempty"`
	// SlurmNode is Slurm's name for the host. Where Slurm could not be asked, it is the name that Slurm would most
	// likely use. It is absent for a host that Slurm does not have.
	SlurmNode string `json:"slurm_node,omitempty"`
	// Windows is set on a host that runs Windows, and on no other.
	Windows *Windows `json:"windows,omitempty"`
	// Setup is what doctor saw from inside a rank.
	Setup *Setup `json:"setup,omitempty"`
}

// The states of interfaces and RDMA ports that can carry traffic.
const (
	InterfaceUp = "up"
	PortActive  = "active"
)

// The kinds of RDMA port.
const (
	PortInfiniBand = "InfiniBand"
	PortRoCE       = "RoCE"
	PortIWARP      = "iWARP"
	PortEFA        = "EFA"
	PortOmniPath   = "Omni-Path"
	PortUSNIC      = "usNIC"
	PortSoftware   = "software"
)

// Interface is a network interface.
type Interface struct {
	Name string `json:"name"`
	// Kind is "loopback", "ethernet", or the kernel's word for it, such as "ipoib", "bond" or "veth".
	Kind string `json:"kind,omitempty"`
	// State is "up", "down" where it is switched off, or "no-carrier" where it is on and has no link.
	State           string `json:"state,omitempty"`
	MTU             int    `json:"mtu_bytes,omitempty"`
	SpeedMbit       int    `json:"speed_mbit_per_s,omitempty"`
	Driver          string `json:"driver,omitempty"`
	DriverVersion   string `json:"driver_version,omitempty"`
	Firmware        string `json:"firmware,omitempty"`
	NUMANode        *int   `json:"numa_node,omitempty"`
	PCI             PCI    `json:"pci,omitzero"`
	HardwareAddress string `json:"hardware_address,omitempty"`
	// Addresses are in CIDR form.
	Addresses []string `json:"addresses,omitempty"`
	// Routes are the widest subnets that this interface reaches through a gateway, in CIDR form.
	Routes []string `json:"routes,omitempty"`
	// Master is the bond or bridge that this interface belongs to, and Parent the one that it is built on.
	Master      string   `json:"master,omitempty"`
	Parent      string   `json:"parent,omitempty"`
	VLAN        int      `json:"vlan,omitempty"`
	BondMode    string   `json:"bond_mode,omitempty"`
	BondMembers []string `json:"bond_members,omitempty"`
	IPoIBMode   string   `json:"ipoib_mode,omitempty"`
	// Pause is the direction of Ethernet flow control: "off", "rx", "tx" or "rx+tx".
	Pause string `json:"pause,omitempty"`
	// SwitchPort is read by check and fabric, where lldpd runs.
	SwitchPort SwitchPort `json:"switch_port,omitzero"`
}

// RDMAPort is one port of an RDMA device.
type RDMAPort struct {
	Device string `json:"device"`
	Port   int    `json:"port"`
	// Kind is one of the kinds above. Emulates is the kind that a software device stands in for.
	Kind     string `json:"kind,omitempty"`
	Emulates string `json:"emulates,omitempty"`
	// State is "active", "down", "init" or "armed". PhysicalState is the kernel's word, such as "Polling".
	State         string `json:"state,omitempty"`
	PhysicalState string `json:"physical_state,omitempty"`
	// LinkLayer is "InfiniBand" or "Ethernet".
	LinkLayer string `json:"link_layer,omitempty"`
	// Lanes gives the width and signalling of the link, such as "4X NDR".
	Lanes         string `json:"lanes,omitempty"`
	Model         string `json:"model,omitempty"`
	SpeedMbit     int    `json:"speed_mbit_per_s,omitempty"`
	Driver        string `json:"driver,omitempty"`
	DriverVersion string `json:"driver_version,omitempty"`
	Firmware      string `json:"firmware,omitempty"`
	NUMANode      *int   `json:"numa_node,omitempty"`
	PCI           PCI    `json:"pci,omitzero"`
	Interface     string `json:"interface,omitempty"`
	// NearCPUs are the CPUs of the adapter's NUMA node.
	NearCPUs []int `json:"near_cpus,omitempty"`
	// LID and ManagerLID are the addresses of the port and of its subnet manager, on InfiniBand.
	LID        int `json:"lid,omitempty"`
	ManagerLID int `json:"manager_lid,omitempty"`
	// GIDs and PKeys are the table entries that are in use.
	GIDs  []GID  `json:"gids,omitempty"`
	PKeys []PKey `json:"pkeys,omitempty"`
	// ManagesSwitch is set for a port that leads only to a switch inside the host, such as an NVSwitch.
	ManagesSwitch bool `json:"manages_switch,omitempty"`
	// StuckCounters are the error counters that have stopped at their maximum.
	StuckCounters []string `json:"stuck_counters,omitempty"`
}

// Name returns DEVICE:PORT.
func (p RDMAPort) Name() string { return p.Device + ":" + strconv.Itoa(p.Port) }

// PCI is an adapter's place on the bus, and its link: as trained, and the most that the adapter can do.
type PCI struct {
	Address string `json:"address,omitempty"`
	// ID is the maker and the model, as in "15B3:1021".
	ID         string  `json:"id,omitempty"`
	SpeedGT    float64 `json:"speed_gt_per_s,omitempty"`
	Lanes      int     `json:"lanes,omitempty"`
	MaxSpeedGT float64 `json:"max_speed_gt_per_s,omitempty"`
	MaxLanes   int     `json:"max_lanes,omitempty"`
	// IsVF is set for an SR-IOV virtual function. VFs counts those that a physical function has.
	IsVF bool `json:"is_vf,omitempty"`
	VFs  int  `json:"vfs,omitempty"`
	// Upstream is the narrowest link between the adapter and the processor, where that is not the adapter's own.
	Upstream PCIeLink `json:"upstream_link,omitzero"`
}

// Slot returns the address without its function. The functions of one slot share its link.
func (p PCI) Slot() string {
	slot, _, _ := strings.Cut(p.Address, ".")
	return slot
}

// GID is one address of an RDMA port.
type GID struct {
	Index int `json:"index"`
	// Address is in IPv6 form, so an IPv4 address reads "::ffff:192.0.2.1".
	Address string `json:"address"`
	// Type is "RoCE v1" or "RoCE v2" on Ethernet.
	Type      string `json:"type,omitempty"`
	Interface string `json:"interface,omitempty"`
}

// PKey is one InfiniBand partition of a port. The key's top bit is set for full membership.
type PKey struct {
	Index int    `json:"index"`
	Key   uint16 `json:"key"`
}
