package sys

import (
	"net/netip"
	"syscall"
	"time"
)

// TracePacket is one packet that may pass only so many routers.
type TracePacket struct {
	From, To netip.AddrPort
	// Device, if it is set, is the only interface that it may use.
	Device string
	// Payload is that of a UDP datagram. Without one, the packet is the first of a TCP connection.
	Payload []byte
	// TTL is the number of the router at which it expires. At 0, its source port is bound and nothing is sent.
	TTL int
	// Patience is how long to wait for an answer.
	Patience time.Duration
}

// TraceAnswer is what came back for a TracePacket. It is zero if nothing did.
type TraceAnswer struct {
	// Router is the address of the router at which the packet expired.
	Router netip.Addr
	// Arrived is set if the other host answered or refused it.
	Arrived bool
	// Reply is the start of the datagram that it answered with, which may be for an earlier packet.
	Reply []byte
}

// KeepRoute is BindToDevice, for a socket whose packets must take the route that traces with its ports have shown.
// It also lets a TCP connection's ports be used again as soon as it is closed, which then drops any unsent data.
func KeepRoute(device string) func(network, address string, socket syscall.RawConn) error {
	return func(network, _ string, socket syscall.RawConn) error {
		var keepErr error
		isTCP, isIPv6 := network[0] == 't', network[len(network)-1] == '6'
		if err := socket.Control(func(fd uintptr) { keepErr = keepRoute(fd, device, isTCP, isIPv6) }); err != nil {
			return err
		}
		return keepErr
	}
}
