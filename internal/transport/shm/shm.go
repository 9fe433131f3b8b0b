package shm

import (
	"net"
	"sync/atomic"

	"github.com/mpibench/mpibench/internal/base/sys"
	"github.com/mpibench/mpibench/internal/handshake"
	"github.com/mpibench/mpibench/internal/transport"
)

// listenEvery is how many idle polls pass between looks for a peer that has ended: some tens of milliseconds.
const listenEvery = 1 << 21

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
	lone      loneReceive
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
	if first && (p.sendBoxed(buffer) || len(buffer) <= inlineBytes && p.sendInSlot(buffer)) {
		p.wake()
		return
	}
	t.queueLone()
	p.sends.Push(buffer)
	t.engage(p)
	if first && p.push(t.large) {
		p.wake()
	}
}

// Receive implements transport.Transport.
func (t *Transport) Receive(rank int, buffer []byte) {
	p := t.peers[rank]
	if len(t.busy) == 0 && t.lone.from == nil && len(buffer) <= boxBytes {
		t.lone = loneReceive{p, buffer}
		return
	}
	t.queueLone()
	p.receives.Push(buffer)
	t.engage(p)
}

func (t *Transport) engage(p *peer) {
	if !p.busy {
		p.busy = true
		t.busy = append(t.busy, p)
	}
}

// loneReceive is a tiny receive that is all that a rank has pending, as in a ping-pong or a small collective.
// It stays out of the queues, so that little lies between its arrival and the rank's answer.
type loneReceive struct {
	from   *peer // nil if there is none
	buffer []byte
}

// queueLone makes the lone receive, if there is one, an ordinary one.
func (t *Transport) queueLone() {
	if p := t.lone.from; p != nil {
		t.lone.from = nil
		p.receives.Push(t.lone.buffer)
		t.engage(p)
	}
}

// Poll implements transport.Transport.
func (t *Transport) Poll() (transport.State, error) {
	p := t.lone.from
	if p == nil {
		return t.pollQueues()
	}
	if p.receiveBoxed(t.lone.buffer) && p.err == nil {
		t.lone.from, t.idlePolls = nil, 0
		return transport.Done, nil
	}
	t.idlePolls++
	_, _, inSlot := unpack(atomic.LoadUint64(&p.in.slots[p.taken.slots%slotCount].header), p.taken.slots)
	if inSlot || p.err != nil || t.idlePolls >= listenEvery {
		t.queueLone()
		return t.pollQueues()
	}
	pause()
	return transport.Idle, nil
}

func (t *Transport) pollQueues() (transport.State, error) {
	state, still := transport.Idle, 0
	for _, p := range t.busy {
		pushed := !p.sends.Empty() && p.push(t.large)
		switch {
		case p.pull() || pushed:
			state = transport.Moving
			p.wake()
		case p.gone && p.pending():
			p.err = transport.ErrPeerGone
		case t.idlePolls >= listenEvery:
			t.listenToAll()
		default:
			t.idlePolls++
		}
		if p.err != nil {
			return transport.Idle, &transport.PeerError{Peer: p.rank, Err: p.err}
		}
		p.busy = p.pending()
		if p.busy {
			t.busy[still] = p
			still++
		}
	}
	t.busy = t.busy[:still]
	if still == 0 {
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
			sys.CloseSocket(p.socket)
			_ = sys.Unmap(p.mapping)
		}
	}
	return t.Free()
}
