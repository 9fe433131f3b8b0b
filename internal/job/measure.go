package job

import (
	"context"
	"fmt"
	"time"

	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/internal/rank/worker"
	"github.com/mpibench/mpibench/internal/schedule"
	"github.com/mpibench/mpibench/results"
)

// Request is one point to time. Its probe and size must be in the launch's sweeps.
type Request struct {
	Probe   string
	Size    int
	Buffers results.Buffers
	// Share is the time to spend, after verifying. UntilSteady may end it early, and Iterations overrides it.
	Share       time.Duration
	UntilSteady bool
	Iterations  int
	// Window, at most the launch's full one, is fitted to the share by a pilot unless it is set.
	Window int
	// Ready, if it is set, is called between verifying and timing, so that several launches can time together.
	// It is not called if verifying fails.
	Ready func()
}

// Measurement is a point with one sample, whose Launch is left to the caller, and what it cost.
type Measurement struct {
	results.Point
	// Iteration is the wall time of one, barriers included. Overhead is the time outside the share.
	Iteration, Overhead time.Duration
	// Span is the timed time with the pauses between batches. Rates over it add up, among launches that share a link.
	Span time.Duration
	// Busy is the least share of its timed time for which a rank had a CPU.
	Busy float64
}

// Measure verifies and times one point.
func (l *Launch) Measure(ctx context.Context, r Request) (m Measurement, err error) {
	point := worker.Point{Probe: r.Probe, Size: r.Size, Window: r.Window, Buffers: r.Buffers}
	probe := point.Definition()
	if r.Window == 0 && probe.Window > 0 {
		speed, err := l.Pilot(ctx)
		if err != nil {
			return m, err
		}
		point.Window = speed.Window(l.FullWindow(point), r.Size, r.Share)
	}
	m.Point = l.Point(point)
	err = l.measure(ctx, r, probe, &m)
	if err == nil || ctx.Err() != nil {
		return m, err
	}
	if l.Driver.HangAdvice != "" && isUnexplained(err) {
		err = fmt.Errorf("%w. %s", err, l.Driver.HangAdvice)
	}
	return m, fmt.Errorf("%s %s at %s: %w", l.Path, r.Probe, units.Bytes(r.Size), err)
}

func (l *Launch) measure(ctx context.Context, r Request, probe *schedule.Probe, m *Measurement) error {
	ranks, start := probe.Participants(l.shape.Hosts), time.Now()
	all := func(request worker.Request) ([]worker.Reply, error) {
		return l.ask(ctx, ranks, l.Timeout, func(int) worker.Request { return request })
	}
	replies, err := all(worker.Request{
		Prepare: &worker.Point{Probe: r.Probe, Size: r.Size, Window: m.Window, Buffers: r.Buffers},
	})
	if err != nil {
		return err
	}
	m.Algorithm, m.Overhead = replies[0].Algorithm, time.Since(start)
	if r.Ready != nil {
		r.Ready()
	}
	tell := l.watchCarrier(ctx, ranks)
	replies, err = all(worker.Request{
		Time: &worker.Effort{Share: r.Share, UntilSteady: r.UntilSteady, Iterations: r.Iterations},
	})
	if err != nil {
		return err
	}
	timings := make([]*worker.Timing, len(replies))
	for i, reply := range replies {
		timings[i] = reply.Timing
	}
	m.Samples = []results.Sample{worker.Combine(probe, ranks, timings)}
	if line := timings[0].CacheLineNanoseconds; line > 0 {
		m.Samples[0].CacheLineNanoseconds, l.cacheLines = line, append(l.cacheLines, line)
	}
	m.Carrier = tell(&m.Point)
	m.Iteration, m.Busy = timings[0].Wall/time.Duration(timings[0].Iterations), 1
	m.Span = timings[0].Span
	for _, t := range timings {
		if t.CPU == 0 { // Windows does not tell, so the sum is unknown too
			m.Samples[0].CPU = 0
		} else if t.Wall > timings[0].Wall/2 { // the target of a one-sided probe is idle
			m.Busy = min(m.Busy, float64(t.CPU)/float64(t.Wall))
		}
	}
	return nil
}

// Point describes a point of this launch, with no samples.
func (l *Layout) Point(p worker.Point) results.Point { return l.shape.Describe(p, l.Wait) }

// FullWindow returns a point's window before any shrinking, or 0 if it does not stream.
func (l *Layout) FullWindow(p worker.Point) int { return l.shape.FullWindow(p) }

// Volume returns the bytes that rank 0 sends and receives in one iteration.
func (l *Layout) Volume(p worker.Point) int64 {
	spec := l.shape.Spec(0, p)
	spec.Style = min(spec.Style, schedule.TwoLevel) // a library's own steps are unknown
	built := p.Definition().Schedule(spec)
	return built.Traffic() * int64(l.shape.StreamsFor(p))
}
