package e2e

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/mpibench/mpibench/internal/lab"
	"github.com/mpibench/mpibench/probes"
	"github.com/mpibench/mpibench/results"
)

// runHere makes a short run on this host, and returns its result.
func runHere(t *testing.T, flags string) *results.Result {
	t.Helper()
	dir := t.TempDir()
	mpibench(t, dir, strings.Fields("run --repeats 1 --budget 300ms --out out "+flags)...).want(t, 0)
	return saved(t, dir, "out")
}

func warned(r *results.Result, code string) bool {
	return slices.ContainsFunc(r.Warnings, func(f results.Finding) bool { return f.Code == code })
}

func TestRunWithNoArguments(t *testing.T) {
	dir := t.TempDir()
	mpibench(t, dir, "run").want(t, 0, "Latency", "Bandwidth", "Saved in mpibench-results")
	folders, _ := filepath.Glob(filepath.Join(dir, "mpibench-results", "*"))
	if len(folders) != 1 {
		t.Fatalf("made the folders %v", folders)
	}
	for _, pattern := range []string{"report.html", "*.svg", "*.png"} {
		if files, _ := filepath.Glob(filepath.Join(folders[0], pattern)); len(files) == 0 {
			t.Errorf("saved no %s", pattern)
		}
	}
	r := saved(t, folders[0])
	if !r.Complete || r.Kind != results.KindRun || r.Plan.Scenario != "quick" || len(r.Hosts) != 1 {
		t.Errorf("complete %v, kind %s, plan %+v", r.Complete, r.Kind, r.Plan)
	}
	for i, launch := range r.Launches {
		if want := r.Plan.Paths[i%len(r.Plan.Paths)]; launch.Path != want {
			t.Errorf("launch %d is on %s, and interleaving wants %s", i, launch.Path, want)
		}
		for _, rank := range launch.Ranks {
			if rank.PeakMemory == 0 || rank.PeakMemory > 100e6 || launch.Path == results.PathTCP && rank.Address != "127.0.0.1" {
				t.Errorf("launch %d: %+v", i, rank)
			}
		}
	}
	for _, p := range r.Points {
		figure, _ := p.Figure()
		if _, hasCPU := p.CPUMicroseconds(); p.Status == results.StatusOK && (figure.Launches != 3 || figure.Value <= 0 || !hasCPU) {
			t.Errorf("%s %s at %d: %+v, CPU %v", p.Path, p.Probe, p.Size, figure, hasCPU)
		}
		if _, hasTail := p.TailMicroseconds(0.5); p.Probe == "latency" && p.Size == 8 && !hasTail {
			t.Errorf("%s has no tail", p.Path)
		}
	}
}

func TestRunEveryProbeOnMoreRanksThanCPUs(t *testing.T) {
	var names []string
	for _, name := range probes.Names() {
		if info, _ := probes.Describe(name); !info.OneSided {
			names = append(names, name)
		}
	}
	r := runHere(t, "--path shm,tcp,auto --ranks 9 --iterations 2 --window 4 --sizes 8,40KiB --cpus 0 --probe "+strings.Join(names, ","))
	algorithms := map[string]bool{}
	for _, p := range r.Points {
		algorithms[p.Algorithm] = true
		want := map[string]int{"latency": 2, "bandwidth": 2, "bibandwidth": 2, "message-rate": 8, "multi-latency": 8}[p.Probe]
		if want == 0 {
			want = 9
		}
		if p.Ranks != want || p.Wait != results.WaitYield || len(p.Samples) != 1 || p.Samples[0].Iterations != 2 || p.Window != 0 && p.Window != 4 {
			t.Errorf("%+v", p)
		}
	}
	const withoutSizes = 2 // barrier and ibarrier
	if want := 3 * (2*len(names) - withoutSizes); len(r.Points) != want || !warned(r, "oversubscribed-cpus") {
		t.Errorf("%d points of %d, with the warnings %+v", len(r.Points), want, r.Warnings)
	}
	for _, name := range []string{"recursive-doubling", "ring", "bruck", "pairwise", "binomial", "scatter-allgather"} {
		if !algorithms[name] {
			t.Errorf("%s did not run: %v", name, algorithms)
		}
	}
}

func TestRunStreamsAndBlocking(t *testing.T) {
	r := runHere(t, "--path tcp --probe latency,bandwidth --sizes 1KiB --streams 3 --wait block --label rack=a=1")
	latency, bandwidth := r.Points[0], r.Points[1]
	if latency.Streams != 1 || bandwidth.Streams != 3 || bandwidth.Messages != 3*64 || bandwidth.Wait != results.WaitBlock || r.Labels["rack"] != "a=1" {
		t.Errorf("latency %+v\nbandwidth %+v\nlabels %v", latency, bandwidth, r.Labels)
	}
	// The payload that the figure counts must have crossed the interface.
	i := slices.IndexFunc(r.Launches[0].Counters, func(c results.Counter) bool { return c.Device == "lo" && c.Name == "tx_bytes" })
	if claimed := uint64(bandwidth.Samples[0].Iterations) * 3 * 64 * 1024; i < 0 || r.Launches[0].Counters[i].Value < claimed {
		t.Errorf("%d bytes were timed, and the counters are %+v", claimed, r.Launches[0].Counters)
	}
}

func TestRunPrintsOnlyResultsOnStdout(t *testing.T) {
	args := strings.Fields("run --path shm --probe latency --sizes 0,8 --repeats 2 --budget 200ms --format")
	rows, err := csv.NewReader(strings.NewReader(mpibench(t, t.TempDir(), append(args, "csv")...).want(t, 0).stdout)).ReadAll()
	const contract = "probe,path,ranks,size_bytes,value,unit,low,high,launches,hosts,streams,wait,result"
	if err != nil || len(rows) != 3 || !strings.HasPrefix(strings.Join(rows[0], ","), contract) || rows[2][3] != "8" || rows[2][8] != "2" {
		t.Errorf("got %v, %v", rows, err)
	}
	if text := mpibench(t, t.TempDir(), append(args, "json")...).want(t, 0).stdout; !json.Valid([]byte(text)) {
		t.Errorf("not JSON: %s", text)
	}
}

func TestRunRefusesBeforeMeasuring(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{"taken/result.json": "{}", "bad.yaml": "probes:\n  latnecy: 8\n"} {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil || os.WriteFile(path, []byte(text), 0o644) != nil {
			t.Fatal("cannot write", path)
		}
	}
	for flags, want := range map[string]string{
		"--out taken":                    "never overwritten",
		"--out bad.yaml/out":             "cannot write to bad.yaml/out",
		"bad.yaml":                       "latnecy",
		"--path pigeon":                  "--path",
		"--label rack":                   "name=value",
		"--cpus 1000":                    "--cpus",
		"--threshold 5":                  "--baseline",
		"--path rdma --device none-such": "path rdma",
		"--probe alltoall --sizes 1GiB --ranks 99": "memory",
	} {
		if got := mpibench(t, dir, strings.Fields("run "+flags)...).want(t, 2, want); got.stdout != "" {
			t.Errorf("%s printed %s", flags, got.stdout)
		}
	}
	mpibench(t, dir, "run", "--dry-run").want(t, 0, "nothing was measured", "latency", "shm")
	if left, _ := filepath.Glob(filepath.Join(dir, "mpibench-results", "*")); len(left) > 0 {
		t.Errorf("left %v", left)
	}
}

func TestRunOnASlowLinkShrinksWindowsAndSkips(t *testing.T) {
	lab.NeedRoot(t)
	lab.Need(t, "ip", "tc")
	dir := t.TempDir()
	script := fmt.Sprintf("ip link set lo up mtu 1500 && tc qdisc add dev lo root tbf rate 40mbit burst 16k latency 50ms && exec %s run %s",
		lab.Binary(t), "--path tcp --probe bandwidth --sizes 1KiB,64KiB,64MiB --repeats 2 --budget 4s --wait block --out out")
	start(t, dir, "unshare", "--net", "sh", "-c", script).wait().want(t, 0, "--budget")
	r := saved(t, dir, "out")
	small, shrunk, skipped := r.Points[0], r.Points[1], r.Points[2]
	if small.Window != 64 || shrunk.Window >= 64 || len(shrunk.Samples) != 2 || skipped.Status != results.StatusSkipped || !r.Complete {
		t.Errorf("got %+v", r.Points)
	}
}

func TestRunWarnsWhenLaunchingLeavesNoBudget(t *testing.T) {
	mpibench(t, t.TempDir(), strings.Fields("run --path shm --probe latency --sizes 8 --repeats 2 --budget 1ms")...).
		want(t, 0, "left only 1ms for 2 of 2 samples", "Raise --budget")
}

// A busy machine only makes wake-ups rarer. Unquieted, Go's runtime has over 100 a second.
func TestRuntimeSeldomInterruptsARank(t *testing.T) {
	p := start(t, t.TempDir(), lab.Binary(t), strings.Fields("run --path shm --probe latency --sizes 8 --iterations 1000000000 --wait spin")...)
	defer p.wait()
	defer func() { _ = p.Process.Signal(os.Interrupt) }()
	rank := 0
	await(t, "a rank that is timing", func() bool {
		for pid, line := range offspring(p.Process.Pid) {
			if strings.HasSuffix(line, " worker 0") {
				rank = pid
			}
		}
		const userTicks = 13 // of 10 ms
		stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", rank))
		fields := strings.Fields(string(stat))
		if len(fields) <= userTicks {
			return false
		}
		ticks, _ := strconv.Atoi(fields[userTicks])
		return ticks > 30
	})
	began, before := time.Now(), sleeps(rank)
	time.Sleep(time.Second)
	if rate := float64(sleeps(rank)-before) / time.Since(began).Seconds(); before == 0 || rate > 50 {
		t.Errorf("the rank's threads slept %d times in starting, and then %.0f times a second", before, rate)
	}
}

// sleeps counts how often the threads of a process have given up the CPU.
func sleeps(pid int) (total int) {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/status", pid))
	for _, path := range threads {
		status, _ := os.ReadFile(path)
		_, count, _ := strings.Cut(string(status), "\nvoluntary_ctxt_switches:")
		var n int
		_, _ = fmt.Sscan(count, &n)
		total += n
	}
	return total
}
