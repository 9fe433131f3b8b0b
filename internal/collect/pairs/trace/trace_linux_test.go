package trace

import (
	"net"
	"net/netip"
	"slices"
	"testing"
	"time"

	"github.com/mpibench/mpibench/internal/collect/pairs/datagram"
	"github.com/mpibench/mpibench/internal/handshake"
	"github.com/mpibench/mpibench/internal/lab"
	"github.com/mpibench/mpibench/results"
)

func TestATraceShowsARouterOverBothProtocolsAndFamilies(t *testing.T) {
	if !lab.InCluster(t, lab.Cluster{Hosts: 1}) {
		return
	}
	// The host n1 routes between the login host and a namespace behind it.
	lab.On(t, lab.Login, `ip netns add far
		ip -n n1 link add back up type veth peer name eth0 netns far
		ip -n far link set eth0 up
		ip netns exec n1 sysctl -qw net.ipv4.ip_forward=1 net.ipv6.conf.all.forwarding=1
		ip addr add fd00:1::2/64 dev br0 nodad; ip -n n1 addr add fd00:1::1/64 dev eth0 nodad
		ip -n n1 addr add fd00:2::1/64 dev back nodad; ip -n far addr add fd00:2::2/64 dev eth0 nodad
		ip -n n1 addr add 198.19.0.1/24 dev back; ip -n far addr add 198.19.0.2/24 dev eth0
		ip route add 198.19.0.0/24 via 198.18.0.1; ip route add fd00:2::/64 via fd00:1::1
		ip -n far route add default via 198.19.0.1; ip -n far route add default via fd00:2::1`)
	for _, addresses := range [][3]string{{"198.18.0.254", "198.18.0.1", "198.19.0.2"}, {"fd00:1::2", "fd00:1::1", "fd00:2::2"}} {
		for _, protocol := range []Protocol{TCP, UDP} {
			route, err := Request{
				Protocol: protocol, From: netip.MustParseAddr(addresses[0]), To: netip.MustParseAddr(addresses[2]),
				Known: results.Route{SourcePort: 20001, DestinationPort: 20002}, Patience: 20 * time.Second,
			}.Run(t.Context())
			if err != nil || !route.Arrived || !slices.Equal(route.Hops, addresses[1:2]) {
				t.Errorf("protocol %d to %s: got %+v, %v", protocol, addresses[2], route, err)
			}
		}
	}
}

func TestATraceEndsAtAResponderAndRefusesAPortInUse(t *testing.T) {
	loopback, secret := netip.MustParseAddr("127.0.0.1"), handshake.NewSecret()
	responder, err := datagram.Listen(loopback, "", handshake.Ports{}, secret)
	if err != nil {
		t.Fatal(err)
	}
	defer responder.Close()
	request := Request{
		Protocol: UDP, From: loopback, To: loopback, Secret: secret, Patience: time.Minute,
		Known: results.Route{DestinationPort: responder.Port()},
	}
	if route, err := request.Run(t.Context()); err != nil || !route.Arrived || len(route.Hops) > 0 {
		t.Errorf("got %+v, %v", route, err)
	}

	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	request.Protocol, request.OnlyBinds = TCP, true
	request.Known.SourcePort = listener.Addr().(*net.TCPAddr).AddrPort().Port()
	if _, err := request.Run(t.Context()); err == nil || !handshake.SaysPortTaken(err) {
		t.Errorf("a port that is in use gave %v", err)
	}
}
