package shm

import (
	"math"
	"sync/atomic"
	"time"
)

// CacheLine returns how long 1,000 passes of a cache line between ranks 0 and 1 took.
// It is zero on other ranks, and where ranks sleep.
func (t *Transport) CacheLine() time.Duration { return t.cacheLine }

// timeCacheLine bounces one line with the peer for a millisecond or so. The rank that serves returns
// the best time for 1,000 passes, or zero if the two were not running at once.
func (p *peer) timeCacheLine(serves bool) (best time.Duration) {
	const passes, rounds, over, patience = 1000, 8, math.MaxUint64, 20 * time.Millisecond
	ball, next := &p.in.ball.value, uint64(1)
	if serves {
		ball, next = &p.out.ball.value, 0
	}
	defer atomic.StoreUint64(ball, over)
	began := time.Now()
	for range rounds {
		start := time.Now()
		for range passes / 2 {
			for spins := 1; ; spins++ {
				seen := atomic.LoadUint64(ball)
				if seen == next {
					break
				}
				if seen == over || spins%(1<<16) == 0 && time.Since(began) > patience {
					return best
				}
			}
			publish(ball, next+1)
			next += 2
		}
		if took := time.Since(start); serves && (best == 0 || took < best) {
			best = took
		}
	}
	return best
}
