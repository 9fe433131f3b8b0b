package fabric

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/mpibench/mpibench/internal/base/netname"
	"github.com/mpibench/mpibench/results"
)

// address is one IP address of one interface.
type address struct {
	iface *results.Interface
	cidr  netip.Prefix
}

func addressesOf(host results.Host) []address {
	var all []address
	for i := range host.Interfaces {
		for _, text := range host.Interfaces[i].Addresses {
			if cidr, err := netip.ParsePrefix(text); err == nil {
				all = append(all, address{&host.Interfaces[i], cidr})
			}
		}
	}
	return all
}

// selector is what --interface asks for: a name, a subnet, or nothing.
type selector struct {
	text   string
	subnet netip.Prefix
}

func parseSelector(text string) (selector, error) {
	w := selector{text: strings.TrimSpace(text)}
	if one, err := netip.ParseAddr(w.text); err == nil {
		w.subnet = netip.PrefixFrom(one, one.BitLen())
	} else if strings.Contains(w.text, "/") {
		w.subnet, err = netip.ParsePrefix(w.text)
		if err != nil {
			return w, fmt.Errorf("--interface %q is not a subnet; "+
				"write one as 10.1.0.0/16, or give an interface's name", text)
		}
	}
	return w, nil
}

func (w selector) names(iface string, ip netip.Addr) bool {
	return w.text != "" && (iface == w.text || w.subnet.Contains(ip))
}

// allows takes an IPv4 link-local address only on request: it usually leads to the host's management
// controller. An IPv6 one cannot be passed to another host at all.
func (w selector) allows(a address) bool {
	ip := a.cidr.Addr()
	if a.iface.State != results.InterfaceUp || ip.Is6() && ip.IsLinkLocalUnicast() {
		return false
	}
	return w.names(a.iface.Name, ip) || w.text == "" && ip.IsGlobalUnicast()
}

// usableAddresses gives each host's allowed addresses, without those that several machines have,
// such as docker0's. Entries with all the same addresses are one machine, whatever their names.
func usableAddresses(hosts []results.Host, want selector) (usable [][]address, machines int) {
	seen, holders := map[string]bool{}, map[netip.Addr]int{}
	usable = make([][]address, len(hosts))
	for i, host := range hosts {
		usable[i] = addressesOf(host)
		ips := make([]netip.Addr, len(usable[i]))
		for k, a := range usable[i] {
			ips[k] = a.cidr.Addr()
		}
		slices.SortFunc(ips, netip.Addr.Compare)
		ips = slices.Compact(ips)
		identity := fmt.Sprint(ips)
		if len(ips) == 0 && host.InterfacesError != "" {
			identity = host.Name // hosts whose addresses are unknown need not be one machine
		}
		if !seen[identity] {
			seen[identity] = true
			for _, ip := range ips {
				holders[ip]++
			}
		}
	}
	for i := range usable {
		usable[i] = slices.DeleteFunc(usable[i], func(a address) bool {
			return !want.allows(a) || holders[a.cidr.Addr()] > 1
		})
	}
	return usable, len(seen)
}

// noAddress explains why a host has no usable address.
func noAddress(host results.Host, want selector) error {
	if host.InterfacesError != "" {
		return fmt.Errorf("the interfaces of %s could not be read: %s", host.Name, host.InterfacesError)
	}
	var has []string
	for _, a := range addressesOf(host) {
		ip := a.cidr.Addr()
		switch {
		case want.text != "" && want.allows(a):
			return fmt.Errorf("--interface %s: %s has %s there, and so has another host; "+
				"name a network that joins the hosts",
				want.text, host.Name, ip)
		case want.names(a.iface.Name, ip) && a.iface.State != results.InterfaceUp:
			return fmt.Errorf("--interface %s: %s on %s is not up (%s); bring it up, or name another",
				want.text, a.iface.Name, host.Name, a.iface.State)
		case ip.IsGlobalUnicast() && len(has) < 8:
			has = append(has, fmt.Sprintf("%s %s (%s)", a.iface.Name, a.cidr, a.iface.State))
		}
	}
	list := "only loopback"
	if len(has) > 0 {
		list = strings.Join(has, ", ")
	}
	if want.text != "" {
		return fmt.Errorf("--interface %s: %s has no such address; it has %s", want.text, host.Name, list)
	}
	return fmt.Errorf("%s has no address of its own on an interface that is up; it has %s", host.Name, list)
}

// isOverlay reports a tunnel or a bridge for containers, whose speed says nothing of any wire.
func isOverlay(iface *results.Interface) bool { return netname.IsOverlay(iface.Name, iface.Kind) }

// hasRoute reports whether the interface is a way to an address.
func (a address) hasRoute(to netip.Addr) bool {
	return a.cidr.Contains(to) || slices.ContainsFunc(a.iface.Routes, func(route string) bool {
		subnet, err := netip.ParsePrefix(route)
		return err == nil && subnet.Contains(to)
	})
}

// hasDefaultRoute reports whether the interface has a default route, as public and management networks do.
func (a address) hasDefaultRoute() bool {
	return slices.Contains(a.iface.Routes, "0.0.0.0/0") || slices.Contains(a.iface.Routes, "::/0")
}
