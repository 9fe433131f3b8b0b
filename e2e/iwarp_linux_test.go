//go:build cgo

package e2e

import (
	"slices"
	"strings"
	"testing"

	"github.com/mpibench/mpibench/internal/judge/health"
	"github.com/mpibench/mpibench/internal/lab"
	"github.com/mpibench/mpibench/results"
)

// The links are so slow that the guests' CPUs hardly matter.
const (
	iwarpShape  = "root netem rate 16mbit"
	iwarpMBPerS = 2
)

func TestIWARPBetweenGuests(t *testing.T) {
	if !lab.InGuestPair(t, lab.SoftIWARP, lab.TwoRails) {
		return
	}
	shape := "tc qdisc add dev eth0 " + iwarpShape + "; tc qdisc add dev eth1 " + iwarpShape
	lab.OnGuest(t, shape+"; ssh g2 '"+shape+"'")
	t.Run("run", iwarpRunsOnTheNamedRail)
	t.Run("missing parts", iwarpNamesMissingParts)
	t.Run("check", iwarpCheckNamesTheDelayedRail)
}

func iwarpRunsOnTheNamedRail(t *testing.T) {
	if s := fabricSurvey(t); s.Active != "software iWARP" || s.RDMA == nil || s.RDMA.Address != "192.0.2.1" {
		t.Errorf("chose %+v on %s: %s", s.RDMA, s.Active, s.RDMAProblem)
	}
	dir := t.TempDir()
	t.Log(mpibench(t, dir, strings.Fields("run --hosts g1,g2 --out out --device siw1 --sizes 16KiB --repeats 1 --budget 20s "+
		"--probe bandwidth,write-bandwidth,read-latency,fetch-add-latency --iterations 2 --window 4 --wait block --timeout 1m")...).
		want(t, 0, "iWARP", "siw1 of g1 has no atomic operations").stdout)
	r := saved(t, dir, "out")
	for _, probe := range []string{"bandwidth", "write-bandwidth", "read-latency"} {
		i := slices.IndexFunc(r.Points, func(p results.Point) bool { return p.Probe == probe && p.Path == results.PathRDMA })
		if i < 0 {
			t.Fatalf("%s was not measured over RDMA", probe)
		}
		figure, measured := r.Points[i].Figure()
		if !measured || r.Points[i].Unit == results.MBPerSecond && figure.Value > iwarpMBPerS {
			t.Errorf("%s reads %+v on a link of %d MB/s: %s", probe, figure, iwarpMBPerS, r.Points[i].Reason)
		}
	}
	r.Launches = slices.DeleteFunc(r.Launches, func(l results.Launch) bool { return l.Path != results.PathRDMA })
	if used := r.Launches[0].Ranks[1].RDMA; !used.IWARP || used.Address != "198.51.100.2" || !used.Tuning.ConnectionManager {
		t.Errorf("saved %+v", used)
	}
	const timedBytes = 2 * 2 * 4 * 16 << 10
	if named, other := rdmaCounted(r, "g1", "eth1", "tx_bytes"), rdmaCounted(r, "g1", "eth0", "tx_bytes"); named < timedBytes || other > named/2 {
		t.Errorf("the named rail sent %d bytes, and the other %d", named, other)
	}
}

func iwarpNamesMissingParts(t *testing.T) {
	for _, c := range []struct{ remove, restore, want string }{
		{"mv /usr/lib/x86_64-linux-gnu/librdmacm.so.1 /run", "mv /run/librdmacm.so.1 /usr/lib/x86_64-linux-gnu", "install librdmacm1"},
		{"ip address del 198.51.100.1/24 dev eth1", "ip address add 198.51.100.1/24 dev eth1", "has no IP address; give eth1 one"},
	} {
		lab.OnGuest(t, c.remove)
		got := mpibench(t, t.TempDir(), "fabric", "--device", "siw1")
		lab.OnGuest(t, c.restore)
		t.Log(got.want(t, 2, c.want).stderr)
	}
}

func iwarpCheckNamesTheDelayedRail(t *testing.T) {
	lab.OnGuest(t, "tc qdisc change dev eth1 "+iwarpShape+" delay 60ms")
	// A retest's eight connections would each take some round trips to make.
	v := checkJSON(t, checkStart(t, t.TempDir(), "--hosts", "g1,g2", "--wait", "block", "--queue-pairs", "1").
		wait().want(t, 1, "over rdma"))
	named := false
	for _, f := range v.Findings {
		t.Log(f.Severity, f.Code, f.Message)
		named = named || f.Code == health.HighLatency && strings.Contains(f.Message, "g1:siw1:1")
		if f.Code == "verbs-unusable" || f.Severity == results.SeverityFail && strings.Contains(f.Message, "siw0:1") {
			t.Errorf("a sound part is blamed: %s", f.Message)
		}
	}
	if !named {
		t.Error("the delayed rail is not named")
	}
}
