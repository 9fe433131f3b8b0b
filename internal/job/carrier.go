package job

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/mpibench/mpibench/internal/cluster"
	"github.com/mpibench/mpibench/internal/cluster/traffic"
	"github.com/mpibench/mpibench/internal/rank/worker"
	"github.com/mpibench/mpibench/results"
)

// counterCache is how long the kernel serves an RDMA driver's counters from its last reading.
const counterCache = 12 * time.Millisecond

// watchCarrier is called before a point is timed, and what it returns is called after.
// Our own paths know their network. An MPI library's shows only in the counters.
func (l *Launch) watchCarrier(ctx context.Context, ranks []int) func(*results.Point) results.Carrier {
	nodes := make([]*cluster.Node, len(ranks))
	for i, rank := range ranks {
		nodes[i] = l.Nodes[rank]
	}
	hosts := cluster.Inventories(cluster.Hosts(nodes))
	if !l.Driver.Library {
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
		if hosts[0].Windows != nil && l.Record.MPI != nil {
			return traffic.TellMSMPI(p, p.Samples[0], hosts, changes, l.Record.MPI.Variables)
		}
		return traffic.Tell(p, p.Samples[0], hosts, changes)
	}
}

// ownCarrier gives the first rank's device, and the slowest link among the ranks if the traffic leaves a host.
func (l *Launch) ownCarrier(ranks []int, spansHosts bool) results.Carrier {
	d := l.Driver
	if d.Within != nil && spansHosts {
		d = l.Between
	} else if d.Within != nil {
		return results.Carrier{Network: d.Within.Path}
	}
	c, rates := results.Carrier{Network: d.Path}, make([]int, len(ranks))
	for i, rank := range slices.Backward(ranks) {
		host := l.Nodes[rank].Inventory
		switch {
		case l.Ranks[rank].RDMA != nil:
			port := l.rdmaPort(rank)
			c.Device, rates[i] = port.Name(), host.Ceiling(port.Name()).Mbit()
			c.Software = c.Software || port.Kind == results.PortSoftware
		case d.UsesIP && spansHosts:
			c.Device = l.bindings[rank].Interface
			rates[i] = host.Ceiling(c.Device).Mbit()
		case d.UsesIP:
			c.Device = "lo" // whichever of the host's addresses it uses
		}
	}
	if spansHosts && !c.Software {
		c.LineRateMbit = slices.Min(rates)
	}
	if used := l.Ranks[ranks[0]].OFI; used != nil {
		if used.Network == "" || used.MayBypass && !spansHosts {
			return results.Carrier{}
		}
		c.Network = used.Network
	}
	return c
}

// slowestCounters is how often the slowest drivers fetch an adapter's statistics.
const slowestCounters = 2 * time.Second

// confirmInterfaces checks by each host's counters that the payload took the ranks' interfaces, both ways.
// Where it did not, it lists the detour, and takes the interface's name off the ranks.
func (l *Launch) confirmInterfaces(ctx context.Context, closed []worker.Reply) error {
	l.Detours = l.findDetours(closed)
	mayBeLate := func(n *cluster.Node) bool {
		return !n.KnownDetour.Load() && slices.ContainsFunc(l.Detours, func(d traffic.Detour) bool {
			return d.Host == n.Name
		})
	}
	if slices.ContainsFunc(l.Nodes, mayBeLate) {
		time.Sleep(slowestCounters) // the interface may only have been late to count
		l.Record.Counters = l.changesSince(ctx, l.before)
		l.Detours = l.findDetours(closed)
	}
	var err error
	for _, d := range slices.Backward(l.Detours) {
		for rank, b := range l.bindings {
			if l.Nodes[rank].Name != d.Host || b.Interface != d.Interface {
				continue
			}
			l.Nodes[rank].KnownDetour.Store(true)
			l.Ranks[rank].Interface = ""
			if b.Device != "" {
				err = &cluster.DetourError{Err: errors.New(d.String()), Advice: d.Advice}
			}
		}
	}
	return err
}

func (l *Launch) findDetours(closed []worker.Reply) (detours []traffic.Detour) {
	type port struct{ host, name string }
	claims := map[port]traffic.Claim{}
	for rank, reply := range closed {
		at := port{l.Nodes[rank].Name, l.bindings[rank].Interface}
		claim := claims[at]
		claim.Interface = at.name
		claim.Sent += reply.Traffic.Sent
		claim.Received += reply.Traffic.Received
		claims[at] = claim
	}
	counters := map[string][]results.Counter{}
	for _, c := range l.Record.Counters {
		counters[c.Host] = append(counters[c.Host], c)
	}
	for rank, n := range l.Nodes {
		at := port{n.Name, l.bindings[rank].Interface}
		if d, found := traffic.FindDetour(n.Inventory, claims[at], counters[n.Name]); found {
			detours = append(detours, d)
		}
		delete(claims, at) // it has been checked for all of the port's ranks
	}
	return detours
}
