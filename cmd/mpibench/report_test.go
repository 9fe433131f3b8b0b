package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/mpibench/mpibench/internal/judge/trend"
	"github.com/mpibench/mpibench/internal/store"
	"github.com/mpibench/mpibench/results"
)

func saveForReport(t *testing.T, path string, r results.Result) string {
	t.Helper()
	folder := store.Folder(path)
	err := folder.Make()
	if err == nil {
		err = folder.Write(store.ResultFile, r.Write)
	}
	if err != nil {
		t.Fatal(err)
	}
	return path
}

func nightlyRun(night int, mbPerS float64) results.Result {
	return results.Result{
		Kind: results.KindRun, Complete: true, Started: time.Date(2025, 3, night, 2, 0, 0, 0, time.UTC),
		Points: []results.Point{{
			Series: results.Series{Probe: "bandwidth", Path: "tcp", Unit: results.MBPerSecond, Statistic: results.StatisticMean},
			Size:   1 << 20, Samples: []results.Sample{{Reported: mbPerS}},
		}},
	}
}

func wantReport(t *testing.T, got outcome, code int, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if got.code != code || !strings.Contains(strings.Join(strings.Fields(got.stdout+got.stderr), " "), text) {
			t.Errorf("want exit %d and %q, got exit %d:\n%s%s", code, text, got.code, got.stdout, got.stderr)
		}
	}
}

func TestReportOverlaysResultsOfOneName(t *testing.T) {
	t.Chdir(t.TempDir())
	saveForReport(t, "a/r", nightlyRun(1, 100))
	saveForReport(t, "b/r", nightlyRun(2, 50))
	wantReport(t, call(t, "report", "a/r", "b/r", "--out", "both"), 0, "a/r: tcp 100 1 MiB", "b/r: tcp 50.0 1 MiB")
	if svg, err := os.ReadFile("both/bandwidth.svg"); !strings.Contains(string(svg), "a/r: tcp") || !strings.Contains(string(svg), "b/r: tcp") {
		t.Errorf("the plot lacks a curve: %v", err)
	}
}

func TestReportReplacesNoOtherResultsPage(t *testing.T) {
	t.Chdir(t.TempDir())
	saveForReport(t, "a", nightlyRun(1, 100))
	saveForReport(t, "b", nightlyRun(2, 50))
	wantReport(t, call(t, "report", "a", "--out", "b"), exitFailed, "give --out another folder")
	wantReport(t, call(t, "report", "a", "b", "--out", "a"), exitFailed, "give --out another folder")
	wantReport(t, call(t, "report", "a/result.json", "--out", "a"), 0, "Saved in a")
}

func TestRowsComeWithTheirCaveats(t *testing.T) {
	r := nightlyRun(1, 100)
	r.Complete = false
	got := call(t, "report", saveForReport(t, filepath.Join(t.TempDir(), "cut"), r), "--format", "csv")
	if strings.Count(got.stdout, "\n") != 2 || !strings.Contains(got.stderr, "cut is incomplete") {
		t.Errorf("got %+v", got)
	}
}

func TestReportShowsTheTrendOfAFolder(t *testing.T) {
	t.Chdir(t.TempDir())
	for i, value := range []float64{100, 101, 99, 100, 80, 81, 79, 80} {
		saveForReport(t, fmt.Sprintf("nightly/r%d", 9-i), nightlyRun(1+i, value)) // names in another order than dates
	}
	if err := os.Truncate(filepath.Join(saveForReport(t, "nightly/killed", results.Result{}), store.ResultFile), 0); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink("r2", "nightly/latest"); err != nil {
		t.Fatal(err)
	}
	for range 2 { // the second time, the folder also holds the report
		wantReport(t, call(t, "report", "nightly", "--out", "nightly"), 0,
			"Trend of 8 results", "WORSE Shifted at r5 (2025-03-05 02:00 UTC), after r6", "20% lower (100 to 80.0 MB/s)", "killed/result.json is empty")
	}
	if svg, err := os.ReadFile("nightly/trend-bandwidth-on-tcp-1-mib.svg"); !strings.Contains(string(svg), "20% lower") {
		t.Errorf("the plot does not mark the shift: %v", err)
	}
	var data struct {
		Shifts  []trend.Shift
		LeftOut []string `json:"left_out"`
	}
	err := json.Unmarshal([]byte(call(t, "report", "nightly", "--format", "json").stdout), &data)
	if err != nil || len(data.Shifts) != 1 || data.Shifts[0].Result != "r5" || len(data.LeftOut) != 1 {
		t.Errorf("got %+v, %v", data, err)
	}
	wantReport(t, call(t, "report", t.TempDir()), exitFailed, "holds no result.json")
}

func TestTrendDatesOtherToolsLogsByName(t *testing.T) {
	folder := t.TempDir()
	for _, name := range []string{"osu-2024-01-05.txt", "20240212.log", "undated.txt"} {
		if err := os.WriteFile(filepath.Join(folder, name), []byte("# OSU MPI Latency Test v5.8\n# Size Latency (us)\n8 1.5\n"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	wantReport(t, call(t, "report", folder), 0, "From 2024-01-05 00:00 UTC to 2024-02-12", "TOO FEW", "undated.txt has no date")
}

func TestReportJudgesASavedCheck(t *testing.T) {
	r := results.Result{Kind: results.KindCheck, Complete: true, Scan: &results.Scan{Hosts: []string{"n1", "n2"}}, Pairs: []results.Pair{
		{From: "n1", To: "n2", BandwidthMBPerS: 100, LatencyMicroseconds: 20}, {From: "n2", To: "n1", BandwidthMBPerS: 100, LatencyMicroseconds: 20},
	}}
	path := saveForReport(t, filepath.Join(t.TempDir(), "c"), r)
	wantReport(t, call(t, "report", path), 0, "Check of 2 hosts")
	wantReport(t, call(t, "report", path, "--format", "json"), 0, `"findings": [`)
	wantReport(t, call(t, "report", path, "--format", "osu"), exitFailed, "no curves")
}

func TestReportShowsASavedDoctor(t *testing.T) {
	r := results.Result{Kind: results.KindDoctor, Complete: true, Hosts: []results.Host{{Name: "n1", Setup: &results.Setup{}}}}
	path := saveForReport(t, filepath.Join(t.TempDir(), "d"), r)
	wantReport(t, call(t, "report", path), 0, "Setup of n1")
	wantReport(t, call(t, "report", path, "--format", "json"), 0, `"kind": "doctor"`, `"findings": [`)
}
