package pairs

import (
	"context"
	"net/netip"
	"os"
	"sync/atomic"
	"time"

	"github.com/mpibench/mpibench/internal/cluster"
	"github.com/mpibench/mpibench/internal/collect/pairs/datagram"
	"github.com/mpibench/mpibench/internal/handshake"
	"github.com/mpibench/mpibench/results"
)

const (
	// A survey all but surely sees a loss of 1% on each path, and a retest one of 0.1%.
	surveyDatagrams, retestDatagrams = 800, 8000
	// A host that has not answered this many probes in a row is taken to be behind a firewall.
	mostSilences = 3
)

// post is where a host's agent answers datagrams.
type post struct {
	address  netip.AddrPort
	kernel   string
	silences atomic.Int32
}

type postRequest struct {
	Address netip.Addr
	Device  string
	Ports   handshake.Ports
	Secret  handshake.Secret
}

type postReply struct {
	// Port is 0 where none could be opened.
	Port   uint16
	Kernel string
}

// openPost starts a responder that lives as long as the agent.
var openPost = cluster.NewTask("answer datagrams", func(_ context.Context, r postRequest) (postReply, error) {
	kernel, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	reply := postReply{Kernel: string(kernel)}
	if responder, err := datagram.Listen(r.Address, r.Device, r.Ports, r.Secret); err == nil {
		reply.Port = responder.Port()
	}
	return reply, nil
})

var sendDatagrams = cluster.NewTask("send datagrams", func(ctx context.Context, p datagram.Probe) (results.Datagrams, error) {
	return p.Run(ctx)
})

func (c *Cluster) openPosts(ctx context.Context, nodes []*cluster.Node) {
	ctx, cancel := context.WithTimeout(ctx, c.cluster.Timeout)
	defer cancel()
	cluster.Each(nodes, func(_ int, n *cluster.Node) {
		reply, _ := openPost.Call(ctx, n, postRequest{n.Endpoint.Address, n.Bind(n.Endpoint).Device, c.cluster.Start.Ports, c.cluster.Secret})
		h := c.hosts[n.Name]
		h.address, h.kernel = netip.AddrPortFrom(n.Endpoint.Address, reply.Port), reply.Kernel
	})
}

// probe returns nil where no datagram got through. The verdict then says that these were not tested.
func (c *Cluster) probe(ctx context.Context, from, to *host, forLoss bool) *results.Datagrams {
	if to.address.Port() == 0 || to.silences.Load() >= mostSilences && !forLoss {
		return nil
	}
	p := datagram.Probe{
		From: from.Endpoint.Address, Device: from.Bind(from.Endpoint).Device, To: to.address, Secret: c.cluster.Secret, MTU: to.Endpoint.MTU,
		Count: surveyDatagrams, Time: time.Second / 2, Patience: c.timeout / 2,
	}
	if forLoss {
		p.Count, p.Time = retestDatagrams, time.Second
	}
	seen, err := sendDatagrams.Call(ctx, from.Node, p)
	if err != nil {
		to.silences.Add(1)
		return nil
	}
	to.silences.Store(0)
	return &seen
}
