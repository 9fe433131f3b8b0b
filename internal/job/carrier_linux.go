package job

import (
	"context"
	"slices"
	"time"

	"github.com/mpibench/mpibench/internal/judge/carrier"
	"github.com/mpibench/mpibench/results"
)

// counterCache is how long the kernel serves an RDMA driver's counters from its last reading.
const counterCache = 12 * time.Millisecond

// watchCarrier is called before a point is timed, and what it returns is called after.
// Our own paths know their network. An MPI library's shows only in the counters.
func (l *Launch) watchCarrier(ctx context.Context, ranks []int) func(*results.Point) results.Carrier {
	nodes := make([]*Node, len(ranks))
	for i, rank := range ranks {
		nodes[i] = l.Nodes[rank]
	}
	hosts := inventories(distinctHosts(nodes))
	if l.Path != results.PathMPI {
		return func(*results.Point) results.Carrier { return l.ownCarrier(ranks, len(hosts) > 1) }
	}
	cached := slices.ContainsFunc(hosts, func(h results.Host) bool { return len(h.RDMAPorts) > 0 })
	before := l.readCounters(ctx)
	fresh := time.Now().Add(counterCache)
	return func(p *results.Point) results.Carrier {
		if cached {
			time.Sleep(time.Until(fresh))
		}
		changes := l.changesSince(ctx, before)
		if slices.ContainsFunc(before, func(read []results.Counter) bool { return len(read) == 0 }) {
			return results.Carrier{} // counters that cannot be read are not quiet ones
		}
		return carrier.Tell(p, p.Samples[0], hosts, changes)
	}
}

// ownCarrier gives the first rank's device, and the slowest link among the ranks if the traffic leaves a host.
func (l *Launch) ownCarrier(ranks []int, spansHosts bool) results.Carrier {
	c := results.Carrier{Network: l.Path}
	if l.Path == results.PathAuto {
		if c.Network = results.PathShm; spansHosts {
			c.Network = l.Between
		}
	}
	rates := make([]int, len(ranks))
	for i, rank := range slices.Backward(ranks) {
		switch n := l.Nodes[rank]; {
		case c.Network == results.PathRDMA:
			port := portOf(n, l.Ranks[rank].RDMA)
			c.Device, c.Software, rates[i] = port.Name(), c.Software || port.Kind == results.PortSoftware, port.SpeedMbit
		case c.Network == results.PathTCP && spansHosts:
			c.Device, rates[i] = l.endpoints[rank].Interface, l.endpoints[rank].SpeedMbit
		case c.Network == results.PathTCP:
			c.Device = "lo" // whichever of the host's addresses it uses
		}
	}
	if spansHosts && !c.Software {
		c.LineRateMbit = slices.Min(rates)
	}
	return c
}
