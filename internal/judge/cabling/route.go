package cabling

import (
	"maps"
	"slices"

	"github.com/mpibench/mpibench/results"
)

// Route follows the forwarding tables from one adapter's port to another's. It returns nil if they do not lead
// there, and then the switch whose table has not been read, if that is why.
func Route(from, to *End) (route []*End, unread *results.SubnetPort) {
	const mostHops = 64 // the limit of a directed route
	for at := from; at != nil && to != nil && len(route) < mostHops; {
		route = append(route, at)
		next := at.far.node
		switch {
		case at.far == to:
			return route, nil
		case next.isSwitch() && next.Routes == nil:
			return nil, at.far.SubnetPort
		case to.LID <= 0 || to.LID >= len(next.Routes):
			return nil, nil
		}
		at = next.byPort[int(next.Routes[to.LID])]
	}
	return nil, nil
}

// Reached returns the GUIDs of the nodes that a walk from the origin finds, if it cannot leave by some ports.
func (s *Subnet) Reached(closed []results.SubnetPort) map[string]bool {
	isClosed := map[*End]bool{}
	for _, p := range closed {
		isClosed[s.endAt(p)] = true
	}
	origin, reached := s.nodes[s.Origin], map[string]bool{s.Origin: true}
	if origin == nil {
		return reached
	}
	for queue := []*node{origin}; len(queue) > 0; queue = queue[1:] {
		for _, e := range queue[0].ends {
			if next := e.far.node; !isClosed[e] && !reached[next.GUID] {
				reached[next.GUID] = true
				if next.isSwitch() {
					queue = append(queue, next)
				}
			}
		}
	}
	return reached
}

// UnreadOn returns a port of each switch whose forwarding table is needed next, on the routes among some ports.
func (s *Subnet) UnreadOn(site *Site, ports []results.Port) []results.SubnetPort {
	var ends []*End
	onLeaf, unread := map[*node]*End{}, map[string]results.SubnetPort{}
	for _, port := range ports {
		if plug := site.Plug(port.Host, port.Device); plug.Subnet == s {
			ends, onLeaf[plug.End.far.node] = append(ends, plug.End), plug.End
		}
	}
	for _, from := range onLeaf { // all hosts of a leaf have the same routes
		for _, to := range ends {
			if _, port := Route(from, to); port != nil && from.far.node != to.far.node {
				unread[port.Node] = *port
			}
		}
	}
	return slices.Collect(maps.Values(unread))
}

// RatedMbit returns the rate that the subnet was built to give one stream between the site's hosts: that of the
// slowest switch on the way, going by its best cable to another. It is zero if that is not known.
func (s *Subnet) RatedMbit() int {
	var rates []int
	for _, n := range s.order {
		if !n.isSwitch() || n.hasHosts() && !slices.ContainsFunc(n.ends, func(e *End) bool { return e.far.node.isOurs }) {
			continue
		}
		best := 0
		for _, e := range n.ends {
			if e.Cable.JoinsSwitches() {
				best = max(best, e.Cable.Mbit())
			}
		}
		if best > 0 {
			rates = append(rates, best)
		}
	}
	if rates == nil {
		return 0
	}
	return slices.Min(rates)
}
