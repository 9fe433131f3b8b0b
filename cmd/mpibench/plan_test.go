package main

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/spf13/cobra"

	"github.com/mpibench/mpibench/results"
	"github.com/mpibench/mpibench/scenarios"
)

// planWith applies flags to a built-in scenario.
func planWith(t *testing.T, scenario, flags string) (plan results.Plan, notes string, err error) {
	t.Helper()
	cmd := &cobra.Command{}
	f := addPlanFlags(cmd)
	if plan, err = scenarios.Load(scenario); err != nil {
		t.Fatal(err)
	}
	if err := cmd.ParseFlags(strings.Fields(flags)); err != nil {
		t.Fatal(err)
	}
	reasons, err := f.Apply(&plan)
	for _, why := range reasons {
		notes += "left out: " + why.Error() + "\n"
	}
	return plan, notes, err
}

func TestFlagsOverrideTheScenario(t *testing.T) {
	got, notes, err := planWith(t, "regression", "--path shm --path TCP --probe allreduce,latency,barrier --sizes 1:8 --budget 2s --gid-index 0")
	want := results.Plan{
		Scenario: "regression", Paths: []results.Path{"shm", "tcp"}, Budget: 2 * time.Second, Timeout: 10 * time.Second,
		LeastRepeats: 10, Repeats: 60, EveryHost: true,
		Probes: []results.Sweep{
			{Probe: "allreduce", Sizes: []int{4, 8}}, {Probe: "latency", Sizes: []int{1, 2, 4, 8}}, {Probe: "barrier", Sizes: []int{0}},
		},
		Network: results.Network{GIDIndex: new(0)},
	}
	if diff := cmp.Diff(want, got); diff != "" || err != nil || notes != "" {
		t.Error(err, notes, diff)
	}
}

func TestAProbeKeepsItsScenariosSizesOrTakesTheUsualOnes(t *testing.T) {
	plan, _, err := planWith(t, "regression", "--probe message-rate,reduce")
	if err != nil || !slices.Equal(plan.Probes[0].Sizes, []int{8}) || len(plan.Probes[1].Sizes) != 19 {
		t.Errorf("got %+v, %v", plan.Probes, err)
	}
}

func TestProbesThatCannotRunAreLeftOut(t *testing.T) {
	plan, notes, err := planWith(t, "full", "--path tcp --sizes 14")
	if err != nil || !strings.Contains(notes, "left out: allreduce needs sizes that are multiples of 4 B") ||
		slices.ContainsFunc(plan.Probes, func(s results.Sweep) bool { return s.Probe == "allreduce" || s.Probe == "read-latency" }) {
		t.Errorf("got %+v, %q, %v", plan.Probes, notes, err)
	}
}

func TestBadPlanFlagsAreNamed(t *testing.T) {
	for flags, want := range map[string]string{
		"--path ib":                         "--path: there is no path \"ib\"; did you mean rdma?",
		"--probe=":                          "--probe: the list is empty",
		"--probe allreduce --sizes 1:2":     "--sizes: allreduce needs sizes that are multiples of 4 B",
		"--probe bandwidth --sizes 0":       "--sizes: bandwidth needs sizes from 1 B up",
		"--probe write-latency --path tcp":  "--probe: write-latency runs only on the rdma or mpi path",
		"--ranks 1":                         "--ranks: \"1\" is not a whole number from 2",
		"--budget 0":                        "--budget:",
		"--timeout -5s":                     "--timeout:",
		"--cpus 3-1":                        "--cpus:",
		"--cpus 0-999999999":                "--cpus:",
		"--wait sleep":                      "--wait:",
		"--device mlx5_0:0":                 "--device:",
		"--service-level 16":                "--service-level:",
		"--device a:1 --exclude-device a":   "both chosen and excluded",
		"--host-counts 2:8 --ranks 4":       "give ranks-per-host instead",
		"--repeats 99999999999999999999999": "--repeats:",
	} {
		if _, _, err := planWith(t, "quick", flags); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", flags, err, want)
		}
	}
}

func TestScenariosListsAndPrints(t *testing.T) {
	if got := call(t, "scenarios", "--format", "csv"); got.code != 0 || !strings.Contains(got.stdout, "\nquick,15,3,") {
		t.Errorf("got %+v", got)
	}
	if source, _ := scenarios.Source("full"); call(t, "scenarios", "full").stdout != source {
		t.Error("the printed scenario differs from its source")
	}
	if got := call(t, "scenarios", "ful"); got.code != exitFailed || !strings.Contains(got.stderr, "did you mean full?") {
		t.Errorf("got %+v", got)
	}
}

func TestQuickHasOneRewrittenPointUnlessAFlagChoosesThePoints(t *testing.T) {
	for flags, want := range map[string]int{"": 1, "--probe bandwidth": 0, "--sizes 1MiB": 0, "--buffers reused": 0} {
		plan, _, err := planWith(t, "quick", flags)
		got := 0
		for _, sweep := range plan.Probes {
			got += len(sweep.Rewritten)
		}
		if err != nil || got != want {
			t.Errorf("%q: got %d rewritten points, %v", flags, got, err)
		}
	}
}
