package job

import (
	"fmt"
	"strings"
	"testing"

	"github.com/mpibench/mpibench/internal/cluster"
	"github.com/mpibench/mpibench/probes"
	"github.com/mpibench/mpibench/results"
)

func init() {
	probes.Register(probes.Probe{
		Name: "last-rank-copies", Summary: "only the last rank copies", Unit: results.Microseconds,
		SizeStep: 1, Party: probes.Everyone,
		Build: func(b *probes.Builder) {
			if b.Rank() == b.Ranks()-1 {
				b.Copy(b.Alloc(b.Size()), b.Input(b.Size()))
			}
		},
	})
}

func TestAPathSaysWhyItCannotRunAProbe(t *testing.T) {
	var nodes []*cluster.Node
	for i := range 20 {
		nodes = append(nodes, &cluster.Node{Name: fmt.Sprint("n", i/2)})
	}
	for _, c := range []struct {
		path        results.Path
		probe, want string
	}{
		{"tcp", "last-rank-copies", ""},
		{"mpi", "last-rank-copies", "cannot copy"},
		{"mpi", "allreduce", ""},
		{"auto", "allreduce", ""},
		{"rdma", "read-bandwidth", ""},
		{"auto", "read-bandwidth", "no one-sided operations"},
	} {
		err := CanRun(c.path, nodes, results.Sweep{Probe: c.probe, Sizes: []int{64}})
		if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s on %s: got %v, want %q", c.probe, c.path, err, c.want)
		}
	}
}
