package job

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/internal/catalog"
	"github.com/mpibench/mpibench/internal/rank/worker"
	"github.com/mpibench/mpibench/internal/transport/mpi"
	"github.com/mpibench/mpibench/results"
)

// Request is one point to time. Its probe and size must be in the launch's sweeps.
type Request struct {
	Probe string
	Size  int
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
	probe, _ := catalog.Find(r.Probe)
	if r.Window == 0 && probe.Window > 0 {
		speed, err := l.Pilot(ctx)
		if err != nil {
			return m, err
		}
		r.Window = speed.Window(l.shape.FullWindow(probe), r.Size, r.Share)
	}
	m.Point = l.Point(probe, r.Size, r.Window)
	if err = l.measure(ctx, r, probe, &m); err == nil || ctx.Err() != nil {
		return m, err
	}
	if l.Path == results.PathMPI && unexplained(err) {
		err = fmt.Errorf("%w. %s", err, mpi.HangAdvice)
	}
	return m, fmt.Errorf("%s %s at %s: %w", l.Path, r.Probe, units.Bytes(r.Size), err)
}

func (l *Launch) measure(ctx context.Context, r Request, probe *catalog.Probe, m *Measurement) error {
	ranks, start := probe.Participants(l.shape.Hosts), time.Now()
	all := func(request worker.Request) ([]worker.Reply, error) {
		return l.ask(ctx, ranks, l.Timeout, func(int) worker.Request { return request })
	}
	replies, err := all(worker.Request{Prepare: &worker.Point{Probe: r.Probe, Size: r.Size, Window: m.Window}})
	if err != nil {
		return err
	}
	m.Algorithm, m.Overhead = replies[0].Algorithm, time.Since(start)
	if r.Ready != nil {
		r.Ready()
	}
	tell := l.watchCarrier(ctx, ranks)
	replies, err = all(worker.Request{Time: &worker.Effort{Share: r.Share, UntilSteady: r.UntilSteady, Iterations: r.Iterations}})
	if err != nil {
		return err
	}
	timings := make([]*worker.Timing, len(replies))
	for i, reply := range replies {
		timings[i] = reply.Timing
	}
	m.Samples = []results.Sample{combine(probe, ranks, timings)}
	if line := timings[0].CacheLineNanoseconds; line > 0 {
		m.Samples[0].CacheLineNanoseconds, l.cacheLines = line, append(l.cacheLines, line)
	}
	m.Carrier = tell(&m.Point)
	m.Iteration, m.Busy = timings[0].Wall/time.Duration(timings[0].Iterations), 1
	m.Span = timings[0].Span
	for _, t := range timings {
		if t.Wall > timings[0].Wall/2 { // the target of a one-sided probe is idle
			m.Busy = min(m.Busy, float64(t.CPU)/float64(t.Wall))
		}
	}
	return nil
}

// Point describes a point of this launch, with no samples.
func (l *Layout) Point(probe *catalog.Probe, size, window int) results.Point {
	ranks, hosts := probe.Participants(l.shape.Hosts), map[int]bool{}
	for _, rank := range ranks {
		hosts[l.shape.Hosts[rank]] = true
	}
	window = min(window, l.shape.FullWindow(probe))
	p := results.Point{
		Series: results.Series{
			Probe: probe.Name, Path: l.Path, Ranks: len(ranks), Hosts: len(hosts), Streams: l.shape.StreamsFor(probe),
			Wait: l.Wait, Unit: probe.Unit, Statistic: results.StatisticMean, Memory: "host",
		},
		Size: size, Status: results.StatusOK, Origin: results.Origin{Tool: "mpibench"},
		Window: window, Datatype: probe.Datatype, Messages: probe.Messages(len(ranks), window) * l.shape.StreamsFor(probe),
	}
	if len(ranks) < len(l.Nodes) {
		p.Participants = ranks
	}
	return p
}

// FullWindow returns a probe's window before any shrinking, or 0 if it does not stream.
func (l *Layout) FullWindow(probe *catalog.Probe) int { return l.shape.FullWindow(probe) }

// Volume returns the bytes that rank 0 sends and receives in one iteration.
func (l *Layout) Volume(probe *catalog.Probe, size, window int) int64 {
	spec := l.shape.Spec(0, size, window)
	spec.Style = min(spec.Style, catalog.TwoLevel) // a library's own steps are unknown
	built := probe.Schedule(spec)
	return built.Traffic() * int64(l.shape.StreamsFor(probe))
}

// combine makes one sample of all ranks' timings. A collective takes the mean over ranks.
// Pairs take the slowest of the ranks that see a transfer from its start to its end.
func combine(probe *catalog.Probe, ranks []int, timings []*worker.Timing) results.Sample {
	leader := timings[0]
	s := results.Sample{Iterations: leader.Iterations, Protocol: leader.Protocol, Tail: leader.Tail}
	var total time.Duration
	slowest := 0
	for i, t := range timings {
		s.CPU += time.Duration(float64(t.CPU) * float64(t.Elapsed) / float64(cmp.Or(t.Wall, 1)))
		total += t.Elapsed
		clocks := probe.Party == catalog.Everyone || i < len(timings)/2 || probe.BothWays && probe.Window > 0
		if clocks && t.Elapsed > timings[slowest].Elapsed {
			slowest = i
		}
	}
	s.Elapsed = timings[slowest].Elapsed
	if probe.Party == catalog.Everyone {
		s.Slowest = &results.Slowest{Rank: &ranks[slowest], Microseconds: s.Elapsed.Seconds() * 1e6 / float64(s.Iterations)}
		s.Elapsed = total / time.Duration(len(timings))
	}
	return s
}
