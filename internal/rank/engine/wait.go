package engine

import (
	"math"
	"time"

	"github.com/mpibench/mpibench/internal/base/sys"
	"github.com/mpibench/mpibench/internal/transport"
	"github.com/mpibench/mpibench/results"
)

const (
	// yieldsBeforeSleep lets a yielding rank stop competing for a CPU once its peer is clearly not near.
	yieldsBeforeSleep = 256
	// A yield that takes a whole time slice has fed some other program. Sleepers are woken ahead of
	// such a program, so the next so many waits sleep.
	timeSlice, sleepsAfterSlice = time.Millisecond, 1000
	// longestSleep keeps a sleeping rank's pulse going, which tells it from a frozen one.
	longestSleep = 100 * time.Millisecond
)

// waiter polls a transport until it is done. It has no deadline: whoever reads the pulse ends a stalled process.
type waiter struct {
	transport transport.Transport
	pipelined transport.Pipelined
	pulse     *Pulse
	spins     bool
	// sleepAfter is how many idle polls in a row come before sleeping.
	sleepAfter int
	sleepsOwed int
	wakers     []transport.Waker
	sleeper    sys.Sleeper
}

func newWaiter(t transport.Transport, wait results.Wait, pulse *Pulse) waiter {
	w := waiter{transport: t, pulse: pulse, wakers: make([]transport.Waker, 0, 64)}
	w.pipelined, _ = t.(transport.Pipelined)
	switch wait {
	case results.WaitSpin:
		w.spins, w.sleepAfter = true, math.MaxInt
	case results.WaitYield:
		w.sleepAfter = yieldsBeforeSleep
	}
	return w
}

// wait polls until no more than so many operations are pending. Only a pipelined transport can leave any.
func (w *waiter) wait(pending int) error {
	for idle := 0; ; {
		state, err := w.transport.Poll()
		if state == transport.Idle && err == nil && !w.spins {
			idle++
			if idle > w.sleepAfter || w.sleepsOwed > 0 {
				w.sleepsOwed = max(w.sleepsOwed-1, 0)
				state, err = w.sleep()
			} else if yield() > timeSlice {
				w.sleepsOwed = sleepsAfterSlice
			}
		}
		switch {
		case err != nil:
			return err
		case state == transport.Done, pending > 0 && w.pipelined.Pending() <= pending:
			w.pulse.progress++
			return nil
		case state == transport.Moving:
			w.pulse.progress++
			idle = 0
		default:
			w.pulse.polls++
		}
	}
}

// sleep arms the transport, and sleeps unless one more poll finds work.
func (w *waiter) sleep() (transport.State, error) {
	w.wakers = w.transport.Arm(w.wakers[:0])
	if state, err := w.transport.Poll(); state != transport.Idle || err != nil {
		return state, err
	}
	w.sleeper.Sleep(w.wakers, longestSleep)
	return transport.Idle, nil
}

// watch waits for a peer's RDMA write, which no descriptor announces.
func (w *waiter) watch(at *byte, want byte) error {
	const pollEvery = 1 << 10 // often enough to hear of errors, and seldom enough not to delay the answer
	for spins := 1; load(at) != want; spins++ {
		w.pulse.polls++
		if !w.spins {
			yield()
		}
		if spins%pollEvery == 0 {
			if _, err := w.transport.Poll(); err != nil {
				return err
			}
		}
	}
	w.pulse.progress++
	return nil
}

// load is a call, so that the compiler cannot move the read out of its loop.
//
//go:noinline
func load(at *byte) byte { return *at }

// yield offers the CPU to others, and returns how long they kept it.
func yield() time.Duration {
	start := sys.Now()
	sys.Yield()
	return sys.Now() - start
}
