package paths

import (
	"errors"
	"strings"
	"testing"

	"github.com/mpibench/mpibench/internal/judge/carrier"
	"github.com/mpibench/mpibench/internal/schedule"
	"github.com/mpibench/mpibench/internal/transport"
	"github.com/mpibench/mpibench/results"
)

func TestADefaultFallsBackButAPathThatWasAskedForDoesNot(t *testing.T) {
	noAdapter := errors.New("no adapter")
	onlySockets := func(d *transport.Driver) error {
		if d.Choose != nil {
			return noAdapter
		}
		return nil
	}
	all, err := TryDefaults(nil, results.Network{}, true, func(*transport.Driver) error { return nil })
	if err != nil || all.Usable[0].Path != results.PathShm || all.Best().Path != results.PathRDMA {
		t.Errorf("with everything usable, got %+v, %v", all, err)
	}
	some, err := TryDefaults(nil, results.Network{}, false, onlySockets)
	if err != nil || len(some.Usable) != 1 || some.Best().Path != results.PathTCP || !errors.Is(some.Unusable[0].Why, noAdapter) {
		t.Errorf("between hosts without adapters, got %+v, %v", some, err)
	}
	if _, err := TryDefaults(nil, results.Network{Devices: []string{"mlx5_0"}}, false, onlySockets); !errors.Is(err, noAdapter) {
		t.Errorf("with --device, got %v", err)
	}
}

func TestVerdictsKnowWhichPathsAreLibraries(t *testing.T) {
	for _, d := range All {
		if carrier.IsLibrary(d.Path) != d.Library {
			t.Errorf("%s: its driver and carrier.IsLibrary disagree", d.Path)
		}
	}
}

func TestWhichPathsCanRunWhichSteps(t *testing.T) {
	for op, want := range map[schedule.Op]string{
		schedule.Send: "shm tcp rdma mpi auto", schedule.Reduce: "shm tcp rdma auto", schedule.Read: "rdma mpi",
		schedule.FetchAdd: "rdma",
	} {
		var got []string
		for _, path := range []results.Path{"shm", "tcp", "rdma", "mpi", "auto"} {
			if Find(path).CanRun([]schedule.Step{{Op: schedule.Wait}, {Op: op}}) == nil {
				got = append(got, string(path))
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("operation %d runs on %v, want %s", op, got, want)
		}
	}
}
