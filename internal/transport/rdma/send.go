//go:build linux && cgo

package rdma

import (
	"os"

	"github.com/mpibench/mpibench/internal/transport/rdma/verbs"
)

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

// operation is a send or a one-sided operation that is not yet wholly posted.
type operation struct {
	buffer []byte
	remote uint64
	// opcode is SendImmediate for a message until its way is chosen.
	opcode verbs.Opcode
	// flushes is set for the read that Flush adds, which is between the links' own buffers.
	flushes bool
}

// Send has a short way for the message of a ping-pong: the first small one after a wait, with nothing else to post.
func (e *endpoint) Send(peer int, buffer []byte) {
	l := take(&e.byRank[peer].send)
	if !e.justWaited || len(buffer) > l.lone || len(e.active) > 0 || !l.isReady() ||
		l.unsignalled == signalEvery-1 || len(l.emptySlots) >= spareSlots {
		l.sendInTurn(buffer)
		return
	}
	e.lone.Set(uint64(l.id), buffer, l.header(inSlot))
	e.justWaited, e.moved = false, true
	l.credits -= oneMessage
	l.sent++
	l.room--
	l.unsignalled++
	if errno := l.qp.PostLone(&e.lone); errno != 0 {
		l.failPost(os.NewSyscallError("ibv_post_send", errno))
	}
}

// sendInTurn adds a small message to the list of requests if it can, and queues any other.
func (l *link) sendInTurn(buffer []byte) {
	e := l.owner
	if len(buffer) > min(slotBytes, l.copied) || !l.canSkipQueue() {
		l.enqueue(operation{buffer: buffer, opcode: verbs.SendImmediate})
		return
	}
	request, _ := l.request(verbs.SendImmediate, buffer, e.keys.Local)
	request.SetImmediate(l.header(inSlot))
	l.credits -= oneMessage
	l.sent++
	e.moved = true
	l.postEarly()
}

// postEarly posts the first small message after a wait, since a peer may be waiting for it alone, and a list that
// has grown long. Their credits may go only while enough slots are posted; otherwise serve posts those first.
func (l *link) postEarly() {
	e := l.owner
	if (e.justWaited || e.requested >= doorbellEvery) && len(l.emptySlots) < spareSlots {
		e.justWaited = false
		l.post()
	} else {
		l.activate()
	}
}

// canSkipQueue reports whether a small message can become a request at once. The list of requests
// is shared, so that is only for the link that will be served first.
func (l *link) canSkipQueue() bool {
	active := l.owner.active
	return (len(active) == 0 || active[0] == l) && l.isReady()
}

// isReady reports whether the link has nothing queued, and can take a message.
func (l *link) isReady() bool {
	return l.sends.size == 0 && l.credits.has(oneMessage) && l.room > 0 && !l.closed
}

func (l *link) enqueue(op operation) {
	*l.sends.push() = op
	l.owner.pending++
	l.activate()
}

// transmit adds requests for the operations in order, up to one that must wait, or until only keep are left.
func (l *link) transmit(keep int) {
	for l.sends.size > keep && l.room > 0 {
		if l.owner.requested >= doorbellEvery {
			l.post()
		}
		op := l.sends.at(0)
		if op.flushes {
			l.readBack()
			l.finish(true)
			continue
		}
		if op.opcode != verbs.SendImmediate {
			l.transfer(op)
			continue
		}
		if !l.credits.has(oneMessage) {
			return
		}
		switch length := len(op.buffer); {
		case length <= slotBytes:
			l.finish(!l.announce(inSlot, op.buffer))
		case l.useInvitation(op): // it is a transfer now
		case length <= cellBytes && l.credits.has(oneCell):
			l.fillCell(op.buffer)
		default:
			return
		}
		l.credits -= oneMessage
		l.sent++
	}
}

// useInvitation turns the next message into a write to the receiver's buffer, if an invitation for it has arrived.
func (l *link) useInvitation(op *operation) bool {
	// An invitation can cross its message, which has then gone through a cell.
	for l.invitations.size > 0 && l.invitations.at(0).end <= l.sent {
		l.invitations.pop()
		l.owed += oneInvitation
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
	l.credits -= oneCell
	key, staged := l.owner.keys.Local, len(buffer) > l.copied && len(buffer) <= stageBytes
	if staged { // the cell's credit returns only after its stage has been read
		stage := l.buffers[stagesAt+cell*stageBytes:]
		buffer, key = stage[:copy(stage, buffer)], l.owner.linkKeys.Local
	}
	request, copied := l.request(verbs.WriteImmediate, buffer, key)
	request.SetRemote(l.remote.Buffers+uint64(cellsAt+cell*cellBytes), l.remote.BuffersKey)
	request.SetImmediate(l.header(inCell))
	l.finish(!copied && !staged)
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
	request, copied := l.request(opcode, piece, l.owner.keys.Local)
	if opcode.IsAtomic() {
		request.SetWord(op.remote, l.remote.StrictKey)
	} else {
		request.SetRemote(op.remote, key)
	}
	if opcode == verbs.WriteImmediate {
		request.SetImmediate(l.header(inPlace))
	}
	if last {
		// No receiver times a one-sided operation, so it ends only when it is acknowledged.
		l.finish(!copied || opcode != verbs.WriteImmediate)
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
