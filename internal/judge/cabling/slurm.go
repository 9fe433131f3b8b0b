package cabling

import (
	"fmt"
	"maps"
	"slices"

	"github.com/mpibench/mpibench/internal/base/hostlist"
	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/results"
)

// Placement is a host's port on one network, and where it is plugged in.
type Placement struct {
	Host, Device string
	Plug
}

// Placements returns the ports of every named host of the subnet, with a list for each name of an adapter.
func (s *Subnet) Placements() [][]Placement {
	byDevice := map[string][]Placement{}
	for _, c := range s.Cables() {
		if c.ends[1].node.isNamed && c.ends[0].node.isSwitch() {
			p := s.placementOf(c)
			byDevice[p.Device] = append(byDevice[p.Device], p)
		}
	}
	var lists [][]Placement
	for _, device := range slices.Sorted(maps.Keys(byDevice)) {
		lists = append(lists, byDevice[device])
	}
	return lists
}

// placementOf takes a cable from a switch to a host.
func (s *Subnet) placementOf(c *Cable) Placement {
	at, own := c.ends[0].linkEnd(), c.ends[1].linkEnd()
	return Placement{own.Name, own.Port, Plug{Source: FromSubnet, Switch: at.Name, Label: at.Label, Subnet: s, End: c.ends[1]}}
}

// seating is a leaf of topology.conf, and a real switch.
type seating struct{ planned, actual string }

// Miscabled compares the ports of one network with topology.conf.
//
// That file's names are arbitrary, and its leaves may be larger or smaller than real switches. So a host is out of
// place if most hosts of its leaf are elsewhere, and most hosts of its switch belong to other leaves. Where the file
// does use the switches' own names, those count too.
func (s *Site) Miscabled(network []Placement) []results.Finding {
	seated, inLeaf, onSwitch := map[seating][]Placement{}, map[string]int{}, map[string]int{}
	isPlanned, isActual := map[string]bool{}, map[string]bool{}
	for _, leaf := range s.saved.SlurmSwitches {
		isPlanned[shortName(leaf.Name)] = len(leaf.Nodes) > 0
	}
	var order []seating
	compared := 0
	for _, p := range network {
		leaves := s.slurmLeavesOf(p.Host)
		if !p.IsSeen() || len(leaves) != 1 || s.isBesideInfiniBand(p) && !isPlanned[shortName(p.Switch)] {
			continue
		}
		at := seating{leaves[0], p.Switch}
		if seated[at] == nil {
			order = append(order, at)
		}
		seated[at], isActual[shortName(at.actual)] = append(seated[at], p), true
		inLeaf[at.planned]++
		onSwitch[at.actual]++
		compared++
	}
	var findings []results.Finding
	misplaced := 0
	for _, at := range order {
		count, planned, actual := len(seated[at]), shortName(at.planned), shortName(at.actual)
		isOutnumbered := 2*count <= inLeaf[at.planned] && 2*count <= onSwitch[at.actual]
		onlyNamesDiffer := count > 1 && count == inLeaf[at.planned] && count == onSwitch[at.actual]
		isMisnamed := isPlanned[actual] && !onlyNamesDiffer || isActual[planned] && count == 1
		if planned != actual && (isOutnumbered || isMisnamed) {
			findings, misplaced = append(findings, s.miscabledFinding(at, seated[at])), misplaced+count
		}
	}
	const mostFindings = 4
	if len(findings) > mostFindings && 2*misplaced > compared {
		return []results.Finding{{
			Severity: results.SeverityInfo, Code: Miscabled, Hosts: []string{},
			Message: fmt.Sprintf("%s disagrees with %s on %d of %s, so it may describe another network.",
				s.saved.SlurmFile, seated[order[0]][0].Source, misplaced, units.Count(compared, "host")),
		}}
	}
	return findings
}

// SlurmNotes says which hosts cannot be compared with topology.conf, so that no word is not taken for agreement.
func (s *Site) SlurmNotes() []results.Finding {
	hosts := slices.Collect(maps.Keys(s.hosts))
	for i := 0; i < len(s.Subnets) && len(s.hosts) < 2; i++ { // one host speaks for its whole subnet
		for _, p := range slices.Concat(s.Subnets[i].Placements()...) {
			hosts = append(hosts, p.Host)
		}
	}
	slices.SortFunc(hosts, compareNames)
	hosts = slices.Compact(hosts)
	isListed := func(host string) bool { return len(s.slurmLeavesOf(host)) > 0 }
	twice := slices.DeleteFunc(slices.Clone(hosts), func(host string) bool { return len(s.slurmLeavesOf(host)) < 2 })
	f := results.Finding{Severity: results.SeverityInfo, Code: Miscabled, Hosts: []string{}}
	switch {
	case len(twice) > 0:
		f.Message = fmt.Sprintf("%s puts %.200s under several leaves, so that cabling was not compared. %s is under %s.",
			s.saved.SlurmFile, hostlist.Compact(twice), twice[0], brief(s.slurmLeavesOf(twice[0])))
		f.Advice = "That is right for a host with a port on each. Otherwise correct the file."
	case len(s.saved.SlurmSwitches) > 0 && len(hosts) > 1 && !slices.ContainsFunc(hosts, isListed):
		f.Message = fmt.Sprintf("%s names none of the %s (%.200s), so no cabling was compared with it.",
			s.saved.SlurmFile, units.Count(len(hosts), "host"), hostlist.Compact(hosts))
		f.Advice = "Give the file that describes them with --topology-conf."
	default:
		return nil
	}
	return []results.Finding{f}
}

// isBesideInfiniBand reports whether a port is the Ethernet of a host that has InfiniBand, which is then what
// topology.conf most likely describes.
func (s *Site) isBesideInfiniBand(p Placement) bool {
	host := s.hosts[p.Host]
	return p.Source == FromLLDP && host != nil && len(InfiniBandPorts(*host)) > 0
}

func (s *Site) miscabledFinding(at seating, ports []Placement) results.Finding {
	f := results.Finding{
		Severity: results.SeverityWarn, Code: Miscabled,
		Advice: "Move the cable, or correct the file. Until then Slurm places jobs by the wrong switch.",
	}
	var labels []string
	for _, p := range ports {
		f.Hosts, f.Ports = append(f.Hosts, p.Host), append(f.Ports, p.Host+":"+p.Device)
		labels = append(labels, p.Label)
	}
	is, it := "is", "it"
	if len(ports) > 1 {
		is, it = "are", "them"
	}
	f.Message = fmt.Sprintf("%s %s cabled to %s, but %s puts %s under %s", hostlist.Compact(f.Hosts), is, brief(labels),
		s.saved.SlurmFile, it, at.planned)
	for _, leaf := range s.saved.SlurmSwitches {
		if leaf.Name == at.planned {
			f.Message += fmt.Sprintf(" (%.200s)", hostlist.Compact(leaf.Nodes))
		}
	}
	f.Message += "."
	return f
}
