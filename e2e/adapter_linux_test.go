//go:build cgo

package e2e

import (
	"strings"
	"testing"

	"github.com/mpibench/mpibench/internal/lab"
)

func TestRDMAOnAStandInAdapter(t *testing.T) {
	if !lab.InCluster(t, lab.Cluster{Hosts: 2}) {
		return
	}
	adapter := lab.Adapters["roce"]
	adapter.Counters, adapter.OnClose = []string{"out_of_sequence"}, "echo 7 >hw_counters/out_of_sequence"
	lab.GiveAdapters(t, adapter, "n1", "n2")
	dir := t.TempDir()
	mpibench(t, dir, strings.Fields("run --hosts n1,n2 --path rdma --out out --probe latency,bandwidth --sizes 8,64KiB "+
		"--repeats 1 --iterations 3")...).want(t, 0)
	r := saved(t, dir, "out")
	rdmaMeasured(t, r, "latency", "bandwidth")
	if n := rdmaCounted(r, "n2", lab.AdapterDevice+":1", "out_of_sequence"); n != 7 {
		t.Errorf("the counter rose by %d", n)
	}
}
