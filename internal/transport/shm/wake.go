package shm

import (
	"sync/atomic"

	"github.com/mpibench/mpibench/internal/base/sys"
	"github.com/mpibench/mpibench/internal/transport"
)

// Arm implements transport.Transport.
func (t *Transport) Arm(wakers []transport.Waker) []transport.Waker {
	t.queueLone()
	for _, p := range t.busy {
		p.listen()
		atomic.StoreUint64(&p.in.asleep.value, 1)
		wakers = append(wakers, transport.Waker{FD: p.socket})
	}
	return wakers
}

// wake rouses the peer if it is asleep. The swap is also the fence between what this rank has just
// stored and that flag, so either the peer's last poll sees the store or this sees the flag.
func (p *peer) wake() {
	if p.sleeps && atomic.SwapUint64(&p.out.asleep.value, 0) != 0 {
		sys.Ring(p.socket, p.bell[:1])
	}
}

// listen empties the socket, and notes whether the peer has closed it.
func (p *peer) listen() {
	if ended := sys.Drain(p.socket, p.bell[:]); ended {
		p.gone = true
	}
}
