package engine

import (
	"fmt"
	"slices"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/mpibench/mpibench/internal/base/memcopy"
	"github.com/mpibench/mpibench/internal/base/sys"
	"github.com/mpibench/mpibench/internal/schedule"
	"github.com/mpibench/mpibench/internal/transport"
	"github.com/mpibench/mpibench/results"
)

// Engine runs one rank's schedules over one transport, on the thread that owns that transport.
type Engine struct {
	waiter
	memory   []byte
	oneSided transport.OneSided
	atomic   transport.Atomic
	flusher  transport.Flusher
	batcher  transport.Batcher

	// Work keeps the CPU busy for a time. A test on a virtual clock replaces it.
	Work func(time.Duration)
	// computeFor is the length of a Compute step, and computed adds up those that have run.
	computeFor, computed time.Duration
}

// New returns an engine for a connected transport and the memory that it allocated.
func New(t transport.Transport, memory []byte, wait results.Wait, pulse *Pulse) *Engine {
	e := &Engine{waiter: newWaiter(t, wait, pulse), memory: memory}
	e.Work = e.spin
	e.oneSided, _ = t.(transport.OneSided)
	e.atomic, _ = t.(transport.Atomic)
	e.flusher, _ = t.(transport.Flusher)
	e.batcher, _ = t.(transport.Batcher)
	return e
}

// Program is a schedule whose offsets have been turned into buffers.
type Program struct {
	schedule.Schedule
	instructions []instruction
	// unanswered lists the peers that are written to with no answer to show that the writes have landed.
	unanswered []int
}

type instruction struct {
	op             schedule.Op
	peer, remote   int
	to, from, with []byte
	// stamp is the last value that this instruction stamped or saw. It cycles through 1 to 255.
	stamp byte
}

// Load prepares a schedule to run.
func (e *Engine) Load(s schedule.Schedule) (*Program, error) {
	if s.Memory > len(e.memory) {
		return nil, fmt.Errorf("the schedule needs %d bytes, and %d were allocated", s.Memory, len(e.memory))
	}
	p := &Program{Schedule: s}
	if e.batcher != nil {
		return p, nil
	}
	for _, step := range s.Steps {
		at := func(offset int) []byte { return e.memory[offset : offset+step.Length] }
		in := instruction{op: step.Op, peer: step.Peer, to: at(step.To), from: at(step.From), with: at(step.With)}
		switch step.Op {
		case schedule.Write:
			in.remote = step.To
		case schedule.Read, schedule.FetchAdd, schedule.CompareSwap:
			in.remote = step.From
		case schedule.Watch:
			in.to[0] = 0
		}
		oneSided := step.Op == schedule.Write || step.Op == schedule.Read
		isAtomic := step.Op == schedule.FetchAdd || step.Op == schedule.CompareSwap
		if step.Op >= schedule.Barrier || oneSided && e.oneSided == nil || isAtomic && e.atomic == nil {
			return nil, fmt.Errorf("this path cannot run operation %d", step.Op)
		}
		p.instructions = append(p.instructions, in)
	}
	if e.flusher != nil {
		p.unanswered = unansweredPeers(s.Steps)
	}
	return p, nil
}

func unansweredPeers(steps []schedule.Step) (peers []int) {
	for _, step := range steps {
		if step.Op == schedule.Watch {
			return nil
		}
		if step.Op == schedule.Write && !slices.Contains(peers, step.Peer) {
			peers = append(peers, step.Peer)
		}
	}
	return peers
}

// Run times iterations of a program as one batch.
func (e *Engine) Run(p *Program, iterations int) (time.Duration, error) {
	if e.batcher != nil {
		return e.delegate(transport.Batch{Steps: p.Steps, Iterations: iterations})
	}
	run := e.execute
	if p.Overlaps && e.pipelined != nil {
		run = e.overlap
	}
	start := sys.Now()
	err := run(p.instructions, iterations)
	if err == nil && p.unanswered != nil {
		for _, peer := range p.unanswered {
			e.flusher.Flush(peer)
		}
		err = e.wait(0)
	}
	return sys.Now() - start, err
}

// RunFenced times each iteration alone, after an untimed run of the fence, and returns the sum.
func (e *Engine) RunFenced(p, fence *Program, iterations int) (total time.Duration, err error) {
	if e.batcher != nil {
		return e.delegate(transport.Batch{Steps: p.Steps, Iterations: iterations, Fenced: true})
	}
	for range iterations {
		if err := e.execute(fence.instructions, 1); err != nil {
			return 0, err
		}
		start := sys.Now()
		if err := e.execute(p.instructions, 1); err != nil {
			return 0, err
		}
		total += sys.Now() - start
	}
	return total, nil
}

// RunEach runs an iteration for each element of times, and stores how long it took there.
func (e *Engine) RunEach(p *Program, times []time.Duration) error {
	if e.batcher != nil {
		_, err := e.delegate(transport.Batch{Steps: p.Steps, Iterations: len(times), Each: times})
		return err
	}
	last := sys.Now()
	for i := range times {
		if err := e.execute(p.instructions, 1); err != nil {
			return err
		}
		t := sys.Now()
		times[i], last = t-last, t
	}
	return nil
}

func (e *Engine) delegate(batch transport.Batch) (time.Duration, error) {
	if len(batch.Steps) == 0 {
		return 0, nil
	}
	batch.Compute, batch.Computed = e.computeFor, &e.computed
	batch.Progress = (*atomic.Uint64)(unsafe.Pointer(&e.pulse.progress))
	return e.batcher.Run(batch)
}

// execute is the hot path: it allocates nothing, and decides nothing that Load could have.
func (e *Engine) execute(instructions []instruction, iterations int) error {
	t := e.transport
	for range iterations {
		for i := range instructions {
			switch in := &instructions[i]; in.op {
			case schedule.Send:
				t.Send(in.peer, in.from)
			case schedule.Receive:
				t.Receive(in.peer, in.to)
			case schedule.Wait:
				if err := e.wait(0); err != nil {
					return err
				}
			case schedule.Copy:
				memcopy.Copy(in.to, in.from)
			case schedule.Reduce:
				sum(floats(in.to), floats(in.from), floats(in.with))
			case schedule.Write:
				e.oneSided.Write(in.peer, in.from, in.remote)
			case schedule.Read:
				e.oneSided.Read(in.peer, in.to, in.remote)
			case schedule.FetchAdd:
				e.atomic.FetchAdd(in.peer, in.to, in.remote)
			case schedule.CompareSwap:
				e.atomic.CompareSwap(in.peer, in.to, in.remote)
			case schedule.Compute:
				if err := e.compute(); err != nil {
					return err
				}
			case schedule.Stamp:
				in.stamp = in.stamp%255 + 1
				in.to[0] = in.stamp
			case schedule.Watch:
				in.stamp = in.stamp%255 + 1
				if err := e.watch(&in.to[0], in.stamp); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// overlap runs a schedule that Overlaps. It posts an operation for each that ends, and waits for all only at the end.
func (e *Engine) overlap(instructions []instruction, iterations int) error {
	transfers := instructions[:len(instructions)-1]
	window := len(transfers)
	room := window
	for range iterations {
		for i := range transfers {
			if room == 0 {
				if err := e.wait(window - 1); err != nil {
					return err
				}
				room = window - e.pipelined.Pending()
			}
			room--
			if in := &transfers[i]; in.op == schedule.Write {
				e.oneSided.Write(in.peer, in.from, in.remote)
			} else {
				e.oneSided.Read(in.peer, in.to, in.remote)
			}
		}
	}
	return e.wait(0)
}

func floats(b []byte) []float32 {
	return unsafe.Slice((*float32)(unsafe.Pointer(unsafe.SliceData(b))), len(b)/4)
}
