package pairs

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mpibench/mpibench/internal/job"
	"github.com/mpibench/mpibench/results"
)

const (
	// A window is up to 64 messages: small ones on a slow link, large ones on a fast link.
	smallBytes, largeBytes, fullWindow = 64 << 10, 1 << 20, 64
	// The window that warms up must also use up the burst that a shaped link lets through.
	leastWindow = 4 * smallBytes
)

// stream times the bandwidth of the tests that have a window, all at once. The others run beside, if there is
// such a step.
//
// In a round that loads a shared link, a stream that has been timed goes on until all have. Otherwise
// the slowest would finish with the link to itself, and the sum would be more than the link carries.
func stream(ctx context.Context, tests []*test, share time.Duration, beside func(t *test, ready func()) error) {
	each(tests, func(t *test) error { return t.fitWindow(ctx) })
	var gate sync.WaitGroup
	var timing atomic.Int64
	for _, t := range tests {
		if t.err == nil {
			gate.Add(1)
			timing.Add(1)
		}
	}
	each(tests, func(t *test) (err error) {
		arrive := sync.OnceFunc(gate.Done)
		ready := func() {
			arrive()
			gate.Wait()
		}
		if t.window > 0 {
			err = t.timeBandwidth(ctx, share, ready)
		} else if beside != nil {
			err = beside(t, ready)
		}
		arrive()
		timing.Add(-1)
		sharesLink := (t.Split > 0 || t.Purpose == results.PurposeTogether) && t.window > 0
		for sharesLink && err == nil && timing.Load() > 0 {
			_, err = t.streamOnce(ctx)
		}
		return err
	})
}

func (t *test) timeBandwidth(ctx context.Context, share time.Duration, ready func()) error {
	request := t.request()
	request.Share, request.Ready = share, ready
	m, err := t.launch.Measure(ctx, request)
	if err == nil {
		// The pauses between batches count. A full queue makes them long, and other streams take the link meanwhile.
		sample := m.Samples[0]
		sample.Elapsed = m.Span
		t.BandwidthMBPerS, _ = m.Value(sample)
	}
	return err
}

// verify sends messages that are each compared with what was sent, until enough packets have been or time is up.
// A timed stream reuses its buffer, so only the last of its messages is compared.
func (t *test) verify(ctx context.Context) error {
	const largestPacket, timeForEach = 4096, 125 * time.Microsecond
	request := job.Request{Probe: "bandwidth", Size: largeBytes, Window: 2, Iterations: 1}
	const verifiedBytes = 3 * largeBytes // a window before the timing, and one message after it
	end := time.Now().Add(time.Duration(t.packets()) * timeForEach)
	for left := t.packets() * largestPacket; left > 0 && time.Now().Before(end); left -= verifiedBytes {
		if _, err := t.launch.Measure(ctx, request); err != nil {
			return err
		}
	}
	return nil
}

// streamOnce returns the time that a window takes.
func (t *test) streamOnce(ctx context.Context) (time.Duration, error) {
	request := t.request()
	request.Iterations = 1
	m, err := t.launch.Measure(ctx, request)
	return max(m.Iteration, 1), err
}

func (t *test) request() job.Request {
	size := smallBytes
	if t.window > fullWindow*smallBytes {
		size = largeBytes
	}
	return job.Request{Probe: "bandwidth", Size: size, Window: t.window / size}
}

// fitWindow finds a window that is long against a round trip and short against the time to spend.
// It grows in steps, since a link that lets a burst through makes a small window look fast.
func (t *test) fitWindow(ctx context.Context) error {
	const shortest, longest, roundTrips, mostGrowth = 20 * time.Millisecond, 500 * time.Millisecond, 30, 8
	const full = fullWindow * largeBytes
	roundTrip := time.Duration(2 * t.LatencyMicroseconds * float64(time.Microsecond))
	length := min(max(shortest, roundTrips*roundTrip), longest)
	for t.window > 0 && t.window < full {
		took, err := t.streamOnce(ctx)
		if err != nil {
			return err
		}
		growth := min(float64(length)/float64(took), mostGrowth)
		t.window = min(max(int(growth*float64(t.window)), leastWindow), full)
		if growth < 2 {
			break
		}
	}
	return nil
}
