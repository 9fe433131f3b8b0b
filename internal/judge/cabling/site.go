package cabling

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/mpibench/mpibench/results"
)

// Source says how a port's switch is known.
type Source string

// The sources. The first two saw the cable, and the last is what the site has written down.
const (
	FromSubnet Source = "InfiniBand"
	FromLLDP   Source = "LLDP"
	FromSlurm  Source = "topology.conf"
)

// Site is some hosts, and all that is known of their switches.
type Site struct {
	Subnets []*Subnet
	saved   results.Cabling
	hosts   map[string]*results.Host
	// plugs holds the ends of the hosts' InfiniBand ports.
	plugs map[hostPort]Plug
	// chassisOf holds the chassis that go by each name in LLDP.
	chassisOf map[string]map[string]bool
	// slurmLeaves holds the switches that topology.conf puts each node on.
	slurmLeaves map[string][]string
}

type hostPort struct{ host, device string }

// Plug is where a host's port is plugged in. It is zero where that is not known.
type Plug struct {
	Source Source
	// Switch is the switch's name. For a bond on several, it is their names with "+" between.
	Switch string
	// Label is SWITCH:PORT, or a list of those for a bond. Slurm knows no ports, so it is then the switch alone.
	Label string
	// Subnet and End are the host's own end of the cable, on InfiniBand.
	Subnet *Subnet
	End    *End
}

// IsSeen reports whether the network itself said where the port is.
func (p Plug) IsSeen() bool { return p.Source == FromSubnet || p.Source == FromLLDP }

// Of joins hosts with their cabling, which may be nil.
func Of(hosts []results.Host, saved *results.Cabling) *Site {
	s := &Site{
		hosts: map[string]*results.Host{}, plugs: map[hostPort]Plug{},
		chassisOf: map[string]map[string]bool{}, slurmLeaves: map[string][]string{},
	}
	if saved != nil {
		s.saved = *saved
	}
	for i, host := range hosts {
		s.hosts[host.Name] = &hosts[i]
		for _, f := range host.Interfaces {
			if at := f.SwitchPort; at.Switch != "" {
				if s.chassisOf[at.Switch] == nil {
					s.chassisOf[at.Switch] = map[string]bool{}
				}
				s.chassisOf[at.Switch][at.Chassis] = true
			}
		}
	}
	for _, leaf := range s.saved.SlurmSwitches {
		for _, name := range leaf.Nodes {
			s.slurmLeaves[name] = append(s.slurmLeaves[name], leaf.Name)
		}
	}
	for i := range s.saved.Subnets {
		s.Subnets = append(s.Subnets, Index(&s.saved.Subnets[i]))
	}
	s.findAdapters(hosts)
	return s
}

// findAdapters finds each InfiniBand port by its GUID. A virtual function's is not in the subnet's list, so failing
// that, it goes by the names that adapters give themselves.
func (s *Site) findAdapters(hosts []results.Host) {
	byGUID, byHost := map[string]Plug{}, map[string][]Plug{}
	for _, subnet := range s.Subnets {
		for _, n := range subnet.order {
			for _, e := range n.ends {
				if n.Kind != results.NodeAdapter {
					break
				}
				plug := Plug{Source: FromSubnet, Subnet: subnet, End: e}
				byGUID[e.GUID] = plug
				if n.isNamed {
					byHost[shortName(n.name)] = append(byHost[shortName(n.name)], plug)
				}
			}
		}
	}
	for _, host := range hosts {
		named := byHost[shortName(ownName(host))]
		ports := InfiniBandPorts(host)
		for _, port := range ports {
			plug, found := byGUID[portGUID(port)]
			i := slices.IndexFunc(named, func(p Plug) bool {
				return p.End.node.device == port.Device && p.End.Port == port.Port || len(named) == 1 && len(ports) == 1
			})
			if !found && i < 0 {
				continue
			} else if !found {
				plug = named[i]
			}
			n := plug.End.node
			n.name, n.device, n.isNamed, n.isOurs = host.Name, port.Device, true, true
			s.plugs[hostPort{host.Name, port.Name()}] = plug
		}
		for _, plug := range named {
			if len(ports) == 0 { // the host never answered, or hides its adapters
				plug.End.node.name, plug.End.node.isOurs = host.Name, true
			}
		}
	}
}

// InfiniBandPorts returns those of a host's ports that have a link to a subnet.
func InfiniBandPorts(host results.Host) []results.RDMAPort {
	return slices.DeleteFunc(slices.Clone(host.RDMAPorts), func(p results.RDMAPort) bool {
		return p.Kind != results.PortInfiniBand || p.State == "down" || p.ManagesSwitch
	})
}

// portGUID returns the lower half of a port's first GID, or a text that is no GUID.
func portGUID(port results.RDMAPort) string {
	if len(port.GIDs) > 0 {
		if address, err := netip.ParseAddr(port.GIDs[0].Address); err == nil {
			bytes := address.As16()
			return fmt.Sprintf("0x%x", bytes[8:])
		}
	}
	return "unknown"
}

// ownName returns what a host calls itself, which may not be what the user calls it.
func ownName(host results.Host) string {
	if host.Setup != nil && host.Setup.Hostname != "" {
		return host.Setup.Hostname
	}
	return host.Name
}

func shortName(name string) string {
	if _, err := netip.ParseAddr(name); err != nil {
		name, _, _ = strings.Cut(name, ".")
	}
	return strings.ToLower(name)
}

// Plug returns where an interface, or an RDMA port given as NAME:PORT, is plugged in.
func (s *Site) Plug(host, device string) Plug {
	h := s.hosts[host]
	if h == nil {
		return Plug{}
	}
	face := device
	if port, found := PortUnder(*h, device); found {
		if plug, found := s.plugs[hostPort{host, port.Name()}]; found {
			far := plug.End.far
			plug.Switch, plug.Label = far.node.name, far.linkEnd().Label
			return plug
		}
		face = port.Interface
	}
	var switches, labels []string
	for _, at := range switchPortsUnder(h, face, mostLayers) {
		name := cmp.Or(at.Switch, at.Chassis)
		if len(s.chassisOf[at.Switch]) > 1 {
			name += " (" + at.Chassis + ")"
		}
		switches, labels = append(switches, name), append(labels, strings.TrimSuffix(name+":"+at.Port, ":"))
	}
	if len(switches) > 0 {
		slices.Sort(switches)
		return Plug{Source: FromLLDP, Switch: strings.Join(slices.Compact(switches), "+"), Label: strings.Join(labels, ", ")}
	}
	if leaves := strings.Join(s.slurmLeavesOf(host), "+"); leaves != "" {
		return Plug{Source: FromSlurm, Switch: leaves, Label: leaves}
	}
	return Plug{}
}

// PortUnder returns the RDMA port of that name, or the InfiniBand port that carries the interface of that name.
func PortUnder(host results.Host, device string) (results.RDMAPort, bool) {
	face := device
	if i := slices.IndexFunc(host.Interfaces, func(f results.Interface) bool { return f.Name == device }); i >= 0 {
		face = cmp.Or(host.Interfaces[i].Parent, device)
	}
	for _, p := range host.RDMAPorts {
		if p.Name() == device || p.Kind == results.PortInfiniBand && p.Interface == face && face != "" {
			return p, true
		}
	}
	return results.RDMAPort{}, false
}

// mostLayers allows for a bridge on a VLAN on a bond on a port.
const mostLayers = 4

// switchPortsUnder looks through VLANs, bonds and bridges for the interfaces that have a cable.
func switchPortsUnder(host *results.Host, name string, depth int) []results.SwitchPort {
	var found []results.SwitchPort
	for _, f := range host.Interfaces {
		switch {
		case name == "" || depth == 0:
		case f.Name == name && f.SwitchPort != results.SwitchPort{}:
			return []results.SwitchPort{f.SwitchPort}
		case f.Name == name && f.Kind == "vlan":
			return switchPortsUnder(host, f.Parent, depth-1)
		case f.Master == name:
			found = append(found, switchPortsUnder(host, f.Name, depth-1)...)
		}
	}
	return found
}

func (s *Site) slurmLeavesOf(host string) []string {
	names := []string{host, shortName(host)}
	if h := s.hosts[host]; h != nil {
		names = []string{h.SlurmNode, host, shortName(ownName(*h))}
	}
	for _, name := range names {
		if leaves := s.slurmLeaves[name]; leaves != nil {
			return leaves
		}
	}
	return nil
}
