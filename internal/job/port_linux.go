package job

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/mpibench/mpibench/fabric"
	"github.com/mpibench/mpibench/internal/judge/carrier"
	"github.com/mpibench/mpibench/internal/rank/worker"
	"github.com/mpibench/mpibench/results"
)

// Port is what one rank sends through. The path reads the field that it needs.
type Port struct {
	// Endpoint is an interface and its address. The rank's sockets are bound to both.
	Endpoint fabric.Endpoint
	// RDMA is a port and how to address it, as fabric.ChooseRDMA gives them.
	RDMA *results.RDMAChoice
}

// endpoint is a rank's place on an IP network.
type endpoint struct {
	fabric.Endpoint
	// bound is set where the interface was asked for by name. Otherwise the routes decide, as for an application.
	bound bool
}

// endpointOn binds a host's endpoint if --interface names its interface.
func (c *Cluster) endpointOn(n *Node, e fabric.Endpoint) endpoint {
	return endpoint{Endpoint: e, bound: e.Interface == c.Network.Interface && canBind(n, e)}
}

// device returns the interface to bind sockets to, or "".
func (e endpoint) device() string {
	if e.bound {
		return e.Interface
	}
	return ""
}

// canBind reports whether an endpoint's interface leads anywhere. A host that routes keeps its address on one that does not.
func canBind(n *Node, e fabric.Endpoint) bool {
	return !slices.ContainsFunc(n.Inventory.Interfaces, func(face results.Interface) bool {
		return face.Name == e.Interface && (face.Kind == "loopback" || face.Kind == "dummy")
	})
}

// Device returns the interface that a socket must be bound to, so that it uses an endpoint of this node. It may be "".
func (n *Node) Device(e fabric.Endpoint) string { return endpoint{e, canBind(n, e)}.device() }

// DetourError says that traffic did not, or may not, take an interface that was asked for.
// The cause lies in the hosts' settings, so it is no evidence about the port or its cable.
type DetourError struct {
	Err    error
	Advice string
}

func (e *DetourError) Error() string { return fmt.Sprintf("%v. %s", e.Err, e.Advice) }
func (e *DetourError) Unwrap() error { return e.Err }

// suspectDetour adds the likely cause to a failure to connect. A bound socket refuses what arrives through
// another interface, which happens where that one is in the same subnet and answers ARP first.
func suspectDetour(err error, nodes []*Node, endpoints []endpoint) error {
	for i, e := range endpoints {
		if advice := carrier.SharedSubnetAdvice(nodes[i].Inventory, e.device()); advice != "" {
			return &DetourError{err, advice}
		}
	}
	return err
}

// slowestCounters is how often the slowest drivers fetch an adapter's statistics.
const slowestCounters = 2 * time.Second

// confirmInterfaces checks by each host's counters that the payload took the ranks' interfaces, both ways.
// Where it did not, it lists the detour, and takes the interface's name off the ranks.
func (l *Launch) confirmInterfaces(ctx context.Context, closed []worker.Reply) error {
	l.Detours = l.findDetours(closed)
	if len(l.Detours) > 0 && !l.cluster.sawDetour.Load() {
		time.Sleep(slowestCounters) // the interface may only have been late to count
		l.Record.Counters = l.changesSince(ctx, l.before)
		l.Detours = l.findDetours(closed)
	}
	var err error
	for _, d := range slices.Backward(l.Detours) {
		l.cluster.sawDetour.Store(true)
		for rank, e := range l.endpoints {
			if l.Nodes[rank].Name != d.Host || e.Interface != d.Interface {
				continue
			}
			l.Ranks[rank].Interface = ""
			if e.bound {
				err = &DetourError{fmt.Errorf("%v", d), d.Advice}
			}
		}
	}
	return err
}

func (l *Launch) findDetours(closed []worker.Reply) (detours []carrier.Detour) {
	type port struct{ host, name string }
	claims := map[port]carrier.Claim{}
	for rank, reply := range closed {
		at := port{l.Nodes[rank].Name, l.endpoints[rank].Interface}
		sum := claims[at]
		claims[at] = carrier.Claim{Interface: at.name, Sent: sum.Sent + reply.Traffic.Sent, Received: sum.Received + reply.Traffic.Received}
	}
	counters := map[string][]results.Counter{}
	for _, c := range l.Record.Counters {
		counters[c.Host] = append(counters[c.Host], c)
	}
	for rank, n := range l.Nodes {
		at := port{n.Name, l.endpoints[rank].Interface}
		if d, found := carrier.FindDetour(n.Inventory, claims[at], counters[n.Name]); found {
			detours = append(detours, d)
		}
		delete(claims, at) // it has been checked for all of the port's ranks
	}
	return detours
}
