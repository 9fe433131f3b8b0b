package datagram

import (
	"cmp"
	"context"
	"errors"
	"hash/crc32"
	"math/rand/v2"
	"net"
	"net/netip"
	"time"

	"github.com/mpibench/mpibench/internal/base/sys"
	"github.com/mpibench/mpibench/internal/handshake"
	"github.com/mpibench/mpibench/results"
)

const (
	// safeBytes is a packet that crosses any black hole: IPv6 allows no smaller MTU.
	safeBytes = 1280
	// burst is how many datagrams are in flight. So few fill no queue and no socket, however late
	// the responder runs, so one that is lost was lost on the wire.
	burst = 16
	// sizeTries datagrams of a size must all vanish before the size is blamed.
	sizeTries = 6
)

// Probe is one test of the path to a responder.
type Probe struct {
	From netip.Addr
	// SourcePort, if it is set, keeps the datagrams to the route that a trace from that port has shown.
	SourcePort uint16
	// Device, if it is set, is the only interface that the datagrams may use.
	Device string
	To     netip.AddrPort
	Secret handshake.Secret
	// MTU is the responder's, if it is known.
	MTU int
	// Count datagrams are sent to measure loss, or as many as fit in Time.
	Count int
	Time  time.Duration
	// Patience is how long the responder may stay silent.
	Patience time.Duration
}

// errSilent means that no answer came back: the host is down, or a firewall drops UDP.
var errSilent = errors.New("no answer to UDP datagrams")

// The bytes that IP and UDP add to a datagram.
const ipv4Headers, ipv6Headers = 28, 48

type prober struct {
	Probe
	headers int
	conn    *net.UDPConn
	packet  []byte
	serial  uint32
	// damaged holds the count of each tally that has any.
	damaged map[uint64]int
}

// Run measures the path.
func (p Probe) Run(ctx context.Context) (results.Datagrams, error) {
	dialer := net.Dialer{Control: sys.BindToDevice(p.Device)}
	if p.SourcePort != 0 {
		dialer.Control = sys.KeepRoute(p.Device)
	}
	conn, err := dialer.DialUDP(ctx, "udp", netip.AddrPortFrom(p.From, p.SourcePort), p.To)
	if err != nil {
		return results.Datagrams{}, err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	r := &prober{Probe: p, headers: ipv6Headers, conn: conn, packet: make([]byte, 1<<16), damaged: map[uint64]int{}}
	_, _ = rand.NewChaCha8([32]byte{}).Read(r.packet) // it cannot fail
	if p.To.Addr().Unmap().Is4() {
		r.headers = ipv4Headers
	}
	var d results.Datagrams
	if err := r.findMTU(&d); err != nil {
		return d, err
	}
	if err := r.countLoss(&d); err != nil {
		return d, err
	}
	for _, count := range r.damaged {
		d.Damaged += count
	}
	return d, nil
}

// expectedMTU forbids fragments, and returns the largest packet that both ends expect to pass.
// A router that reports a smaller MTU lowers it: every protocol copes with that.
func (r *prober) expectedMTU() (mtu int, err error) {
	mtu, err = sys.ForbidFragments(r.conn, r.headers == ipv6Headers)
	return min(mtu, cmp.Or(r.MTU, mtu), 1<<16-1), err
}

func (r *prober) findMTU(d *results.Datagrams) (err error) {
	if _, err := r.ask(0); err != nil { // resolves the address, for which only a few datagrams may queue
		return err
	}
	d.MTU, err = r.expectedMTU()
	if err != nil {
		return err
	}
	passes, fails := r.headers+headerBytes, d.MTU+1
	for size := d.MTU; fails-passes > 1; size = (passes + fails) / 2 {
		tally, arrived := rand.Uint64(), 0
		for sent := 0; sent < sizeTries && arrived == 0; sent += 2 {
			arrived, err = r.send(tally, size, 2, 1)
			if err != nil {
				return err
			}
		}
		if arrived > 0 {
			passes = size
		} else {
			fails = size
		}
	}
	d.PathMTU = passes
	d.MTU, err = r.expectedMTU()
	return err
}

func (r *prober) countLoss(d *results.Datagrams) (err error) {
	tally, size, arrived := rand.Uint64(), min(safeBytes, d.PathMTU), 0
	for end := time.Now().Add(r.Time); d.Sent < r.Count && (d.Sent == 0 || time.Now().Before(end)); {
		n := min(burst, r.Count-d.Sent)
		arrived, err = r.send(tally, size, n, 0)
		if err != nil {
			return err
		}
		d.Sent += n
	}
	if arrived < d.Sent {
		time.Sleep(20 * time.Millisecond) // for any that the query overtook
		arrived, err = r.ask(tally)
	}
	d.Lost = max(d.Sent-arrived, 0)
	return err
}

// send sends packets of a size and returns their tally. It looks twice if that is under want.
func (r *prober) send(tally uint64, size, count, want int) (int, error) {
	packet := r.packet[:size-r.headers]
	header{kind: counted, tally: tally, sum: crc32.ChecksumIEEE(packet[headerBytes:])}.put(packet, r.Secret)
	for range count {
		_, err := r.conn.Write(packet)
		if errors.Is(err, net.ErrClosed) { // any other error is a packet that did not arrive
			return 0, err
		}
	}
	arrived, err := r.ask(tally)
	if err == nil && arrived < want {
		time.Sleep(time.Millisecond)
		return r.ask(tally)
	}
	return arrived, err
}

// ask returns a tally. It asks again, ever more slowly, until patience ends.
func (r *prober) ask(tally uint64) (int, error) {
	r.serial++
	wait := 10 * time.Millisecond
	for end := time.Now().Add(r.Patience); time.Now().Before(end); wait = min(2*wait, 200*time.Millisecond) {
		header{kind: query, tally: tally, serial: r.serial}.put(r.packet, r.Secret)
		again := time.Now().Add(wait)
		_, _ = r.conn.Write(r.packet[:headerBytes])
		if err := r.conn.SetReadDeadline(again); err != nil {
			return 0, err
		}
		for {
			n, err := r.conn.Read(r.packet[:headerBytes])
			if err != nil {
				time.Sleep(time.Until(again)) // a refusal comes at once
				break
			}
			if h, ok := parse(r.packet[:n], r.Secret); ok && h.kind == answer && h.serial == r.serial {
				if h.damaged > 0 {
					r.damaged[tally] = int(h.damaged)
				}
				return int(h.arrived), nil
			}
		}
	}
	return 0, errSilent
}
