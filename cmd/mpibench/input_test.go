package main

import (
	"path/filepath"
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
