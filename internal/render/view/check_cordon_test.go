package view

import (
	"testing"

	"github.com/mpibench/mpibench/internal/judge/health"
	"github.com/mpibench/mpibench/results"
)

func TestNodesAreCordonedByFullNameInTheCheckedCluster(t *testing.T) {
	r := &results.Result{Pods: &results.Pods{Context: "east; x"}}
	const want = "kubectl cordon n1 n2 '--context=east; x'"
	if got := DrainCommand(r, health.Verdict{Failing: []string{"n1", "n2"}}); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if got := DrainCommand(r, health.Verdict{}); got != "" {
		t.Errorf("with no node failing, got %s", got)
	}
}
