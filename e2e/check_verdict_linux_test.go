package e2e

import (
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/mpibench/mpibench/internal/judge/health"
	"github.com/mpibench/mpibench/internal/lab"
	"github.com/mpibench/mpibench/internal/lab/planted"
	"github.com/mpibench/mpibench/results"
)

func TestCheckFailsASlowMajority(t *testing.T) {
	c, inside := checkLab(t, 6)
	if !inside {
		return
	}
	fault := checkPlantAt(t, c, planted.SlowMajority, planted.Site{Victims: []int{1, 2, 4, 6}, Share: 0.4})
	v := checkJSON(t, checkStart(t, t.TempDir(), "--hosts", "n[1-6]").wait().want(t, 1, "4 hosts are alike"))
	v.want(t, fault)
}

func TestCheckKeepsWrongDataThatNoRetestRepeatsAndSavesWhenInterrupted(t *testing.T) {
	c, inside := checkLab(t, 4)
	if !inside {
		return
	}
	lab.Need(t, "nft")
	dir, fault := t.TempDir(), checkPlant(t, c, health.WrongData, 2)
	running := checkStart(t, dir, "--hosts", "n[1-4]", "--soak", "1h")
	var mended int
	checkAwaitPairs(t, dir, func(pairs []results.Pair) bool {
		peers := map[string]bool{}
		for _, p := range pairs {
			if p.HasWrongData() {
				peers[p.To] = true
			}
		}
		mended = pairs[len(pairs)-1].Round
		return len(peers) >= 2
	})
	lab.On(t, lab.Login, "nft flush ruleset")
	checkAwaitPairs(t, dir, func(pairs []results.Pair) bool {
		return slices.ContainsFunc(pairs, func(p results.Pair) bool { return p.Round > mended+3 && p.From == "n2" && !p.HasWrongData() })
	})
	if err := running.Process.Signal(syscall.SIGINT); err != nil {
		t.Fatal(err)
	}
	v := checkJSON(t, running.wait().want(t, 130))
	v.want(t, fault)
	if v.Complete || len(v.Passed) > 0 || saved(t, dir, "out").StopReason != "interrupted" {
		t.Errorf("the result does not say that it was interrupted, or passes %v", v.Passed)
	}
	lab.AwaitQuiet(t)
}

func TestCheckSoakNamesPortsThatComeAndGo(t *testing.T) {
	c, inside := checkLab(t, 6)
	if !inside {
		return
	}
	dir := t.TempDir()
	faults := []planted.Fault{checkPlant(t, c, planted.SlowAtTimes, 2), checkPlant(t, c, planted.Flapping, 5)}
	// Rounds wait for the flapping link, and the slow host must be read often enough to be caught with two peers.
	running := checkStart(t, dir, "--hosts", "n[1-6]", "--soak", "75s")
	checkAwaitAnyPair(t, dir)
	for _, fault := range faults {
		if err := fault.Begin(); err != nil {
			t.Fatal(err)
		}
	}
	// A busy machine can leave the slow host undecided, but never lets it pass.
	v := checkJSON(t, running.wait().want(t, 1, "The link of n5 went down"))
	if slices.Contains(v.Passed, "n2") || v.List != "n[2,5]" && v.List != "n5" {
		t.Errorf("it drains %s, and passes %v:\n%+v", v.List, v.Passed, v.Findings)
	}
}

func TestCheckIsUndecidedWhenItsBudgetEndsOnASuspect(t *testing.T) {
	c, inside := checkLab(t, 4)
	if !inside {
		return
	}
	checkPlantAt(t, c, health.SlowSender, planted.Site{Victims: []int{3}, Share: 0.5})
	v := checkJSON(t, checkStart(t, t.TempDir(), "--hosts", "n[1-4]", "--budget", "3s").wait().want(t, 2, "--budget"))
	if v.Outcome != health.Undecided || v.Drain != "" || !slices.Contains(v.Undecided, "n3") {
		t.Errorf("got %+v", v)
	}
}

// checkWantOwnTrouble expects a check to blame itself.
func checkWantOwnTrouble(t *testing.T, o outcome, cause string) {
	t.Helper()
	v := checkJSON(t, o.want(t, 2, cause))
	v.want(t, planted.Fault{Codes: []string{health.OwnTrouble}})
	if strings.Contains(o.stdout, "DRAIN") || len(v.Passed) > 0 {
		t.Errorf("it drains or passes hosts:\n%s", o.stdout)
	}
}

func TestCheckBlamesNoHostWhenItIsPaused(t *testing.T) {
	if _, inside := checkLab(t, 3); !inside {
		return
	}
	dir := t.TempDir()
	running := checkStart(t, dir, "--hosts", "n[1-3]", "--soak", "1h", "--timeout", "8s")
	checkAwaitAnyPair(t, dir)
	if err := running.Process.Signal(syscall.SIGSTOP); err != nil {
		t.Fatal(err)
	}
	await(t, "the agents to give up", func() bool { return len(lab.Running(t, "mpibench")) == 1 })
	if err := running.Process.Signal(syscall.SIGCONT); err != nil {
		t.Fatal(err)
	}
	checkWantOwnTrouble(t, running.wait(), "was paused for")
}

func TestCheckBlamesNoHostWhenItIsCutOff(t *testing.T) {
	c, inside := checkLab(t, 3)
	if !inside {
		return
	}
	dir, fault := t.TempDir(), checkPlant(t, c, planted.CoordinatorCut, 1)
	running := checkStart(t, dir, append([]string{"--hosts", "n[1-3]", "--soak", "1h"}, fault.Flags...)...)
	checkAwaitAnyPair(t, dir)
	if err := fault.Begin(); err != nil {
		t.Fatal(err)
	}
	checkWantOwnTrouble(t, running.wait(), "this host may be the one that is cut off")
}

func TestCheckBlamesNoHostWhenItRunsOutOfDescriptors(t *testing.T) {
	if _, inside := checkLab(t, 10); !inside {
		return
	}
	script := `ulimit -n 32; exec "$0" "$@" --hosts 'n[1-10]'`
	o := start(t, t.TempDir(), "bash", slices.Concat([]string{"-c", script, lab.Binary(t)}, checkArguments)...).wait().want(t, 2, "open files")
	if strings.Contains(o.stdout, "DRAIN") || strings.Contains(o.stdout, string(health.Faulty)) {
		t.Errorf("it blames hosts:\n%s", o.stdout)
	}
}

func TestCheckBlamesNoHostWhenItsAllocationIsCancelled(t *testing.T) {
	if os.Getenv("LAB_DIR") == "" {
		t.Parallel()
	}
	if !lab.InCluster(t, lab.Cluster{Hosts: 3, Rate: "100mbit", Slurm: true}) {
		return
	}
	dir := t.TempDir()
	running := checkStart(t, dir, "--hosts", "n[1-3]", "--launcher", "srun", "--soak", "1h")
	checkAwaitAnyPair(t, dir)
	lab.On(t, lab.Login, "scancel --user root")
	checkWantOwnTrouble(t, running.wait(), "the batch system ended the job")
}
