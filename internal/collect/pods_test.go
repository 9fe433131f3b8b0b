package collect

import (
	"testing"

	"github.com/mpibench/mpibench/results"
)

func TestOnlyACPULimitThatTheRanksUseUpIsWarnedOf(t *testing.T) {
	for limit, want := range map[float64]bool{0: false, 0.5: true, 2: true, 2.5: false} {
		r := results.Result{Pods: &results.Pods{CPULimit: limit}}
		WarnOfPods(&r, 2)
		if got := r.Warnings[len(r.Warnings)-1].Code == "cpu-limit"; got != want {
			t.Errorf("two ranks under a limit of %v gave %+v", limit, r.Warnings)
		}
	}
}
