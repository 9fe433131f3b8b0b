package view

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/mpibench/mpibench/fabric"
	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/internal/judge/cabling"
	"github.com/mpibench/mpibench/internal/render/page"
	"github.com/mpibench/mpibench/results"
)

// Survey is a host's hardware, and what a run between hosts would use of it. It is the JSON of fabric.
type Survey struct {
	// Active is the kind of RDMA port that a run would use, or else the kind of interface.
	Active      string              `json:"active_fabric,omitempty"`
	RDMA        *results.RDMAChoice `json:"rdma,omitempty"`
	RDMAProblem string              `json:"rdma_problem,omitempty"`
	TCP         *fabric.Network     `json:"tcp,omitempty"`
	TCPProblem  string              `json:"tcp_problem,omitempty"`
	// Ceilings has the ports and interfaces whose rate is known.
	Ceilings map[string]results.Ceiling `json:"ceilings,omitempty"`
	Findings []results.Finding          `json:"findings"`
	// SwitchPorts has the ports and interfaces whose switch is known, with SWITCH:PORT for each.
	SwitchPorts map[string]string `json:"switch_ports,omitempty"`
	Subnets     []cabling.Summary `json:"subnets,omitempty"`
	Host        results.Host      `json:"host"`
	// IsUnread is set if a subnet or its counters were asked for, and could not be read.
	IsUnread bool `json:"-"`
	// Cabling holds the subnets in full, and Maps what is drawn of them.
	Cabling *results.Cabling `json:"cabling,omitempty"`
	Maps    []*cabling.Map   `json:"-"`
}

// Fabric shows a survey.
func Fabric(s Survey) page.Document {
	doc := page.Document{Title: "Fabric of " + s.Host.Name}
	if s.Host.Name == "" && s.Cabling != nil { // a saved subnet, on a system whose own hardware cannot be read
		return page.Document{Title: "Fabric", Blocks: append(Findings(s.Findings), fabricSwitches(s)...)}
	}
	rdma, tcp := "none: "+s.RDMAProblem, "none: "+s.TCPProblem
	if s.RDMA != nil {
		rdma = fmt.Sprintf("%s (%s)", s.RDMA.Name(), s.RDMA.Reason)
	}
	if s.TCP != nil {
		tcp = fmt.Sprintf("%s at %s (%s)", s.TCP.Endpoints[0].Interface, s.TCP.Endpoints[0].Address, s.TCP.Reason)
	}
	doc.Add(page.Facts{
		{Name: "Active fabric", Value: cmp.Or(s.Active, "none")},
		{Name: "RDMA would use", Value: rdma},
		{Name: "TCP would use", Value: tcp},
	})
	doc.Add(networkDirect(s.Host)...)
	if s.TCP != nil {
		doc.Add(page.Paragraph("A run takes a network that all of its hosts share. On one host, TCP uses loopback."))
	}
	doc.Add(Findings(s.Findings)...)
	doc.Add(fabricSwitches(s)...)
	doc.Add(rdmaPortTable(s.Host), gidTable(s), interfaceTable(s.Host), adapterTable(s.Host))
	return doc
}

func rdmaPortTable(host results.Host) page.Table {
	type port = results.RDMAPort
	isDown := func(p port) bool { return p.State != results.PortActive && p.PhysicalState != "" }
	table := tabulate("RDMA ports", host.RDMAPorts,
		textColumn("Port", port.Name),
		textColumn("Kind", func(p port) string {
			if p.ManagesSwitch {
				return "switch management"
			}
			return joinKnown(" ", p.Kind, p.Emulates)
		}),
		textColumn("State", func(p port) string {
			if isDown(p) {
				return p.State + " (" + p.PhysicalState + ")"
			}
			return p.State
		}),
		rightColumn("Rate (Gbit/s)", func(p port) string { return unlessZero(float64(p.SpeedMbit) / 1000) }),
		rightColumn("Ceiling (Gbit/s)", func(p port) string {
			return unlessZero(math.Round(float64(host.Ceiling(p.Name()).Mbit())/100) / 10)
		}),
		textColumn("Lanes", func(p port) string { return p.Lanes }),
		textColumn("Interface", func(p port) string { return p.Interface }),
		rightColumn("LID", func(p port) string { return unlessZero(p.LID) }),
		textColumn("P_Keys", func(p port) string {
			var keys []string
			for _, key := range p.PKeys {
				keys = append(keys, fmt.Sprintf("%#04x", key.Key))
			}
			return strings.Join(keys, " ")
		}),
	)
	table.Tones = tonesWhere(host.RDMAPorts, isDown, page.Warn)
	return table
}

func gidTable(s Survey) page.Table {
	type gid struct {
		results.GID
		port string
	}
	var gids []gid
	for _, p := range s.Host.RDMAPorts {
		for _, g := range p.GIDs {
			gids = append(gids, gid{g, p.Name()})
		}
	}
	table := tabulate("GIDs", gids,
		textColumn("Port", func(g gid) string { return g.port }),
		rightColumn("Index", func(g gid) string { return strconv.Itoa(g.Index) }),
		textColumn("GID", func(g gid) string { return g.Address }),
		textColumn("Type", func(g gid) string { return g.Type }),
		textColumn("Interface", func(g gid) string { return g.Interface }),
	)
	isChosen := func(g gid) bool { return s.RDMA != nil && s.RDMA.Name() == g.port && s.RDMA.GIDIndex == g.Index }
	table.Tones = tonesWhere(gids, isChosen, page.Good)
	return table
}

func interfaceTable(host results.Host) page.Table {
	isLinkLocal := func(address string) bool { return strings.HasPrefix(address, "fe80:") }
	return tabulate("Interfaces", host.Interfaces,
		textColumn("Name", func(f results.Interface) string { return f.Name }),
		textColumn("Kind", func(f results.Interface) string { return f.Kind }),
		textColumn("State", func(f results.Interface) string { return f.State }),
		rightColumn("Speed (Mbit/s)", func(f results.Interface) string { return unlessZero(f.SpeedMbit) }),
		rightColumn("MTU (B)", func(f results.Interface) string { return unlessZero(f.MTU) }),
		textColumn("Addresses", func(f results.Interface) string {
			return strings.Join(slices.DeleteFunc(slices.Clone(f.Addresses), isLinkLocal), " ")
		}),
	)
}

// adapterTable has a row for each RDMA device, and for each interface of which more than the name is known.
func adapterTable(host results.Host) page.Table {
	type adapter struct{ name, driver, firmware, node, link, notes string }
	var all []adapter
	for i, p := range host.RDMAPorts {
		if i == 0 || host.RDMAPorts[i-1].Device != p.Device {
			notes := joinKnown(", ", p.Model, virtualFunctions(p.PCI))
			all = append(all, adapter{p.Device, p.Driver, p.Firmware, numaNode(p.NUMANode), pcieLink(p.PCI), notes})
		}
	}
	for _, f := range host.Interfaces {
		notes := interfaceNotes(f)
		all = append(all, adapter{f.Name, f.Driver, f.Firmware, numaNode(f.NUMANode), pcieLink(f.PCI), notes})
	}
	return tabulate("Adapters", slices.DeleteFunc(all, func(a adapter) bool { return a == adapter{name: a.name} }),
		textColumn("Name", func(a adapter) string { return a.name }),
		textColumn("Driver", func(a adapter) string { return a.driver }),
		textColumn("Firmware", func(a adapter) string { return a.firmware }),
		rightColumn("NUMA node", func(a adapter) string { return a.node }),
		textColumn("PCIe link", func(a adapter) string { return a.link }),
		textColumn("Notes", func(a adapter) string { return a.notes }),
	)
}

func interfaceNotes(f results.Interface) string {
	labelled := func(label, value string) string {
		if value == "" {
			return ""
		}
		return label + " " + value
	}
	return joinKnown(", ", f.BondMode, labelled("bonds", strings.Join(f.BondMembers, " and ")),
		labelled("IPoIB", f.IPoIBMode), labelled("VLAN", unlessZero(f.VLAN)), labelled("on", f.Parent),
		labelled("member of", f.Master), virtualFunctions(f.PCI), labelled("pause", f.Pause))
}

// FabricRows has a row for each RDMA port and each interface, for CSV.
func FabricRows(host results.Host) page.Table {
	table := page.Table{Columns: headed(
		"name", "class", "kind", "state", "speed_mbit_per_s", "mtu_bytes", "driver", "firmware",
		"numa_node", "pci_address", "pcie_speed_gt_per_s", "pcie_lanes",
		"interface", "master", "addresses", "ceiling_mbit_per_s",
	)}
	for _, p := range host.RDMAPorts {
		var gids []string
		for _, gid := range p.GIDs {
			gids = append(gids, gid.Address)
		}
		table.Rows = append(table.Rows, []string{
			p.Name(), "rdma", p.Kind, p.State, unlessZero(p.SpeedMbit), "", p.Driver, p.Firmware,
			numaNode(p.NUMANode), p.PCI.Address, unlessZero(p.PCI.SpeedGT), unlessZero(p.PCI.Lanes),
			p.Interface, "", strings.Join(slices.Compact(gids), " "), unlessZero(host.Ceiling(p.Name()).Mbit()),
		})
	}
	for _, f := range host.Interfaces {
		table.Rows = append(table.Rows, []string{
			f.Name, "interface", f.Kind, f.State, unlessZero(f.SpeedMbit), unlessZero(f.MTU), f.Driver, f.Firmware,
			numaNode(f.NUMANode), f.PCI.Address, unlessZero(f.PCI.SpeedGT), unlessZero(f.PCI.Lanes),
			f.Parent, f.Master, strings.Join(f.Addresses, " "), unlessZero(host.Ceiling(f.Name).Mbit()),
		})
	}
	return table
}

func pcieLink(pci results.PCI) string {
	if pci.SpeedGT == 0 || pci.Lanes == 0 {
		return ""
	}
	link := fmt.Sprintf("%g GT/s x%d", pci.SpeedGT, pci.Lanes)
	if pci.MaxLanes > 0 && pci.MaxSpeedGT > 0 && (pci.SpeedGT < pci.MaxSpeedGT || pci.Lanes < pci.MaxLanes) {
		link += fmt.Sprintf(" (of %g GT/s x%d)", pci.MaxSpeedGT, pci.MaxLanes)
	}
	if above := pci.Upstream; above.Mbit() > 0 {
		link += fmt.Sprintf(", behind %g GT/s x%d", above.SpeedGT, above.Lanes)
	}
	return link
}

func virtualFunctions(pci results.PCI) string {
	switch {
	case pci.IsVF:
		return "virtual function"
	case pci.VFs > 0:
		return units.Count(pci.VFs, "VF")
	}
	return ""
}

func numaNode(node *int) string {
	if node == nil {
		return ""
	}
	return strconv.Itoa(*node)
}
