package setup

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"

	"github.com/mpibench/mpibench/fabric"
	"github.com/mpibench/mpibench/internal/read/spec"
	"github.com/mpibench/mpibench/results"
)

// Port holds the facts that an RDMA port and an interface have in common. One that is not known is zero.
type Port struct {
	// Name is an interface, or an RDMA port as DEVICE:PORT.
	Name  string
	State string
	// RateMbit is the line rate.
	RateMbit int
	// MTU is that of the interface, which an RDMA port may lack.
	MTU int
	// Address is the MAC address, or an InfiniBand port's GUID.
	Address                 string
	Model, Driver, Firmware string
	PCI                     results.PCI
}

// IsUp reports whether the port can carry traffic.
func (p Port) IsUp() bool { return p.State == results.PortActive || p.State == results.InterfaceUp }

// PCIe returns the link as it was trained, or zero if that is not known. A virtual function has none of its own.
func (p Port) PCIe() spec.PCIeLink {
	if p.PCI.IsVF || p.PCI.SpeedGT == 0 || p.PCI.Lanes == 0 {
		return spec.PCIeLink{}
	}
	return spec.PCIeLink{SpeedGT: p.PCI.SpeedGT, Lanes: p.PCI.Lanes}
}

// FindPort returns a host's RDMA port or interface of that name.
func FindPort(h results.Host, name string) (Port, bool) {
	i := slices.IndexFunc(h.RDMAPorts, func(p results.RDMAPort) bool { return spec.SamePort(p.Name(), name) })
	if i < 0 {
		return findInterface(h, name)
	}
	p := h.RDMAPorts[i]
	face, _ := findInterface(h, p.Interface)
	port := Port{
		Name: p.Name(), State: p.State, RateMbit: p.SpeedMbit, MTU: face.MTU, Address: face.Address,
		Model: cmp.Or(p.Model, p.PCI.ID), Driver: p.Driver, Firmware: p.Firmware, PCI: p.PCI,
	}
	if p.LinkLayer == results.PortInfiniBand && len(p.GIDs) > 0 {
		port.Address = guidOf(p.GIDs[0])
	}
	return port, true
}

// guidOf returns the lower half of a port's first GID, as ibstat writes it.
func guidOf(gid results.GID) string {
	address, err := netip.ParseAddr(gid.Address)
	if err != nil {
		return ""
	}
	bytes := address.As16()
	return fmt.Sprintf("0x%x", bytes[8:])
}

// jobInterfaceName returns the interface that jobs use. For a host that was examined alone, and so used loopback,
// it is the one that they would use.
func jobInterfaceName(h results.Host) string {
	if h.Setup != nil {
		if f, ok := jobInterface(h); ok {
			return f.Name
		}
	}
	if network, err := fabric.Preferred(h, ""); err == nil {
		return network.Endpoints[0].Interface
	}
	return ""
}

// PortsInUse names the ports that a host's jobs can depend on: its active RDMA ports, its interfaces on a network,
// and the members of its bonds. It leaves out what belongs to containers and tunnels.
func PortsInUse(h results.Host) []string {
	var names []string
	for _, p := range portsWhere(h, isActive) {
		names = append(names, p.Name())
	}
	jobs := jobInterfaceName(h)
	for _, f := range h.Interfaces {
		isPhysical := slices.Contains([]string{"ethernet", "ipoib", "bond", "vlan"}, f.Kind)
		isForJobs := f.Name == jobs && f.Kind != "loopback"
		if f.State == results.InterfaceUp && (isForJobs || isPhysical && len(subnetsOf(f)) > 0) {
			names = append(names, f.Name)
			names = append(names, f.BondMembers...)
		}
	}
	return names
}

func findInterface(h results.Host, name string) (Port, bool) {
	i := slices.IndexFunc(h.Interfaces, func(f results.Interface) bool { return f.Name == name })
	if i < 0 {
		return Port{}, false
	}
	f := h.Interfaces[i]
	return Port{
		Name: f.Name, State: f.State, RateMbit: f.SpeedMbit, MTU: f.MTU, Address: f.HardwareAddress,
		Model: f.PCI.ID, Driver: f.Driver, Firmware: f.Firmware, PCI: f.PCI,
	}, true
}
