package sinfo

import (
	"fmt"
	"strings"
	"testing"

	"github.com/mpibench/mpibench/internal/base/hostlist"
)

func TestAPartitionKeepsDrainedNodesAndSparesJobs(t *testing.T) {
	var all []Node
	for i, state := range strings.Fields("idle drained* down* mixed draining idle~") {
		all = append(all, Node{Name: fmt.Sprint("n", i+1), Partition: "new", State: state})
	}
	all = append(all, Node{Name: "n1", Partition: "old", State: "idle"}, Node{Name: "n4", Partition: "full", State: "mixed"})
	for _, c := range []struct {
		names     string
		spareJobs bool
		want      string
	}{
		{"new, old", true, "[n1 n2 n3] Leaving out n[4-5] (running jobs) and n6 (powered down)."},
		{"new", false, "[n1 n2 n3 n4 n5] Leaving out n6 (powered down)."},
		{"full", true, "no node is free: n4 (running jobs)"},
		{"nwe", true, "use one of full, new, old"},
	} {
		hosts, note, err := Partition(all, c.names, c.spareJobs)
		if got := fmt.Sprintln(hostlist.Names(hosts), note, err); !strings.Contains(got, c.want) {
			t.Errorf("%s: got %s", c.names, got)
		}
	}
}
