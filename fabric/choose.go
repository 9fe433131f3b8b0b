package fabric

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mpibench/mpibench/internal/base/stats"
	"github.com/mpibench/mpibench/results"
)

// ChooseRDMA picks a port, GID and P_Key for each rank, so that all ranks can connect. Names and indexes may differ.
// hosts has an entry for each rank. devices is empty, or has for each rank NAME[:PORT] or "".
// Of network it reads ExcludedDevices, GIDIndex, RDMA.ConnectionManager and, as a preference, Interface.
func ChooseRDMA(hosts []results.Host, devices []string, network results.Network) ([]results.RDMAChoice, error) {
	if len(devices) == 0 {
		devices = make([]string, len(hosts))
	}
	if len(hosts) == 0 || len(devices) != len(hosts) {
		return nil, fmt.Errorf("cannot choose RDMA ports for %d ranks from %d devices", len(hosts), len(devices))
	}
	want, err := parseSelector(network.Interface)
	if err != nil {
		return nil, err
	}
	options, ports := make([][]option, len(hosts)), make([]int, len(hosts))
	for rank, host := range hosts {
		usable, err := usablePorts(host, devices[rank], network)
		if err != nil {
			return nil, err
		}
		options[rank], ports[rank] = optionsOf(host, usable, network, want), len(usable)
	}
	agreed, err := agree(hosts, options)
	if err != nil {
		return nil, err
	}
	choices := make([]results.RDMAChoice, len(hosts))
	for rank, o := range agreed {
		choices[rank] = o.choice(devices[rank] != "", ports[rank]-1)
		choices[rank].Reason += bondCeiling(hosts[rank], cmp.Or(o.gid.Interface, o.port.Interface), "queue pair")
	}
	return choices, nil
}

// agreement is an option for each rank, all of which can connect to each other.
type agreement struct {
	options                    []option
	speed, limited, unselected int
	oneSegment                 bool
}

// agree tries each of the first rank's options as the pattern for all, and keeps the best outcome.
func agree(hosts []results.Host, options [][]option) ([]option, error) {
	var found []agreement
	var firstErr error
	for _, oneSegment := range []bool{true, false} {
		for _, pattern := range options[0] {
			if oneSegment && pattern.segment == "" {
				continue
			}
			a, err := follow(hosts, options, pattern, oneSegment)
			if err == nil {
				found = append(found, a)
			} else if !oneSegment && firstErr == nil {
				firstErr = err
			}
		}
	}
	if len(found) == 0 {
		return nil, firstErr
	}
	return slices.MinFunc(found, func(a, b agreement) int {
		x, y := a.options[0], b.options[0]
		return cmp.Or(x.tier()-y.tier(), a.unselected-b.unselected, falseFirst(x.linkLocal(), y.linkLocal()),
			b.speed-a.speed, a.limited-b.limited, x.gidRank()-y.gidRank(), falseFirst(b.oneSegment, a.oneSegment))
	}).options, nil
}

// follow gives each rank its best option that fits the pattern.
func follow(hosts []results.Host, options [][]option, pattern option, oneSegment bool) (agreement, error) {
	a := agreement{oneSegment: oneSegment}
	speeds := make([]int, len(options))
	for rank, own := range options {
		i := slices.IndexFunc(own, func(o option) bool {
			return o.protocol == pattern.protocol && (!oneSegment || o.segment == pattern.segment)
		})
		if i < 0 {
			return a, fmt.Errorf("%s and %s share no RDMA network: the first has %s, the second %s; "+
				"give --device ports on one fabric",
				hosts[0].Name, hosts[rank].Name, protocols(options[0]), protocols(own))
		}
		a.options, speeds[rank] = append(a.options, own[i]), own[i].port.SpeedMbit
		a.limited += count(own[i].limited())
		a.unselected += count(!own[i].selected)
	}
	if a.limited > 1 {
		first := slices.IndexFunc(a.options, option.limited)
		return a, fmt.Errorf("%s on %s and its peers are only limited members of %s, so they cannot talk; "+
			"grant full membership in the subnet manager's partition settings",
			a.options[first].port.Name(), hosts[first].Name, pattern.protocol)
	}
	a.speed = stats.Quantile(speeds, 0.5)
	return a, nil
}

func protocols(options []option) string {
	var names []string
	for _, o := range options {
		if !slices.Contains(names, o.protocol) {
			names = append(names, o.protocol)
		}
	}
	return strings.Join(names, " or ")
}
