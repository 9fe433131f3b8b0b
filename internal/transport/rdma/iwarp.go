//go:build linux && cgo

package rdma

import (
	"encoding/binary"
	"fmt"

	"github.com/mpibench/mpibench/internal/transport/rdma/verbs"
)

// iWARP differs from the rest in two ways.
//
// It has no immediate words, but for an extension that not every adapter has. So requests are rewritten as they are
// posted. A SEND carries the word and its length in a trailer, and a WRITE is followed by a SEND of only a trailer.
//
// And a request may complete once TCP has taken it, long before it lands. Only a READ shows that all before it has.
const (
	trailerBytes = 8
	frameBytes   = slotBytes + trailerBytes

	// An iWARP link has this memory beyond linkBytes: larger slots, and a frame for each request under way.
	inboxAt        = linkBytes
	outboxAt       = inboxAt + slots*frameBytes
	iwarpLinkBytes = (outboxAt + sendDepth*frameBytes + 4095) &^ 4095
)

// trailers is what an iWARP link needs to send them.
type trailers struct {
	outbox []byte
	sent   uint
}

func (e *endpoint) bytesPerLink() int {
	if e.device.IWARP {
		return iwarpLinkBytes
	}
	return linkBytes
}

// sendQueueDepth allows for requests that become two.
func (e *endpoint) sendQueueDepth() int {
	if e.device.IWARP {
		return 2 * sendDepth
	}
	return sendDepth
}

func (l *link) useTrailers() {
	l.trailers = &trailers{outbox: l.buffers[outboxAt:]}
	l.slots, l.slotRoom, l.lone = l.buffers[inboxAt:], frameBytes, -1
}

// writeTrailers returns requests that do the same without immediate words. They last until its next call.
func (l *link) writeTrailers(requests []verbs.SendRequest) []verbs.SendRequest {
	out := l.owner.rewritten[:0]
	for i := range requests {
		request := &requests[i]
		out = append(out, *request)
		var payload []byte
		switch request.Opcode() {
		case verbs.SendImmediate:
			payload = request.Buffer()
		case verbs.WriteImmediate:
			out[len(out)-1].MakePlainWrite()
			out = out[:len(out)+1]
		default:
			continue
		}
		frame := l.trailers.outbox[l.trailers.sent%sendDepth*frameBytes:][:0]
		l.trailers.sent++
		frame = append(frame, payload...)
		frame = binary.NativeEndian.AppendUint32(frame, uint32(len(request.Buffer())))
		frame = binary.NativeEndian.AppendUint32(frame, request.Immediate())

		send := &out[len(out)-1]
		send.Set(request.ID(), verbs.Send, frame, l.owner.linkKeys.Local)
		if len(frame) <= l.inline {
			send.Inline()
		}
		if request.Signalled() {
			send.Signal(request.ID())
		}
	}
	return out
}

// readTrailer makes a slot's completion read as if it had come with an immediate word.
func (l *link) readTrailer(slot uint16, c *verbs.Completion) (ok bool) {
	if c.Length() < trailerBytes {
		l.fail(fmt.Errorf("%s: a message of %d bytes has no trailer: %s", l.owner.name, c.Length(), bugAdvice))
		return false
	}
	trailer := l.slot(slot)[c.Length()-trailerBytes:]
	c.SetArrival(binary.NativeEndian.Uint32(trailer), binary.NativeEndian.Uint32(trailer[4:]))
	return true
}

// Flush has work only on iWARP. Elsewhere a write ends when it is acknowledged.
func (e *endpoint) Flush(peer int) {
	if !e.device.IWARP {
		return
	}
	for range e.queuePairs() {
		take(&e.byRank[peer].transfer).enqueue(operation{opcode: verbs.Read, flushes: true})
	}
}

// readBack adds a request that completes only once all before it have landed. It uses the slots that iWARP leaves idle.
func (l *link) readBack() {
	request, _ := l.request(verbs.Read, l.buffers[slotsAt:][:1], l.owner.linkKeys.Local)
	request.SetRemote(l.remote.Buffers+slotsAt+slotBytes, l.remote.BuffersKey)
}
