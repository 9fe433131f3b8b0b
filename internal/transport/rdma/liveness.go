//go:build linux && cgo

package rdma

import (
	"errors"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/mpibench/mpibench/internal/transport/rdma/verbs"
)

const (
	// A peer that a rank waits for is probed after a silence of one to two times this.
	silenceLimit = 500 * time.Millisecond
	// pollsPerSilenceCheck keeps the clock out of a short wait.
	pollsPerSilenceCheck = 256
	// Close waits this long for its goodbyes to be acknowledged, or briefly after a failure.
	linger, lingerAfterFailure = 2 * time.Second, 100 * time.Millisecond
)

// ackTimeout chooses the exponent of the time after which a packet is sent again: as patient as it
// can be while a dead peer still shows within a quarter of the timeout.
func ackTimeout(timeout time.Duration) uint8 {
	exponent := uint8(14) // perftest's, 67 ms
	for exponent < 18 && retryTime(exponent+1) <= timeout/4 {
		exponent++
	}
	return exponent
}

// retryTime is the least time for which an adapter tries before it gives up.
func retryTime(exponent uint8) time.Duration {
	return (verbs.Retries + 1) * 4096 * time.Nanosecond << exponent
}

// probeSilentPeers probes the peers that have been silent. A queue pair that only receives never
// learns that its peer is gone, but an empty write fails once nobody acknowledges it.
func (e *endpoint) probeSilentPeers() {
	if time.Since(e.silenceChecked) < silenceLimit {
		return
	}
	e.silenceChecked = time.Now()
	e.checkAdapter()
	for _, l := range e.links {
		if l.waiting() && !l.completedLately && !l.closed && !l.expectsCompletion() {
			l.probe()
		}
		l.completedLately = false
	}
}

// probe posts an empty write, which the peer's rank never sees.
func (l *link) probe() {
	request, _ := l.request(verbs.Write, nil, 0)
	request.SetRemote(l.remote.Buffers, l.remote.BuffersKey)
	l.signal(probeFlag)
	l.post()
}

func (l *link) expectsCompletion() bool { return l.room+l.unsignalled < sendDepth }

// sayGoodbye tells each peer that this rank is leaving. Once that is acknowledged, so are all the
// messages before it, which had ended for the caller as soon as they were posted.
func (e *endpoint) sayGoodbye() {
	patience := linger
	if e.err != nil {
		patience = lingerAfterFailure
	}
	if len(e.active) > 0 {
		e.active[0].post() // what Send has left in the shared list
	}
	remaining := slices.Clone(e.links)
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); sleepBriefly() {
		e.moved = false
		e.reap()
		remaining = slices.DeleteFunc(remaining, (*link).postGoodbye)
		if !slices.ContainsFunc(e.links, func(l *link) bool { return !l.closed && l.expectsCompletion() }) {
			return
		}
	}
}

// sleepBriefly sleeps on this thread, since a worker's Go timers fire late.
func sleepBriefly() {
	length := unix.NsecToTimespec(int64(100 * time.Microsecond))
	_ = unix.Nanosleep(&length, nil) // a signal only shortens it
}

// postGoodbye posts the goodbye, and is false if that must wait for room.
func (l *link) postGoodbye() bool {
	if l.closed || l.room < 2 {
		return l.closed
	}
	l.owed = 0 // their slots will not be posted again
	l.announce(leaving, nil)
	if l.trailers != nil {
		l.readBack()
	}
	l.signal(0)
	l.post()
	return true
}

func (e *endpoint) Close() error {
	if e.connected {
		e.connected = false
		e.sayGoodbye()
	}
	e.fail(errors.New("the transport is closed"))
	e.active = nil
	return errors.Join(e.device.Close(), e.releaseMemory())
}
