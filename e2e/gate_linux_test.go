package e2e

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mpibench/mpibench/internal/judge/compare"
	"github.com/mpibench/mpibench/internal/lab"
	"github.com/mpibench/mpibench/results"
)

// comparison reads what a command printed as JSON. Where noise decides the verdict, exit code 1 is as good as 0.
func (o outcome) comparison(t *testing.T) (c compare.Comparison) {
	t.Helper()
	if err := json.Unmarshal([]byte(o.stdout), &c); err != nil || (o.code == 1) != (c.Verdict == compare.Regression) {
		t.Fatalf("exit %d, %v\n%s\n%s", o.code, err, o.stdout, o.stderr)
	}
	return c
}

func changed(c compare.Comparison, what string) bool {
	return slices.ContainsFunc(c.Changes, func(change compare.Change) bool { return change.What == what })
}

// One point of the baseline is a million times off, and the other so scattered that nothing can settle it.
func TestUntilSettledGoesOnWithOnlyTheOpenPoints(t *testing.T) {
	dir := t.TempDir()
	mpibench(t, dir, "run", "--path", "tcp", "--probe", "bandwidth", "--sizes", "8,64", "--repeats", "4",
		"--budget", "100ms", "--wait", "block", "--out", "before").want(t, 0)
	before := saved(t, dir, "before")
	for i := range 4 {
		far, scattered := &before.Points[0].Samples[i], &before.Points[1].Samples[i]
		*far = results.Sample{Launch: i, Reported: 1e12 + float64(i)}
		*scattered = results.Sample{Launch: i, Reported: []float64{1e-6, 1e9}[i%2]}
	}
	var file bytes.Buffer
	if err := before.Write(&file); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(dir, "old.json"), file.Bytes(), 0o666); err != nil {
		t.Fatal(err)
	}

	printed := mpibench(t, dir, "run", "--baseline", "old.json", "--until-settled", "--budget", "3s", "--out", "after",
		"--format", "json").want(t, 1).stdout
	after := saved(t, dir, "after")
	launches, settled, open := len(after.Launches), len(after.Points[0].Samples), len(after.Points[1].Samples)
	if settled != min(launches, 16) || open != launches || !after.Complete || after.Looks == 0 {
		t.Errorf("of %d launches, the settled point has %d and the open one %d", launches, settled, open)
	}
	if again := mpibench(t, dir, "compare", "old.json", "after", "--format", "json").want(t, 1).stdout; again != printed {
		t.Errorf("compare gives\n%s\nwhere run gave\n%s", again, printed)
	}
}

func TestVersusTakesTurns(t *testing.T) {
	dir := t.TempDir()
	run := []string{"run", "--path", "tcp", "--probe", "latency,bandwidth", "--sizes", "8", "--repeats", "4",
		"--budget", "100ms", "--wait", "block"}
	with := func(flags ...string) outcome { return mpibench(t, dir, slices.Concat(run, flags)...) }
	printed := with("--versus", "--path shm --env 'A=1 2,3'", "--out", "ab", "--format", "json")
	if c := printed.comparison(t); !c.Interleaved || !changed(c, "path") || !changed(c, "variable A") || len(c.Curves) < 2 {
		t.Errorf("got %s", printed.stdout)
	}
	a, b := saved(t, dir, "ab", "a"), saved(t, dir, "ab", "b")
	var order string
	for i := range a.Launches {
		order += map[bool]string{true: "ab", false: "ba"}[a.Launches[i].Started.Before(b.Launches[i].Started)]
		if i > 0 && a.Launches[i].Started.Before(b.Launches[i-1].Started) {
			t.Errorf("launch %d of a came before launch %d of b", i, i-1)
		}
	}
	if order != "abbabaab" {
		t.Errorf("the sides went in the order %s", order)
	}
	if again := mpibench(t, dir, "compare", "ab/a", "ab/b", "--format", "json"); again.stdout != printed.stdout {
		t.Errorf("compare gives\n%s\nwhere run gave\n%s", again.stdout, printed.stdout)
	}

	with("--versus", "--sizes 64").want(t, 2, "would measure different things")
	with("--versus", "--path shm,tcp").want(t, 2, "give both the same --path")
	with("--versus", "--out x").want(t, 2, "--versus: unknown flag: --out")
	with("--versus", "tcp").want(t, 2, "flags of the plan or the hosts")
	with("--versus", "", "--out", "ab").want(t, 2, "already holds a result")
	with("--versus", "", "--threshold", "latnecy=9").want(t, 2, "did you mean latency?")
	with("--until-settled").want(t, 2, "give --baseline too, or --versus")
	with("--versus", "--path shm", "--dry-run").want(t, 0, "tcp 4 2", "shm 4 2")
}

func TestVersusTwoMPILibraries(t *testing.T) {
	libraries := lab.MPIs(t)
	if len(libraries) < 2 {
		lab.Missing(t, "a second MPI library")
	}
	dir := t.TempDir()
	command := lab.OnLoopback(t, lab.Binary(t), "run", "--path", "mpi", "--probe", "latency", "--sizes", "8",
		"--repeats", "2", "--iterations", "10", "--budget", "100ms", "--launcher", libraries[0].Launcher, "--format", "json",
		"--versus", "--launcher "+libraries[1].Launcher+" --env UCX_LOG_LEVEL=error")
	c := start(t, dir, command[0], command[1:]...).wait().comparison(t)
	// The second comes from the ranks' own environment.
	if !changed(c, "MPI library") || !changed(c, "MPI variable UCX_LOG_LEVEL") {
		t.Errorf("the changes are %+v", c.Changes)
	}
}

func TestTheGateNamesASlowHost(t *testing.T) {
	if !lab.InCluster(t, lab.Cluster{Hosts: 4, Rate: "100mbit", Burst: "16k"}) {
		return
	}
	dir := t.TempDir()
	plan := []string{"run", "regression", "--path", "tcp", "--probe", "bandwidth", "--sizes", "64KiB", "--window", "2",
		"--wait", "block", "--iterations", "3", "--budget", "100ms"}
	mpibench(t, dir, append(plan, "--hosts", "n[1-4]", "--repeats", "32", "--out", "before")...).want(t, 0)
	lab.On(t, "n3", "tc qdisc replace dev eth0 root tbf rate 20mbit burst 16k latency 100ms")
	blamed := func(c compare.Comparison) (all []string) {
		for _, change := range c.Hosts {
			if change.Verdict == compare.Regression && !strings.Contains(change.Message, "stalls") {
				all = append(all, change.Code+" "+strings.Join(change.Hosts, " "))
			}
		}
		return all
	}

	t.Run("after an upgrade", func(t *testing.T) {
		printed := mpibench(t, dir, "run", "--baseline", "before", "--threshold", "40", "--format", "json").want(t, 1)
		if got := blamed(printed.comparison(t)); !slices.Equal(got, []string{"sending n3"}) {
			t.Errorf("blamed %q\n%s", got, printed.stdout)
		}
	})
	t.Run("between two sets of hosts", func(t *testing.T) {
		printed := mpibench(t, dir, append(plan, "--hosts", "n1,n2", "--versus", "--hosts n3,n4", "--repeats", "16",
			"--threshold", "40", "--format", "json")...).want(t, 1)
		c := printed.comparison(t)
		if !slices.Equal(blamed(c), []string{"pair n3 n4"}) || c.Old.Hosts != "n[1-2]" || c.New.Hosts != "n[3-4]" {
			t.Errorf("got %s", printed.stdout)
		}
	})
}
