package job

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mpibench/mpibench/fabric"
	"github.com/mpibench/mpibench/internal/cluster"
	"github.com/mpibench/mpibench/internal/transport"
	"github.com/mpibench/mpibench/internal/transport/paths"
	"github.com/mpibench/mpibench/results"
)

// Port is what one rank sends through. The path reads the field that it needs.
type Port struct {
	// Endpoint is an interface and its address. The rank's sockets are bound to both.
	Endpoint fabric.Endpoint
	// RDMA is a port and how to address it, as fabric.ChooseRDMA gives them.
	RDMA *results.RDMAChoice
}

func init() {
	for _, d := range paths.All {
		if d.Available != nil {
			cluster.AddCheck(string(d.Path), d.Available)
		}
	}
}

// Choose has a driver choose a port for each rank, given the node of each. The error says why its path cannot be used.
func Choose(c *cluster.Cluster, d *transport.Driver, nodes []*cluster.Node) (ranks []results.Placement, err error) {
	ranks = make([]results.Placement, len(nodes))
	if d.Choose != nil {
		err = d.Choose(cluster.Inventories(nodes), c.Network, ranks)
	}
	lacks := Lacks(c, d, nodes)
	for rank, n := range nodes {
		ranks[rank].Rank, ranks[rank].Host = rank, n.Name
		if lack := lacks[rank]; lack != nil && err != nil {
			return nil, fmt.Errorf("%w; also, %w", err, lack)
		} else if lack != nil {
			return nil, &cluster.HostError{Host: n.Name, Err: lack}
		}
	}
	return ranks, err
}

// choosePorts gives each rank the port that was named for it, or else the one that its path chooses.
func (l *Layout) choosePorts(c *cluster.Cluster) (err error) {
	hosts, d := slices.Max(l.shape.Hosts)+1, l.Driver
	if d.SameHost && hosts > 1 {
		return fmt.Errorf("%s cannot join %d hosts; use --path auto, or one host", strings.ToLower(d.Title), hosts)
	}
	if d.Within != nil && hosts > 1 {
		all := cluster.Inventories(c.Hosts())
		defaults, err := paths.TryDefaults(all, c.Network, false, func(d *transport.Driver) error {
			_, err := Choose(c, d, l.Nodes)
			return cmp.Or(err, l.FailedTrials[d.Path])
		})
		if err != nil {
			return err
		}
		d = defaults.Best()
		l.Between, l.PassedOver = d, defaults.Unusable
	}
	if l.Ports == nil {
		l.Ranks, err = Choose(c, d, l.Nodes)
		if err != nil {
			return err
		}
	}
	for rank, n := range l.Nodes {
		b := c.Binding(n, n.Endpoint)
		if l.Ports != nil {
			b = n.Bind(l.Ports[rank].Endpoint)
			if d.Choose != nil {
				l.Ranks[rank].RDMA = l.Ports[rank].RDMA
			}
		}
		if !d.UsesIP {
			continue
		}
		if !b.Address.IsValid() {
			return cmp.Or(n.Err(), fmt.Errorf("%s: no network has been chosen", n.Name))
		}
		if hosts == 1 {
			b.Device = "" // a host reaches its own addresses through loopback
		}
		l.bindings[rank] = b
		l.Ranks[rank].Interface, l.Ranks[rank].Address = b.Interface, b.Address.String()
	}
	return nil
}

// rdmaPort finds a rank's RDMA port in its host's inventory. It is empty for a rank that uses none.
func (l *Layout) rdmaPort(rank int) results.RDMAPort {
	for _, port := range l.Nodes[rank].Inventory.RDMAPorts {
		if choice := l.Ranks[rank].RDMA; choice != nil && port.Name() == choice.Name() {
			return port
		}
	}
	return results.RDMAPort{}
}
