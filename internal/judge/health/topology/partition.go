package topology

import (
	"slices"

	"github.com/mpibench/mpibench/internal/judge/health/matrix"
	"github.com/mpibench/mpibench/results"
)

// partition gives each port's group, counted from 0 in order of first ports. Nil has no groups.
type partition []int

const noGroup = -1

func ungrouped(m *matrix.Matrix) partition { return slices.Repeat(partition{noGroup}, len(m.Ports)) }

func partitionOf(m *matrix.Matrix, split results.Split) partition {
	groupOf := map[string]int{}
	for g, hosts := range split.Groups {
		for _, host := range hosts {
			groupOf[host] = g
		}
	}
	groups := ungrouped(m)
	for i, port := range m.Ports {
		if g, listed := groupOf[port.Host]; listed {
			groups[i] = g
		}
	}
	return groups
}

func (p partition) of(port matrix.ID) int {
	if int(port) >= len(p) {
		return noGroup
	}
	return p[port]
}

func (p partition) within(e matrix.Ends) bool {
	return p.of(e.From) != noGroup && p.of(e.From) == p.of(e.To)
}

func (p partition) across(e matrix.Ends) bool {
	return p.of(e.From) != noGroup && p.of(e.To) != noGroup && p.of(e.From) != p.of(e.To)
}

func (p partition) members() [][]matrix.ID {
	var groups [][]matrix.ID
	for port, g := range p {
		for g >= len(groups) {
			groups = append(groups, nil)
		}
		if g != noGroup {
			groups[g] = append(groups[g], matrix.ID(port))
		}
	}
	return groups
}

func (p partition) hosts(m *matrix.Matrix) [][]string {
	var names [][]string
	for _, ports := range p.members() {
		names = append(names, m.Hosts(ports))
	}
	return names
}

// renumbered counts groups in order of first ports, and drops those of one port.
func (p partition) renumbered() partition {
	sizes, numbers := map[int]int{}, map[int]int{}
	for _, g := range p {
		sizes[g]++
	}
	out := make(partition, len(p))
	for port, g := range p {
		if g == noGroup || sizes[g] < 2 {
			out[port] = noGroup
			continue
		}
		if _, seen := numbers[g]; !seen {
			numbers[g] = len(numbers)
		}
		out[port] = numbers[g]
	}
	return out
}
