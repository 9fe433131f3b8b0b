package job

import (
	"context"
	"math/bits"
	"slices"
	"time"

	"github.com/mpibench/mpibench/results"
)

// pilotSizes are timed by ping-pong, to find out what the rest will cost.
var pilotSizes = []int{8, 64 << 10, 1 << 20}

const (
	pilotShare = 4 * time.Millisecond
	// A window is never shrunk so far that the pause for its reply shows, or on a link that is fast anyway.
	shortestWindow     = 20 * time.Millisecond
	roundTripsInWindow = 100
)

// withPilot adds the pilot to sweeps that could take long on a slow link.
func withPilot(sweeps []results.Sweep) []results.Sweep {
	large := func(s results.Sweep) bool { return slices.Max(slices.Concat(s.Sizes, s.Rewritten)) > 4<<10 }
	if !slices.ContainsFunc(sweeps, large) {
		return sweeps
	}
	return append(slices.Clone(sweeps), results.Sweep{Probe: "latency", Sizes: pilotSizes})
}

// Speed is a rough model of a path, good for planning and for nothing else. The zero value is infinitely fast.
type Speed struct {
	RoundTrip      time.Duration
	SecondsPerByte float64
}

// Transfer returns the time that so many bytes take.
func (s Speed) Transfer(bytes int64) time.Duration {
	return time.Duration(float64(bytes) * s.SecondsPerByte * float64(time.Second))
}

// Window returns the largest window, up to a full one, of which a few fit in a share. A shrunk one is a power of two.
func (s Speed) Window(full, size int, share time.Duration) int {
	length := max(share/4, shortestWindow, roundTripsInWindow*s.RoundTrip)
	if s.Transfer(int64(full)*int64(size)) <= length {
		return full
	}
	fitting := max(length/s.Transfer(int64(size)), 1)
	return 1 << (bits.Len(uint(fitting)) - 1)
}

// Pilot returns the launch's speed, which it times on the first call.
func (l *Launch) Pilot(ctx context.Context) (Speed, error) {
	if l.speed != nil {
		return *l.speed, nil
	}
	var s Speed
	for i := 0; i < len(pilotSizes) && len(l.shape.Sweeps) > len(l.Sweeps); i++ {
		m, err := l.Measure(ctx, Request{Probe: "latency", Size: pilotSizes[i], Share: pilotShare})
		if err != nil {
			return s, err
		}
		// The best round trip is the one that no other process got in the way of.
		best := m.Iteration
		if tail := m.Samples[0].Tail; len(tail) > 0 {
			best = min(best, tail[0].Time)
		}
		if i == 0 {
			s.RoundTrip = best
			continue
		}
		s.SecondsPerByte = max(m.Iteration-s.RoundTrip, 0).Seconds() / float64(2*pilotSizes[i])
		if best > 50*time.Millisecond {
			break
		}
	}
	l.speed = &s
	return s, nil
}
