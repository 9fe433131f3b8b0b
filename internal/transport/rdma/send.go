//go:build linux && cgo

package rdma

import "github.com/mpibench/mpibench/internal/transport/rdma/verbs"

// sender is the half of a link that turns operations into work requests.
type sender struct {
	sends       fifo[operation]
	sent        uint64 // the number of the next message
	invitations fifo[invitation]
	credits     credits
	cellsFilled uint

	room                int // in the send queue
	unsignalled         int // requests since the last one that will complete
	borrowed            int // operations whose buffer the adapter may still be using
	borrowedUnsignalled int // the borrowed ones that no signalled request follows yet
}

// operation is a send, a write or a read that is not yet wholly posted.
type operation struct {
	buffer []byte
	remote uint64
	// opcode is SendImmediate for a message until its way is chosen.
	opcode verbs.Opcode
}

func (e *endpoint) Send(peer int, buffer []byte) {
	l := e.byRank[peer]
	l.activate()
	if len(buffer) > slotBytes || len(buffer) > l.qp.MaxInline || !l.canSkipQueue() {
		l.enqueue(operation{buffer, 0, verbs.SendImmediate})
		return
	}
	request, _ := l.request(verbs.SendImmediate, buffer, e.keys.Local)
	request.SetImmediate(l.header(inSlot))
	l.credits.messages--
	l.sent++
	e.moved = true
	l.postIfAwaited()
}

// postIfAwaited posts the first small message after a wait at once, since a peer may be waiting for it alone.
// Its credits may go only while enough slots are posted; otherwise serve posts those first.
func (l *link) postIfAwaited() {
	if l.owner.justWaited && len(l.emptySlots) < spareSlots {
		l.owner.justWaited = false
		l.post()
	}
}

// canSkipQueue reports whether a small message can become a request at once. The list of requests
// is shared, so that is only for the link that will be served first.
func (l *link) canSkipQueue() bool {
	return l.owner.active[0] == l && l.sends.size == 0 && l.credits.messages > 0 && l.room > 0 && !l.closed
}

func (e *endpoint) Write(peer int, local []byte, remote int) {
	l := e.byRank[peer]
	l.activate()
	if !e.justWaited || len(local) > l.qp.MaxInline || !l.canSkipQueue() {
		l.enqueue(operation{local, l.remote.Memory + uint64(remote), verbs.Write})
		return
	}
	request, _ := l.request(verbs.Write, local, e.keys.Local)
	request.SetRemote(l.remote.Memory+uint64(remote), l.remote.StrictKey)
	e.moved = true
	e.pending++
	l.borrowed++
	l.borrowedUnsignalled++
	l.postIfAwaited()
}

func (e *endpoint) Read(peer int, local []byte, remote int) {
	l := e.byRank[peer]
	l.enqueue(operation{local, l.remote.Memory + uint64(remote), verbs.Read})
}

func (l *link) enqueue(op operation) {
	*l.sends.push() = op
	l.owner.pending++
	l.activate()
}

// transmit adds requests for the operations in order, up to one that must wait.
func (l *link) transmit() {
	for l.sends.size > 0 && l.room > 0 {
		op := l.sends.at(0)
		if op.opcode != verbs.SendImmediate {
			l.transfer(op)
			continue
		}
		if l.credits.messages == 0 {
			return
		}
		switch length := len(op.buffer); {
		case length <= slotBytes:
			l.finish(!l.announce(inSlot, op.buffer))
		case l.useInvitation(op): // it is a transfer now
		case length <= cellBytes && l.credits.cells > 0:
			l.fillCell(op.buffer)
		default:
			return
		}
		l.credits.messages--
		l.sent++
	}
}

// useInvitation turns the next message into a write to the receiver's buffer, if an invitation for it has arrived.
func (l *link) useInvitation(op *operation) bool {
	// An invitation can cross its message, which has then gone through a cell.
	for l.invitations.size > 0 && l.invitations.at(0).end <= l.sent {
		l.invitations.pop()
		l.owed.invitations++
	}
	if l.invitations.size == 0 || l.invitations.at(0).first > l.sent {
		return false
	}
	invited := l.invitations.at(0)
	if invited.length != uint64(len(op.buffer)) {
		l.failLength(len(op.buffer), int(invited.length))
		return false
	}
	op.remote, op.opcode = invited.address, verbs.WriteImmediate
	return true
}

// fillCell writes a message into the peer's next cell.
func (l *link) fillCell(buffer []byte) {
	cell := int(l.cellsFilled % cellCredits)
	l.cellsFilled++
	l.credits.cells--
	key, staged := l.owner.keys.Local, len(buffer) > l.qp.MaxInline && len(buffer) <= stageBytes
	if staged { // the cell's credit returns only after its stage has been read
		stage := l.buffers[stagesAt+cell*stageBytes:]
		buffer, key = stage[:copy(stage, buffer)], l.owner.linkKeys.Local
	}
	request, inline := l.request(verbs.WriteImmediate, buffer, key)
	request.SetRemote(l.remote.Buffers+uint64(cellsAt+cell*cellBytes), l.remote.BuffersKey)
	request.SetImmediate(l.header(inCell))
	l.finish(!inline && !staged)
}

// transfer adds a request between the two ranks' own buffers, for as much as the ports allow in one.
func (l *link) transfer(op *operation) {
	piece := op.buffer[:min(len(op.buffer), l.local.MaxMessage, l.remote.MaxMessage)]
	opcode, last := op.opcode, len(piece) == len(op.buffer)
	if opcode == verbs.WriteImmediate && !last {
		opcode = verbs.Write
	}
	// A strict write lands after all before it, and in order. Only the last of a run needs to be one.
	key := l.remote.RelaxedKey
	if op.opcode == verbs.Write && (l.sends.size == 1 || l.sends.at(1).opcode != verbs.Write) {
		key = l.remote.StrictKey
	}
	request, inline := l.request(opcode, piece, l.owner.keys.Local)
	request.SetRemote(op.remote, key)
	if opcode == verbs.WriteImmediate {
		request.SetImmediate(l.header(inPlace))
	}
	if last {
		// No receiver times a one-sided operation, so it ends only when it is acknowledged.
		l.finish(!inline || opcode != verbs.WriteImmediate)
	} else {
		op.buffer, op.remote = op.buffer[len(piece):], op.remote+uint64(len(piece))
	}
	if len(piece) > cellBytes {
		l.signal(0) // a slow stream shows its progress
		// A doorbell costs little beside a message this large. Soft-RoCE leaves a longer list to a kernel
		// thread, which then gets half of this rank's CPU.
		l.post()
	}
}

// finish takes the first operation off the queue. Unless its buffer is borrowed, it has ended.
func (l *link) finish(borrowed bool) {
	l.sends.pop()
	l.owner.moved = true
	if borrowed {
		l.borrowed++
		l.borrowedUnsignalled++
	} else {
		l.owner.pending--
	}
}
