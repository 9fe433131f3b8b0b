//go:build linux && cgo

package rdma

import "github.com/mpibench/mpibench/internal/transport/rdma/verbs"

// receiver is the half of a link that matches what arrives with the caller's receives.
// At most one of its two queues holds anything.
type receiver struct {
	receives   fifo[[]byte]
	arrivals   fifo[arrival]
	received   uint64 // the number of the next message to be matched
	considered uint64 // the number of the first receive that invite has not dealt with
	owed       credits
	emptySlots []uint16 // to be posted again
	slots      []byte
	slotRoom   int // in each

	cellsEmptied, invitationsSent uint
}

// arrival is a message that has landed. It holds its slot until it is matched.
type arrival struct {
	kind   kind
	slot   uint16
	length int32
}

func (e *endpoint) Receive(peer int, buffer []byte) {
	l := take(&e.byRank[peer].receive)
	if l.arrivals.size > 0 || l.receives.size > 0 || len(buffer) > slotBytes || l.closed {
		l.receiveInTurn(buffer)
		return
	}
	l.receives.start(buffer)
	e.pending++
}

// receiveInTurn takes any receive but a lone small one.
func (l *link) receiveInTurn(buffer []byte) {
	if l.arrivals.size > 0 {
		l.deliver(*l.arrivals.at(0), buffer)
		l.arrivals.pop()
		l.activate()
		return
	}
	*l.receives.push() = buffer
	l.owner.pending++
	if len(buffer) > slotBytes || l.closed {
		l.activate()
	}
}

// invite tells the peer where the waiting receives are.
func (l *link) invite() {
	i := int(max(l.considered, l.received) - l.received)
	for i < l.receives.size && l.credits.has(oneInvitation) && l.room > 0 {
		first, buffer := i, *l.receives.at(i)
		i++
		if len(buffer) <= slotBytes || len(buffer) <= cellBytes && l.receives.size == 1 {
			continue
		}
		for i < l.receives.size && sameBuffer(*l.receives.at(i), buffer) {
			i++
		}
		payload := l.buffers[invitationsAt+l.invitationsSent%invitationCredits*invitationBytes:][:invitationBytes]
		invitation{
			first: l.received + uint64(first), end: l.received + uint64(i),
			address: verbs.Address(buffer), length: uint64(len(buffer)),
		}.put(payload)
		l.invitationsSent++
		l.credits -= oneInvitation
		l.announce(inviting, payload)
	}
	l.considered = l.received + uint64(i)
}

func sameBuffer(a, b []byte) bool { return len(a) == len(b) && verbs.Address(a) == verbs.Address(b) }

// arrive takes the completion of a slot.
func (l *link) arrive(slot uint16, c *verbs.Completion) {
	if l.trailers != nil && !l.readTrailer(slot, c) {
		return
	}
	k, returned := unpackHeader(c.Immediate())
	l.credits += returned
	switch k {
	case inviting:
		*l.invitations.push() = readInvitation(l.slot(slot))
	case leaving:
		l.closed = true
	case crediting:
	default:
		a := arrival{k, slot, int32(c.Length())}
		if l.receives.size == 0 {
			*l.arrivals.push() = a
			return
		}
		l.deliver(a, *l.receives.at(0))
		l.receives.pop()
		l.owner.pending--
		return
	}
	l.emptySlots = append(l.emptySlots, slot)
}

// deliver puts the next message into its buffer, and frees what it held.
func (l *link) deliver(a arrival, buffer []byte) {
	switch {
	case a.kind == inPlace: // the sender has checked the length
	case int(a.length) != len(buffer):
		l.failLength(int(a.length), len(buffer))
	case a.kind == inSlot:
		copy(buffer, l.slot(a.slot))
	default:
		copy(buffer, l.buffers[cellsAt+l.cellsEmptied%cellCredits*cellBytes:])
		l.cellsEmptied++
		l.owed += oneCell
	}
	l.release(a.slot)
	l.owner.moved = true
}

// release counts a message as matched, and frees its slot.
func (l *link) release(slot uint16) {
	l.received++
	l.owed += oneMessage
	l.emptySlots = append(l.emptySlots, slot)
}

func (l *link) slot(slot uint16) []byte { return l.slots[int(slot)*l.slotRoom:][:l.slotRoom] }

// repost gives the empty slots back to the adapter.
func (l *link) repost() {
	requests := l.owner.receiveRequests[:len(l.emptySlots)]
	for i, slot := range l.emptySlots {
		requests[i].Set(uint64(l.id.withSlot(slot)), l.slot(slot), l.owner.linkKeys.Local)
	}
	l.emptySlots = l.emptySlots[:0]
	if err := l.qp.PostReceives(requests); err != nil {
		l.failPost(err)
	}
}
