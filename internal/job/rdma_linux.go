package job

import (
	"errors"
	"fmt"
	"slices"

	"github.com/mpibench/mpibench/fabric"
	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/results"
)

// ChooseRDMA picks a port for each rank, given the node of each. The error says why RDMA cannot be used.
func (c *Cluster) ChooseRDMA(ranks []*Node) ([]results.RDMAChoice, error) {
	devices, err := devicesByRank(ranks, c.Network.Devices)
	if err != nil {
		return nil, err
	}
	choices, err := fabric.ChooseRDMA(inventories(ranks), devices, c.Network)
	i := slices.IndexFunc(ranks, func(n *Node) bool { return n.machine.NoVerbs != "" })
	switch {
	case i < 0:
		return choices, err
	case err != nil:
		return nil, fmt.Errorf("%w; also, %s", err, ranks[i].machine.NoVerbs)
	}
	return nil, &HostError{ranks[i].Name, errors.New(ranks[i].machine.NoVerbs)}
}

// devicesByRank spreads --device: one for all, or one for each rank on a host.
func devicesByRank(ranks []*Node, named []string) ([]string, error) {
	if len(named) <= 1 {
		return slices.Repeat(named, len(ranks)), nil
	}
	devices, onHost := make([]string, len(ranks)), map[string]int{}
	for rank, n := range ranks {
		devices[rank] = named[onHost[n.host()]%len(named)]
		onHost[n.host()]++
	}
	for _, n := range ranks {
		if count := onHost[n.host()]; count != len(named) {
			return nil, fmt.Errorf("--device names %d devices, and %s has %s; name one for all, or one for each rank on a host",
				len(named), n.Name, units.Count(count, "rank"))
		}
	}
	return devices, nil
}

// portOf finds a choice in a host's inventory.
func portOf(n *Node, choice *results.RDMAChoice) results.RDMAPort {
	for _, port := range n.Inventory.RDMAPorts {
		if choice != nil && port.Name() == choice.Name() {
			return port
		}
	}
	return results.RDMAPort{}
}
