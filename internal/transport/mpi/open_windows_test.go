package mpi

import (
	"bytes"
	"errors"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/mpibench/mpibench/internal/schedule"
	"github.com/mpibench/mpibench/internal/transport"
)

// One rank needs no launcher, and whatever it sends to all ranks arrives in its own memory.
func TestOneRankOfMSMPI(t *testing.T) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	library, err := Find("", "")
	if err != nil {
		t.Skip(err)
	}
	t.Setenv("msmpi_disable_nd", "1")
	early := LibraryVersion(library)
	rank, about, err := Open(transport.Config{Ranks: 1}, library)
	if err != nil {
		t.Fatal(err)
	}
	if !strings.HasPrefix(about.Version, "Microsoft MPI 10.") || about.Version != early ||
		about.Variables["MSMPI_DISABLE_ND"] != "1" {
		t.Errorf("got %+v, and before MPI_Init %q", about, early)
	}
	const size = 300_000
	memory, err := rank.Allocate(4 * size)
	if err != nil {
		t.Fatal(err)
	}
	run := rank.(transport.Batcher).Run
	collective := func(op schedule.Op) []schedule.Step { return []schedule.Step{{Op: op, To: size, Length: size}} }
	for name, steps := range map[string][]schedule.Step{
		"a window": {
			{Op: schedule.Receive, To: size, Length: 8}, {Op: schedule.Receive, To: size + 8, Length: size - 8},
			{Op: schedule.Send, Length: 8}, {Op: schedule.Send, From: 8, Length: size - 8}, {Op: schedule.Wait},
		},
		"reduce": collective(schedule.ReduceToRoot), "allreduce": collective(schedule.Allreduce),
		"allgather": collective(schedule.Allgather), "reduce-scatter": collective(schedule.ReduceScatter),
		"alltoall": append(collective(schedule.Alltoall), collective(schedule.Broadcast)...),
	} {
		clear(memory)
		for i := range size {
			memory[i] = byte(1 + i%61) // which makes no float a NaN
		}
		var progress atomic.Uint64
		each := make([]time.Duration, 2)
		elapsed, err := run(transport.Batch{Steps: steps, Iterations: 2, Fenced: true, Each: each, Progress: &progress})
		if err != nil || elapsed != each[0]+each[1] || slices.Min(each) <= 0 || progress.Load() < 2 {
			t.Fatalf("%s: elapsed %v, each %v, progress %d, error %v", name, elapsed, each, progress.Load(), err)
		}
		if !bytes.Equal(memory[:size], memory[size:2*size]) || memory[2*size] != 0 {
			t.Errorf("%s delivered other bytes", name)
		}
	}

	tooShort := []schedule.Step{{Op: schedule.Receive, To: size, Length: 8}, {Op: schedule.Send, Length: 16}}
	_, err = run(transport.Batch{Steps: tooShort, Iterations: 1})
	if !errors.As(err, new(*transport.PeerError)) || !strings.Contains(err.Error(), "rank 0: MPI_Waitall failed: ") ||
		!strings.Contains(err.Error(), "truncated") {
		t.Errorf("a receive that is too short gave %v", err)
	}
	rank.(*world).failure = nil // one rank can finalise after a failure
	if err := rank.Close(); err != nil {
		t.Error(err)
	}
}

func TestAnOperationWithNoBindingIsRefusedWhilePlanning(t *testing.T) {
	bound := arguments[mpiAlltoall]
	delete(arguments, mpiAlltoall)
	defer func() { arguments[mpiAlltoall] = bound }()
	if err := Driver.CanRun([]schedule.Step{{Op: schedule.Send}, {Op: schedule.Wait}}); err != nil {
		t.Error(err)
	}
	if err := Driver.CanRun([]schedule.Step{{Op: schedule.Alltoall}}); err == nil {
		t.Error("it was accepted")
	}
}

func TestALibraryThatIsNotMPIIsRefused(t *testing.T) {
	if _, err := load("kernel32.dll"); err == nil || !strings.Contains(err.Error(), "it has no MPI_") {
		t.Errorf("got %v", err)
	}
}
