package shm

import (
	"sync/atomic"
	"time"

	"github.com/mpibench/mpibench/internal/base/sys"
)

// TimeCacheLine bounces one cache line with a peer, which must call it too, on a CPU of its own.
// It returns the nanoseconds of one pass, in the best of a few short rounds.
func (t *Transport) TimeCacheLine(rank int) float64 {
	const passes, rounds = 200, 3
	p := t.peers[rank]
	ball, mine := &p.out.ball.value, uint64(0)
	if rank < t.config.Rank {
		ball, mine = &p.in.ball.value, 1
	}
	best := time.Hour
	for range rounds {
		start := sys.Now()
		for range passes / 2 {
			seen := atomic.LoadUint64(ball)
			for seen%2 != mine {
				seen = atomic.LoadUint64(ball)
			}
			publish(ball, seen+1)
		}
		best = min(best, sys.Now()-start)
	}
	return float64(best) / passes
}
