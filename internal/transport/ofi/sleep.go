//go:build linux && cgo

package ofi

import (
	"time"

	"golang.org/x/sys/unix"

	"github.com/mpibench/mpibench/internal/transport"
)

const (
	// nap is how long a rank sleeps when the provider cannot wake it.
	nap = 20 * time.Microsecond
	// longestSleep keeps a provider's own timers running, such as those that send a lost packet again.
	longestSleep = time.Millisecond
	// pollsPerSleep is how many idle polls a sleep counts as, toward the next check of the peers.
	pollsPerSleep = 64
)

// Arm implements transport.Transport.
func (e *endpoint) Arm(wakers []transport.Waker) []transport.Waker {
	length := nap
	// Room for a backlog is no event that a provider has to announce.
	if e.err == nil && e.library.WaitFD() >= 0 && !e.sends.hasBacklog() {
		length = time.Nanosecond
		if e.library.TryWait() {
			length = longestSleep
			wakers = append(wakers, transport.Waker{FD: e.library.WaitFD()})
		}
	}
	e.idlePolls += pollsPerSleep
	_ = unix.TimerfdSettime(e.timer, 0, &unix.ItimerSpec{Value: unix.NsecToTimespec(int64(length))}, nil) // it is valid
	return append(wakers, transport.Waker{FD: e.timer})
}
