package main

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/mpibench/mpibench/results"
)

func TestNamesCannotDriveTheTerminal(t *testing.T) {
	const name = "a\x1b]0;title\a\x1b[2Jb"
	t.Chdir(t.TempDir())
	log := writeOSULog(t, name, 1)
	for _, args := range [][]string{
		{"report", name + "-missing"},
		{"import", log, log},
		{"import", log, "--out", name},
		{"compare", log, name, "--out", name + "2"},
		{"advise", "--profile", name + ".yaml"},
		{"advise", "--out", name + "3"},
		{"--" + name},
	} {
		if got := call(t, args...); got.stderr == "" || strings.ContainsAny(got.stdout+got.stderr, "\x1b\a") {
			t.Errorf("%q printed %q", args, got.stdout+got.stderr)
		}
	}
}

func TestARunWithNoFigureIsNotExportedAsComplete(t *testing.T) {
	r := nightlyRun(1, 100)
	r.Points[0].Status, r.Points[0].Samples = results.StatusSkipped, nil
	folder := saveForReport(t, filepath.Join(t.TempDir(), "skipped"), r)
	call(t, "report", folder, "--format", "prometheus").expect(t, 0, "mpibench_complete 0")
}

func TestAHugeResultIsRefusedUnread(t *testing.T) {
	path := writeTestFile(t, "result.json", "{")
	if err := os.Truncate(path, 3<<30); err != nil {
		t.Fatal(err)
	}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	call(t, "report", path).expect(t, exitFailed, "larger than 2 GiB")
	runtime.ReadMemStats(&after)
	if used := after.TotalAlloc - before.TotalAlloc; used > 100<<20 {
		t.Errorf("refusing it took %d MB", used>>20)
	}
}

func TestANullFigureIsRefused(t *testing.T) {
	whole := call(t, "report", writeOSULog(t, "bw.txt", 1), "--format", "json").stdout
	path := writeTestFile(t, "null.json", strings.Replace(whole, `"reported_value":1000`, `"reported_value":null`, 1))
	call(t, "report", path).expect(t, exitFailed, "point 2 (bandwidth at 65536 bytes)", "no figure")
}
