package transporttest

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/mpibench/mpibench/internal/rank/engine"
	"github.com/mpibench/mpibench/internal/schedule"
	"github.com/mpibench/mpibench/internal/transport"
	_ "github.com/mpibench/mpibench/probes" // registers the built-in probes
)

// rank is one process's side of the suite.
type rank struct {
	transport.Config
	transport transport.Transport
	memory    []byte
	engine    *engine.Engine
}

// dataCases run on all ranks at once.
var dataCases = []struct {
	name string
	run  func(*rank) error
}{
	{"sizes around every threshold", func(r *rank) error { return r.sweep("latency", 0, thresholds(2<<20)...) }},
	{"zero bytes", func(r *rank) error { return r.sweep("bandwidth", 1024, 0) }},
	{"windows deeper than any queue", (*rank).deepWindows},
	{"both sides sending large messages", func(r *rank) error { return r.sweep("bibandwidth", 3, 70_001, 3<<20+1) }},
	{"collectives", (*rank).collectives},
	{"one-sided", (*rank).oneSided},
	{"corrupted payloads", (*rank).corrupted},
	{"zero allocations", (*rank).allocations},
}

// The cases that the test runs on some ranks, between signals.
const (
	postToFrozen    = "post to a frozen peer"
	finishAfterThaw = "finish after the thaw"
	talkToKilled    = "talk to a killed peer"
)

func (r *rank) runCase(name string) error {
	switch name {
	case postToFrozen:
		return r.postToFrozen()
	case finishAfterThaw:
		return r.finishAfterThaw()
	case talkToKilled:
		return r.run(r.schedule("bibandwidth", 1<<20, 2))
	}
	for _, c := range dataCases {
		if c.name == name {
			return c.run(r)
		}
	}
	return fmt.Errorf("no case is called %q", name)
}

// deepWindows is shallower with a third rank, since a window that arrives early can fill a queue that all senders
// share, as in libfabric's shm provider, and keep out the message for which the receiver still waits.
func (r *rank) deepWindows() error {
	window := 1024
	if r.Ranks > 2 {
		window = 256
	}
	return r.sweep("bibandwidth", window, 1, 24, 57, 3000)
}

// thresholds lists sizes on both sides of every power of two, and of the lengths that fit beside a header.
func thresholds(largest int) []int {
	sizes := []int{24, 25, 48, 49, 55, 56, 57, 219, 220, 221, 236, 237}
	for size := 1; size <= largest; size *= 2 {
		sizes = append(sizes, size-1, size, size+1)
	}
	slices.Sort(sizes)
	return slices.Compact(sizes)
}

// schedule is empty for a rank that takes no part.
func (r *rank) schedule(name string, size, window int) schedule.Schedule {
	probe, _ := schedule.Find(name)
	spec := schedule.Spec{Rank: r.Rank, Hosts: make([]int, r.Ranks), Size: size, Window: window, Distinct: true}
	if !slices.Contains(probe.Participants(spec.Hosts), r.Rank) {
		return schedule.Schedule{}
	}
	return probe.Schedule(spec)
}

func (r *rank) run(s schedule.Schedule) error {
	program, err := r.engine.Load(s)
	if err == nil {
		_, err = r.engine.Run(program, 1)
	}
	return err
}

// verify fills, runs and checks a schedule. Barriers keep a one-sided peer out of memory that is in use.
func (r *rank) verify(s schedule.Schedule, tamper func()) error {
	s.Fill(r.memory, r.Ranks)
	tamper()
	program, err := r.engine.Load(s)
	if err != nil {
		return err
	}
	barrier := r.schedule("barrier", 0, 0)
	if err := r.run(barrier); err != nil {
		return err
	}
	if _, err := r.engine.Run(program, 2); err != nil {
		return err
	}
	if err := r.run(barrier); err != nil {
		return err
	}
	return s.Check(r.memory, r.Ranks)
}

// eachProtocol calls try with every way in which the transport can move a size.
func (r *rank) eachProtocol(size int, try func() error) error {
	tunable, ok := r.transport.(transport.Tunable)
	if !ok || len(tunable.Protocols(size)) == 0 {
		return try()
	}
	for i, name := range tunable.Protocols(size) {
		tunable.Use(i)
		if err := try(); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

func (r *rank) sweep(probe string, window int, sizes ...int) error {
	for _, size := range sizes {
		s := r.schedule(probe, size, window)
		if err := r.eachProtocol(size, func() error { return r.verify(s, func() {}) }); err != nil {
			return fmt.Errorf("%s at %d bytes: %w", probe, size, err)
		}
	}
	return nil
}

func (r *rank) collectives() error {
	for _, probe := range schedule.Probes() {
		if probe.Party == schedule.Everyone {
			if err := r.sweep(probe.Name, 0, 4, 1000, 200_004); err != nil {
				return err
			}
		}
	}
	return nil
}

// oneSided wants right answers from a transport that has the operations, and a refusal from one that has not.
func (r *rank) oneSided() error {
	_, able := r.transport.(transport.OneSided)
	for _, probe := range schedule.Probes() {
		if !probe.OneSided || probe.Atomic { // not every adapter of a path has atomics
			continue
		}
		if able {
			if err := r.sweep(probe.Name, probe.Window, 1, 8, 300, 9000); err != nil {
				return err
			}
		} else if _, err := r.engine.Load(r.schedule(probe.Name, 8, 1)); err == nil && r.Rank == 0 {
			return fmt.Errorf("%s was accepted", probe.Name)
		}
	}
	return nil
}

func (r *rank) corrupted() error {
	for _, size := range []int{1, 5000, 300_000} {
		s := r.schedule("bandwidth", size, 4)
		err := r.verify(s, func() {
			if r.Rank == 0 {
				r.memory[s.Inputs[0].Offset+2*size+size/2] ^= 0x10
			}
		})
		if r.Rank == 1 && !errors.Is(err, schedule.ErrWrongData) {
			return fmt.Errorf("a flipped bit in %d bytes gave %w", size, err)
		}
		if r.Rank != 1 && err != nil {
			return err
		}
	}
	return nil
}

func (r *rank) allocations() error {
	for _, probe := range []string{"latency", "bibandwidth", "allreduce"} {
		for _, size := range []int{8, 40_000} {
			program, err := r.engine.Load(r.schedule(probe, size, 8))
			if err != nil {
				return err
			}
			err = r.eachProtocol(size, func() (err error) {
				if n := testing.AllocsPerRun(10, func() { _, err = r.engine.Run(program, 1) }); n > 0 {
					return fmt.Errorf("%s at %d bytes allocates %v times an iteration", probe, size, n)
				}
				return err
			})
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// frozenExchange is more than any buffer between two ranks holds.
func (r *rank) frozenExchange() schedule.Schedule { return r.schedule("bibandwidth", 2<<20, 4) }

func (r *rank) postToFrozen() error {
	s := r.frozenExchange()
	s.Fill(r.memory, r.Ranks)
	s.Steps = s.Steps[:len(s.Steps)-1] // all but the wait
	if err := r.run(s); err != nil {
		return err
	}
	for range 10_000 {
		if state, err := r.transport.Poll(); err != nil || state == transport.Done {
			return errors.Join(errors.New("the exchange ended with the peer frozen"), err)
		}
	}
	return nil
}

func (r *rank) finishAfterThaw() error {
	s := r.frozenExchange()
	if r.Rank == 0 {
		s.Steps = s.Steps[len(s.Steps)-1:]
	} else {
		s.Fill(r.memory, r.Ranks)
	}
	if err := r.run(s); err != nil {
		return err
	}
	return s.Check(r.memory, r.Ranks)
}
