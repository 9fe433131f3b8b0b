package worker

import (
	"fmt"
	"math"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/mpibench/mpibench/internal/rank/engine"
	"github.com/mpibench/mpibench/internal/schedule"
	"github.com/mpibench/mpibench/results"
)

// measureOnWires takes a point through the workers' own verifying, sampling and arithmetic.
func measureOnWires(t *testing.T, ranks int, point Point) results.Point {
	probe := point.Definition()
	shape := Shape{Hosts: make([]int, ranks), Window: point.Window, Sweeps: []results.Sweep{
		{Probe: point.Probe, Sizes: []int{point.Size}, Rewritten: []int{point.Size}},
	}}
	point.Window = shape.FullWindow(point)
	wires := newWires(ranks)
	for _, w := range wires {
		memory, _ := shape.Needs(w.rank, 0)
		w.memory = make([]byte, memory)
	}
	participants := probe.Participants(shape.Hosts)
	timings := make([]*Timing, len(participants))
	var running sync.WaitGroup
	for i, rank := range participants {
		running.Go(func() {
			w := &worker{Setup: Setup{Shape: shape, Rank: rank}, pulses: make([]engine.Pulse, 1)}
			s := &stream{transport: wires[rank], memory: wires[rank].memory}
			s.engine = engine.New(s.transport, s.memory, results.WaitSpin, &w.pulses[0])
			s.engine.Work = time.Sleep
			w.streams = []*stream{s}
			p, err := w.prepare(point)
			if err == nil {
				timings[i], err = p.time(Effort{Share: 20 * time.Millisecond})
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	running.Wait()
	if t.Failed() {
		t.FailNow()
	}
	measured := shape.Describe(point, results.WaitSpin)
	measured.Samples = []results.Sample{Combine(probe, participants, timings)}
	return measured
}

// near checks a figure, unless none is wanted.
func near(t *testing.T, what string, got, want float64) {
	t.Helper()
	if want > 0 && (math.IsNaN(got) || math.Abs(got/want-1) > 0.015) {
		t.Errorf("%s is %.4g, want %.4g", what, got, want)
	}
}

func TestEveryFigureOnALinkOfKnownDelayAndRate(t *testing.T) {
	const (
		size, window = 20_000, 4
		// d is the delay and s the time to send one message, in microseconds.
		d, s   = 5.0, 20.0
		stream = window * size / (window*s + 2*d)
	)
	cases := []struct {
		probe string
		ranks int
		// slowest is that of a collective, and bus its bus bandwidth.
		figure, slowest, bus, overlap float64
	}{
		{probe: "latency", ranks: 2, figure: s + d},
		{probe: "latency", ranks: 3, figure: s + d},
		{probe: "bandwidth", ranks: 2, figure: stream},
		{probe: "bibandwidth", ranks: 2, figure: 2 * window * size / (window*s + d)},
		{probe: "message-rate", ranks: 4, figure: 2 * stream / size * 1e6},
		{probe: "write-latency", ranks: 2, figure: s + d},
		{probe: "write-bandwidth", ranks: 2, figure: stream},
		{probe: "read-latency", ranks: 2, figure: s + 2*d},
		{probe: "read-bandwidth", ranks: 2, figure: stream},
		{probe: "fetch-add-latency", ranks: 2, figure: 2 * d},
		{probe: "compare-swap-latency", ranks: 2, figure: 2 * d},
		{probe: "barrier", ranks: 4, figure: 2 * d},
		// The sender leaves at once. The receiver leaves the fence a delay earlier, and waits for the message.
		{probe: "broadcast", ranks: 2, figure: (s + 2*d) / 2, slowest: s + 2*d, bus: size / (s + 2*d)},
		{probe: "reduce", ranks: 2, figure: (s + 2*d) / 2, slowest: s + 2*d, bus: size / (s + 2*d)},
		{probe: "allreduce", ranks: 2, figure: s + d},
		{probe: "allreduce", ranks: 4, figure: 2 * (s + d)},
		{probe: "allgather", ranks: 2, figure: s + d},
		{probe: "reduce-scatter", ranks: 2, figure: s/2 + d},
		{probe: "alltoall", ranks: 2, figure: s + d},
		{probe: "alltoallv", ranks: 2, figure: s + d},
		{probe: "gather", ranks: 2, figure: (s + 2*d) / 2, slowest: s + 2*d, bus: size / (s + 2*d)},
		{probe: "scatter", ranks: 2, figure: (s + 2*d) / 2, slowest: s + 2*d, bus: size / (s + 2*d)},
		{probe: "multi-latency", ranks: 4, figure: s + d},
		{probe: "incast", ranks: 2, figure: stream},
		{probe: "halo", ranks: 2, figure: 2*s + d},
		// These wires move a posted message unaided, so one step overlaps wholly, and the first of two by half.
		{probe: "ibarrier", ranks: 2, figure: d, overlap: 1},
		{probe: "ibroadcast", ranks: 2, figure: (s + 2*d) / 2, slowest: s + 2*d, bus: size / (s + 2*d)},
		{probe: "iallreduce", ranks: 4, figure: 2 * (s + d), overlap: 0.5},
		{probe: "ialltoall", ranks: 2, figure: s + d, overlap: 1},
	}
	untested := schedule.Probes()
	for _, c := range cases {
		untested = slices.DeleteFunc(untested, func(p *schedule.Probe) bool { return p.Name == c.probe })
		for _, buffers := range []results.Buffers{results.BuffersReused, results.BuffersRewritten} {
			if buffers == results.BuffersRewritten && c.slowest > 0 {
				c.figure, c.slowest, c.bus = s/2, s, size/s // after a second fence, the receiver is the later to leave
			}
			t.Run(fmt.Sprintf("%s on %d ranks, %v", c.probe, c.ranks, buffers), func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					p := measureOnWires(t, c.ranks, Point{Probe: c.probe, Size: size, Window: window, Buffers: buffers})
					figure, _ := p.Figure()
					slowest, _ := p.SlowestMicroseconds()
					bus, _ := p.BusBandwidth()
					near(t, "the figure", figure.Value, c.figure)
					near(t, "the slowest rank's time", slowest, c.slowest)
					near(t, "the bus bandwidth", bus, c.bus)
					overlap, _ := p.Overlap()
					near(t, "the overlap", overlap.Share(), c.overlap)
					if median, _ := p.TailMicroseconds(0.5); p.Samples[0].Tail != nil {
						near(t, "the median of the tail", median, c.figure)
					}
					if bus > 1000.001 {
						t.Errorf("a bus bandwidth of %.0f MB/s exceeds the link", bus)
					}
				})
			})
		}
	}
	for _, p := range untested {
		t.Errorf("%s has no case", p.Name)
	}
}

func TestRewrittenMessagesEachHaveABuffer(t *testing.T) {
	shape := Shape{Hosts: []int{0, 0}}
	point := Point{Probe: "bandwidth", Size: 1 << 20, Buffers: results.BuffersRewritten}
	point.Window = shape.FullWindow(point)
	built := point.Definition().Schedule(shape.Spec(0, point))
	if point.Window != 8 || built.Inputs[0].Length != 8<<20 || built.Steps[0].From == built.Steps[1].From {
		t.Errorf("a window of %d is sent from %+v", point.Window, built.Inputs)
	}
}
