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
	e.serve()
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
		e.answering = true
		return transport.Done, nil
	case moved:
		return transport.Moving, nil
	}
	if e.idlePolls++; e.idlePolls%pollsPerLook == 0 {
		e.lookForSilence()
	}
	return transport.Idle, nil
}

func (e *endpoint) serve() {
	for _, l := range e.stirred {
		l.serve()
	}
	e.stirred = e.stirred[:0]
}

// reap takes completions. It leaves some behind only if something has moved.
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
	t := ticket(c.ID())
	l := e.links[t.link()]
	l.heard = true
	l.stir()
	switch {
	case c.Status() != verbs.Success:
		// Credits and probes that chase a peer who has left are no loss.
		if e.err == nil && (!l.closed || l.borrowed > 0) {
			l.fail(l.explainCompletion(c.Status(), c.VendorError()))
		}
		l.closed = true
	case t&receiveTicket != 0:
		l.arrive(t.slot(), c)
		e.moved = true
	default:
		l.retire(t)
		// A frozen peer's adapter answers probes, so they must not look like progress.
		e.moved = e.moved || t&probeTicket == 0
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
	e.lookForSilence()
	return append(wakers, transport.Waker{FD: e.events})
}

func (e *endpoint) fail(err error) {
	if e.err == nil {
		e.err = fmt.Errorf("%s: %w", e.name, err)
	}
}
