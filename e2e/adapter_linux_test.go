//go:build cgo

package e2e

import (
	"slices"
	"strings"
	"testing"

	"github.com/mpibench/mpibench/internal/lab"
	"github.com/mpibench/mpibench/results"
)

// runOnAdapters makes a short run between n1 and n2, which saves in the folder out.
func runOnAdapters(t *testing.T, dir, out, flags string) outcome {
	t.Helper()
	return mpibench(t, dir, strings.Fields("run --hosts n1,n2 --repeats 1 --iterations 3 --out "+out+" "+flags)...)
}

func TestRDMATuningIsSavedAndCompared(t *testing.T) {
	if !lab.InCluster(t, lab.Cluster{Hosts: 2}) {
		return
	}
	adapter := lab.Adapters["roce"]
	adapter.Counters, adapter.OnClose = []string{"out_of_sequence"}, "echo 7 >hw_counters/out_of_sequence"
	lab.GiveAdapters(t, adapter, "n1", "n2")
	probes := []string{"latency", "bandwidth", "write-latency", "read-bandwidth", "fetch-add-latency", "compare-swap-latency"}
	dir, flags := t.TempDir(), "--path rdma --sizes 8,64KiB --probe "+strings.Join(probes, ",")
	runOnAdapters(t, dir, "usual", flags).want(t, 0, "out_of_sequence", "class 106")
	r := saved(t, dir, "usual")
	rdmaMeasured(t, r, probes...)
	if n := rdmaCounted(r, "n2", lab.AdapterDevice+":1", "out_of_sequence"); n != 7 {
		t.Errorf("the counter rose by %d", n)
	}
	runOnAdapters(t, dir, "tuned", flags+" --queue-pairs 4 --inline 0 --mtu 1024 --flow-label 9 --traffic-class 0 "+
		"--relaxed-ordering off").want(t, 0)
	rdmaMeasured(t, saved(t, dir, "tuned"), probes...)
	compared := mpibench(t, dir, "compare", "usual", "tuned").stdout
	for _, change := range []string{"queue pairs", "inline size", "path MTU", "flow label", "traffic class", "relaxed ordering"} {
		if !strings.Contains(compared, change) {
			t.Errorf("no word of the %s in:\n%s", change, compared)
		}
	}
}

func TestRDMASkipsWhatTheAdapterLacks(t *testing.T) {
	if !lab.InCluster(t, lab.Cluster{Hosts: 2}) {
		return
	}
	lab.GiveAdapters(t, lab.Adapters["mana"].With("relaxed_only=1"), "n1", "n2")
	dir := t.TempDir()
	runOnAdapters(t, dir, "out", "--path rdma --sizes 8,64KiB --probe bandwidth,write-latency,fetch-add-latency").want(t, 0)
	for _, p := range saved(t, dir, "out").Points {
		want := ""
		if p.Probe == "fetch-add-latency" {
			want = "no atomic operations"
		} else if p.Probe == "write-latency" && p.Size > 8 {
			want = "in order"
		}
		if (p.Status == results.StatusOK) != (want == "") || !strings.Contains(p.Reason, want) {
			t.Errorf("%s at %d bytes is %s: %s", p.Probe, p.Size, p.Status, p.Reason)
		}
	}
}

func TestWhereTheNetworkDropsRoCE(t *testing.T) {
	if !lab.InCluster(t, lab.Cluster{Hosts: 2}) {
		return
	}
	lab.GiveAdapters(t, lab.Adapters["roce-dropped"], "n1", "n2")
	const glance, warning = "--probe latency --sizes 8", "RDMA was not measured, though the hosts have adapters"
	dir := t.TempDir()
	for out, flags := range map[string]string{"default": "", "auto": " --path auto"} {
		runOnAdapters(t, dir, out, glance+flags).want(t, 0, warning)
		if p := saved(t, dir, out).Points; len(p) != 1 || p[0].Carrier.Network != results.PathTCP {
			t.Errorf("%s measured %+v", out, p)
		}
	}
	for out, flag := range map[string]string{"path": " --path rdma", "device": " --device " + lab.AdapterDevice} {
		runOnAdapters(t, dir, out, glance+flag).want(t, 2, "got no answer", "traffic class 106")
	}
	checked := mpibench(t, dir, "check", "--hosts", "n1,n2", "--out", "check")
	if r := saved(t, dir, "check"); r.Scan.Path != results.PathTCP || !strings.Contains(checked.stdout, warning) {
		t.Errorf("check measured %s, and said:\n%s", r.Scan.Path, checked.stdout)
	}
}

// One queue pair reaches less than half of what the ports should carry.
func TestCheckRetestsWithSeveralQueuePairs(t *testing.T) {
	if !lab.InCluster(t, lab.Cluster{Hosts: 2}) {
		return
	}
	lab.GiveAdapters(t, lab.Adapters["ndr"].With("gbit=1 queue_pair_gbit=0.2"), "n1", "n2")
	dir := t.TempDir()
	checked := mpibench(t, dir, "check", "--hosts", "n1,n2", "--out", "out", "--min-bandwidth", "400Mbit/s")
	pairs := saved(t, dir, "out").Pairs
	faster := func(p results.Pair) bool { return p.Retest && p.QueuePairs > 1 && p.BandwidthMBPerS > 25 }
	if pairs[0].QueuePairs != 1 || !slices.ContainsFunc(pairs, faster) {
		t.Errorf("measured %+v", pairs)
	}
	t.Log(checked.stdout)
}
