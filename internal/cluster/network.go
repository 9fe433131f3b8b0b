package cluster

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/mpibench/mpibench/fabric"
	"github.com/mpibench/mpibench/internal/handshake"
	"github.com/mpibench/mpibench/results"
)

// NetworkChoice is the network that a cluster uses for TCP.
type NetworkChoice struct {
	fabric.Network
	// Rejected says why each better one was passed over.
	Rejected []string
}

// ChooseNetwork gives each node that is not lost its Endpoint, on the best network over which the hosts
// reach each other.
// With tolerateSome, a network on which a minority cannot be reached still counts, so that a scan can find them.
func (c *Cluster) ChooseNetwork(ctx context.Context, tolerateSome bool) (choice NetworkChoice, err error) {
	hosts := slices.DeleteFunc(c.Hosts(), func(n *Node) bool { return n.Err() != nil })
	candidates, err := fabric.Networks(Inventories(hosts), c.Network.Interface)
	if err != nil {
		return choice, err
	}
	for _, choice.Network = range candidates {
		bindings := make([]Binding, len(hosts))
		for i, n := range hosts {
			bindings[i] = c.Binding(n, choice.Endpoints[i])
		}
		failures := c.tryNetwork(ctx, hosts, bindings, min(c.Timeout/2, 5*time.Second))
		if ctx.Err() != nil {
			return choice, context.Cause(ctx)
		}
		if len(failures) == 0 || tolerateSome && (len(failures) < len(hosts) || len(candidates) == 1) {
			c.setEndpoints(hosts, choice.Endpoints)
			return choice, nil
		}
		why := SuspectDetour(describeFailures(failures), hosts, bindings)
		choice.Rejected = append(choice.Rejected, fmt.Sprintf("on %s, %v", choice.Name, why))
	}
	if tolerateSome && len(candidates) > 0 {
		choice = NetworkChoice{Network: candidates[0]}
		c.setEndpoints(hosts, choice.Endpoints)
		return choice, nil
	}
	return choice, fmt.Errorf("no network joins the hosts: %s", strings.Join(choice.Rejected, "; "))
}

func (c *Cluster) setEndpoints(hosts []*Node, endpoints []fabric.Endpoint) {
	byHost := map[string]fabric.Endpoint{}
	for i, n := range hosts {
		byHost[n.HostID()] = endpoints[i]
	}
	for _, n := range c.Nodes {
		n.Endpoint = byHost[n.HostID()]
	}
}

// Inventories returns the inventory of each node.
func Inventories(nodes []*Node) []results.Host {
	hosts := make([]results.Host, len(nodes))
	for i, n := range nodes {
		hosts[i] = n.Inventory
	}
	return hosts
}

// dialFailure is a connection that could not be made.
type dialFailure struct {
	from, to string
	err      error
}

// TryNetwork says which hosts cannot connect to each other within the limit, or returns nil.
func (c *Cluster) TryNetwork(ctx context.Context, hosts []*Node, bindings []Binding, limit time.Duration) error {
	if failures := c.tryNetwork(ctx, hosts, bindings, limit); len(failures) > 0 {
		return describeFailures(failures)
	}
	return nil
}

// tryNetwork has each host connect to the next, around a ring. That tries every host both ways, in linear time.
func (c *Cluster) tryNetwork(
	ctx context.Context, hosts []*Node, endpoints []Binding, limit time.Duration,
) []dialFailure {
	if len(hosts) < 2 {
		return nil
	}
	ctx, cancel := context.WithTimeoutCause(ctx, 2*limit, errors.New("no answer"))
	defer cancel()
	identity := func(i int) handshake.Identity {
		return handshake.Identity{Secret: c.Secret, ID: i, From: endpoints[i].Address, Device: endpoints[i].Device}
	}
	addresses, errs := make([]netip.AddrPort, len(hosts)), make([]error, len(hosts))
	Each(hosts, func(i int, n *Node) {
		addresses[i], errs[i] = testListen.Call(ctx, n, trialEnd{
			Identity: identity(i), Ports: c.Start.Ports, Limit: 2 * limit,
		})
	})
	var failures []dialFailure
	var mu sync.Mutex
	Each(hosts, func(i int, n *Node) {
		next := (i + 1) % len(hosts)
		err := errs[next]
		if err == nil {
			_, err = testDial.Call(ctx, n, trialEnd{
				Identity: identity(i), Peer: next, At: addresses[next], Limit: limit,
			})
		}
		if fault, ok := errors.AsType[*HostError](err); ok {
			err = fault.Err
		}
		if err != nil {
			mu.Lock()
			failures = append(failures, dialFailure{from: n.Name, to: hosts[next].Name, err: err})
			mu.Unlock()
		}
	})
	slices.SortFunc(failures, func(a, b dialFailure) int { return strings.Compare(a.from, b.from) })
	return failures
}

// describeFailures names a host that fails both ways while all others connect, or else the first pair that failed.
func describeFailures(failures []dialFailure) error {
	if len(failures) == 2 {
		for i, in := range failures {
			if out := failures[1-i]; in.to == out.from && in.from != out.to {
				return &HostError{in.to, fmt.Errorf("it is cut off from %s and %s: %w", in.from, out.to, in.err)}
			}
		}
	}
	return fmt.Errorf("%s cannot reach %s: %w", failures[0].from, failures[0].to, failures[0].err)
}

// trialEnd is one end of a trial connection.
type trialEnd struct {
	handshake.Identity
	Ports handshake.Ports
	Peer  int
	At    netip.AddrPort
	Limit time.Duration
}

// testListen listens until a process of this job has connected, or the limit has passed.
var testListen = NewTask("listen for a trial connection", func(_ context.Context, d trialEnd) (netip.AddrPort, error) {
	listener, err := d.Listen(d.Ports)
	if err != nil {
		return netip.AddrPort{}, err
	}
	ctx, done := context.WithTimeout(context.Background(), d.Limit)
	go func() {
		defer done()
		d.Accept(ctx, listener, func(_ int, conn net.Conn) {
			conn.Close()
			done()
		})
	}()
	return netip.ParseAddrPort(listener.Addr().String())
})

var testDial = NewTask("make a trial connection", func(ctx context.Context, d trialEnd) (struct{}, error) {
	ctx, cancel := context.WithTimeout(ctx, d.Limit)
	defer cancel()
	conn, err := d.Dial(ctx, "tcp", d.At.String(), d.Peer)
	if err == nil {
		conn.Close()
	}
	return struct{}{}, err
})
