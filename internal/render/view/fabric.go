package view

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/mpibench/mpibench/fabric"
	"github.com/mpibench/mpibench/internal/base/units"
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
	Host        results.Host        `json:"host"`
}

// Fabric shows a survey.
func Fabric(s Survey) page.Document {
	doc := page.Document{Title: "Fabric of " + s.Host.Name}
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
	if s.TCP != nil {
		doc.Add(page.Paragraph("A run takes a network that all of its hosts share. On one host, TCP uses loopback."))
	}
	for _, table := range []page.Table{rdmaPortTable(s.Host), gidTable(s), interfaceTable(s.Host), adapterTable(s.Host)} {
		if len(table.Rows) > 0 {
			doc.Add(withoutEmptyColumns(table))
		}
	}
	return doc
}

func rdmaPortTable(host results.Host) page.Table {
	table := page.Table{Caption: "RDMA ports", Columns: headed("Port", "Kind", "State", "Rate (Gbit/s)", "Lanes", "Interface", "LID", "P_Keys")}
	table.Columns[3].Numeric, table.Columns[6].Numeric = true, true
	for _, p := range host.RDMAPorts {
		state, tone := p.State, page.Plain
		if state != results.PortActive && p.PhysicalState != "" {
			state, tone = state+" ("+p.PhysicalState+")", page.Warn
		}
		var keys []string
		for _, key := range p.PKeys {
			keys = append(keys, fmt.Sprintf("%#04x", key.Key))
		}
		table.Tones = append(table.Tones, tone)
		table.Rows = append(table.Rows, []string{p.Name(), strings.TrimSpace(p.Kind + " " + p.Emulates), state,
			unlessZero(float64(p.SpeedMbit) / 1000), p.Lanes, p.Interface, unlessZero(p.LID), strings.Join(keys, " ")})
	}
	return table
}

func gidTable(s Survey) page.Table {
	table := page.Table{Caption: "GIDs", Columns: headed("Port", "Index", "GID", "Type", "Interface")}
	table.Columns[1].Numeric = true
	for _, p := range s.Host.RDMAPorts {
		for _, gid := range p.GIDs {
			tone := page.Plain
			if s.RDMA != nil && s.RDMA.Name() == p.Name() && s.RDMA.GIDIndex == gid.Index {
				tone = page.Good
			}
			table.Tones = append(table.Tones, tone)
			table.Rows = append(table.Rows, []string{p.Name(), strconv.Itoa(gid.Index), gid.Address, gid.Type, gid.Interface})
		}
	}
	return table
}

func interfaceTable(host results.Host) page.Table {
	table := page.Table{Caption: "Interfaces", Columns: headed("Name", "Kind", "State", "Speed (Mbit/s)", "MTU (B)", "Addresses")}
	table.Columns[3].Numeric, table.Columns[4].Numeric = true, true
	for _, f := range host.Interfaces {
		addresses := slices.DeleteFunc(slices.Clone(f.Addresses), func(a string) bool { return strings.HasPrefix(a, "fe80:") })
		table.Rows = append(table.Rows, []string{f.Name, f.Kind, f.State, unlessZero(f.SpeedMbit), unlessZero(f.MTU), strings.Join(addresses, " ")})
	}
	return table
}

// adapterTable has a row for each RDMA device and each interface of which more is known.
func adapterTable(host results.Host) page.Table {
	table := page.Table{Caption: "Adapters", Columns: headed("Name", "Driver", "Firmware", "NUMA node", "PCIe link", "Notes")}
	table.Columns[3].Numeric = true
	add := func(row ...string) {
		if strings.Join(row[1:], "") != "" {
			table.Rows = append(table.Rows, row)
		}
	}
	for i, p := range host.RDMAPorts {
		if i == 0 || host.RDMAPorts[i-1].Device != p.Device {
			add(p.Device, p.Driver, p.Firmware, numaNode(p.NUMANode), pcieLink(p.PCI), phrases(p.Model, virtualFunctions(p.PCI)))
		}
	}
	for _, f := range host.Interfaces {
		add(f.Name, f.Driver, f.Firmware, numaNode(f.NUMANode), pcieLink(f.PCI), interfaceNotes(f))
	}
	return table
}

func interfaceNotes(f results.Interface) string {
	labelled := func(label, value string) string {
		if value == "" {
			return ""
		}
		return label + " " + value
	}
	return phrases(f.BondMode, labelled("bonds", strings.Join(f.BondMembers, " and ")), labelled("IPoIB", f.IPoIBMode),
		labelled("VLAN", unlessZero(f.VLAN)), labelled("on", f.Parent), labelled("member of", f.Master),
		virtualFunctions(f.PCI), labelled("pause", f.Pause))
}

// FabricRows has a row for each RDMA port and each interface, for CSV.
func FabricRows(host results.Host) page.Table {
	table := page.Table{Columns: headed("name", "class", "kind", "state", "speed_mbit_per_s", "mtu_bytes", "driver", "firmware",
		"numa_node", "pci_address", "pcie_speed_gt_per_s", "pcie_lanes", "interface", "master", "addresses")}
	for _, p := range host.RDMAPorts {
		var gids []string
		for _, gid := range p.GIDs {
			gids = append(gids, gid.Address)
		}
		table.Rows = append(table.Rows, []string{p.Name(), "rdma", p.Kind, p.State, unlessZero(p.SpeedMbit), "", p.Driver, p.Firmware,
			numaNode(p.NUMANode), p.PCI.Address, unlessZero(p.PCI.SpeedGT), unlessZero(p.PCI.Lanes), p.Interface, "", strings.Join(slices.Compact(gids), " ")})
	}
	for _, f := range host.Interfaces {
		table.Rows = append(table.Rows, []string{f.Name, "interface", f.Kind, f.State, unlessZero(f.SpeedMbit), unlessZero(f.MTU), f.Driver, f.Firmware,
			numaNode(f.NUMANode), f.PCI.Address, unlessZero(f.PCI.SpeedGT), unlessZero(f.PCI.Lanes), f.Parent, f.Master, strings.Join(f.Addresses, " ")})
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

func unlessZero[T int | float64](v T) string {
	if v == 0 {
		return ""
	}
	return strconv.FormatFloat(float64(v), 'f', -1, 64)
}

// phrases joins those that are not empty.
func phrases(all ...string) string {
	return strings.Join(slices.DeleteFunc(all, func(phrase string) bool { return phrase == "" }), ", ")
}

func withoutEmptyColumns(table page.Table) page.Table {
	for column := len(table.Columns) - 1; column > 0; column-- {
		if slices.ContainsFunc(table.Rows, func(row []string) bool { return row[column] != "" }) {
			continue
		}
		table.Columns = slices.Delete(table.Columns, column, column+1)
		for i, row := range table.Rows {
			table.Rows[i] = slices.Delete(row, column, column+1)
		}
	}
	return table
}
