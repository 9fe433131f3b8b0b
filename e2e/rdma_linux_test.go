//go:build cgo

package e2e

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/mpibench/mpibench/internal/lab"
	"github.com/mpibench/mpibench/results"
)

// rdmaRun is the arguments of a run between the guest's two devices, which saves in "out".
func rdmaRun(flags string) []string {
	return strings.Fields("run --path rdma --device rxe0,rxe1 --out out " + flags)
}

const rdmaGlance = "--probe latency --sizes 8 --repeats 1 --iterations 10 --wait block --budget 2s"

func TestRDMAInGuest(t *testing.T) {
	if !lab.InGuest(t) {
		return
	}
	t.Run("no other flag", rdmaNeedsNoOtherFlag)
	t.Run("one-sided, streams and blocking", rdmaOneSidedStreamsAndBlocking)
	t.Run("delay", rdmaShowsDelay)
	t.Run("ordinary user", rdmaAsOrdinaryUser)
	t.Run("missing parts", rdmaNamesMissingParts)
	t.Run("loss in mid-run", rdmaEndsOnLoss)
}

// rdmaCounted returns how much a port's counter rose over a run.
func rdmaCounted(r *results.Result, host, port, name string) (sum uint64) {
	for _, launch := range r.Launches {
		for _, c := range launch.Counters {
			if c.Host == host && c.Device == port && c.Name == name {
				sum += c.Value
			}
		}
	}
	return sum
}

// rdmaMeasured stops the test unless the run is complete, and each probe has a figure.
func rdmaMeasured(t *testing.T, r *results.Result, probes ...string) {
	t.Helper()
	for _, probe := range probes {
		if !r.Complete || !slices.ContainsFunc(r.Points, func(p results.Point) bool {
			_, ok := p.Figure()
			return ok && p.Probe == probe
		}) {
			t.Fatalf("no figure for %s in a run with complete=%v: %+v", probe, r.Complete, r.Points)
		}
	}
}

func rdmaNeedsNoOtherFlag(t *testing.T) {
	dir := t.TempDir()
	mpibench(t, dir, rdmaRun("")...).want(t, 0, "software")
	r := saved(t, dir, "out")
	for _, p := range r.Points { // a starved guest can run out of budget, and must then say so
		if _, measured := p.Figure(); !r.Complete || !measured && !strings.Contains(p.Reason, "budget") {
			t.Errorf("%s at %d bytes has no figure, in a run with complete=%v: %s", p.Probe, p.Size, r.Complete, p.Reason)
		}
	}
	for rank, device := range []string{"rxe0", "rxe1"} {
		choice := r.Launches[0].Ranks[rank].RDMA
		if choice.Device != device || choice.MTU != 4096 || !choice.Software || !strings.HasSuffix(choice.GID, "192.0.2."+strconv.Itoa(rank+1)) {
			t.Errorf("rank %d chose %+v", rank, choice)
		}
		for _, name := range []string{"sent_pkts", "rcvd_pkts"} {
			kernel, err := strconv.ParseUint(lab.OnGuest(t, "cat /sys/class/infiniband/"+device+"/ports/1/hw_counters/"+name), 10, 64)
			if recorded := rdmaCounted(r, "localhost", device+":1", name); err != nil || recorded == 0 || recorded > kernel {
				t.Errorf("%s's %s rose by %d in the result, and to %d in the kernel (%v)", device, name, recorded, kernel, err)
			}
		}
	}
}

func rdmaOneSidedStreamsAndBlocking(t *testing.T) {
	probes := []string{"latency", "bandwidth", "write-bandwidth", "read-latency", "read-bandwidth"}
	dir := t.TempDir()
	mpibench(t, dir, rdmaRun("--probe "+strings.Join(probes, ",")+" --sizes 16KiB --repeats 1 --iterations 3 --window 8 --budget 2s "+
		"--streams 2 --wait block --service-level 3 --traffic-class 106 --gid-index 1")...).want(t, 0)
	r := saved(t, dir, "out")
	rdmaMeasured(t, r, probes...)
	for _, p := range r.Points {
		if p.Wait != results.WaitBlock || p.Unit == results.MBPerSecond && p.Streams != 2 {
			t.Errorf("%s had %d streams that %s", p.Probe, p.Streams, p.Wait)
		}
	}
}

// The fastest round trips are compared, since a busy machine can only slow the others.
// One more crossing of the delayed wire would give 5,000 us.
func rdmaShowsDelay(t *testing.T) {
	lab.Need(t, "ib_send_lat")
	lab.OnGuest(t, "tc qdisc add dev va root netem delay 5ms")
	defer lab.OnGuest(t, "tc qdisc del dev va root")
	dir := t.TempDir()
	mpibench(t, dir, rdmaRun("--probe latency --sizes 8 --repeats 1 --budget 6s --iterations 100 --wait block")...).want(t, 0)
	point := saved(t, dir, "out").Points[0]
	mean, _ := point.Figure()
	fastest, _ := point.TailMicroseconds(0.01)

	const tMinColumn = 2
	row := lab.OnGuest(t, lab.Source("internal/lab/guest/perftest")+" ib_send_lat --events -s 8 -n 100 2>/dev/null | grep '^ 8 '")
	theirs, err := strconv.ParseFloat(strings.Fields(row)[tMinColumn], 64)
	t.Logf("mpibench: %+v, at best %.0f us; ib_send_lat: %s", mean, fastest, row)
	if err != nil || min(fastest, theirs) < 2400 || max(fastest, theirs) > 4500 {
		t.Errorf("at best %.0f us, and perftest %.0f us (%v); want 2,500 us and a little", fastest, theirs, err)
	}
}

func rdmaAsOrdinaryUser(t *testing.T) {
	run := func(memlock, flags string) outcome {
		dir := lab.OnGuest(t, "dir=$(mktemp -d); chmod 777 $dir; echo $dir")
		user := []string{"--memlock=" + memlock, "setpriv", "--reuid=65534", "--regid=65534", "--clear-groups", lab.Binary(t)}
		return start(t, dir, "prlimit", append(user, rdmaRun(flags+" --timeout 1m")...)...).wait()
	}
	t.Log(run("65536:65536", "").want(t, 2, "iB of locked memory", "the memlock limit is 64 KiB", "memlock unlimited", "limits.conf").stderr)
	// The soft limit is raised.
	run("4096:8388608", "--probe write-latency --sizes 8 --repeats 1 --iterations 10 --wait yield --budget 2s").want(t, 0, "Latency (us)")

	lab.OnGuest(t, "chmod 600 /dev/infiniband/uverbs*")
	defer lab.OnGuest(t, "chmod 666 /dev/infiniband/uverbs*")
	t.Log(run("8388608", rdmaGlance).want(t, 2, "permission denied", "/dev/infiniband/uverbs").stderr)
}

func rdmaNamesMissingParts(t *testing.T) {
	for part, want := range map[string]string{
		"/usr/lib/*/libibverbs.so.1": "install libibverbs1",
		"/etc/libibverbs.d/rxe.*":    "ibverbs-providers",
		"/dev/infiniband":            "modprobe ib_uverbs",
	} {
		path := lab.OnGuest(t, "echo "+part)
		hidden := filepath.Join(filepath.Dir(filepath.Dir(path)), "hidden")
		lab.OnGuest(t, "mv "+path+" "+hidden)
		got := mpibench(t, t.TempDir(), rdmaRun(rdmaGlance)...)
		lab.OnGuest(t, "mv "+hidden+" "+path)
		t.Log(got.want(t, 2, want).stderr)
	}
}

func rdmaEndsOnLoss(t *testing.T) {
	dir := t.TempDir()
	run := start(t, dir, lab.Binary(t), rdmaRun("--probe latency --sizes 8:1KiB:+8 --repeats 1 --budget 10m --iterations 500")...)
	awaitPoint(t, dir, "out")
	lab.OnGuest(t, "tc qdisc add dev va root netem loss 100%")
	defer lab.OnGuest(t, "tc qdisc del dev va root")
	cut := time.Now()
	// The adapter's own error shows that it came before the watchdog's timeout.
	got := run.wait().want(t, 2, "rank 0", "rank 1", "rxe0:1", "rxe1:1", "retry counter exceeded")
	t.Logf("after %v: %s", time.Since(cut), got.stderr)
	if r := saved(t, dir, "out"); r.Complete || len(r.Points) == 0 {
		t.Errorf("saved complete=%v with %d points", r.Complete, len(r.Points))
	}
}

func TestRDMABetweenGuests(t *testing.T) {
	if !lab.InGuestPair(t) {
		return
	}
	for name, flags := range map[string]string{
		"rdma": "--path rdma", "auto": "--path auto --ranks-per-host 2", "rdma_cm": "--path rdma --rdma-cm",
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			t.Log(mpibench(t, dir, strings.Fields("run --hosts g1,g2 --out out --probe latency,bandwidth,allreduce --sizes 8,64KiB "+
				"--repeats 1 --iterations 3 --window 4 --budget 2s --wait block --timeout 1m "+flags)...).want(t, 0, "software").stdout)
			r := saved(t, dir, "out")
			rdmaMeasured(t, r, "latency", "bandwidth", "allreduce")
			for _, p := range r.Points {
				if p.Hosts != 2 || p.Carrier.Network != results.PathRDMA {
					t.Errorf("%s ran on %d hosts, over %+v", p.Probe, p.Hosts, p.Carrier)
				}
			}
			if used := r.Launches[0].Ranks[0].RDMA; used.Tuning.ConnectionManager != (name == "rdma_cm") ||
				used.MTU != 4096 || used.GIDType != "RoCE v2" || used.Tuning.TrafficClass != 106 {
				t.Errorf("saved %+v", used)
			}
			const leastPackets = 3 * 4 * 64 / 4 // the timed bandwidth at 64 KiB, in packets of 4 KiB
			if sent, received := rdmaCounted(r, "g1", "rxe0:1", "sent_pkts"), rdmaCounted(r, "g2", "rxe0:1", "rcvd_pkts"); min(sent, received) < leastPackets {
				t.Errorf("g1 sent %d packets, and g2 received %d", sent, received)
			}
		})
	}
}

func TestRDMAWhereThereIsNone(t *testing.T) {
	if devices, _ := filepath.Glob("/sys/class/infiniband/*"); len(devices) > 0 {
		t.Skip("this host has RDMA devices")
	}
	mpibench(t, t.TempDir(), strings.Fields("run --path rdma "+rdmaGlance)...).want(t, 2, "no RDMA device")
	mpibench(t, t.TempDir(), strings.Fields("run "+rdmaGlance)...).want(t, 0, "no RDMA device")
}
