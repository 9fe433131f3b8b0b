package setup

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"sort"
	"strings"

	"github.com/mpibench/mpibench/internal/base/netname"
	"github.com/mpibench/mpibench/results"
)

// dockerDefault is the subnet that Docker gives its bridge unless it is told otherwise.
var dockerDefault = netip.MustParsePrefix("172.17.0.0/16")

// subnetsOf returns an interface's addresses that other hosts could be given.
func subnetsOf(f results.Interface) []netip.Prefix {
	var subnets []netip.Prefix
	for _, text := range f.Addresses {
		if cidr, err := netip.ParsePrefix(text); err == nil && cidr.Addr().IsGlobalUnicast() {
			subnets = append(subnets, cidr)
		}
	}
	return subnets
}

func checkDocker(e *exam) string {
	bridges, inDefault, shared := tally{}, tally{}, tally{}
	var used []netip.Addr
	for _, h := range e.hosts {
		for _, a := range addressesOf(h, true) {
			bridges.add(h.Name, a.cidr.Masked().String())
			shared.add(h.Name, a.device+" has "+a.cidr.Addr().String())
		}
		for _, a := range addressesOf(h, false) {
			inDefault.add(h.Name, when(dockerDefault.Contains(a.cidr.Addr()), a.device))
			used = append(used, a.cidr.Addr())
		}
	}
	slices.SortFunc(used, netip.Addr.Compare)
	e.checkCollisions(used)
	if len(e.findings) == 0 {
		for _, g := range inDefault.groups() {
			message := fmt.Sprintf("On %s, %s is in %s, which Docker takes by default.",
				hostList(g.hosts), g.value, dockerDefault)
			e.add(info, "docker-subnet", g.hosts, message,
				"Before starting Docker on these hosts, give it another range.")
		}
	}
	for _, g := range shared.groups() {
		if name, _, _ := strings.Cut(g.value, " "); len(g.hosts) > 1 {
			message := fmt.Sprintf("On each of %s, %s. Open MPI can try to reach a peer there, and hang.",
				hostList(g.hosts), g.value)
			e.add(warn, "shared-address", g.hosts, message,
				"Set OMPI_MCA_btl_tcp_if_exclude=lo,"+name+", or name the interface to use.")
		}
	}
	return cmp.Or(bridges.String(), when(len(e.hosts) > 0, "no Docker bridge"))
}

// checkCollisions compares each Docker bridge with the cluster's sorted addresses. The narrower of two routes wins,
// so a bridge captures the addresses in its range that are not in a narrower subnet of the same host.
func (e *exam) checkCollisions(used []netip.Addr) {
	within := func(subnet netip.Prefix) []netip.Addr {
		first, _ := slices.BinarySearchFunc(used, subnet.Masked().Addr(), netip.Addr.Compare)
		count := sort.Search(len(used)-first, func(i int) bool { return !subnet.Contains(used[first+i]) })
		return used[first : first+count]
	}
	capturing, overlapping := tally{}, tally{}
	for _, h := range e.hosts {
		for _, bridge := range addressesOf(h, true) {
			inside := within(bridge.cidr)
			if len(inside) == 0 {
				continue
			}
			spared := func(ip netip.Addr) bool {
				return slices.ContainsFunc(addressesOf(h, false), func(a address) bool {
					return a.cidr.Bits() > bridge.cidr.Bits() && a.cidr.Contains(ip)
				})
			}
			complaint := fmt.Sprintf("%s takes %s, which overlaps the cluster's network", bridge.device,
				bridge.cidr.Masked())
			if spared(inside[0]) && spared(inside[len(inside)-1]) {
				overlapping.add(h.Name, complaint+". The hosts' own subnet is narrower, and still works")
			} else {
				capturing.add(h.Name, complaint+". Traffic for other hosts can go to the bridge")
			}
		}
	}
	const advice = `Move Docker to another range, with "bip" and "default-address-pools" in /etc/docker/daemon.json.`
	e.report(fail, "docker-subnet", advice, capturing)
	e.report(warn, "docker-subnet", advice, overlapping)
}

type address struct {
	device string
	cidr   netip.Prefix
}

// addressesOf returns those of a host's container bridges, or those of its other interfaces.
func addressesOf(h results.Host, docker bool) []address {
	var all []address
	for _, f := range h.Interfaces {
		if f.State != "down" && netname.IsContainerBridge(f.Name) == docker {
			for _, cidr := range subnetsOf(f) {
				all = append(all, address{f.Name, cidr})
			}
		}
	}
	return all
}
