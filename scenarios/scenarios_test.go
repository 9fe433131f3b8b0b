package scenarios

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/mpibench/mpibench/probes"
	"github.com/mpibench/mpibench/results"
)

func load(t *testing.T, text string) (results.Plan, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "s.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return Load(path)
}

func TestBuiltInScenarios(t *testing.T) {
	plans := map[string]results.Plan{}
	for _, name := range Names() {
		plan, err := Load(name)
		source, _ := Source(name)
		printed, errPrinted := load(t, source)
		printed.Scenario = name
		if diff := cmp.Diff(plan, printed); err != nil || errPrinted != nil || diff != "" {
			t.Fatalf("%s, and its printed copy: %v, %v\n%s", name, err, errPrinted, diff)
		}
		plans[name] = plan
	}
	if quick, _ := Load(""); quick.Budget != 15*time.Second || quick.Repeats != 3 || quick.Timeout != 10*time.Second {
		t.Errorf("the default is %+v", quick)
	}
	if got := plans["regression"]; got.LeastRepeats != 10 || got.Repeats != 60 || !got.EveryHost {
		t.Errorf("regression is %+v", got)
	}
	if got := len(plans["full"].Probes); got != len(probes.Names()) {
		t.Errorf("full has %d of %d probes", got, len(probes.Names()))
	}
}

// version1 is the first format. It must always read the same.
const version1 = `format_version: 1
name: nightly
description: Any text.
paths: [tcp, rdma]
sizes: [2, 1KiB:4KiB]
probes:
  latency:
  allreduce:
  barrier:
  bandwidth: 8:64
ranks-per-host: 2
host-counts: 2:8
repeats: 010
budget: 1m30s
timeout: 5
iterations: 100
window: 8
cpus: 6,0-1
streams: 2
wait: block
devices: [mlx5_0:1, mlx5_1]
exclude-devices: mlx5_2
gid-index: 0
service-level: 3
traffic-class: 106
mpi-library: /opt/lib/libmpi.so
`

func TestEveryKeyAndEveryWayToSaveIt(t *testing.T) {
	want := results.Plan{
		Scenario: "nightly", Paths: []results.Path{"tcp", "rdma"},
		Probes: []results.Sweep{
			{Probe: "latency", Sizes: []int{2, 1024, 2048, 4096}}, {Probe: "allreduce", Sizes: []int{1024, 2048, 4096}},
			{Probe: "barrier", Sizes: []int{0}}, {Probe: "bandwidth", Sizes: []int{8, 16, 32, 64}},
		},
		RanksPerHost: 2, HostCounts: []int{2, 4, 8}, Repeats: 10, Budget: 90 * time.Second, Timeout: 5 * time.Second,
		Iterations: 100, Window: 8, CPUs: []int{6, 0, 1}, Streams: 2, Wait: "block",
		Network: results.Network{
			Devices: []string{"mlx5_0:1", "mlx5_1"}, ExcludedDevices: []string{"mlx5_2"}, GIDIndex: new(0),
			ServiceLevel: 3, TrafficClass: 106, MPILibrary: "/opt/lib/libmpi.so",
		},
	}
	swap := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(version1) }
	for name, text := range map[string]string{
		"plain":    version1,
		"Windows":  "\ufeff" + swap("\n", "\r\n"),
		"spaced":   "%YAML 1.2\n---\n# top\n" + swap("\n", "  # note\n\n") + "...\n",
		"spelling": swap("paths", "Path", "tcp", "TCP", "ranks-per-host", "ranks_per_host", "1KiB", "1 kib", "1m30s", "1.5 min"),
		"list":     swap("  latency:\n  allreduce:\n  barrier:\n  bandwidth:", "- latency\n- allreduce, barrier\n- bandwidth:"),
		"nested":   swap("8:64", "\n    sizes:\n      - 8\n      - '16:64'"),
		"anchors":  swap("sizes: [", "sizes: &usual [", "latency:", "latency: *usual"),
	} {
		got, err := load(t, text)
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", name, err, diff)
		}
	}
}

func TestMistakesNameTheLineAndTheFix(t *testing.T) {
	for text, want := range map[string]string{
		"probes: latency\nrepaets: 3":                 `s.yaml:2: there is no key "repaets"; did you mean repeats?`,
		"probes:\n- latency\n- bcast":                 `s.yaml:3: probes: there is no probe "bcast"; did you mean broadcast?`,
		"probes: latency\npaths:\n- shm\n- tpc":       `s.yaml:4: paths: there is no path "tpc"; did you mean tcp?`,
		"probes:\n  allreduce: 6, 8":                  "s.yaml:2: allreduce needs sizes that are multiples of 4 B",
		"sizes: 1:2\nprobes: [reduce]":                "s.yaml:2: reduce needs sizes",
		"probes:\n- latency\n- latency: 8":            "s.yaml:3: latency is listed twice",
		"paths: tcp\nprobes: read-latency":            "s.yaml:2: read-latency runs only on the rdma or mpi path",
		"path: tcp\nprobes: latency\npaths: shm":      "s.yaml:3: paths is already set on line 1",
		"probes: latency\nbudget:\nrepeats: 2":        "s.yaml:2: budget has no value",
		"probes: latency\nrepeats: [1, 2]":            "s.yaml:2: repeats takes a plain value",
		"probes: latency\nrepeats: 0":                 `s.yaml:2: repeats: "0" is not a whole number from 1 to 1,000`,
		"probes: latency\nhosts: n1":                  "s.yaml:2: a scenario does not say where to run; give --hosts",
		"probes: latency\nsizes: *none":               "s.yaml:2: no anchor &none",
		"probes: latency\n---\nprobes: barrier":       "s.yaml:3: a second document",
		"probes: latency\nranks: 4\nhost-counts: 2,4": "give ranks-per-host instead",
		"repeats: 2\nprobes: [latency":                "s.yaml:2: not valid YAML",
		"format_version: 2":                           "use a newer mpibench",
		"probes: []":                                  "s.yaml:1: probes: the list is empty",
		"repeats: 2":                                  "has no probes",
		"":                                            "s.yaml:1: a scenario is lines of KEY: VALUE",
		"\x00\x01":                                    "not a text file",
		strings.Repeat("#", 1<<16+1):                  "larger than 64 KiB",
		strings.Repeat("[", 1<<15):                    "the limit",
		strings.Repeat("- ", 1<<14):                   "the limit",
	} {
		if _, err := load(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q: got %v, want %q", text, err, want)
		}
	}
	for name, want := range map[string]string{"quik": "did you mean quick?", "no.yaml": "does not exist", t.TempDir(): "is a folder"} {
		if _, err := Load(name); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", name, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(version1)
	f.Add("probes: &a [latency, {barrier: }]\n? sizes\n: !!str 8\ndescription: |\n  *a\n")
	f.Fuzz(func(t *testing.T, text string) {
		plan, err := parse("s", []byte(text))
		if err == nil && (len(plan.Probes) == 0 || len(plan.Probes[0].Sizes) == 0 || plan.Repeats < 1 || plan.Budget <= 0) {
			t.Errorf("accepted a plan that cannot run: %+v", plan)
		}
	})
}
