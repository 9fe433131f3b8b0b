package compare

import (
	"fmt"
	"testing"

	"github.com/mpibench/mpibench/results"
)

func TestChangedPodsAreListed(t *testing.T) {
	before := &results.Result{Pods: &results.Pods{Image: "a", HostNetwork: true}}
	after := &results.Result{Pods: &results.Pods{Image: "a", CPULimit: 0.5}}
	var got string
	for _, c := range changes(before, after, nil) {
		got += fmt.Sprintf("%s: %s to %s. ", c.What, c.Old, c.New)
	}
	const want = "the ranks ran: in pods, on the nodes' network to in pods, on the pod network. CPU limit: none to 0.5. "
	if got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
