package rails

import (
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"github.com/mpibench/mpibench/fabric"
	"github.com/mpibench/mpibench/internal/base/hostlist"
	"github.com/mpibench/mpibench/internal/base/netname"
	"github.com/mpibench/mpibench/results"
)

// virtualInterfaces report a rate that no wire has.
var virtualInterfaces = []string{"veth", "tuntap", "bridge", "loopback", "netkit"}

// Selectors are what --interface asks for: interfaces' names, subnets, or All. With none, the fastest kind is taken.
type Selectors []string

// Check refuses a subnet that is mistyped.
func (s Selectors) Check() error {
	for _, text := range s {
		if _, err := netip.ParsePrefix(text); err != nil && strings.Contains(text, "/") {
			return fmt.Errorf("--interface %q is not a subnet; write one as 10.1.0.0/16, or give an interface's name",
				text)
		}
	}
	return nil
}

// named returns the selectors without All.
func (s Selectors) named() Selectors {
	return slices.DeleteFunc(slices.Clone(s), func(text string) bool { return strings.EqualFold(text, All) })
}

// HasAll reports whether every network is asked for.
func (s Selectors) HasAll() bool { return len(s.named()) < len(s) }

func (s Selectors) selects(name string, ip netip.Addr) bool {
	return slices.ContainsFunc(s, func(text string) bool {
		subnet, _ := netip.ParsePrefix(text)
		return text == name || text == ip.String() || subnet.Contains(ip)
	})
}

// addressed is a port with an IP address.
type addressed struct {
	candidate
	iface results.Interface
	cidr  netip.Prefix
}

// addressOf returns the address to use on an interface: one that is selected, and IPv4 before IPv6.
// An IPv4 link-local one is taken only on request, since it usually leads to the host's management controller.
func addressOf(iface results.Interface, want Selectors) (best netip.Prefix) {
	for _, text := range iface.Addresses {
		cidr, err := netip.ParsePrefix(text)
		ip := cidr.Addr()
		allowed := want.selects(iface.Name, ip) || ip.IsGlobalUnicast() && (len(want) == 0 || want.HasAll())
		if err == nil && allowed && (ip.Is4() || !ip.IsLinkLocalUnicast()) &&
			(!best.IsValid() || ip.Is4() && best.Addr().Is6()) {
			best = cidr
		}
	}
	return best
}

func endpointOf(iface results.Interface, cidr netip.Prefix) fabric.Endpoint {
	return fabric.Endpoint{Interface: iface.Name, Address: cidr.Addr(), SpeedMbit: iface.SpeedMbit, MTU: iface.MTU}
}

// OverIP chooses among the hosts' interfaces.
func OverIP(hosts []results.Host, want Selectors) (Choice, error) {
	var ports []addressed
	holders := map[netip.Addr]int{}
	for h, host := range hosts {
		for _, iface := range host.Interfaces {
			cidr := addressOf(iface, want)
			if !cidr.IsValid() {
				continue
			}
			c := candidate{host: h, slot: iface.PCI.Address, speedMbit: iface.SpeedMbit}
			c.Endpoint = endpointOf(iface, cidr)
			c.Port.Port = results.Port{
				Host: host.Name, Device: iface.Name, Interface: iface.Name, LineRateMbit: iface.SpeedMbit,
				Software: slices.Contains(virtualInterfaces, iface.Kind),
			}
			if iface.State != results.InterfaceUp {
				c.Missing, c.noCarrier = whyNoInterface(host, iface.Name), iface.State == "no-carrier"
			}
			if netname.IsOverlay(iface.Name, iface.Kind) {
				c.tier = 1
			}
			ports = append(ports, addressed{c, iface, cidr})
			holders[cidr.Addr()]++
		}
	}
	// An address that several hosts have, as on docker0, leads to none of them.
	ports = slices.DeleteFunc(ports, func(p addressed) bool { return holders[p.cidr.Addr()] > 1 })
	for _, text := range want.named() {
		if !slices.ContainsFunc(ports, func(p addressed) bool {
			return Selectors{text}.selects(p.Device, p.cidr.Addr())
		}) {
			return Choice{}, fmt.Errorf("--interface %s: no host has an address of its own there; "+
				"'mpibench fabric' lists a host's interfaces", text)
		}
	}
	candidates := bySubnet(ports, len(want.named()) > 0)
	choice := choose(hosts, candidates, len(want) > 0, whyNoInterface)
	choice.Others = append(choice.Others, peerless(candidates)...)
	if len(choice.Ports) == 0 {
		return choice, errors.New("no network joins two of the hosts; name one with --interface")
	}
	return choice, nil
}

// peerless describes the working interfaces that share a network with no other host, and so cannot be tested.
func peerless(candidates []candidate) []string {
	hostsWith := map[string][]string{}
	for _, c := range candidates {
		if c.segment == "" && c.Missing == "" && c.tier == 0 {
			hostsWith[c.Device] = append(hostsWith[c.Device], c.Host)
		}
	}
	var texts []string
	for _, device := range slices.Sorted(maps.Keys(hostsWith)) {
		texts = append(texts, fmt.Sprintf("%s of %s with no peer", device, hostlist.Compact(hostsWith[device])))
	}
	return texts
}

// bySubnet gives each port its subnet as its segment, unless it has a route to its like in another subnet.
// A port that the user named, and that is alone in its subnet, is taken to have one.
func bySubnet(ports []addressed, named bool) []candidate {
	const mostSamples = 8
	hostsIn, samples := map[netip.Prefix]map[int]bool{}, map[string][]addressed{}
	for _, p := range ports {
		subnet := p.cidr.Masked()
		if hostsIn[subnet] == nil {
			hostsIn[subnet] = map[int]bool{}
			for _, key := range []string{p.Device, ""} {
				if len(samples[key]) < mostSamples {
					samples[key] = append(samples[key], p)
				}
			}
		}
		hostsIn[subnet][p.host] = true
	}
	candidates := make([]candidate, len(ports))
	for i, p := range ports {
		subnet := p.cidr.Masked()
		isAlone := len(hostsIn[subnet]) == 1
		// A port's like has its name, or is on a host that shares no subnet with it: hosts may name their ports
		// differently.
		reaches := func(like addressed) bool {
			return !hostsIn[subnet][like.host] && !hostsIn[like.cidr.Masked()][p.host] &&
				hasRoute(p.iface, like.cidr.Addr()) &&
				hasRoute(like.iface, p.cidr.Addr())
		}
		switch {
		case slices.ContainsFunc(samples[p.Device], reaches), slices.ContainsFunc(samples[""], reaches), isAlone &&
			named && p.Missing == "":
			p.segment = routed
		case !isAlone:
			p.segment = subnet.String()
		}
		candidates[i] = p.candidate
	}
	return candidates
}

func hasRoute(iface results.Interface, to netip.Addr) bool {
	return slices.ContainsFunc(iface.Routes, func(route string) bool {
		subnet, err := netip.ParsePrefix(route)
		return err == nil && subnet.Contains(to)
	})
}

func whyNoInterface(host results.Host, name string) string {
	i := slices.IndexFunc(host.Interfaces, func(iface results.Interface) bool { return iface.Name == name })
	switch {
	case i < 0:
		return "it has no such interface"
	case host.Interfaces[i].State == "no-carrier":
		return name + " has no carrier"
	case host.Interfaces[i].State != results.InterfaceUp:
		return name + " is " + host.Interfaces[i].State
	}
	if own := addressOf(host.Interfaces[i], nil); own.IsValid() {
		return name + " has no address of its own on that network, only " + own.String()
	}
	return name + " has no address"
}
