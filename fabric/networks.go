package fabric

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"slices"

	"github.com/mpibench/mpibench/internal/base/stats"
	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/results"
)

// Network is one way for hosts to reach each other over IP.
type Network struct {
	// Name is a subnet, or says what the interfaces of a routed network have in common.
	Name string `json:"name"`
	// Reason says why the network has its place among the candidates.
	Reason string `json:"reason"`
	// Routed is set where the hosts are not all in one subnet.
	Routed bool `json:"routed,omitempty"`
	// Endpoints has an entry for each host, in the order that they were given.
	Endpoints []Endpoint `json:"endpoints"`
}

// Endpoint is one host's place on a network.
type Endpoint struct {
	Interface string     `json:"interface"`
	Address   netip.Addr `json:"address"`
	SpeedMbit int        `json:"speed_mbit_per_s,omitempty"`
	MTU       int        `json:"mtu_bytes,omitempty"`
}

// Networks lists the networks that every host is on, best first. It sends nothing, so the caller
// must try whether the hosts reach each other. want is an interface's name, a subnet, or empty.
// A host may appear many times. With nothing wanted, a single host gets loopback.
func Networks(hosts []results.Host, want string) ([]Network, error) {
	wanted, err := parseSelector(want)
	if err != nil {
		return nil, err
	}
	if len(hosts) == 0 {
		return nil, errors.New("no hosts to choose a network for")
	}
	usable, machines := usableAddresses(hosts, wanted)
	if machines == 1 && wanted.text == "" {
		lo := Endpoint{Interface: "lo", Address: netip.AddrFrom4([4]byte{127, 0, 0, 1})}
		return []Network{{Name: "loopback", Reason: "all ranks are on one host",
			Endpoints: slices.Repeat([]Endpoint{lo}, len(hosts))}}, nil
	}
	for i, addresses := range usable {
		if len(addresses) == 0 {
			return nil, noAddress(hosts[i], wanted)
		}
	}
	whole, partial := candidates(usable)
	if len(whole) == 0 {
		return nil, errors.New("some hosts have only IPv4 addresses and others only IPv6; give them all one kind")
	}
	networks := make([]Network, len(whole))
	for i, c := range whole {
		networks[i] = c.network()
		networks[i].Reason = c.reason(i, len(whole), wanted) + c.passedOver(partial, hosts) +
			bondCeiling(hosts[0], c.members[0].iface.Name, "stream")
	}
	return networks, nil
}

// candidate has an address for each host, or a zero one for a host that is not on it.
type candidate struct {
	name    string
	members []address
	// The figures are the median host's, so that one bad link does not move a test off the network that has it.
	speed, mtu                                   int
	routed, lacksRoute, overlay, hasDefaultRoute bool
}

// candidates returns those that all hosts are on, best first, and the subnets that most are on.
func candidates(usable [][]address) (whole, partial []candidate) {
	for _, addresses := range usable {
		slices.SortStableFunc(addresses, func(a, b address) int {
			return cmp.Or(falseFirst(isOverlay(a.iface), isOverlay(b.iface)), b.iface.SpeedMbit-a.iface.SpeedMbit)
		})
	}
	try := func(name string, fits func(address) bool) {
		c := candidate{name: name, members: make([]address, len(usable))}
		for i, addresses := range usable {
			if k := slices.IndexFunc(addresses, fits); k >= 0 {
				c.members[i] = addresses[k]
			}
		}
		switch present := c.assess(); {
		case present == len(usable):
			if !slices.ContainsFunc(whole, func(d candidate) bool { return slices.Equal(c.members, d.members) }) {
				whole = append(whole, c)
			}
		case 2*present >= len(usable) && !c.routed && !c.overlay:
			partial = append(partial, c)
		}
	}
	// The last host is asked too, to notice a network that only the first one lacks.
	seeds := slices.Concat(usable[0], usable[len(usable)-1])
	for _, seed := range seeds {
		subnet := seed.cidr.Masked()
		try(subnet.String(), func(a address) bool { return subnet.Contains(a.cidr.Addr()) })
	}
	for _, seed := range seeds {
		family := func(a address) bool { return a.cidr.Addr().Is4() == seed.cidr.Addr().Is4() }
		try(seed.iface.Name, func(a address) bool { return family(a) && a.iface.Name == seed.iface.Name })
		try("each host's way to "+seed.cidr.Masked().String(), func(a address) bool {
			return family(a) && a.hasRoute(seed.cidr.Addr())
		})
		try("each host's default route", func(a address) bool { return family(a) && a.hasDefaultRoute() })
		try("each host's fastest interface", family)
	}
	slices.SortStableFunc(whole, func(a, b candidate) int {
		return cmp.Or(falseFirst(a.lacksRoute, b.lacksRoute), falseFirst(a.overlay, b.overlay), b.speed-a.speed,
			falseFirst(a.routed, b.routed), b.mtu-a.mtu, falseFirst(a.hasDefaultRoute, b.hasDefaultRoute),
			falseFirst(a.members[0].cidr.Addr().Is6(), b.members[0].cidr.Addr().Is6()))
	})
	return whole, partial
}

// assess fills in a candidate's qualities, and counts the hosts that are on it.
func (c *candidate) assess() int {
	present := slices.DeleteFunc(slices.Clone(c.members), func(a address) bool { return a.iface == nil })
	if len(present) == 0 {
		return 0
	}
	speeds, mtus := make([]int, len(present)), make([]int, len(present))
	for i, a := range present {
		speeds[i], mtus[i] = a.iface.SpeedMbit, a.iface.MTU
		c.overlay, c.hasDefaultRoute = c.overlay || isOverlay(a.iface), c.hasDefaultRoute || a.hasDefaultRoute()
		// The first host and a neighbour stand for all peers, which keeps the work linear.
		for _, peer := range []address{present[0], present[(i+1)%len(present)]} {
			c.routed = c.routed || !a.cidr.Contains(peer.cidr.Addr())
			c.lacksRoute = c.lacksRoute || !a.hasRoute(peer.cidr.Addr())
		}
	}
	c.speed, c.mtu = stats.Quantile(speeds, 0.5), stats.Quantile(mtus, 0.5)
	return len(present)
}

func (c candidate) network() Network {
	n := Network{Name: c.name, Routed: c.routed, Endpoints: make([]Endpoint, len(c.members))}
	for i, a := range c.members {
		n.Endpoints[i] = Endpoint{a.iface.Name, a.cidr.Addr(), a.iface.SpeedMbit, a.iface.MTU}
	}
	return n
}

func (c candidate) reason(place, of int, want selector) string {
	var why string
	switch {
	case want.text != "":
		why = "it matches --interface " + want.text
	case of == 1:
		why = "it is the only network that every host is on"
	case place > 0:
		why = "it is the next best network that every host is on"
	case c.speed > 0:
		why = "no network that every host is on is faster"
	default:
		why = "it is the best network that every host is on, though its driver gives no speed"
	}
	if c.speed > 0 {
		why += " (" + units.BitRate(float64(c.speed)) + ")"
	}
	if c.routed {
		why += "; it crosses a router"
	}
	return why
}

// passedOver names a faster network that some host is missing from.
func (c candidate) passedOver(partial []candidate, hosts []results.Host) string {
	for _, p := range partial {
		if p.speed > c.speed && c.speed > 0 {
			missing := hosts[slices.Index(p.members, address{})].Name
			return fmt.Sprintf("; %s is faster (%s), but %s is not on it", p.name, units.BitRate(float64(p.speed)),
				missing)
		}
	}
	return ""
}

func falseFirst(a, b bool) int { return count(a) - count(b) }

func count(holds bool) int {
	if holds {
		return 1
	}
	return 0
}
