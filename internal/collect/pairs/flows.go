package pairs

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mpibench/mpibench/internal/cluster"
	"github.com/mpibench/mpibench/internal/collect/pairs/trace"
	"github.com/mpibench/mpibench/internal/handshake"
	"github.com/mpibench/mpibench/internal/job"
	"github.com/mpibench/mpibench/results"
)

// This file chooses the ports of flows on real hosts, and traces them.

const (
	// RoCE v2 is UDP to rocePort. Drivers that follow the kernel's rdma_flow_label_to_udp_sport send it from
	// firstRoCESource plus the flow label, for a label under roceLabels.
	rocePort, firstRoCESource, roceLabels = 4791, 0xC000, 1 << 14
	// fewestFlowPorts is the narrowest --port-range that has room for flows beside the ranks' other sockets.
	fewestFlowPorts = 4
)

// flowPorts lie under those that Linux gives to other connections, and those that Kubernetes gives to services.
var flowPorts = handshake.Ports{Low: 20000, High: 29999}

// followsFlowLabel lists the kernel's drivers that take the source port from the flow label, by how their names begin.
// Others, such as Soft-RoCE's, take it from the number of the queue pair, which cannot be chosen.
var followsFlowLabel = []string{"mlx5", "irdma", "ice", "mana", "erdma"}

var traceRoute = cluster.NewTask("trace a route",
	func(ctx context.Context, r trace.Request) (results.Route, error) { return r.Run(ctx) })

// gateway is what traces from one port have shown.
type gateway struct {
	// isKnown is set once its first router has answered.
	isKnown atomic.Bool
	// unanswered counts the traces in a row that passed routers, and that no router beyond the first answered.
	unanswered atomic.Int32
}

// Trace takes the pairs of one sender in turn, since routers answer only so fast.
func (c *clusterTester) Trace(ctx context.Context, pairs []results.Pair) {
	bySender := map[*port][]*results.Pair{}
	for i := range pairs {
		from := c.ports[linkOf(&pairs[i]).From]
		bySender[from] = append(bySender[from], &pairs[i])
	}
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	var senders sync.WaitGroup
	for from, own := range bySender {
		senders.Go(func() {
			for _, pair := range own {
				c.traceFlow(ctx, pair, from, c.ports[linkOf(pair).To])
			}
		})
	}
	senders.Wait()
}

// traceFlow gives a pair new ports if it has none, and others if those are in use.
func (c *clusterTester) traceFlow(ctx context.Context, pair *results.Pair, from, to *port) {
	const mostDraws = 3
	if !from.Endpoint.Address.IsValid() || !to.Endpoint.Address.IsValid() {
		return
	}
	for range mostDraws {
		flow := *cmp.Or(pair.Flow, c.newFlow(pair, from, to))
		err := c.traceRoutes(ctx, &flow, from, to, pair.Retest)
		if err == nil {
			pair.Flow = &flow
		}
		if pair.Flow != nil || ctx.Err() != nil {
			return
		}
	}
}

func (c *clusterTester) newFlow(pair *results.Pair, from, to *port) *results.Flow {
	draw := func(ports handshake.Ports) uint16 { return uint16(ports.Low + rand.IntN(ports.High-ports.Low+1)) }
	flow := new(results.Flow)
	if to.udpPort != 0 && to.silences.Load() < mostSilences {
		flow.Datagrams = &results.Route{SourcePort: draw(flowPorts), DestinationPort: to.udpPort}
	}
	allowed := cmp.Or(c.agents.Start.Ports, flowPorts)
	switch {
	case c.plan.Streams > 1 && pair.Purpose != results.PurposeRoute: // each stream takes a route of its own
	case c.driver.UsesIP && c.driver.Provider == "" && allowed.High-allowed.Low+1 >= fewestFlowPorts:
		flow.Stream = &results.Route{SourcePort: draw(allowed), DestinationPort: draw(allowed)}
		flow.Replies = &results.Route{SourcePort: flow.Stream.DestinationPort, DestinationPort: flow.Stream.SourcePort}
	case c.driver.Provider == "" && from.choosesRoCESource() && to.choosesRoCESource() && flow.Datagrams != nil:
		source := draw(handshake.Ports{Low: firstRoCESource + 1, High: firstRoCESource + roceLabels - 1})
		flow.Stream = &results.Route{SourcePort: source, DestinationPort: rocePort}
		flow.Replies = new(*flow.Stream)
	}
	return flow
}

// choosesRoCESource reports whether a trace can have the five-tuple of a port's RDMA packets. Over IPv6 it cannot take
// their route, since routers may hash the flow label too.
func (p *port) choosesRoCESource() bool {
	isDriver := func(name string) bool { return strings.HasPrefix(p.RDMA.Driver, name) }
	address := p.Endpoint.Address.Unmap()
	return p.RDMA != nil && p.RDMA.GIDType == "RoCE v2" && slices.ContainsFunc(followsFlowLabel, isDriver) &&
		address.Is4() && strings.TrimPrefix(p.RDMA.GID, "::ffff:") == address.String()
}

func isRoCE(stream, replies *results.Route) bool {
	return stream.DestinationPort == rocePort && replies != nil && replies.DestinationPort == rocePort
}

// traceRoutes replaces a flow's routes with newly traced ones. The two ways of a connection are traced in turn:
// at once, their packets would open it.
func (c *clusterTester) traceRoutes(ctx context.Context, flow *results.Flow, from, to *port, isRetest bool) error {
	follow := func(route **results.Route, protocol trace.Protocol, from, to *port) error {
		if *route == nil {
			return nil
		}
		request := c.traceRequest(protocol, from, to, **route, isRetest)
		traced, err := traceRoute.Call(ctx, from.node, request)
		if err == nil {
			*route = &traced
			from.note(traced)
		}
		return err
	}
	if err := follow(&flow.Datagrams, trace.UDP, from, to); err != nil || flow.Stream == nil {
		return err
	}
	protocol := trace.TCP
	if isRoCE(flow.Stream, flow.Replies) {
		protocol = trace.RoCE
		flow.Stream, flow.Replies = asLongAs(flow.Datagrams, flow.Stream), asLongAs(flow.Datagrams, flow.Replies)
	} else {
		// The trace must not knock at a port that another program is listening on.
		request := c.traceRequest(protocol, to, from, *flow.Replies, false)
		request.OnlyBinds = true
		if _, err := traceRoute.Call(ctx, to.node, request); err != nil {
			return err
		}
	}
	if err := follow(&flow.Stream, protocol, from, to); err != nil {
		return err
	}
	return follow(&flow.Replies, protocol, to, from)
}

// asLongAs gives a route that has not been traced a place for each router of another, up to the last that answered.
func asLongAs(other, route *results.Route) *results.Route {
	if len(route.Hops) > 0 {
		return route
	}
	length := len(other.Hops)
	for length > 0 && other.Hops[length-1] == "" {
		length--
	}
	sized := *route
	sized.Hops = make([]string, length)
	sized.Arrived = other.Arrived && (length == len(other.Hops) || len(other.Hops) == 1)
	return &sized
}

func (c *clusterTester) traceRequest(
	p trace.Protocol, from, to *port, known results.Route, isRetest bool,
) trace.Request {
	patience := 50 * time.Millisecond
	switch {
	case from.unanswered.Load() > 2*mostSilences:
		patience = 10 * time.Millisecond // all that is left to learn is the route's length
	case isRetest:
		patience = 150 * time.Millisecond
	}
	return trace.Request{
		Protocol: p, From: from.Endpoint.Address, To: to.Endpoint.Address, Device: from.node.Bind(from.Endpoint).Device,
		Secret: c.agents.Secret, Known: known, SkipsFirst: from.isKnown.Load(), Patience: patience,
	}
}

func (g *gateway) note(route results.Route) {
	if len(route.Hops) > 0 && route.Hops[0] != "" {
		g.isKnown.Store(true)
	}
	switch {
	case len(route.Hops) < 2:
	case slices.ContainsFunc(route.Hops[1:], func(hop string) bool { return hop != "" }):
		g.unanswered.Store(0)
	default:
		g.unanswered.Add(1)
	}
}

// start starts a test's ranks, with the ports of its flow if it has one. If another program has taken those since
// they were traced, that is no fault of the host's: the stream then takes any ports, and has no known route.
func (c *clusterTester) start(ctx context.Context, t *test, spec job.LaunchSpec) (*job.Launch, error) {
	if t.Flow == nil || t.Flow.Stream == nil {
		return job.Start(ctx, c.agents, spec)
	}
	if t.Purpose == results.PurposeRoute {
		spec.Streams = 1
	}
	kept, stream := spec, t.Flow.Stream
	if isRoCE(stream, t.Flow.Replies) {
		kept.FlowLabel = int(stream.SourcePort) - firstRoCESource
	} else {
		kept.TCPPorts = [2]uint16{stream.SourcePort, stream.DestinationPort}
	}
	launch, err := job.Start(ctx, c.agents, kept)
	if err == nil || !handshake.SaysPortTaken(err) {
		return launch, err
	}
	t.Flow = &results.Flow{Datagrams: t.Flow.Datagrams}
	return job.Start(ctx, c.agents, spec)
}
