//go:build linux && cgo

package rdma

import (
	"errors"
	"fmt"
	"syscall"

	"github.com/mpibench/mpibench/internal/transport"
	"github.com/mpibench/mpibench/internal/transport/rdma/verbs"
)

// queueRoom holds the default windows. A longer one allocates, the first time that it is posted.
const queueRoom = 128

// turns says which of a peer's links is the next to be used. Both ends take a peer's links in one order,
// so each message meets its receive.
type turns struct{ send, receive, transfer *link }

// take returns the link whose turn it is, and passes the turn on.
func take(turn **link) *link {
	l := *turn
	if l.next != l {
		*turn = l.next
	}
	return l
}

// link is one queue pair to a peer.
type link struct {
	owner   *endpoint
	peer    int
	next    *link // in the ring of the peer's links
	id      requestID
	qp      *verbs.QueuePair
	buffers []byte // registered memory, laid out as in wire.go
	local   connectionInfo
	remote  connectionInfo
	route   verbs.Route
	// Up to inline bytes are sent inline. Up to copied bytes are known to have left their buffer once posted.
	inline, copied int
	// lone is the longest message for Send's short way, or -1.
	lone int

	trailers *trailers // only on iWARP

	sender
	receiver

	active          bool // it is on its owner's list of links to serve
	completedLately bool // something completed since the last check for silent peers
	closed          bool // the peer has left, or the connection has failed
}

func newLink(owner *endpoint, peer, index int, qp *verbs.QueuePair) *link {
	l := &link{owner: owner, peer: peer, id: linkID(index), qp: qp, inline: qp.MaxInline}
	if owner.driverIsOneOf(copiesInline) {
		l.copied = l.inline
	}
	l.buffers = owner.linkMemory[index*owner.bytesPerLink():][:owner.bytesPerLink()]
	l.sender = sender{
		sends:       newFifo[operation](queueRoom),
		invitations: newFifo[invitation](invitationCredits),
		credits:     allCredits,
		room:        sendDepth,
	}
	l.receiver = receiver{receives: newFifo[[]byte](queueRoom), arrivals: newFifo[arrival](slots)}
	l.slots, l.slotRoom, l.lone = l.buffers[slotsAt:], slotBytes, min(slotBytes, l.copied)
	if owner.device.IWARP {
		l.useTrailers()
	}
	for slot := range uint16(slots) {
		l.emptySlots = append(l.emptySlots, slot)
	}
	return l
}

// activate puts the link on the list that the next Poll serves.
func (l *link) activate() {
	if !l.active {
		l.active = true
		l.owner.active = append(l.owner.active, l)
	}
}

// serve posts all that credits and the send queue allow.
func (l *link) serve() {
	l.active = false
	if l.closed {
		if l.waiting() {
			l.fail(l.explainLeaving())
		}
		return
	}
	if len(l.emptySlots) >= spareSlots {
		l.repost()
	}
	if l.receives.size > 0 {
		l.invite()
	}
	if l.sends.size > 0 {
		l.transmit(0)
	}
	if l.owed.due() && l.room > 0 {
		l.announce(crediting, nil)
	}
	l.post()
	// Posting receives now overlaps with the flight of what was just sent.
	if len(l.emptySlots) >= repostEvery {
		l.repost()
	}
}

// waiting reports whether an operation needs the peer to act.
func (l *link) waiting() bool { return l.sends.size > 0 || l.receives.size > 0 }

// fail ends the transport. The first failure is the cause of any others.
func (l *link) fail(err error) {
	l.closed = true
	if l.owner.err == nil {
		l.owner.err = &transport.PeerError{Peer: l.peer, Err: err}
	}
}

func (l *link) failPost(err error) {
	// iWARP refuses requests once the peer has closed. Its goodbye or the flushed receives, still to be polled, tell why.
	if l.trailers == nil || !errors.Is(err, syscall.ENOTCONN) {
		l.fail(fmt.Errorf("%s: %w", l.owner.name, err))
	}
}

func (l *link) failLength(sent, expected int) {
	l.fail(fmt.Errorf("%s: a message of %d bytes met a receive of %d", l.owner.name, sent, expected))
}
