package worker

import (
	"testing"
	"time"

	"github.com/mpibench/mpibench/internal/schedule"
	"github.com/mpibench/mpibench/results"
)

func TestPairsSaveTheSlowestAndTheMeanSender(t *testing.T) {
	senders, receivers := []*Timing{{Elapsed: 100}, {Elapsed: 900}}, []*Timing{{Elapsed: 1}, {Elapsed: 2000}}
	s := Combine(&schedule.Probe{Party: schedule.AllPairs}, []int{0, 1, 2, 3}, append(senders, receivers...))
	if s.Elapsed != 900 || s.MeanElapsed != 500 {
		t.Errorf("the slowest took %v and the mean is %v, want 900ns and 500ns", s.Elapsed, s.MeanElapsed)
	}
}

func TestTheTypicalSliceLeavesOutThoseInWhichAnyRankWasPreempted(t *testing.T) {
	sender := &Timing{Iterations: 5, Elapsed: 2000, Slices: []float32{100, 600, 600, 600, 100}, Preempted: []int{1}}
	receiver := &Timing{Iterations: 5, Elapsed: 2000, Slices: sender.Slices, Preempted: []int{1, 2, 3}}
	combine := func() results.Sample { return Combine(&schedule.Probe{}, []int{0, 1}, []*Timing{sender, receiver}) }
	if s := combine(); s.TypicalRatio != 0.25 || s.PreemptedShare != 0.6 {
		t.Errorf("got %+v, want 100 ns of a mean of 400, with 3 slices of 5 preempted", s)
	}
	sender.Preempted = []int{0, 4}
	if s := combine(); s.TypicalRatio != 1.083333 || s.PreemptedShare != 1 {
		t.Errorf("with every slice preempted, got %+v", s)
	}
}

func TestTheTypicalSliceLiesBetweenTwoLevelsAndLeavesOutAStall(t *testing.T) {
	timing := &Timing{Iterations: 8, Elapsed: 8000, Slices: []float32{100, 200, 100, 200, 100, 200, 6900, 200}}
	if ratio, _ := summarizeSlices([]*Timing{timing}, []*Timing{timing}); ratio != 0.175 {
		t.Errorf("got %g, want 175 ns of a mean of 1000", ratio)
	}
}

func TestOnlyARankThatPollsCanBePreempted(t *testing.T) {
	const ms = time.Millisecond
	for name, c := range map[string]struct {
		Setup
		usage
		want bool
	}{
		"by a process":         {Setup{Wait: results.WaitSpin}, usage{10 * ms, 9 * ms, 1}, true},
		"for a moment":         {Setup{Wait: results.WaitSpin}, usage{100 * ms, 99 * ms, 1}, false},
		"serving interrupts":   {Setup{Wait: results.WaitSpin}, usage{10 * ms, 6 * ms, 0}, false},
		"by the hypervisor":    {Setup{Wait: results.WaitSpin}, usage{10 * ms, ms, 0}, true},
		"blocking":             {Setup{Wait: results.WaitBlock, CPUs: []int{0}}, usage{10 * ms, ms, 1}, false},
		"a pinned library":     {Setup{CPUs: []int{0}}, usage{10 * ms, 5 * ms, 1}, true},
		"a library that slept": {Setup{CPUs: []int{0}}, usage{10 * ms, ms, 0}, false},
		"a crowded library":    {Setup{}, usage{10 * ms, 5 * ms, 1}, false},
	} {
		p := prepared{worker: &worker{Setup: c.Setup}}
		if got := p.wasPreempted(usage{}, c.usage); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
