package pairs

import (
	"context"
	"net/netip"
	"sync/atomic"
	"time"

	"github.com/mpibench/mpibench/internal/cluster"
	"github.com/mpibench/mpibench/internal/collect/pairs/datagram"
	"github.com/mpibench/mpibench/internal/handshake"
	"github.com/mpibench/mpibench/results"
)

const (
	// thoroughPackets all but surely hold a packet that is lost or damaged, where 1 in 1,000 is. A thorough retest
	// sends that many, and so does each port over a survey.
	thoroughPackets = 8000
	// leastPackets do the same for 1 in 100. Every pair sends at least that many.
	leastPackets = 800
	// A port that has not answered this many probes in a row is taken to be behind a firewall.
	mostSilences = 3
)

// packets returns how many packets a test should check.
func (t *test) packets() int {
	if t.thorough {
		return thoroughPackets
	}
	return max(leastPackets, thoroughPackets/t.from.peers)
}

// responder is where a host's agent answers datagrams for one port.
type responder struct {
	// udpPort is 0 where there is none.
	udpPort  uint16
	silences atomic.Int32
}

type listenRequest struct {
	Binding cluster.Binding
	Ports   handshake.Ports
	Secret  handshake.Secret
}

// answerDatagrams starts a responder that lives as long as the agent.
var answerDatagrams = cluster.NewTask("answer datagrams", func(_ context.Context, r listenRequest) (uint16, error) {
	responder, err := datagram.Listen(r.Binding.Address, r.Binding.Device, r.Ports, r.Secret)
	if err != nil {
		return 0, err
	}
	return responder.Port(), nil
})

var sendDatagrams = cluster.NewTask("send datagrams",
	func(ctx context.Context, p datagram.Probe) (results.Datagrams, error) {
		return p.Run(ctx)
	})

func (c *clusterTester) openResponders(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, c.agents.Timeout)
	defer cancel()
	nodes, ports := c.byNode()
	cluster.Each(nodes, func(_ int, n *cluster.Node) {
		for _, p := range ports[n] {
			if p.Endpoint.Address.IsValid() {
				// Without a responder, the verdict lists the port's loss and path MTU as not tested.
				p.udpPort, _ = answerDatagrams.Call(ctx, n,
					listenRequest{n.Bind(p.Endpoint), c.agents.Start.Ports, c.agents.Secret})
			}
		}
	})
}

// probe returns nil where no datagram got through.
func (c *clusterTester) probe(ctx context.Context, t *test) *results.Datagrams {
	from, to := t.from, t.to
	if to.udpPort == 0 || !from.Endpoint.Address.IsValid() || to.silences.Load() >= mostSilences && !t.thorough {
		return nil
	}
	const timeForEach = 250 * time.Microsecond
	var sourcePort uint16
	if t.Flow != nil && t.Flow.Datagrams != nil {
		sourcePort = t.Flow.Datagrams.SourcePort
	}
	seen, err := sendDatagrams.Call(ctx, from.node, datagram.Probe{
		From: from.Endpoint.Address, SourcePort: sourcePort, Device: from.node.Bind(from.Endpoint).Device,
		To: netip.AddrPortFrom(to.Endpoint.Address, to.udpPort), Secret: c.agents.Secret, MTU: to.Endpoint.MTU,
		Count: t.packets(), Time: max(time.Duration(t.packets())*timeForEach, time.Second/2), Patience: c.timeout / 2,
	})
	if err != nil {
		to.silences.Add(1)
		return nil
	}
	to.silences.Store(0)
	return &seen
}
