// Package trace finds the routers that a flow passes, with packets that have its addresses, protocol and ports,
// and a rising TTL.
package trace

import (
	"context"
	"net/netip"
	"slices"
	"time"

	"github.com/mpibench/mpibench/internal/base/sys"
	"github.com/mpibench/mpibench/internal/collect/pairs/datagram"
	"github.com/mpibench/mpibench/internal/handshake"
	"github.com/mpibench/mpibench/results"
)

const (
	// mostRouters is the longest route that is followed.
	mostRouters = 14
	// mostSilent routers in a row end a trace. That is one more than a route through three tiers has.
	mostSilent = 6
)

// Protocol is that of a flow.
type Protocol int

// The protocols.
const (
	TCP Protocol = iota
	// UDP is for datagrams to a datagram.Responder.
	UDP
	// RoCE is UDP to an adapter, which would count a trace as a damaged packet. So it goes only as far as the routers
	// that Known has places for.
	RoCE
)

// Request is one route to trace.
type Request struct {
	Protocol Protocol
	From, To netip.Addr
	// Device, if it is set, is the only interface that packets may use.
	Device string
	Secret handshake.Secret
	// Known has the ports, and what an earlier trace found.
	Known results.Route
	// SkipsFirst spares the first router, since routers answer only so often.
	SkipsFirst bool
	// OnlyBinds sends nothing, and fails if the source port is in use.
	OnlyBinds bool
	// Patience is how long each router has to answer.
	Patience time.Duration
}

// Run returns the route. Where a router does not answer, it keeps what was known.
func (r Request) Run(ctx context.Context) (results.Route, error) {
	if r.OnlyBinds {
		_, err := r.send(0)
		return r.Known, err
	}
	return r.follow(ctx, r.send)
}

func (r Request) send(ttl int) (sys.TraceAnswer, error) {
	packet := sys.TracePacket{
		From: netip.AddrPortFrom(r.From, r.Known.SourcePort), To: netip.AddrPortFrom(r.To, r.Known.DestinationPort),
		Device: r.Device, TTL: ttl, Patience: r.Patience,
	}
	if r.Protocol != TCP {
		packet.Payload = datagram.Query(r.Secret, uint32(ttl))
	}
	return packet.Trace()
}

func (r Request) follow(ctx context.Context, send func(ttl int) (sys.TraceAnswer, error)) (results.Route, error) {
	route, last := r.Known, mostRouters+1
	route.Hops, route.Arrived = nil, false
	if r.Known.Arrived {
		last = len(r.Known.Hops) + 1
	}
	if r.Protocol == RoCE {
		last = len(r.Known.Hops)
	}
	for ttl, silent := 1, 0; ttl <= last && silent < mostSilent && !route.Arrived && ctx.Err() == nil; ttl++ {
		var answer sys.TraceAnswer
		var err error
		if ttl > 1 || !r.SkipsFirst {
			answer, err = send(ttl)
		}
		switch {
		case err != nil:
			return route, err
		case answer.Arrived:
			route.Arrived = true
			if serial, ok := datagram.AnsweredSerial(r.Secret, answer.Reply); ok && serial >= 1 && int(serial) < ttl {
				route.Hops = route.Hops[:serial-1] // a busy host was late to answer an earlier packet
			}
		case answer.Router.IsValid():
			route.Hops, silent = append(route.Hops, answer.Router.String()), 0
		default:
			route.Hops, silent = append(route.Hops, ""), silent+1
		}
	}
	// A packet that was lost on its way to the host looks like one more router.
	for n := len(route.Hops); route.Arrived && n > 1 && route.Hops[n-1] == ""; n-- {
		if answer, _ := send(n); !answer.Arrived {
			break
		}
		route.Hops = route.Hops[:n-1]
	}
	for !route.Arrived && len(route.Hops) > 0 && route.Hops[len(route.Hops)-1] == "" {
		route.Hops = route.Hops[:len(route.Hops)-1]
	}
	return merge(r.Known, route), ctx.Err()
}

// merge fills a new trace's gaps from an earlier one, unless they disagree.
func merge(earlier, route results.Route) results.Route {
	for i, hop := range route.Hops[:min(len(route.Hops), len(earlier.Hops))] {
		route.Changed = route.Changed || hop != "" && earlier.Hops[i] != "" && hop != earlier.Hops[i]
	}
	if route.Changed {
		return route
	}
	if !route.Arrived && len(route.Hops) <= len(earlier.Hops) {
		route.Hops = slices.Concat(route.Hops, earlier.Hops[len(route.Hops):])
		route.Arrived = earlier.Arrived
	}
	for i := range min(len(route.Hops), len(earlier.Hops)) {
		if route.Hops[i] == "" {
			route.Hops[i] = earlier.Hops[i]
		}
	}
	return route
}
