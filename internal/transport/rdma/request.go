//go:build linux && cgo

package rdma

import "github.com/mpibench/mpibench/internal/transport/rdma/verbs"

// request adds a request to those that the next post hands over. The send queue must have room.
func (l *link) request(opcode verbs.Opcode, buffer []byte, key uint32) (_ *verbs.SendRequest, copied bool) {
	e := l.owner
	request := &e.sendRequests[e.requested]
	e.requested++
	request.Set(uint64(l.id), opcode, buffer, key)
	if len(buffer) <= l.inline && !opcode.Fetches() {
		request.Inline()
		copied = len(buffer) <= l.copied
	}
	l.room--
	l.unsignalled++
	if l.unsignalled == signalEvery {
		l.signal(0)
	}
	return request, copied
}

// announce adds a request that sends a header, and a payload that fits a slot.
func (l *link) announce(k kind, payload []byte) (copied bool) {
	key := l.owner.keys.Local
	if k == inviting {
		key = l.owner.linkKeys.Local
	}
	request, copied := l.request(verbs.SendImmediate, payload, key)
	request.SetImmediate(l.header(k))
	return copied
}

// header returns an immediate word of a kind, which gives back all credits that are owed.
func (l *link) header(k kind) uint32 {
	word := packHeader(k, l.owed)
	l.owed = 0
	return word
}

// signal asks for a completion of the latest request, which also stands for all before it. It may be called again.
func (l *link) signal(flags requestID) {
	request := &l.owner.sendRequests[l.owner.requested-1]
	request.Signal(uint64(requestID(request.ID()).ending(l.unsignalled, l.borrowedUnsignalled) | flags))
	l.unsignalled, l.borrowedUnsignalled = 0, 0
}

// post hands the requests to the adapter, with one doorbell.
func (l *link) post() {
	e := l.owner
	if e.requested == 0 {
		return
	}
	if l.borrowedUnsignalled > 0 {
		l.signal(0)
	}
	requests := e.sendRequests[:e.requested]
	if l.trailers != nil {
		requests = l.writeTrailers(requests)
	}
	if err := l.qp.PostSends(requests); err != nil {
		l.failPost(err)
	}
	e.requested = 0
}

// retire takes the completion of a signalled request.
func (l *link) retire(t requestID) {
	l.room += t.entries()
	l.borrowed -= t.operations()
	l.owner.pending -= t.operations()
}
