package workload

import (
	"bytes"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/mpibench/mpibench/internal/lab"
)

func load(t *testing.T, path string) *Workload {
	t.Helper()
	w, err := Load(path)
	if err != nil {
		t.Fatal(err)
	}
	return w
}

func codes(w *Workload) (all []string) {
	for _, f := range w.Caveats {
		all = append(all, f.Code)
	}
	return all
}

func same[T any](t *testing.T, what string, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func TestSavedProfileOfVersion1(t *testing.T) {
	w := load(t, "testdata/profile-v1.json")
	same(t, "job", []int{2, 2}, []int{w.Ranks, w.Nodes})
	if w.Name != "lmp" || w.Origin != Measured || !w.Timed || w.Wall().Round(10*time.Millisecond) != 1410*time.Millisecond || len(w.Caveats) > 0 {
		t.Errorf("got %+v", w)
	}
	bytesOf := func(traffic []Traffic) (sum int) {
		for _, t := range traffic {
			if t.Op == Send {
				sum += int(t.Count*t.Bytes*t.OffNode + 0.5)
			}
		}
		return sum
	}
	if sent := bytesOf(w.Members[0].Sent); sent < 1e7 || sent != bytesOf(w.Members[1].Received) {
		t.Errorf("rank 0 sent %d B, and rank 1 received %d", sent, bytesOf(w.Members[1].Received))
	}
}

func TestWorkloadFilesOfVersion1(t *testing.T) {
	sent := []Traffic{
		{Op: Send, Count: 60000, Bytes: 12288, AtOnce: 6, OffNode: 0.33, Ranks: 256, Placed: true},
		{Op: Send, Count: 50, Bytes: 1e6, AtOnce: 1, Ranks: 256},
	}
	for i, op := range []Op{Barrier, Broadcast, Reduce, Allreduce, Allgather, ReduceScatter, Alltoall, Gather, Scatter, Scan} {
		sent = append(sent, Traffic{Op: op, Count: float64(100 * (i + 1)), Bytes: float64(8 * i), AtOnce: 1, Ranks: 256})
	}
	sent[5].Ranks = 64
	for _, want := range []*Workload{
		{Name: "My solver", Source: "testdata/described-v1.yaml", Origin: Supplied, Ranks: 256, Nodes: 8,
			Members: []Rank{{Compute: time.Hour, MPI: 3 * time.Minute, Sent: sent}}},
		{Name: "timed-v1", Source: "testdata/timed-v1.yaml", Origin: Supplied, Ranks: 8, Nodes: 4, Timed: true, Unsized: "it lists no traffic",
			Members: []Rank{{Compute: 70 * time.Minute, MPI: 20 * time.Minute}}},
	} {
		same(t, want.Source, want, load(t, want.Source))
	}
}

func TestMpiP(t *testing.T) {
	w := load(t, "testdata/ring.mpiP")
	message := Traffic{Op: Send, Count: 2000, Bytes: 1000, Ranks: 4}
	same(t, "rank 0", Rank{Host: "a", Compute: 8 * time.Second, MPI: 2 * time.Second,
		Sent: []Traffic{message, {Op: Barrier, Count: 10, Ranks: 4}}, Received: []Traffic{message}}, w.Members[0])
	same(t, "job", []int{4, 2}, []int{w.Ranks, w.Nodes})
	same(t, "unsized", "it has no sizes for MPI_Alltoallv, which may take 10.0% of the run", w.Unsized)
}

func TestIPM(t *testing.T) {
	w := load(t, "testdata/pair.ipm.xml")
	message := Traffic{Op: Send, Count: 50, Bytes: 4096, OffNode: 1, Ranks: 2, Placed: true}
	same(t, "rank 0", Rank{Host: "a", Compute: 7 * time.Second, MPI: 3 * time.Second, Replies: 1,
		Sent: []Traffic{message, {Op: Allreduce, Count: 20, Bytes: 8, Ranks: 2}}, Received: []Traffic{message}}, w.Members[0])

	w = load(t, "testdata/brief.ipm.txt")
	same(t, "banner", []Rank{{Compute: 160 * time.Second, MPI: 40 * time.Second}}, w.Members)
	if w.Name != "solver" || w.Ranks != 64 || w.Nodes != 4 || w.Unsized == "" {
		t.Errorf("got %+v", w)
	}
}

func TestOtherPeoplesReports(t *testing.T) {
	fft := load(t, lab.Sample(t, "profiles/mpip-3.4.1-fft-256ranks-elided.txt"))
	same(t, "mpiP job", []int{256, 0}, []int{fft.Ranks, fft.Nodes})
	same(t, "mpiP site 1", Traffic{Op: Alltoall, Count: 2, Bytes: 131100, Ranks: 256}, fft.Members[0].Sent[0])

	wrf := load(t, lab.Sample(t, "profiles/ipm-wrf-288ranks-first-36-tasks.xml"))
	same(t, "IPM job", []int{288, 8, 36}, []int{wrf.Ranks, wrf.Nodes, len(wrf.Members)})
	same(t, "IPM sends", Traffic{Op: Send, Count: 152660, Bytes: 2.0657e10 / 152660, Ranks: 288}, wrf.Members[0].Sent[0])

	banner := load(t, lab.Sample(t, "profiles/ipm-2.0.6-banner-fft-40ranks.txt"))
	same(t, "IPM banner", []time.Duration{5350 * time.Millisecond, 660 * time.Millisecond},
		[]time.Duration{banner.Wall().Round(time.Millisecond), banner.Members[0].MPI})
}

const job = "nodes: 4\nranks-per-node: 2\ncompute: 10m\n"

func TestYAML(t *testing.T) {
	w, err := Read("dir/solver.yaml", []byte(`Nodes: 4
ranks_per_node: 2
run-time: 1h 30 min
mpi-time: 0.5 hours
steps: 1e3
traffic:
  - {call: MPI_Isend, size: 4KiB, count: 6, at-once: 3, off-node: 50%}
  - {call: bcast, size: 8, count: 0.5, ranks: 4}
  - {call: Barrier, count: 1}
`))
	if err != nil {
		t.Fatal(err)
	}
	same(t, "workload", &Workload{Name: "solver", Source: "dir/solver.yaml", Origin: Supplied, Ranks: 8, Nodes: 4, Timed: true,
		Members: []Rank{{Compute: time.Hour, MPI: 30 * time.Minute, Sent: []Traffic{
			{Op: Send, Count: 6000, Bytes: 4096, AtOnce: 3, OffNode: 0.5, Ranks: 8, Placed: true},
			{Op: Broadcast, Count: 500, Bytes: 8, AtOnce: 1, Ranks: 4},
			{Op: Barrier, Count: 1000, AtOnce: 1, Ranks: 8},
		}}}}, w)
}

func TestMistakesAreNamed(t *testing.T) {
	saved, err := os.ReadFile("testdata/profile-v1.json")
	if err != nil {
		t.Fatal(err)
	}
	edited := func(from, to string) string { return strings.Replace(string(saved), from, to, 1) }
	for text, want := range map[string]string{
		"":                                  "is empty",
		"some words":                        "line 1: a workload is written as key: value",
		job + "traffik: []":                 "line 4: there is no key \"traffik\"; did you mean traffic?",
		job + "nodes: 8":                    "line 4",
		job + "steps: 1,000":                "line 4: steps: \"1,000\" is not a whole number",
		job + "waiting: 5 weeks":            "is not a time",
		job + "waiting: -5s":                "line 4: waiting",
		job + "run-time: 1h":                "either compute",
		job:                                 "give traffic as a list",
		job + "format_version: 2\nnew: 1":   "use a newer mpibench",
		job + "traffic:\n\t- call: send":    "line 5",
		job + "traffic: [{call: alreduce}]": "did you mean allreduce?",
		job + "traffic: [{call: send}]":     "needs call, size and count",
		job + "traffic: [{call: send, size: 8, count: -1}]":              "is not a count",
		job + "traffic: [{call: send, size: 8, count: .nan}]":            "is not a count",
		job + "traffic: [{call: send, size: 8, count: 1, off-node: 30}]": "like 80% or 0.8",
		job + "traffic: [{call: reduce, size: 8, count: 1, ranks: 9}]":   "only 8",
		job + "traffic: [{call: reduce, size: 8, count: 1, at-once: 2}]": "for call: send",
		"nodes: 1\nranks-per-node: 2\ncompute: 1s":                       "2 or more",
		"nodes: 2\nranks-per-node: 2\nrun-time: 1s\nmpi-time: 2s":        "less than run-time",
		string(saved[:500]): "cut off",
		edited(`"format_version":1`, `"format_version":2`):               "use a newer mpibench",
		edited(`"kind":"profile"`, `"kind":"run"`):                       "--standard or --rdma",
		edited(`"complete":true`, `"complete":false`):                    "incomplete",
		edited(`"mpi_ns":`, `"mpi_ns":-`):                                "damaged",
		"##IPMv2\n# wallclock : 3\n# mpi_tasks : 1 on 1 nodes %comm : 1": "one rank",
		"@ mpiP\n@--- MPI Time (seconds)\n 0 ten 1 1":                    "line 3",
		"<ipm_job_profile><task>":                                        "cut off",
	} {
		if _, err := Read("job.yaml", []byte(text)); err == nil || !strings.Contains(err.Error(), want) || !strings.HasPrefix(err.Error(), "job.yaml") {
			t.Errorf("%.90q gave %v, want %q", text, err, want)
		}
	}
}

func TestPlace(t *testing.T) {
	local := func() *Workload {
		return &Workload{Ranks: 8, Nodes: 1, Members: []Rank{{Host: "a", Sent: []Traffic{{Op: Send, Placed: true}}}}}
	}
	for nodes, want := range map[int]int{0: 8, 2: 2} {
		w := local()
		if err := w.Place(nodes); err != nil || w.Nodes != want || !w.Local || w.Members[0].Sent[0].Placed || !slices.Contains(codes(w), "one-host") {
			t.Errorf("Place(%d) gave %+v, %v", nodes, w, err)
		}
	}
	if local().Place(9) == nil || local().Place(1) == nil || (&Workload{Ranks: 8, Nodes: 4}).Place(2) == nil {
		t.Error("an impossible number of nodes was taken")
	}
	if w := (&Workload{Ranks: 8}); w.Place(0) != nil || w.Unsized == "" {
		t.Error("a job on unknown nodes gives more than a ceiling")
	}
}

func TestWindowsFilesReadAlike(t *testing.T) {
	paths, _ := filepath.Glob("testdata/*")
	for _, path := range append(paths, "examples/cfd-halo.yaml") {
		data, err := os.ReadFile(path)
		copied := filepath.Join(t.TempDir(), filepath.Base(path))
		if err != nil || os.WriteFile(copied, append([]byte("\ufeff"), bytes.ReplaceAll(data, []byte("\n"), []byte("\r\n\r\n"))...), 0o600) != nil {
			t.Fatal("cannot copy", path)
		}
		same(t, path, load(t, path).Members, load(t, copied).Members)
	}
}

// Whatever is done to a file, it is refused or gives figures that the model can use.
func TestDamagedFiles(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 7))
	paths, _ := filepath.Glob("testdata/*")
	for _, path := range append(paths, "examples/fem-solve.yaml") {
		whole, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for range 300 {
			at := random.IntN(len(whole))
			insert := []string{"", "-", "0", "e99", " ", "\n", "NaN"}[random.IntN(7)]
			data := slices.Concat(whole[:at], []byte(insert), whole[min(at+random.IntN(12), len(whole)):])
			w, err := Read(path, data)
			if err != nil {
				continue
			}
			bad := w.Ranks < 2 || w.Nodes < 0 || w.Nodes > w.Ranks || w.Wall() <= 0
			for _, r := range w.Members {
				bad = bad || r.Compute < 0 || r.MPI < 0 || slices.ContainsFunc(r.Sent, func(t Traffic) bool { return !(t.Count > 0 && t.Bytes >= 0) })
			}
			if bad {
				t.Fatalf("%s with %q at byte %d gave %+v", path, insert, at, w)
			}
		}
	}
}
