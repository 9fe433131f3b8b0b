//go:build cgo

package mpi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/mpibench/mpibench/internal/lab"
	"github.com/mpibench/mpibench/internal/schedule"
	"github.com/mpibench/mpibench/internal/transport"
	_ "github.com/mpibench/mpibench/probes" // registers the built-in probes
)

// rank is this test binary, started by a launcher as "BINARY rank PART RANKS LIBRARY".
type rank struct {
	transport.Config
	transport.Batcher
	memory []byte
}

var parts = map[string]func(rank) error{"probes": runProbes, "signals": takeSignals, "truncation": truncate}

func TestMain(m *testing.M) {
	if len(os.Args) != 5 || os.Args[1] != "rank" {
		os.Exit(m.Run())
	}
	if err := play(parts[os.Args[2]], os.Args[3], os.Args[4]); err != nil {
		fmt.Println("failed:", err)
		os.Exit(1)
	}
}

func play(part func(rank) error, ranks, override string) error {
	runtime.LockOSThread()
	var r rank
	r.Ranks, _ = strconv.Atoi(ranks)
	r.Rank, _ = strconv.Atoi(cmp.Or(os.Getenv("OMPI_COMM_WORLD_RANK"), os.Getenv("PMI_RANK"), os.Getenv("PMIX_RANK")))
	library, err := Find("", strings.TrimPrefix(override, "="))
	if err != nil {
		return err
	}
	t, about, err := Open(r.Config, library)
	if err != nil {
		return err
	}
	r.Batcher = t.(transport.Batcher)
	if r.memory, err = t.Allocate(32 << 20); err != nil {
		return err
	}
	if err := part(r); err != nil {
		return err
	}
	fmt.Printf("passed: %s in %s with %v\n", about.Version, about.Library, about.Variables)
	return t.Close()
}

func startRanks(t *testing.T, m lab.MPI, ranks int, part, library string) string {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	n := strconv.Itoa(ranks)
	command := lab.OnLoopback(t, m.Launcher, "-n", n, os.Args[0], "rank", part, n, "="+library)
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.WaitDelay = 10 * time.Second
	output, _ := cmd.CombinedOutput() // the ranks' own words tell
	t.Logf("%s:\n%s", m.Name, output)
	return string(output)
}

func runProbes(r rank) error {
	for _, probe := range schedule.Probes() {
		spec := schedule.Spec{Rank: r.Rank, Hosts: make([]int, r.Ranks), Style: schedule.Library, Window: min(probe.Window, 5), Distinct: true}
		if probe.OneSided || !slices.Contains(probe.Participants(spec.Hosts), r.Rank) {
			continue
		}
		for _, size := range []int{0, 5, 4005, 1_200_005} {
			spec.Size = max(probe.MinSize, size-size%max(probe.SizeStep, 1))
			if err := r.verify(probe.Schedule(spec), probe.Fenced); err != nil {
				return fmt.Errorf("%s, %d B: %w", probe.Name, spec.Size, err)
			}
		}
	}
	return nil
}

func (r rank) verify(s schedule.Schedule, fenced bool) error {
	s.Fill(r.memory, r.Ranks)
	var progress atomic.Uint64
	each := make([]time.Duration, 2)
	elapsed, err := r.Run(transport.Batch{Steps: s.Steps, Iterations: len(each), Fenced: fenced, Each: each, Progress: &progress})
	if err != nil {
		return err
	}
	if elapsed != each[0]+each[1] || slices.Min(each) < 0 || progress.Load() < 2 {
		return fmt.Errorf("elapsed %v, each %v, progress %d", elapsed, each, progress.Load())
	}
	return s.Check(r.memory, r.Ranks)
}

func TestEveryTwoSidedProbeDeliversItsPayload(t *testing.T) {
	t.Setenv("UCX_LOG_LEVEL", "error")
	for _, m := range lab.MPIs(t) {
		for _, ranks := range []int{2, 3} {
			output := startRanks(t, m, ranks, "probes", "")
			if strings.Count(output, "passed: "+m.Version) != ranks || !strings.Contains(output, "UCX_LOG_LEVEL:error") {
				t.Errorf("%s did not pass on %d ranks, with its variables", m.Name, ranks)
			}
		}
	}
}

// takeSignals needs Go's handlers for the signals that UCX and MPICH take over.
func takeSignals(rank) (err error) {
	caught := make(chan os.Signal, 1)
	for _, s := range []syscall.Signal{syscall.SIGHUP, syscall.SIGUSR1} {
		signal.Notify(caught, s)
		if err := syscall.Kill(os.Getpid(), s); err != nil {
			return err
		}
		<-caught
	}
	defer func() {
		if recover() == nil {
			err = errors.New("no panic")
		}
	}()
	var none *atomic.Uint64
	none.Add(1)
	return nil
}

func TestGoKeepsItsSignalHandlers(t *testing.T) {
	for _, m := range lab.MPIs(t) {
		if strings.Count(startRanks(t, m, 2, "signals", ""), "passed: ") != 2 {
			t.Errorf("%s failed", m.Name)
		}
	}
}

// truncate sends a window whose second message is longer than its receive.
func truncate(r rank) error {
	steps := []schedule.Step{{Op: schedule.Send, Peer: 1, Length: 8}, {Op: schedule.Send, Peer: 1, Length: 16}}
	if r.Rank == 1 {
		steps = []schedule.Step{{Op: schedule.Receive, Length: 8}, {Op: schedule.Receive, To: 64, Length: 8}}
	}
	_, err := r.Run(transport.Batch{Steps: steps, Iterations: 1})
	return err
}

func TestAnMPIErrorNamesTheCallThePeerAndTheCause(t *testing.T) {
	for _, m := range lab.MPIs(t) {
		output := startRanks(t, m, 2, "truncation", "")
		if !strings.Contains(output, "failed: rank 0: MPI_Waitall failed: ") || !strings.Contains(output, "truncated") {
			t.Errorf("%s gave no such error", m.Name)
		}
	}
}

func TestTheStandardABI(t *testing.T) {
	m := lab.StandardABI(t)
	for part, want := range map[string]string{
		"probes":     "passed: MPICH 5",
		"signals":    "passed: MPICH 5",
		"truncation": "failed: rank 0: MPI_Waitall failed: ",
	} {
		output := startRanks(t, m, 2, part, m.Library)
		if !strings.Contains(output, want) || strings.Contains(output, "failed") != strings.Contains(output, "truncated") {
			t.Errorf("%s did not print %q", part, want)
		}
	}
	if library, err := inspect(m.Library); err != nil || library.family != mpich {
		t.Errorf("the library's family is %q (%v), want MPICH", library.family, err)
	}
}

func TestOpenRefusesWhatItCannotUse(t *testing.T) {
	for library, want := range map[string]string{"/no/libmpi.so": "No such file", "libm.so.6": "it has no MPI_"} {
		if _, _, err := Open(transport.Config{Ranks: 2}, library); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %q", library, err, want)
		}
	}
}

func TestSchedulesBecomeOSUsCalls(t *testing.T) {
	for _, c := range []struct {
		probe string
		size  int
		want  string
	}{
		{"latency", 8, "Send Recv"},
		{"bandwidth", 8, "Isend Isend Isend Waitall Recv"},
		{"bandwidth", waitBytes / 2, "Isend Isend Isend Waitall Waitall Recv"},
		{"reduce-scatter", 8, "Reduce_scatter"},
		{"iallreduce", 8, "Iallreduce computing Wait"},
		{"write-latency", 8, "Put Win_flush Put Win_flush"},
		{"read-bandwidth", 8, "Get Get Get Win_flush"},
	} {
		probe, _ := schedule.Find(c.probe)
		spec := schedule.Spec{Hosts: []int{0, 0}, Style: schedule.Library, Size: c.size, Window: min(probe.Window, 3)}
		p, err := compile(transport.Batch{Steps: probe.Schedule(spec).Steps, Compute: 1}, 0, 2)
		if err != nil {
			t.Fatal(err)
		}
		var names []string
		for _, call := range p.calls {
			names = append(names, strings.TrimPrefix(string(call.function), "MPI_"))
		}
		if got := strings.Join(names, " "); got != c.want {
			t.Errorf("%s: got %s, want %s", c.probe, got, c.want)
		}
	}
	for _, step := range []schedule.Step{{Op: schedule.Watch}, {Op: schedule.Alltoallv, Length: 1 << 30}, {Op: schedule.Send, Length: 2 << 30}} {
		if _, err := compile(transport.Batch{Steps: []schedule.Step{step}}, 0, 2); err == nil {
			t.Errorf("%+v was not refused", step)
		}
	}
}
