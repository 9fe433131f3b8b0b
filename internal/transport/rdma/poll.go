//go:build linux && cgo

package rdma

import (
	"fmt"

	"github.com/mpibench/mpibench/internal/transport"
	"github.com/mpibench/mpibench/internal/transport/rdma/verbs"
)

// Poll calls into the library once for each peer that there is something to send to, and once
// for completions unless that left nothing pending.
func (e *endpoint) Poll() (transport.State, error) {
	if len(e.active) > 0 {
		e.serve()
	}
	if e.pending > 0 && e.err == nil {
		e.reap()
		// With nothing pending, credits wait for the caller's next message to carry them.
		if e.pending > 0 {
			e.serve()
		}
	}
	moved := e.moved
	e.moved = false
	switch {
	case e.err != nil:
		return transport.Idle, e.err
	case e.pending == 0:
		e.justWaited = true
		return transport.Done, nil
	case moved:
		return transport.Moving, nil
	}
	e.idlePolls++
	if e.idlePolls%pollsPerSilenceCheck == 0 {
		e.probeSilentPeers()
	}
	return transport.Idle, nil
}

func (e *endpoint) serve() {
	for _, l := range e.active {
		l.serve()
	}
	e.active = e.active[:0]
}

// reap polls the completion queues. It may leave completions in them, but only once some data has moved.
func (e *endpoint) reap() {
	for _, queue := range e.queues {
		for {
			completions, err := queue.Poll(&e.batch)
			if err != nil {
				e.fail(err)
			}
			for i := range completions {
				e.complete(&completions[i])
			}
			if len(completions) < verbs.BatchSize || e.moved {
				break
			}
		}
	}
}

func (e *endpoint) complete(c *verbs.Completion) {
	t := requestID(c.ID())
	l := e.links[t.link()]
	switch {
	case c.Status() != verbs.Success:
		// Credits and probes for a peer that has closed may fail, and lose no data.
		if e.err == nil && (!l.closed || l.borrowed > 0) {
			l.fail(e.withEvents(l.explainCompletion(c.Status(), c.VendorError())))
		}
		l.closed = true
	case t&receiveFlag != 0:
		e.moved = true
		k, returned := unpackHeader(c.Immediate())
		if k != inSlot || l.trailers != nil || l.receives.size == 0 || len(*l.receives.at(0)) != c.Length() {
			l.arrive(t.slot(), c)
			break
		}
		// A small message that is awaited gets what arrive would do, without its calls.
		copy(*l.receives.at(0), l.slots[int(t.slot())*slotBytes:])
		l.receives.pop()
		l.credits += returned
		l.release(t.slot())
		e.pending--
	default:
		l.retire(t)
		// A frozen peer's adapter answers probes, so they must not look like progress.
		e.moved = e.moved || t&probeFlag == 0
	}
	l.completedLately = true
	if l.waiting() || l.owed.due() || len(l.emptySlots) >= repostEvery {
		l.activate()
	}
}

// Arm counts on its caller to wake now and then, which is when a sleeping rank probes its peers.
func (e *endpoint) Arm(wakers []transport.Waker) []transport.Waker {
	if !e.cfg.Sleeps {
		return wakers
	}
	for _, queue := range e.queues {
		e.device.TakeEvent()
		if err := queue.Notify(); err != nil {
			e.fail(err)
		}
	}
	e.serve() // a probe needs the shared list of requests empty
	e.probeSilentPeers()
	return append(wakers, transport.Waker{FD: e.events})
}

func (e *endpoint) fail(err error) {
	if e.err == nil {
		e.err = fmt.Errorf("%s: %w", e.name, err)
	}
}
