// Package rails chooses the ports that a check tests, and sorts them into networks, from the hosts' inventories alone.
//
// A network holds at most one port of each host, and its ports are paired only with each other. So the eight ports
// of a GPU node are on eight networks, its rails, even where one fabric joins them all.
package rails

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/mpibench/mpibench/fabric"
	"github.com/mpibench/mpibench/internal/base/stats"
	"github.com/mpibench/mpibench/results"
)

// All is the word that asks for every network.
const All = "all"

// Port is a port to test, and how to address it.
type Port struct {
	results.Port
	// Endpoint is its interface and address. An RDMA port may have none.
	Endpoint fabric.Endpoint
	RDMA     *results.RDMAChoice
}

// Choice is the ports to test, network by network, and then those that hosts lack.
type Choice struct {
	Ports []Port
	// Others names the networks that were left out.
	Others []string
	// Dead lists the ports that are switched on and have an address, on a network where none has a link.
	// Its rate is not known, so it may be the one that matters.
	Dead []results.Port
}

// candidate is a port that may be tested.
type candidate struct {
	Port
	// host is an index into the inventories.
	host int
	// segment is the same for ports that can reach each other. It is empty for a port that can reach none.
	segment string
	slot    string
	// noCarrier is set for a port that is switched on and has no link.
	noCarrier bool
	// tier is lowest for the best kind of port. speedMbit orders those of one tier.
	tier, speedMbit int
}

// routed is the segment of the ports that reach other hosts through a router.
const routed = "routed"

// network is the ports of one rail.
type network struct {
	name            string
	members         []candidate
	tier, speedMbit int
}

func faster(a, b network) int { return cmp.Or(a.tier-b.tier, b.speedMbit-a.speedMbit) }

// choose sorts candidates into networks, and takes all of them or else the fastest kind.
// whyNot says why a host has no port of a name.
func choose(hosts []results.Host, candidates []candidate, all bool, whyNot func(results.Host, string) string) Choice {
	var choice Choice
	networks := networksOf(candidates)
	chosen := networks
	if !all {
		chosen = fastestKind(networks, len(hosts))
	}
	for _, n := range networks {
		if !slices.ContainsFunc(chosen, func(c network) bool { return c.name == n.name }) {
			choice.Others = append(choice.Others, n.name)
		}
	}
	for _, n := range chosen {
		for _, c := range n.members {
			c.Network = n.name
			choice.Ports = append(choice.Ports, c.Port)
		}
	}
	choice.Ports = append(choice.Ports, lacking(hosts, chosen, whyNot)...)
	isLive := map[string]bool{}
	for _, n := range networks {
		isLive[n.members[0].segment] = true
	}
	hasCables := slices.ContainsFunc(chosen, func(n network) bool { return n.isCable(len(hosts)) })
	for _, c := range candidates {
		switch {
		case !c.noCarrier || isLive[c.segment] || c.tier > 0:
		case hasCables: // a dead cable, which may show at one end only
			c.Network = cmp.Or(c.segment, "a cable of its own")
			choice.Ports = append(choice.Ports, c.Port)
		case c.segment != "":
			choice.Dead = append(choice.Dead, c.Port.Port)
		}
	}
	return choice
}

// isCable reports whether a network joins just two hosts of more.
func (n network) isCable(hosts int) bool { return len(n.members) == 2 && hosts > 2 }

// networksOf returns the networks that join two hosts or more, in the order of their first ports.
func networksOf(candidates []candidate) []network {
	var segments []string
	bySegment := map[string][]candidate{}
	for _, c := range candidates {
		if c.segment != "" && bySegment[c.segment] == nil {
			segments = append(segments, c.segment)
		}
		bySegment[c.segment] = append(bySegment[c.segment], c)
	}
	var networks []network
	for _, segment := range segments {
		rails := railsOf(bySegment[segment])
		for _, members := range rails {
			n := network{name: segment, members: members, tier: members[0].tier}
			if len(rails) > 1 || segment == routed {
				n.name = fmt.Sprintf("%s (%s)", members[0].Device, segment)
			}
			var speeds []int
			for _, c := range members {
				if c.speedMbit > 0 {
					speeds = append(speeds, c.speedMbit)
				}
			}
			n.speedMbit = stats.Quantile(speeds, 0.5) // so that a bad link does not move a check off its network
			if len(members) > 1 && slices.ContainsFunc(members, func(c candidate) bool { return c.Missing == "" }) {
				networks = append(networks, n)
			}
		}
	}
	return networks
}

// railsOf sorts the ports of one segment, which come host by host, into rails. The host with the most ports is the
// pattern. Slots count for more than names, since names shift when an adapter drops off the bus.
func railsOf(ports []candidate) [][]candidate {
	var byHost [][]candidate
	for i, c := range ports {
		if i == 0 || c.host != ports[i-1].host {
			byHost = append(byHost, nil)
		}
		byHost[len(byHost)-1] = append(byHost[len(byHost)-1], c)
	}
	pattern := slices.MaxFunc(byHost, func(a, b []candidate) int { return len(a) - len(b) })
	rails := make([][]candidate, len(pattern))
	for _, own := range byHost {
		anyWillDo := own[0].segment != routed || len(own) == len(pattern)
		taken := make([]bool, len(pattern))
		for _, fits := range []func(a, b candidate) bool{
			func(a, b candidate) bool { return a.slot == b.slot && a.Device == b.Device },
			func(a, b candidate) bool { return a.slot == b.slot && a.slot != "" },
			func(a, b candidate) bool { return a.Device == b.Device },
			func(a, b candidate) bool { return a.speedMbit == b.speedMbit && a.tier == b.tier },
			func(candidate, candidate) bool { return anyWillDo },
		} {
			var left []candidate
			for _, c := range own {
				rail := 0
				for rail < len(pattern) && (taken[rail] || !fits(c, pattern[rail])) {
					rail++
				}
				if rail == len(pattern) {
					left = append(left, c)
					continue
				}
				taken[rail], rails[rail] = true, append(rails[rail], c)
			}
			own = left
		}
	}
	return rails
}

// fastestKind takes networks from the fastest down, a kind at a time, until most hosts are on one.
// It then adds the fastest networks of hosts that share none with those, as in a rack with its own switch.
func fastestKind(networks []network, hosts int) []network {
	var chosen []network
	covered := map[int]bool{}
	isCovered := func(c candidate) bool { return covered[c.host] }
	for rest := slices.SortedStableFunc(slices.Values(networks), faster); len(rest) > 0; {
		first, isEnough := len(chosen), 2*len(covered) > hosts
		for kind := rest[0]; len(rest) > 0 && faster(kind, rest[0]) == 0; rest = rest[1:] {
			if !isEnough || !slices.ContainsFunc(rest[0].members, isCovered) {
				chosen = append(chosen, rest[0])
			}
		}
		for _, n := range chosen[first:] {
			for _, c := range n.members {
				covered[c.host] = true
			}
		}
	}
	return chosen
}

// lacking returns the ports that hosts lack: those with none at all, and those with fewer than most of their fellows.
// Fellows have the same processors, so that nodes which are built with fewer ports are not held to the others.
func lacking(hosts []results.Host, networks []network, whyNot func(results.Host, string) string) []Port {
	build := func(host int) string { return fmt.Sprint(hosts[host].CPUModel, hosts[host].CPUs) }
	type membership struct{ host, network int }
	// A host's place in a line or a mesh decides how many cables it has, so those set no standard.
	isOn, counts, switched := map[membership]bool{}, make([]int, len(hosts)), make([]int, len(hosts))
	for i, n := range networks {
		for _, c := range n.members {
			isOn[membership{c.host, i}] = true
			counts[c.host]++
			if !n.isCable(len(hosts)) {
				switched[c.host]++
			}
		}
	}
	countsByBuild := map[string][]int{}
	for host, count := range switched {
		countsByBuild[build(host)] = append(countsByBuild[build(host)], count)
	}
	usual := map[string]int{}
	for key, all := range countsByBuild {
		slices.Sort(all)
		usual[key] = all[(len(all)-1)/2]
	}
	largestFirst := make([]int, len(networks))
	for i := range largestFirst {
		largestFirst[i] = i
	}
	slices.SortStableFunc(largestFirst, func(a, b int) int {
		return len(networks[b].members) - len(networks[a].members)
	})

	var ports []Port
	for host, count := range counts {
		short := max(usual[build(host)], 1) - count
		for _, i := range largestFirst {
			if name := networks[i].members[0].Device; short > 0 && !isOn[membership{host, i}] {
				short--
				ports = append(ports, Port{Port: results.Port{
					Host: hosts[host].Name, Device: name, Network: networks[i].name, Missing: whyNot(hosts[host], name),
				}})
			}
		}
	}
	return ports
}
