package worker

import (
	"errors"
	"testing"
	"time"
)

// pretend samples a path whose iterations take a fixed time by protocol, and totals the batches by phase.
func pretend(t *testing.T, s sampler, pace ...time.Duration) (iterations map[phase]int, spent time.Duration, protocol int) {
	t.Helper()
	iterations = map[phase]int{}
	s.run = func(o order) (batch, error) {
		took := time.Duration(o.iterations) * pace[o.protocol]
		iterations[o.phase], spent = iterations[o.phase]+o.iterations, spent+took
		return batch{took, took}, nil
	}
	if err := s.sample(); err != nil {
		t.Fatal(err)
	}
	return iterations, spent, s.protocol
}

// The shares are long, so that the test's own running time cannot matter.
func TestSamplerSpendsItsShare(t *testing.T) {
	for _, pace := range []time.Duration{time.Microsecond, time.Millisecond, time.Second} {
		const share = time.Minute
		iterations, spent, _ := pretend(t, sampler{Effort: Effort{Share: share}, tail: true}, pace)
		if spent < share*9/10 || spent > share*11/10 || iterations[warm] == 0 || iterations[tail] == 0 {
			t.Errorf("pace %v: spent %v of %v on %v", pace, spent, share, iterations)
		}
	}
}

func TestSamplerStopsOnceSteady(t *testing.T) {
	if _, spent, _ := pretend(t, sampler{Effort: Effort{Share: time.Hour, UntilSteady: true}}, time.Microsecond); spent > time.Second {
		t.Errorf("spent %v on a figure that never changed", spent)
	}
}

func TestSamplerWarmsAndTimesOnceWhenAnIterationOutlastsTheShare(t *testing.T) {
	iterations, _, _ := pretend(t, sampler{Effort: Effort{Share: time.Second}, tail: true}, time.Minute)
	if iterations[warm] != 1 || iterations[timed] != 1 || iterations[tail] != 0 {
		t.Errorf("got %v", iterations)
	}
}

func TestSamplerTimesHalfItsShareAfterAStalledWarmUp(t *testing.T) {
	var timedFor time.Duration
	s := sampler{Effort: Effort{Share: time.Minute}, run: func(o order) (batch, error) {
		if o.phase == warm {
			return batch{time.Hour, time.Hour}, nil
		}
		took := time.Duration(o.iterations) * time.Millisecond
		timedFor += took
		return batch{took, took}, nil
	}}
	if err := s.sample(); err != nil || timedFor < 29*time.Second {
		t.Errorf("timed for %v, with %v", timedFor, err)
	}
}

func TestSamplerTimesExactlyTheIterationsAskedFor(t *testing.T) {
	if iterations, _, _ := pretend(t, sampler{Effort: Effort{Share: time.Millisecond, Iterations: 12345}}, time.Millisecond); iterations[timed] != 12345 {
		t.Errorf("got %v", iterations)
	}
}

func TestSamplerKeepsTheFastestProtocol(t *testing.T) {
	s := sampler{Effort: Effort{Share: time.Second}, protocols: 3}
	if _, _, protocol := pretend(t, s, 9*time.Microsecond, 2*time.Microsecond, time.Millisecond); protocol != 1 {
		t.Errorf("chose protocol %d", protocol)
	}
}

func TestSamplerStopsAtTheFirstError(t *testing.T) {
	broken, calls := errors.New("broken"), 0
	s := sampler{Effort: Effort{Share: time.Hour}, protocols: 2, tail: true, run: func(order) (batch, error) {
		calls++
		return batch{}, broken
	}}
	if err := s.sample(); !errors.Is(err, broken) || calls != 1 {
		t.Errorf("got %v after %d batches", err, calls)
	}
}
