// Package cabling judges what the network says of its own switches and cables: an InfiniBand subnet, LLDP, and
// Slurm's topology.conf. It measures nothing; package health joins it with a check's readings.
package cabling

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/mpibench/mpibench/results"
)

// Subnet is an InfiniBand subnet, indexed as a graph.
type Subnet struct {
	*results.Subnet
	nodes  map[string]*node
	order  []*node
	cables []*Cable
}

type node struct {
	*results.SubnetNode
	// name is a switch's name or an adapter's host, and the GUID where neither is known.
	name string
	// device is the host's name for an adapter, such as mlx5_0, where that is known.
	device string
	// isNamed is set for an adapter whose host is known, and isOurs where that is among the hosts of the site.
	isNamed, isOurs bool
	ends            []*End
	byPort          map[int]*End
}

func (n *node) isSwitch() bool { return n.Kind == results.NodeSwitch }

// Cable is a cable of a subnet.
type Cable struct {
	*results.Cable
	// ends has a switch first, if the cable has one.
	ends [2]*End
}

// End is one end of a cable. In a route, it stands for the cable as it is crossed from that end.
type End struct {
	*results.SubnetPort
	Cable *Cable
	node  *node
	far   *End
}

// Index prepares a subnet. It leaves out any cable that leads to no node, or to a port that has another.
func Index(saved *results.Subnet) *Subnet {
	s := &Subnet{Subnet: saved, nodes: map[string]*node{}}
	for i := range saved.Nodes {
		n := &node{SubnetNode: &saved.Nodes[i], byPort: map[int]*End{}}
		s.nodes[n.GUID], s.order = n, append(s.order, n)
	}
	for i := range saved.Cables {
		c := &Cable{Cable: &saved.Cables[i]}
		a, b := &End{SubnetPort: &c.Ends[0], Cable: c}, &End{SubnetPort: &c.Ends[1], Cable: c}
		a.node, a.far, b.node, b.far = s.nodes[a.Node], b, s.nodes[b.Node], a
		if a.node == nil || b.node == nil || a.node.byPort[a.Port] != nil || b.node.byPort[b.Port] != nil {
			continue
		}
		for _, e := range []*End{a, b} {
			e.node.ends, e.node.byPort[e.Port] = append(e.node.ends, e), e
		}
		c.ends, s.cables = [2]*End{a, b}, append(s.cables, c)
	}
	s.nameNodes()
	for _, c := range s.cables {
		a, b := c.ends[0].node, c.ends[1].node
		if b.isSwitch() && (!a.isSwitch() || b.name < a.name) {
			c.ends = [2]*End{c.ends[1], c.ends[0]}
		}
	}
	return s
}

var (
	// managedSwitch matches "MF0;leaf1:MQM8700/U1", and "MF0;core:CS7500/L01/U1" for one chip of a chassis.
	managedSwitch = regexp.MustCompile(`^MF\d+;([^:]+):[^/]*(.*)$`)
	// factoryName matches what an adapter calls itself until its host has named it.
	factoryName = regexp.MustCompile(`^(localhost\b|MT\d+ |QLogic |$)|Mellanox Technologies`)
)

func (s *Subnet) nameNodes() {
	uses := map[string]int{}
	for _, n := range s.order {
		n.name = n.GUID
		switch {
		case n.isSwitch():
			n.name = cmp.Or(n.Description, n.GUID)
			if m := managedSwitch.FindStringSubmatch(n.Description); m != nil {
				n.name = m[1] + strings.TrimSuffix(m[2], "/U1")
			}
			uses[n.name]++
		case !factoryName.MatchString(n.Description):
			n.name, n.device, _ = strings.Cut(n.Description, " ")
			n.isNamed = true
		}
	}
	for _, n := range s.order {
		if n.isSwitch() && (uses[n.name] > 1 || strings.Contains(n.name, "Mellanox Technologies")) {
			n.name = n.GUID // unmanaged switches all have their maker's name
		}
	}
}

// linkEnd writes a port as SWITCH:PORT, or an adapter's as HOST:DEVICE:PORT.
func (n *node) linkEnd(port int) results.LinkEnd {
	end := results.LinkEnd{Address: n.GUID, Name: n.name, Port: strconv.Itoa(port)}
	if n.device != "" {
		end.Port = n.device + ":" + end.Port
	}
	end.Label = end.Name + ":" + end.Port
	return end
}

func (e *End) linkEnd() results.LinkEnd { return e.node.linkEnd(e.Port) }

// Link returns the cable as a finding names it.
func (c *Cable) Link() results.Link {
	return results.Link{Ends: [2]results.LinkEnd{c.ends[0].linkEnd(), c.ends[1].linkEnd()}}
}

// String writes the cable for a message, as in "from leaf2:5 to spine1:2".
func (c *Cable) String() string {
	return fmt.Sprintf("from %s to %s", c.ends[0].linkEnd().Label, c.ends[1].linkEnd().Label)
}

// JoinsSwitches reports whether neither end is a host's.
func (c *Cable) JoinsSwitches() bool { return c.ends[1].node.isSwitch() }

func (c *Cable) isInternal() bool { return c.ends[1].node.Kind == results.NodeInternal }

// laneMbit is the rate of one lane after line coding.
var laneMbit = map[string]int{
	"SDR": 2000, "DDR": 4000, "QDR": 8000, "FDR10": 10000, "FDR": 13636, "EDR": 25000, "HDR": 50000,
	"NDR": 100000, "XDR": 200000,
}

// Mbit returns the most that the cable carries each way as it has trained, or zero if that is not known.
func (c *Cable) Mbit() int { return c.Lanes * laneMbit[c.Speed] }

// Rate writes the width and the speed as ibnetdiscover does, or nothing if they are not known.
func (c *Cable) Rate() string {
	if c.Lanes == 0 {
		return ""
	}
	return strconv.Itoa(c.Lanes) + "x" + c.Speed
}

// endAt returns nil for a port whose cable is not known.
func (s *Subnet) endAt(p results.SubnetPort) *End {
	if n := s.nodes[p.Node]; n != nil {
		return n.byPort[p.Port]
	}
	return nil
}

// Cables returns the cables, without the links inside switches.
func (s *Subnet) Cables() []*Cable {
	var cables []*Cable
	for _, c := range s.cables {
		if !c.isInternal() {
			cables = append(cables, c)
		}
	}
	return cables
}
