//go:build linux

package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/joshdk/go-junit"
)

// The baselines are a million times off, so that no noise can change a verdict.
func TestBaselineRepeatsThePlanAndCompares(t *testing.T) {
	dir := t.TempDir()
	mpibench(t, dir, "run", "--path", "tcp", "--probe", "bandwidth", "--sizes", "8,1KiB", "--repeats", "1", "--iterations", "3", "--wait", "block", "--out", "before").want(t, 0)
	before := saved(t, dir, "before")
	for _, p := range before.Points {
		p.Samples[0].Iterations *= 1e6
	}
	file, err := os.Create(filepath.Join(dir, "faster.json"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	if err := before.Write(file); err != nil {
		t.Fatal(err)
	}

	printed := mpibench(t, dir, "run", "--baseline", "faster.json", "--out", "after", "--format", "json").want(t, 1).stdout
	var comparison struct{ Verdict string }
	if err := json.Unmarshal([]byte(printed), &comparison); err != nil || comparison.Verdict != "regression" {
		t.Errorf("%v: %s", err, printed)
	}
	if diff := cmp.Diff(before.Plan, saved(t, dir, "after").Plan); diff != "" {
		t.Errorf("the plan differs (-baseline +run):\n%s", diff)
	}
	if suites, err := junit.IngestFile(filepath.Join(dir, "after", "comparison.xml")); err != nil || suites[0].Totals.Failed != 1 {
		t.Errorf("JUnit: %v, %+v", err, suites)
	}
	for _, name := range []string{"report.html", "comparison.html", "comparison.json"} {
		if _, err := os.Stat(filepath.Join(dir, "after", name)); err != nil {
			t.Error(err)
		}
	}
}

func TestBaselineFromAnOSULog(t *testing.T) {
	dir := t.TempDir()
	for name, log := range map[string]string{
		"osu.txt":      "# OSU MPI Latency Test v5.8\n# Size Latency (us)\n8 90000000.00\n64 90000000.00\n",
		"perftest.txt": "Send BW Test\n#bytes #iterations BW peak[MB/sec] BW average[MB/sec] MsgRate[Mpps]\n8 10 1.00 1.00 0.1\n",
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(log), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	mpibench(t, dir, "run", "--baseline", "osu.txt", "--path", "tcp", "--repeats", "2", "--iterations", "3", "--wait", "block", "--out", "now").
		want(t, 0, "IMPROVEMENT latency, 8 B to 64 B", "osu 5.8")
	mpibench(t, dir, "run", "--baseline", "perftest.txt").want(t, 2, "cannot be repeated", "run that tool again")
}
