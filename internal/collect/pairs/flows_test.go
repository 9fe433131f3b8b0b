package pairs

import (
	"net/netip"
	"testing"

	"github.com/mpibench/mpibench/internal/cluster"
	"github.com/mpibench/mpibench/internal/handshake"
	"github.com/mpibench/mpibench/internal/transport"
	"github.com/mpibench/mpibench/results"
)

func TestAStreamGetsPortsOnlyWhereItWillKeepToThem(t *testing.T) {
	roce := func(driver, gidType, gid string) *results.RDMAChoice {
		return &results.RDMAChoice{Driver: driver, GIDType: gidType, GID: gid}
	}
	tcp, rdma := &transport.Driver{UsesIP: true}, &transport.Driver{}
	for name, c := range map[string]struct {
		driver  *transport.Driver
		rdma    *results.RDMAChoice
		allowed handshake.Ports
		streams int
		// sources are those that the stream may come from. Without them it must have no route.
		sources handshake.Ports
	}{
		"TCP":             {driver: tcp, sources: flowPorts},
		"a port range":    {driver: tcp, allowed: handshake.Ports{Low: 50000, High: 50020}, sources: handshake.Ports{Low: 50000, High: 50020}},
		"a single port":   {driver: tcp, allowed: handshake.Ports{Low: 50000, High: 50000}},
		"several streams": {driver: tcp, streams: 4},
		"libfabric":       {driver: &transport.Driver{UsesIP: true, Provider: "tcp"}},
		"RoCE v2":         {driver: rdma, rdma: roce("mlx5_core", "RoCE v2", "::ffff:10.0.0.1"), sources: handshake.Ports{Low: 49153, High: 65535}},
		"RoCE over IPv6":  {driver: rdma, rdma: roce("mlx5_core", "RoCE v2", "fd00::1")},
		"Soft-RoCE":       {driver: rdma, rdma: roce("rdma_rxe", "RoCE v2", "10.0.0.1")},
		"InfiniBand":      {driver: rdma, rdma: roce("mlx5_core", "", "fe80::1")},
	} {
		tester := &clusterTester{agents: &cluster.Cluster{}, driver: c.driver, plan: &results.Scan{Streams: c.streams}}
		tester.agents.Start.Ports = c.allowed
		p := &port{}
		p.RDMA, p.Endpoint.Address, p.udpPort = c.rdma, netip.MustParseAddr("10.0.0.1"), 7000
		flow := tester.newFlow(&results.Pair{}, p, p)
		if flow.Datagrams.DestinationPort != 7000 || (flow.Stream != nil) != (c.sources.Low > 0) {
			t.Fatalf("%s: got %+v and %+v", name, flow.Datagrams, flow.Stream)
		}
		if s := flow.Stream; s != nil &&
			(int(s.SourcePort) < c.sources.Low || int(s.SourcePort) > c.sources.High || isRoCE(s, flow.Replies) != (c.rdma != nil)) {
			t.Errorf("%s: got %+v and %+v", name, s, flow.Replies)
		}
	}
}
