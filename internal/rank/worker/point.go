package worker

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/mpibench/mpibench/internal/base/sys"
	"github.com/mpibench/mpibench/internal/rank/engine"
	"github.com/mpibench/mpibench/internal/schedule"
	"github.com/mpibench/mpibench/internal/transport"
	"github.com/mpibench/mpibench/results"
)

// prepared is a point that has been verified, and is ready to time.
type prepared struct {
	*worker
	point Point
	probe *schedule.Probe
	leads bool
	// line is nil unless both of its ranks take part.
	line              *lineTimer
	announce, barrier *engine.Program
	timed             []*engine.Program // by stream
	tunable           transport.Tunable
	protocols         []string

	timing Timing
	times  []time.Duration
}

func (w *worker) prepare(point Point) (_ *prepared, err error) {
	probe := point.Definition()
	participants := probe.Participants(w.Hosts)
	p := &prepared{worker: w, point: point, probe: probe, leads: participants[0] == w.Rank}
	if slices.Contains(participants, 1) {
		p.line = w.line
	}
	spec, first := w.Spec(w.Rank, point), w.streams[0]
	p.announce, err = first.engine.Load(probe.Announce(spec))
	if err != nil {
		return nil, err
	}
	p.barrier, err = first.engine.Load(probe.Barrier(spec))
	if err != nil {
		return nil, err
	}
	p.tunable, _ = first.transport.(transport.Tunable)
	if p.tunable != nil && p.sharesMemory(participants) {
		p.protocols = p.tunable.Protocols(point.Size)
	}
	if err := p.verify(probe.Schedule(verifying(spec))); err != nil || probe.Window == 0 {
		return p, err
	}
	return p, p.load(probe.Schedule(spec))
}

// sharesMemory reports whether shared memory carries any of the probe's messages.
func (p *prepared) sharesMemory(participants []int) bool {
	if p.probe.Party == schedule.Everyone {
		return p.Hosts[0] == p.Hosts[1]
	}
	return p.Hosts[participants[0]] == p.Hosts[participants[len(participants)/2]]
}

// load makes a schedule the current one on every stream, with fresh payloads.
func (p *prepared) load(s schedule.Schedule) error {
	p.timed = make([]*engine.Program, p.StreamsFor(p.point))
	return p.onStreams(len(p.timed), func(st *stream) (err error) {
		own := s
		own.Beat = p.pulses[st.index].Beat
		own.Fill(st.memory, len(p.Hosts))
		p.timed[st.index], err = st.engine.Load(own)
		return err
	})
}

func (p *prepared) verify(s schedule.Schedule) error {
	if err := p.load(s); err != nil {
		return err
	}
	p.use(0)
	if _, err := p.run(order{phase: warm, iterations: 1}); err != nil {
		return err
	}
	return p.check()
}

// check compares every output with what it should be, once all ranks have stopped writing.
func (p *prepared) check() error {
	if _, err := p.streams[0].engine.Run(p.barrier, 1); err != nil {
		return err
	}
	err := p.onStreams(len(p.timed), func(st *stream) error { return p.timed[st.index].Check(st.memory, len(p.Hosts)) })
	if err != nil {
		return fmt.Errorf("%w. The network, memory or library corrupts data, so trust no figure from this run", err)
	}
	return nil
}

func (p *prepared) use(protocol int) {
	if p.tunable != nil {
		p.tunable.Use(protocol)
	}
}

// time runs the batches that the leader calls for.
func (p *prepared) time(effort Effort) (*Timing, error) {
	p.timing.Slices, p.timing.Preempted = make([]float32, 0, mostSlices), make([]int, 0, mostSlices)
	before := p.line.nanoseconds()
	run := p.follow
	if p.leads {
		run = func() error { return p.lead(effort) }
	}
	if err := run(); err != nil {
		return nil, err
	}
	if err := p.check(); err != nil {
		return nil, err
	}
	after := p.line.nanoseconds()
	p.timing.CacheLineNanoseconds = math.Round((before + after) / 2)
	p.timing.CPUsMoved = max(before, after) > min(before, after)*levelGap
	return &p.timing, nil
}

// lead chooses the batches, and tells the other ranks of each.
func (p *prepared) lead(effort Effort) error {
	s := sampler{Effort: effort, protocols: len(p.protocols), tail: p.probe.Tail, run: p.command}
	s.computing = p.probe.NonBlocking
	if err := s.sample(); err != nil {
		return err
	}
	if s.protocols > 0 {
		p.timing.Protocol = p.protocols[s.protocol]
	}
	_, err := p.command(order{phase: finish})
	p.timing.Tail = results.NewHistogram(p.times)
	return err
}

// follow carries out the leader's orders, up to the last.
func (p *prepared) follow() error {
	for {
		o, err := p.shareOrder()
		if err != nil || o.phase == finish {
			return err
		}
		if _, err := p.run(o); err != nil {
			return err
		}
	}
}

// command has all ranks carry out an order. Orders travel on the path itself, so that no rank sleeps between batches.
func (p *prepared) command(o order) (batch, error) {
	if o.phase == timed {
		defer func(start time.Duration) { p.timing.Span += sys.Now() - start }(sys.Now())
	}
	message := p.streams[0].memory
	message[0], message[1], message[2] = byte(o.phase), byte(o.protocol), byte(o.slices)
	binary.LittleEndian.PutUint64(message[8:], uint64(o.iterations))
	if _, err := p.shareOrder(); err != nil {
		return batch{}, err
	}
	return p.run(o)
}

// shareOrder broadcasts the order at the start of the leader's memory, and returns it on every rank.
func (p *prepared) shareOrder() (order, error) {
	_, err := p.streams[0].engine.Run(p.announce, 1)
	message := p.streams[0].memory
	o := order{
		phase: phase(message[0]), protocol: int(message[1]), slices: int(message[2]),
		iterations: int(binary.LittleEndian.Uint64(message[8:])),
	}
	p.use(o.protocol)
	return o, err
}

// run runs one batch, which all ranks start together.
func (p *prepared) run(o order) (b batch, err error) {
	if o.phase == finish {
		return b, nil
	}
	first := p.streams[0].engine
	if o.phase == tail {
		p.times = make([]time.Duration, o.iterations)
		clear(p.times) // touches its pages
	}
	before := readUsage()
	if _, err := first.Run(p.barrier, 1); err != nil {
		return b, err
	}
	start := sys.Now()
	if o.phase == timed {
		b.elapsed, err = p.runSlices(o, before)
	} else {
		b.elapsed, err = p.iterate(o)
	}
	b.wall = sys.Now() - start
	if o.phase == timed {
		p.timing.CPU += min(sys.CPUTime()-before.cpu, b.wall*time.Duration(len(p.timed)))
		p.timing.Iterations += int64(o.iterations)
		p.timing.Elapsed += b.elapsed
		p.timing.Wall += b.wall
	}
	return b, err
}

// iterate runs an order's iterations, and returns the time within their timed spans.
func (p *prepared) iterate(o order) (time.Duration, error) {
	first := p.streams[0].engine
	switch {
	case o.phase == computing:
		return p.runComputing(o.iterations)
	case p.point.Buffers == results.BuffersRewritten:
		return p.runRewritten(o)
	case o.phase == tail:
		return 0, first.RunEach(p.timed[0], p.times)
	case p.probe.Fenced:
		return first.RunFenced(p.timed[0], p.barrier, o.iterations)
	case len(p.timed) == 1:
		return first.Run(p.timed[0], o.iterations)
	}
	start := sys.Now()
	err := p.onStreams(len(p.timed), func(s *stream) error {
		_, err := s.engine.Run(p.timed[s.index], o.iterations)
		return err
	})
	return sys.Now() - start, err
}

// runRewritten times each iteration alone, after all ranks have rewritten their buffers, and returns the sum.
func (p *prepared) runRewritten(o order) (total time.Duration, err error) {
	for i := range o.iterations {
		if err := p.rewrite(); err != nil {
			return 0, err
		}
		elapsed, err := p.streams[0].engine.RunFenced(p.timed[0], p.barrier, 1)
		if err != nil {
			return 0, err
		}
		total += elapsed
		if o.phase == tail {
			p.times[i] = elapsed
		}
	}
	return total, nil
}

// rewrite waits for all ranks, so that none rewrites its buffers while a slower one is still being timed.
func (p *prepared) rewrite() error {
	s := p.streams[0]
	_, err := s.engine.Run(p.barrier, 1)
	if err == nil {
		p.timed[0].Rewrite(s.memory)
	}
	return err
}
