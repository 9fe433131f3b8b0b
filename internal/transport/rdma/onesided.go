//go:build linux && cgo

package rdma

import (
	"errors"

	"github.com/mpibench/mpibench/internal/transport/rdma/verbs"
)

func (e *endpoint) Write(peer int, local []byte, remote int) {
	l := take(&e.byRank[peer].transfer)
	if !e.justWaited || len(local) > l.inline || !l.canSkipQueue() {
		l.stream(verbs.Write, local, remote)
		return
	}
	request, _ := l.request(verbs.Write, local, e.keys.Local)
	request.SetRemote(l.remote.Memory+uint64(remote), l.remote.StrictKey)
	e.moved = true
	e.pending++
	l.borrowed++
	l.borrowedUnsignalled++
	l.postEarly()
}

func (e *endpoint) Read(peer int, local []byte, remote int) {
	take(&e.byRank[peer].transfer).stream(verbs.Read, local, remote)
}

func (e *endpoint) FetchAdd(peer int, local []byte, remote int) {
	e.atomic(verbs.FetchAdd, peer, local, remote)
}

func (e *endpoint) CompareSwap(peer int, local []byte, remote int) {
	e.atomic(verbs.CompareSwap, peer, local, remote)
}

var errNoAtomics = errors.New("the adapter has no atomic operations")

func (e *endpoint) atomic(opcode verbs.Opcode, peer int, local []byte, remote int) {
	if !e.device.Atomics {
		e.fail(errNoAtomics)
		return
	}
	take(&e.byRank[peer].transfer).stream(opcode, local, remote)
}

func (e *endpoint) Pending() int { return e.pending }

// stream queues a one-sided operation. Once enough are queued it posts them, so that the adapter does not wait for
// the caller's Poll. The newest stays behind, since it may be the last of its run.
func (l *link) stream(opcode verbs.Opcode, local []byte, remote int) {
	l.enqueue(operation{buffer: local, remote: l.remote.Memory + uint64(remote), opcode: opcode})
	if l.sends.size > doorbellEvery && l.owner.requested == 0 && len(l.emptySlots) < spareSlots && !l.closed {
		l.transmit(1)
		l.post()
	}
}
