package setup

import (
	"fmt"
	"maps"
	"net/netip"
	"slices"

	"github.com/mpibench/mpibench/internal/base/units"
)

// checkAddresses finds ports that have the same address in a subnet that the hosts share. A subnet in which most
// addresses repeat is not shared: each host or rack has its own, as behind a virtual machine's NAT.
func checkAddresses(e *exam) string {
	holders := map[netip.Prefix]*portSet{}
	for _, h := range e.hosts {
		for _, a := range addressesOf(h, false) {
			if holders[a.cidr] == nil {
				holders[a.cidr] = &portSet{}
			}
			holders[a.cidr].add(h.Name, a.device)
		}
	}
	isRepeated := func(cidr netip.Prefix) bool { return len(distinct(holders[cidr].hosts)) > 1 }
	type count struct{ single, repeated int }
	subnets := map[netip.Prefix]count{}
	for cidr := range holders {
		c := subnets[cidr.Masked()]
		if isRepeated(cidr) {
			c.repeated++
		} else {
			c.single++
		}
		subnets[cidr.Masked()] = c
	}
	for _, cidr := range slices.SortedFunc(maps.Keys(holders), netip.Prefix.Compare) {
		if c := subnets[cidr.Masked()]; isRepeated(cidr) && c.single >= c.repeated {
			ports := holders[cidr]
			e.add(fail, "address-duplicate", distinct(ports.hosts),
				fmt.Sprintf("%s have the same address, %s.", joinFirst(ports.ports, " and "), cidr.Addr()),
				"Their peers reach one or the other by chance. Give each port an address of its own.")
			e.findings[len(e.findings)-1].Ports = ports.ports
		}
	}
	return when(len(holders) > 0, fmt.Sprintf("%d in %s", len(holders), units.Count(len(subnets), "subnet")))
}
