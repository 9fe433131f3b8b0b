package worker

import (
	"testing"

	"github.com/mpibench/mpibench/internal/schedule"
)

func TestPairsSaveTheSlowestAndTheMeanSender(t *testing.T) {
	senders, receivers := []*Timing{{Elapsed: 100}, {Elapsed: 900}}, []*Timing{{Elapsed: 1}, {Elapsed: 2000}}
	s := Combine(&schedule.Probe{Party: schedule.AllPairs}, []int{0, 1, 2, 3}, append(senders, receivers...))
	if s.Elapsed != 900 || s.MeanElapsed != 500 {
		t.Errorf("the slowest took %v and the mean is %v, want 900ns and 500ns", s.Elapsed, s.MeanElapsed)
	}
}
