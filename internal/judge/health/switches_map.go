package health

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/mpibench/mpibench/internal/judge/cabling"
)

const fromTraces = "traces"

// mapOf returns nil for a network of whose shape nothing is known, and for one that a subnet's own map shows.
func (n *network) mapOf(site *cabling.Site) *cabling.Map {
	leafOf, source := n.leaves()
	if len(leafOf) == 0 || source == string(cabling.FromSubnet) {
		return nil
	}
	m := cabling.NewMap(n.Network)
	m.Cite(source)
	for _, port := range n.placements() {
		m.Add(m.Switch(cmp.Or(leafOf[port.Host], "not known")), port)
	}
	leaves := len(m.Switches)
	site.AddSlurmTree(m)
	if n.routing != nil && leaves > 1 {
		n.addRouters(m, leaves, leafOf)
	}
	return m
}

// leaves returns the switch of each host, from the best source that there is.
func (n *network) leaves() (leafOf map[string]string, source string) {
	leafOf = map[string]string{}
	number := func(groups [][]string) map[string]string {
		for g, hosts := range groups {
			for _, host := range hosts {
				leafOf[host] = fmt.Sprint("group ", g+1)
			}
		}
		return leafOf
	}
	if n.routing != nil && !n.SwitchesAreSeen {
		if traced := n.routing.Summary().Groups; len(traced) > 1 {
			return number(traced), fromTraces
		}
	}
	if measured := n.layout.Groups(); measured != nil && measured.Switches == nil {
		return number(measured.Hosts), measured.InferredFrom
	}
	for _, port := range n.Ports {
		if port.Switch != "" {
			leafOf[port.Host] = port.Switch
		}
	}
	return leafOf, n.SwitchesFrom
}

// addRouters adds what lies above the first so many switches of a map. Addresses do not tell which ports belong to
// one router, so only those at the ends of a bad cable stand alone.
func (n *network) addRouters(m *cabling.Map, leaves int, leafOf map[string]string) {
	hasTree, rest := len(m.Switches) > leaves, "routers"
	for _, fault := range n.routing.Faults() {
		if shared := fault.Router; shared != nil {
			for _, address := range shared.Addresses {
				m.Alias(address, m.Switch(shared.Addresses[0]))
			}
		}
		for _, cable := range fault.Cables {
			if !fault.IsConfirmed {
				continue
			}
			if i := slices.IndexFunc(cable.Hosts, func(host string) bool { return leafOf[host] != "" }); i >= 0 {
				m.Alias(cable.Ends[0], m.Switch(leafOf[cable.Hosts[i]]))
			}
			m.Join(m.Switch(cable.Ends[0]), m.Switch(cable.Ends[1]))
			m.Cite(fromTraces)
			rest = "other routers"
		}
	}
	if hasTree {
		return
	}
	m.Cite(fromTraces)
	for leaf := range leaves {
		m.Join(leaf, m.Switch(rest))
	}
}
