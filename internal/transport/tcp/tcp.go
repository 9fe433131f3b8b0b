package tcp

import (
	"fmt"
	"net"

	"github.com/mpibench/mpibench/internal/base/sys"
	"github.com/mpibench/mpibench/internal/handshake"
	"github.com/mpibench/mpibench/internal/transport"
)

// Transport is a rank's sockets.
type Transport struct {
	transport.Pages
	config   transport.Config
	identity handshake.Identity
	ports    handshake.Ports
	listener net.Listener

	peers []*peer // by rank
	busy  []*peer // those with something pending
	err   error
	empty [1]byte
}

type peer struct {
	rank, fd        int
	busy            bool
	sends, receives direction
}

// direction is the sending or the receiving half of a connection.
type direction struct {
	transport.Queue
	total uint64 // bytes moved
}

// open returns a transport that listens on, and connects from, the identity's address and device.
func open(setup transport.Setup) (transport.Transport, error) {
	ports, err := handshake.ParsePorts(setup.Network.PortRange)
	return &Transport{config: setup.Config, identity: setup.Identity, ports: ports,
		peers: make([]*peer, setup.Ranks)}, err
}

// Offer implements transport.Transport.
func (t *Transport) Offer(peers []int) (_ map[int]transport.Address, err error) {
	t.listener, err = t.identity.Listen(t.ports)
	if err != nil {
		return nil, err
	}
	return transport.OfferListener(t.listener, peers), nil
}

// Connect implements transport.Transport.
func (t *Transport) Connect(peers map[int]transport.Address) error {
	conns, err := transport.Mesh(t.identity, t.listener, peers, t.config.Timeout)
	if err != nil {
		return err
	}
	for rank, conn := range conns { // Go has set TCP_NODELAY
		fd, err := sys.Detach(conn)
		if err != nil {
			return &transport.PeerError{Peer: rank, Err: err}
		}
		t.peers[rank] = &peer{rank: rank, fd: fd}
	}
	t.busy = make([]*peer, 0, len(conns))
	return nil
}

// Send implements transport.Transport.
func (t *Transport) Send(rank int, buffer []byte) {
	p := t.peers[rank]
	first := p.sends.Empty()
	t.post(p, &p.sends, buffer)
	if first {
		t.move(p, &p.sends, sys.Send)
	}
}

// Receive implements transport.Transport.
func (t *Transport) Receive(rank int, buffer []byte) {
	p := t.peers[rank]
	t.post(p, &p.receives, buffer)
}

func (t *Transport) post(p *peer, queue *direction, buffer []byte) {
	if len(buffer) == 0 {
		buffer = t.empty[:]
	}
	queue.Push(buffer)
	if !p.busy {
		p.busy = true
		t.busy = append(t.busy, p)
	}
}

// Poll implements transport.Transport.
func (t *Transport) Poll() (transport.State, error) {
	state, still := transport.Idle, t.busy[:0]
	for _, p := range t.busy {
		sent := !p.sends.Empty() && t.move(p, &p.sends, sys.Send)
		received := !p.receives.Empty() && t.move(p, &p.receives, sys.Receive)
		if sent || received {
			state = transport.Moving
		}
		p.busy = !p.sends.Empty() || !p.receives.Empty()
		if p.busy {
			still = append(still, p)
		}
	}
	t.busy = still
	if len(still) == 0 {
		state = transport.Done
	}
	return state, t.err
}

// move makes one call for the oldest buffer, and reports whether any of it moved.
func (t *Transport) move(p *peer, queue *direction, call sys.Call) bool {
	rest := queue.Oldest()[queue.Moved:]
	n, _, errno := sys.Transfer(call, p.fd, rest)
	switch {
	case errno == sys.WouldBlock || errno == sys.Interrupted:
	case errno == sys.Broken || errno == sys.Reset || errno == 0 && n == 0:
		t.err = &transport.PeerError{Peer: p.rank, Err: transport.ErrPeerGone}
	case errno != 0:
		t.err = &transport.PeerError{Peer: p.rank, Err: fmt.Errorf("TCP: %w", errno)}
	default:
		queue.Advance(int(n))
		queue.total += uint64(n)
		return true
	}
	return false
}

// Arm implements transport.Transport.
func (t *Transport) Arm(wakers []transport.Waker) []transport.Waker {
	for _, p := range t.busy {
		if !p.sends.Empty() {
			wakers = append(wakers, transport.Waker{FD: p.fd, Writable: true})
		}
		if !p.receives.Empty() {
			wakers = append(wakers, transport.Waker{FD: p.fd})
		}
	}
	return wakers
}

// Traffic implements transport.Metered.
func (t *Transport) Traffic(rank int) transport.Traffic {
	p := t.peers[rank]
	if p == nil {
		return transport.Traffic{}
	}
	return transport.Traffic{Sent: p.sends.total, Received: p.receives.total}
}

// Close implements transport.Transport.
func (t *Transport) Close() error {
	if t.listener != nil {
		t.listener.Close()
	}
	for _, p := range t.peers {
		if p != nil {
			sys.CloseSocket(p.fd)
		}
	}
	return t.Free()
}
