package worker

import (
	"cmp"
	"math"
	"time"

	"github.com/mpibench/mpibench/internal/base/stats"
	"github.com/mpibench/mpibench/internal/base/sys"
)

const (
	// A batch is long against the pause before it, and short enough to stop near the end of a share.
	batchesInShare = 6
	longestBatch   = 50 * time.Millisecond
	// A timed batch is clocked in slices, with no barrier between them. A slice is long against reading the clocks.
	slicesInShare = 48
	shortestSlice = 150 * time.Microsecond
	// A figure is steady when its standard error across batches is this small, after so many batches.
	steadyError   = 0.005
	steadyBatches = 8
	steadyTime    = 300 * time.Millisecond
	// The tail pass takes one part in so many of a share, for at most so many iterations.
	tailPart = 5
	mostTail = 20_000
)

type phase byte

const (
	warm phase = iota
	timed
	tail
	computing
	finish
)

// order is one batch for all ranks to run.
type order struct {
	phase                phase
	iterations, protocol int
	// slices is how many parts of a timed batch are clocked, from 1 to the number of iterations.
	slices int
}

// batch is how long an order took: in all, and within the timed spans.
type batch struct{ wall, elapsed time.Duration }

// sampler decides, on the leading rank, which batches to run.
type sampler struct {
	Effort
	protocols int
	// tail and computing ask for those passes.
	tail, computing bool
	run             func(order) (batch, error)

	protocol int
	spent    time.Duration
	// pace is the wall time of one iteration in the latest batch.
	pace time.Duration
	err  error
}

func (s *sampler) sample() error {
	length := min(s.Share/batchesInShare, longestBatch)
	s.warmUp(length / 2)
	s.chooseProtocol(length / 4)
	var lastShare time.Duration
	if s.tail {
		lastShare = min(s.Share/tailPart, mostTail*s.pace)
	}
	if s.computing {
		lastShare = s.Share / 2 // its iterations take up to twice as long
	}
	if s.Iterations > 0 {
		s.do(timed, s.Iterations)
	} else {
		// A stall in the warm-up must not cut the timing short: just after one, a shaped link lets a burst through.
		s.measure(length, max(s.Share-lastShare, s.spent+s.Share/2))
	}
	if n := min(s.fitting(lastShare), mostTail); s.tail && n > 1 {
		s.do(tail, n)
	}
	if s.computing {
		s.do(computing, cmp.Or(s.Iterations, s.fitting(lastShare/2)))
	}
	return s.err
}

// do runs a batch, and returns the timed seconds of one iteration. After an error it does nothing.
func (s *sampler) do(p phase, iterations int) float64 {
	if s.err != nil {
		return 0
	}
	start := sys.Now()
	var b batch
	b, s.err = s.run(order{phase: p, iterations: iterations, protocol: s.protocol, slices: s.slicesFor(iterations)})
	s.spent += max(sys.Now()-start, b.wall)
	s.pace = max(b.wall/time.Duration(iterations), 1)
	return b.elapsed.Seconds() / float64(iterations)
}

// fitting returns how many iterations fit in a time, or else one.
func (s *sampler) fitting(length time.Duration) int { return max(int(length/max(s.pace, 1)), 1) }

// slicesFor returns how many slices to cut a batch into.
func (s *sampler) slicesFor(iterations int) int {
	inSlice := s.fitting(max(s.Share/slicesInShare, shortestSlice))
	return min(max(iterations/inSlice, 1), slicesInShare)
}

// warmUp grows batches gently, since a link that lets a burst through makes the first ones look fast.
func (s *sampler) warmUp(length time.Duration) {
	for n := 1; s.err == nil; n = min(4*n, s.fitting(length-s.spent)) {
		s.do(warm, n)
		if s.spent+s.pace/2 >= length {
			return
		}
	}
}

// chooseProtocol tries each protocol for about a length of time, and keeps the fastest.
func (s *sampler) chooseProtocol(length time.Duration) {
	if s.protocols < 2 {
		return
	}
	best, winner, winnersPace := math.Inf(1), 0, s.pace
	for s.protocol = 0; s.protocol < s.protocols; s.protocol++ {
		seconds := s.do(warm, 1)
		for trials := 2; trials > 0 && s.pace < length; trials-- { // the better of two outlasts one interruption
			seconds = min(seconds, s.do(warm, s.fitting(length/2)))
		}
		if seconds < best {
			best, winner, winnersPace = seconds, s.protocol, s.pace
		}
	}
	s.protocol, s.pace = winner, winnersPace
}

func (s *sampler) measure(length, until time.Duration) {
	var figures []float64
	began := s.spent
	for n := s.fitting(length); s.err == nil; n = min(4*n, s.fitting(min(length, until-s.spent))) {
		figures = append(figures, s.do(timed, n))
		if s.spent+max(s.pace, length/2)/2 >= until || s.UntilSteady && s.spent-began >= steadyTime && steady(figures) {
			return
		}
	}
}

func steady(figures []float64) bool {
	return len(figures) >= steadyBatches && stats.StandardError(figures) <= steadyError*stats.Mean(figures)
}
