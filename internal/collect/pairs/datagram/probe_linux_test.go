package datagram

import (
	"errors"
	"net"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/mpibench/mpibench/internal/handshake"
	"github.com/mpibench/mpibench/results"
)

var loopback = netip.MustParseAddr("127.0.0.1")

func listen(t *testing.T) Probe {
	t.Helper()
	secret := handshake.NewSecret()
	responder, err := Listen(loopback, "lo", handshake.Ports{}, secret)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { responder.Close() })
	return Probe{
		From: loopback, To: netip.AddrPortFrom(loopback, responder.Port()), Secret: secret,
		MTU: 9000, Count: 1000, Time: time.Minute, Patience: time.Minute,
	}
}

// wire relays datagrams to the probe's responder and back, except those that drop picks by their packet's size.
// It changes the last byte of those that damage picks.
func wire(t *testing.T, p *Probe, drop, damage func(packetBytes int) bool) {
	t.Helper()
	conn, err := net.ListenUDP("udp", net.UDPAddrFromAddrPort(netip.AddrPortFrom(loopback, 0)))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	responder := p.To
	p.To = conn.LocalAddr().(*net.UDPAddr).AddrPort()
	go func() {
		var prober netip.AddrPort
		for packet := make([]byte, 1<<16); ; {
			n, from, err := conn.ReadFromUDPAddrPort(packet)
			if err != nil {
				return
			}
			to := prober
			if from != responder {
				prober, to = from, responder
			}
			if damage != nil && damage(n+ipv4Headers) {
				packet[n-1]++
			}
			if !drop(n + ipv4Headers) {
				_, _ = conn.WriteToUDPAddrPort(packet[:n], to)
			}
		}
	}()
}

func TestProbeFindsTheMTUAndCountsOnlyItsOwnLosses(t *testing.T) {
	everyNth := func(n int, counts func(size int) bool) func(int) bool {
		seen := 0
		return func(size int) bool {
			if counts(size) {
				seen++
				return seen%n == 0
			}
			return false
		}
	}
	for name, c := range map[string]struct {
		drop func(int) bool
		want results.Datagrams
	}{
		"sound": {func(int) bool { return false }, results.Datagrams{Sent: 1000, MTU: 9000, PathMTU: 9000}},
		"black hole": {func(size int) bool { return size > 1500 },
			results.Datagrams{Sent: 1000, MTU: 9000, PathMTU: 1500}},
		"loss": {everyNth(100, func(size int) bool { return size == safeBytes }),
			results.Datagrams{Sent: 1000, Lost: 10, MTU: 9000, PathMTU: 9000}},
		"lost queries": {everyNth(7, func(size int) bool { return size < 100 }),
			results.Datagrams{Sent: 1000, MTU: 9000, PathMTU: 9000}},
	} {
		p := listen(t)
		wire(t, &p, c.drop, nil)
		if got, err := p.Run(t.Context()); err != nil || got != c.want {
			t.Errorf("%s: got %+v, %v; want %+v", name, got, err, c.want)
		}
	}
}

func TestResponderIsSilentToAnotherJob(t *testing.T) {
	p := listen(t)
	p.Secret, p.Patience = handshake.NewSecret(), 100*time.Millisecond
	if _, err := p.Run(t.Context()); !errors.Is(err, errSilent) {
		t.Errorf("got %v", err)
	}
}

func TestResponderKeepsToItsPorts(t *testing.T) {
	taken := int(listen(t).To.Port())
	if _, err := Listen(loopback, "", handshake.Ports{Low: taken, High: taken}, nil); err == nil ||
		!strings.Contains(err.Error(), "--port-range") {
		t.Errorf("got %v", err)
	}
}

func TestProbeCountsOneDamagedDatagramIn1000(t *testing.T) {
	p, seen := listen(t), 0
	wire(t, &p, func(int) bool { return false }, func(size int) bool {
		if size != safeBytes {
			return false
		}
		seen++
		return seen == 500
	})
	want := results.Datagrams{Sent: 1000, Damaged: 1, MTU: 9000, PathMTU: 9000}
	if got, err := p.Run(t.Context()); err != nil || got != want {
		t.Errorf("got %+v, %v; want %+v", got, err, want)
	}
}
