//go:build linux && cgo

package ofi

import (
	"errors"
	"fmt"

	"github.com/mpibench/mpibench/internal/transport"
	"github.com/mpibench/mpibench/internal/transport/ofi/libfabric"
)

// operation is a send or a receive.
type operation struct {
	peer   *peer
	buffer []byte
	tag    uint64
}

// tagOf joins the sender's rank and its count of messages to the receiver, in 44 bits: Slingshot matches only 48.
// With the count, a message that a provider loses or reorders cannot be taken for another.
func tagOf(sender int, count uint32) uint64 { return uint64(count%(1<<20))<<24 | uint64(sender) }

// lane holds the operations of one direction.
type lane struct {
	// backlog, from next on, waits for room in the provider. Its space is reused.
	backlog []operation
	next    int
	// free holds the slots that no operation has. Its capacity is the depth of the provider's queue.
	free []libfabric.Slot
}

func (l *lane) hasBacklog() bool { return len(l.backlog) > 0 }
func (l *lane) isDone() bool     { return len(l.free) == cap(l.free) && !l.hasBacklog() }

// makeLanes gives the first slots to sends, and the rest to receives.
func (e *endpoint) makeLanes(sendDepth, receiveDepth int) {
	e.posted = make([]operation, sendDepth+receiveDepth)
	slots := make([]libfabric.Slot, len(e.posted))
	for i := range slots {
		slots[i] = libfabric.Slot(i)
	}
	e.sends.free, e.receives.free = slots[:sendDepth:sendDepth], slots[sendDepth:]
}

// Send implements transport.Transport.
func (e *endpoint) Send(rank int, buffer []byte) {
	p := e.peers[rank]
	p.traffic.Sent += uint64(len(buffer))
	e.submit(&e.sends, p, buffer, e.config.Rank, &p.sent)
}

// Receive implements transport.Transport.
func (e *endpoint) Receive(rank int, buffer []byte) {
	p := e.peers[rank]
	p.traffic.Received += uint64(len(buffer))
	e.submit(&e.receives, p, buffer, rank, &p.received)
}

// submit posts a message, in pieces if need be, or adds it to the backlog.
func (e *endpoint) submit(l *lane, p *peer, buffer []byte, sender int, count *uint32) {
	for {
		piece := operation{p, buffer[:min(len(buffer), p.maxMessage)], tagOf(sender, *count)}
		*count++
		if l.hasBacklog() || !e.post(l, piece) {
			l.backlog = append(l.backlog, piece)
		}
		if len(buffer) <= p.maxMessage {
			return
		}
		buffer = buffer[p.maxMessage:]
	}
}

// post hands an operation to the provider, and reports whether that took it.
func (e *endpoint) post(l *lane, op operation) (taken bool) {
	if e.err != nil || len(l.free) == 0 {
		return false
	}
	var err error
	slot := l.free[len(l.free)-1]
	injects := l == &e.sends && len(op.buffer) <= e.info.InjectSize && e.info.InjectSize > 0
	switch {
	case injects:
		taken, err = e.library.Inject(op.buffer, op.peer.address, op.tag)
		e.injected = true
	case l == &e.sends:
		taken, err = e.library.Send(op.buffer, op.peer.address, op.tag, slot)
	default:
		taken, err = e.library.Receive(op.buffer, op.tag, slot)
	}
	if err != nil {
		e.blame(op.peer, err)
	}
	if taken && !injects {
		l.free, e.posted[slot] = l.free[:len(l.free)-1], op
	}
	return taken
}

// drain posts as much of a backlog as the provider takes, and reports whether that was any.
func (e *endpoint) drain(l *lane) bool {
	first := l.next
	for l.next < len(l.backlog) && e.post(l, l.backlog[l.next]) {
		l.next++
	}
	moved := l.next > first
	if l.next == len(l.backlog) {
		l.backlog, l.next = l.backlog[:0], 0
	}
	return moved
}

func (e *endpoint) isDone() bool { return e.sends.isDone() && e.receives.isDone() }

// Poll implements transport.Transport.
func (e *endpoint) Poll() (transport.State, error) {
	if e.err != nil || !e.injected && e.isDone() {
		return transport.Done, e.err
	}
	e.injected = false
	moved := e.reap()
	if e.receives.hasBacklog() {
		moved = e.drain(&e.receives) || moved
	}
	if e.sends.hasBacklog() {
		moved = e.drain(&e.sends) || moved
	}
	if moved {
		e.idlePolls = 0
	}
	switch {
	case moved && e.injected:
		return transport.Moving, e.err
	case e.isDone():
		return transport.Done, e.err
	case moved:
		return transport.Moving, e.err
	}
	e.idlePolls++
	if e.idlePolls >= pollsPerLivenessCheck {
		e.idlePolls = 0
		e.checkPeers()
	}
	return transport.Idle, e.err
}

// reap makes progress, frees the slots of the operations that have ended, and reports whether any had.
func (e *endpoint) reap() bool {
	count, err := e.library.Poll()
	if err != nil {
		e.failOperation(err)
	}
	for i := range count {
		slot, length := e.library.Completion(i)
		if slot == libfabric.NoSlot || e.posted[slot].peer == nil {
			e.blame(nil, errors.New("it completed an operation that was not posted"))
			break
		}
		op, l := &e.posted[slot], &e.sends
		if int(slot) >= cap(e.sends.free) {
			l = &e.receives
			if length != len(op.buffer) {
				e.blame(op.peer, fmt.Errorf("a message of %d bytes arrived with %d", len(op.buffer), length))
			}
		}
		op.peer = nil
		l.free = append(l.free, slot)
	}
	return count > 0
}

// Traffic implements transport.Metered. Only sockets' traffic shows in an interface's counters.
func (e *endpoint) Traffic(rank int) transport.Traffic {
	if e.peers[rank] == nil || e.provider.selection != byAddress {
		return transport.Traffic{}
	}
	return e.peers[rank].traffic
}
