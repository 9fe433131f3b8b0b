package results

import (
	"cmp"
	"slices"
	"strings"
)

// Ceiling is the most that a port can carry each way: its links' rates after line coding, with headers still to pay.
// A rate that is not known is zero.
type Ceiling struct {
	// WireMbit is the rate of the cable.
	WireMbit int `json:"wire_mbit_per_s,omitempty"`
	// PCIeMbit is the rate of the narrowest PCIe link between the adapter and the processor.
	PCIeMbit int `json:"pcie_mbit_per_s,omitempty"`
}

// Mbit returns the lower rate. It is zero where the wire's is not known, since that may be lower still.
func (c Ceiling) Mbit() int { return min(c.WireMbit, cmp.Or(c.PCIeMbit, c.WireMbit)) }

// Ceiling returns that of an interface, or of an RDMA port given as NAME:PORT. A software RDMA device has none.
func (h Host) Ceiling(device string) Ceiling {
	face := h.findInterface(device)
	i := slices.IndexFunc(h.RDMAPorts, func(p RDMAPort) bool {
		isUnderIPoIB := face.Kind == "ipoib" && p.Interface == cmp.Or(face.Parent, face.Name)
		return p.Name() == device || isUnderIPoIB
	})
	if i < 0 {
		if face.Kind == "vlan" {
			face.PCI = h.findInterface(face.Parent).PCI
		}
		return Ceiling{WireMbit: face.SpeedMbit, PCIeMbit: face.PCI.Narrowest().Mbit()}
	}
	port := h.RDMAPorts[i]
	if port.Kind == PortSoftware {
		return Ceiling{}
	}
	return Ceiling{WireMbit: h.wireMbit(port), PCIeMbit: port.PCI.Narrowest().Mbit()}
}

func (h Host) findInterface(name string) Interface {
	if i := slices.IndexFunc(h.Interfaces, func(f Interface) bool { return f.Name == name }); i >= 0 {
		return h.Interfaces[i]
	}
	return Interface{}
}

func (h Host) wireMbit(port RDMAPort) int {
	if port.LinkLayer == "Ethernet" && port.State != "down" {
		// The kernel rounds an Ethernet speed to one of InfiniBand's, so that 1 Gbit/s reads as 2.5.
		return cmp.Or(h.ethernetMbit(port.Interface), port.SpeedMbit)
	}
	width, signalling, _ := strings.Cut(port.Lanes, " ")
	switch {
	case width == "":
	case signalling == "" || signalling == "SDR" || signalling == "DDR" || signalling == "QDR":
		return port.SpeedMbit * 8 / 10 // older kernels leave SDR unnamed
	case signalling == "FDR":
		// A lane signals at 14.0625 Gbit/s with 64b/66b coding, and the kernel calls that 14.
		return int(float64(port.SpeedMbit) / 14 * 14.0625 * 64 / 66)
	}
	return port.SpeedMbit // FDR10, and EDR and later, are named by their rate after coding
}

// ethernetMbit returns the speed of the cable under an interface. On a bond, a queue pair uses one member.
func (h Host) ethernetMbit(name string) int {
	face := h.findInterface(name)
	if face.Kind == "vlan" {
		face = h.findInterface(face.Parent)
	}
	if face.Kind != "bond" {
		return face.SpeedMbit
	}
	fastest := 0
	for _, member := range face.BondMembers {
		fastest = max(fastest, h.findInterface(member).SpeedMbit)
	}
	return fastest
}

// PCIeLink is one link on the way from an adapter to the processor, as it was trained.
type PCIeLink struct {
	// Address is that of the device that reports the link.
	Address string  `json:"address,omitempty"`
	SpeedGT float64 `json:"speed_gt_per_s,omitempty"`
	Lanes   int     `json:"lanes,omitempty"`
}

// Mbit returns the link's rate after line coding: 8b/10b up to 5 GT/s, then 128b/130b, and none from 64 GT/s.
func (l PCIeLink) Mbit() int {
	coding := 128.0 / 130
	if l.SpeedGT <= 5 {
		coding = 0.8
	} else if l.SpeedGT >= 64 {
		coding = 1
	}
	return int(l.SpeedGT * 1000 * float64(l.Lanes) * coding)
}

// Narrowest returns the link that bounds the adapter, or zero if none is known. A device that can do no more than
// the least link there is, 2.5 GT/s x1, bounds nothing: those built into a chipset or emulated say so at any speed.
func (p PCI) Narrowest() PCIeLink {
	if p.Upstream.Mbit() > 0 || p.MaxSpeedGT == 2.5 && p.MaxLanes == 1 {
		return p.Upstream
	}
	return PCIeLink{Address: p.Address, SpeedGT: p.SpeedGT, Lanes: p.Lanes}
}
