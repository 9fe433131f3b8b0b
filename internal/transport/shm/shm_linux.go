package shm

import (
	"net"

	"golang.org/x/sys/unix"

	"github.com/mpibench/mpibench/internal/handshake"
	"github.com/mpibench/mpibench/internal/transport"
)

// listenEvery is how many idle polls pass between looks for a peer that has ended: some tens of milliseconds.
const listenEvery = 1 << 22

// Transport is a rank's lanes. It moves any memory, not only what it allocated.
type Transport struct {
	transport.Pages
	config   transport.Config
	identity handshake.Identity
	listener net.Listener

	peers     []*peer // by rank
	busy      []*peer // those with something pending
	large     kind    // how long messages are sent
	idlePolls uint32
}

// New returns a transport for ranks that share a kernel and a network namespace.
func New(config transport.Config, secret handshake.Secret) *Transport {
	return &Transport{
		config: config, identity: handshake.Identity{Secret: secret, ID: config.Rank},
		peers: make([]*peer, config.Ranks), large: chunk,
	}
}

// Send implements transport.Transport.
func (t *Transport) Send(rank int, buffer []byte) {
	p := t.peers[rank]
	first := p.sends.Empty()
	if first && len(buffer) <= inlineBytes && p.sendInline(buffer) {
		p.wake()
		return
	}
	p.sends.Push(buffer)
	t.engage(p)
	if first && p.push(t.large) {
		p.wake()
	}
}

// Receive implements transport.Transport.
func (t *Transport) Receive(rank int, buffer []byte) {
	p := t.peers[rank]
	p.receives.Push(buffer)
	t.engage(p)
}

func (t *Transport) engage(p *peer) {
	if !p.busy {
		p.busy = true
		t.busy = append(t.busy, p)
	}
}

// Poll implements transport.Transport.
func (t *Transport) Poll() (transport.State, error) {
	state, still := transport.Idle, 0
	for _, p := range t.busy {
		pushed := !p.sends.Empty() && p.push(t.large)
		if p.pull() || pushed {
			state = transport.Moving
			p.wake()
		} else if p.gone && !p.sends.Empty() || p.gone && !p.receives.Empty() {
			p.err = transport.ErrPeerGone
		} else if t.idlePolls++; t.idlePolls >= listenEvery {
			t.listenToAll()
		}
		if p.err != nil {
			return transport.Idle, &transport.PeerError{Peer: p.rank, Err: p.err}
		}
		if p.busy = !p.sends.Empty() || !p.receives.Empty(); p.busy {
			t.busy[still] = p
			still++
		}
	}
	if t.busy = t.busy[:still]; still == 0 {
		t.idlePolls = 0
		return transport.Done, nil
	}
	return state, nil
}

func (t *Transport) listenToAll() {
	t.idlePolls = 0
	for _, p := range t.busy {
		p.listen()
	}
}

// protocols names the kinds of slot that can carry a long message, from chunk on.
var protocols = []string{"two copies", "receiver reads", "both copy half"}

// Protocols implements transport.Tunable.
func (t *Transport) Protocols(size int) []string {
	if size < minDirect {
		return nil
	}
	for _, p := range t.peers {
		if p != nil && !p.reachable {
			return protocols[:1]
		}
	}
	return protocols
}

// Use implements transport.Tunable.
func (t *Transport) Use(protocol int) { t.large = chunk + kind(protocol) }

// Close implements transport.Transport.
func (t *Transport) Close() error {
	if t.listener != nil {
		t.listener.Close()
	}
	for _, p := range t.peers {
		if p != nil {
			unix.Close(p.socket)
			_ = unix.Munmap(p.mapping)
		}
	}
	return t.Free()
}
