package rails

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/mpibench/mpibench/results"
)

// Chooser says how to address each host's one RDMA port so that they can all connect, or why they cannot.
type Chooser func(hosts []results.Host) ([]results.RDMAChoice, error)

// rdmaTiers puts InfiniBand before RoCE at any rate. Many Ethernet adapters are RDMA devices whether
// or not their network carries RoCE, while an active InfiniBand port was cabled on purpose.
var rdmaTiers = map[string]int{results.PortInfiniBand: -3, results.PortOmniPath: -2, results.PortSoftware: 1}

// OverRDMA chooses among the hosts' RDMA ports: the devices that are named, or else those of the interfaces that are.
// It fails if under half of the hosts have one. A few that have none are what a check should find.
func OverRDMA(hosts []results.Host, devices []string, interfaces Selectors, chooser Chooser) (Choice, error) {
	var native []candidate
	var overIP []addressed
	var firstErr error
	able, named := map[int]bool{}, Selectors(devices).named()
	for h, host := range hosts {
		for _, port := range wantedPorts(host, Selectors(devices), interfaces) {
			choices, err := chooser([]results.Host{withOnly(host, port.Name())})
			if err != nil {
				firstErr = cmp.Or(firstErr, err)
				continue
			}
			able[h] = true
			if p := rdmaCandidate(h, host, port, choices[0]); p.segment == "" {
				overIP = append(overIP, p)
			} else {
				native = append(native, p.candidate)
			}
		}
	}
	for _, device := range named {
		if !slices.ContainsFunc(hosts, func(host results.Host) bool { return len(wantedPorts(host, Selectors{device}, nil)) > 0 }) {
			return Choice{}, fmt.Errorf("no host has an RDMA device %q; 'mpibench fabric' lists a host's ports", device)
		}
	}
	if len(able) == 0 || 2*len(able) < len(hosts) {
		_, err := chooser(hosts)
		return Choice{}, cmp.Or(firstErr, err, errors.New("under half of the hosts have such an RDMA port"))
	}
	whyNot := func(host results.Host, name string) string {
		if !slices.ContainsFunc(host.RDMAPorts, func(p results.RDMAPort) bool { return p.Name() == name }) {
			return "it has no such RDMA port"
		}
		if _, err := chooser([]results.Host{withOnly(host, name)}); err != nil {
			return strings.TrimPrefix(err.Error(), host.Name+" has no usable RDMA port: ")
		}
		return "its ports are not on that network"
	}
	all := len(devices) > 0 || len(interfaces) > 0
	choice := choose(hosts, append(native, bySubnet(overIP, len(named) > 0)...), all, whyNot)
	if len(choice.Ports) == 0 {
		_, err := chooser(hosts)
		return choice, cmp.Or(err, errors.New("no RDMA network joins two of the hosts; name the ports with --device"))
	}
	agree(choice.Ports, hosts, chooser)
	return choice, nil
}

// wantedPorts returns a host's ports that are named. With no device named, --interface narrows them if it can.
func wantedPorts(host results.Host, devices, interfaces Selectors) []results.RDMAPort {
	keep := func(wanted func(results.RDMAPort) bool) []results.RDMAPort {
		return slices.DeleteFunc(slices.Clone(host.RDMAPorts), func(p results.RDMAPort) bool { return !wanted(p) })
	}
	if len(devices) > 0 {
		return keep(func(p results.RDMAPort) bool {
			return devices.HasAll() || slices.Contains(devices, p.Device) || slices.Contains(devices, p.Name())
		})
	}
	selected := keep(func(p results.RDMAPort) bool { return addressOf(interfaceOf(host, p.Interface), interfaces).IsValid() })
	if len(interfaces) > 0 && !interfaces.HasAll() && len(selected) > 0 {
		return selected
	}
	return host.RDMAPorts
}

func withOnly(host results.Host, port string) results.Host {
	host.RDMAPorts = slices.DeleteFunc(slices.Clone(host.RDMAPorts), func(p results.RDMAPort) bool { return p.Name() != port })
	return host
}

func interfaceOf(host results.Host, name string) results.Interface {
	if i := slices.IndexFunc(host.Interfaces, func(iface results.Interface) bool { return iface.Name == name }); i >= 0 {
		return host.Interfaces[i]
	}
	return results.Interface{}
}

// rdmaCandidate describes a port. It leaves the segment empty where the port's IP subnet decides it.
func rdmaCandidate(h int, host results.Host, port results.RDMAPort, choice results.RDMAChoice) addressed {
	p := addressed{candidate: candidate{host: h, speedMbit: port.SpeedMbit, tier: rdmaTiers[port.Kind]}}
	p.RDMA = &choice
	p.Port.Port = results.Port{Host: host.Name, Device: port.Name(), LineRateMbit: port.SpeedMbit, Software: choice.Software}
	if port.PCI.Address != "" {
		p.slot = fmt.Sprint(port.PCI.Address, " ", port.Port)
	}
	gid, _ := netip.ParseAddr(cmp.Or(choice.Address, choice.GID))
	p.iface = interfaceOf(host, port.Interface)
	if i := slices.IndexFunc(port.GIDs, func(g results.GID) bool { return g.Index == choice.GIDIndex && g.Interface != "" }); i >= 0 {
		p.iface = interfaceOf(host, port.GIDs[i].Interface)
	}
	hasAddress := func(iface results.Interface) bool { return addressOf(iface, Selectors{choice.Address}).IsValid() }
	if i := slices.IndexFunc(host.Interfaces, hasAddress); choice.IWARP && i >= 0 {
		p.iface = host.Interfaces[i] // it may be a VLAN
	}
	p.cidr = addressOf(p.iface, Selectors{gid.Unmap().String()})
	switch {
	case port.LinkLayer == results.PortInfiniBand:
		p.segment = port.Kind
		if port.ManagerLID != 0 { // separate fabrics often all keep the default prefix
			p.segment += fmt.Sprint(" under LID ", port.ManagerLID)
		}
		p.cidr = addressOf(p.iface, nil)
	case port.Kind == results.PortEFA:
		p.segment = port.Kind
	case !p.cidr.IsValid():
		p.segment = "RoCE without a routable address"
		p.tier += 2 // it was never configured for traffic
	}
	if p.cidr.IsValid() && p.iface.State == results.InterfaceUp {
		p.Interface, p.Endpoint = p.iface.Name, endpointOf(p.iface, p.cidr)
	}
	return p
}

// agree chooses again for each network's ports together, so that they use one partition and one kind of address.
// Where they cannot, each keeps its own choice, and the check finds those that do not connect.
func agree(ports []Port, hosts []results.Host, chooser Chooser) {
	inventory := map[string]results.Host{}
	for _, host := range hosts {
		inventory[host.Name] = host
	}
	members, narrowed := map[string][]int{}, map[string][]results.Host{}
	for i, p := range ports {
		if p.Missing == "" {
			members[p.Network] = append(members[p.Network], i)
			narrowed[p.Network] = append(narrowed[p.Network], withOnly(inventory[p.Host], p.Device))
		}
	}
	for network, indexes := range members {
		if choices, err := chooser(narrowed[network]); err == nil {
			for k, i := range indexes {
				ports[i].RDMA = &choices[k]
			}
		}
	}
}
