package view

import (
	"errors"
	"fmt"
	"io"
	"runtime"
	"strings"
	"testing"

	"github.com/mpibench/mpibench/internal/render/page"
	"github.com/mpibench/mpibench/results"
)

// curvesRun has latency and bandwidth from 8 B to 1 MiB, and a barrier, on each path. Each path is ten times slower
// than the one before.
func curvesRun(hosts int, paths ...results.Path) *results.Result {
	r := &results.Result{Kind: results.KindRun, Complete: true, Name: "run"}
	for i := range hosts {
		r.Hosts = append(r.Hosts, results.Host{Name: fmt.Sprint("n", i+1)})
	}
	slowness := 1.0
	for _, path := range paths {
		add := func(probe string, unit results.Unit, size int, value float64) {
			r.Points = append(r.Points, results.Point{
				Series: results.Series{
					Probe: probe, Path: path, Ranks: 2, Hosts: hosts, Unit: unit, Statistic: results.StatisticMean,
				},
				Size: size, Status: results.StatusOK, Samples: []results.Sample{{Reported: value}},
				Carrier: results.Carrier{Network: path},
			})
		}
		for size := 8; size <= 1<<20; size *= 2 {
			microseconds := slowness * (1 + float64(size-8)/1e4)
			add("latency", results.Microseconds, size, microseconds)
			add("bandwidth", results.MBPerSecond, size, float64(size)/microseconds)
		}
		add("barrier", results.Microseconds, 0, 3*slowness)
		r.Launches = append(r.Launches, results.Launch{Path: path})
		slowness *= 10
	}
	return r
}

func screenText(t *testing.T, r *results.Result, size page.Size) string {
	t.Helper()
	var out strings.Builder
	if err := Screen(r, "out/report.html").Write(&out, size); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

// wantOnce ignores spacing and line breaks.
func wantOnce(t *testing.T, out string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if n := strings.Count(strings.Join(strings.Fields(out), " "), text); n != 1 {
			t.Errorf("%q is there %d times, want once:\n%s", text, n, out)
		}
	}
}

var smallTerminal = page.Size{Columns: 80, Rows: 24}

func TestTheScreenFitsItsTerminal(t *testing.T) {
	r := curvesRun(1, results.PathShm, results.PathTCP)
	r.Warn(results.Finding{Severity: results.SeverityWarn, Message: "CPUs were busy.", Advice: "Run on idle hosts."})
	for _, size := range []page.Size{smallTerminal, {Columns: 60, Rows: 30}, {Columns: 200, Rows: 60}} {
		out := screenText(t, r, size)
		wantOnce(t, out, "shm 1.00 8 B 9,906 1 MiB", "tcp 10.0 8 B 991 1 MiB",
			"Latency (us) * shm + tcp", "Bandwidth (MB/s) * shm + tcp",
			"CPUs were busy. Run on idle hosts.", "mpibench run --hosts HOST1,HOST2", "out/report.html")
		if lines := strings.Count(out, "\n"); lines >= size.Rows {
			t.Errorf("%d lines leave no room for the prompt in %v:\n%s", lines, size, out)
		}
		for line := range strings.SplitSeq(out, "\n") {
			if len(line) > size.Columns {
				t.Errorf("too wide for %v: %s", size, line)
			}
		}
		if tall := size.Rows == 60; strings.Contains(out, "barrier") != tall {
			t.Errorf("only a tall terminal has room for the other probes; %v got:\n%s", size, out)
		}
	}
}

func TestARewrittenPointStandsBesideTheReusedPeak(t *testing.T) {
	r := curvesRun(1, results.PathShm)
	rewritten := r.Points[len(r.Points)-2]
	rewritten.Buffers, rewritten.Samples = results.BuffersRewritten, []results.Sample{{Reported: 4321}}
	r.Points = append(r.Points, rewritten)
	wantOnce(t, screenText(t, r, smallTerminal), "Rewritten (MB/s)", "shm 1.00 8 B 9,906 1 MiB 4,321 1 MiB")

	for i := range r.Points {
		r.Points[i].Buffers = results.BuffersRewritten
	}
	wantOnce(t, screenText(t, r, page.Size{Columns: 120, Rows: 24}), "shm (rewritten buffers) 1.00 8 B 9,906 1 MiB")
}

func TestManyWarningsLeaveTheSummaryAndTheWorstOnTheScreen(t *testing.T) {
	r := curvesRun(1, results.PathShm, results.PathTCP)
	r.Complete = false
	for i := range 30 {
		r.Warn(results.Finding{Severity: results.SeverityWarn, Message: fmt.Sprintf("Trouble %d.", i)})
	}
	out := screenText(t, r, smallTerminal)
	for _, w := range r.Warnings {
		wantOnce(t, out, w.Message)
	}
	lines := strings.Split(out, "\n")
	wantOnce(t, strings.Join(lines[len(lines)-smallTerminal.Rows:], "\n"),
		"Measured on n1", "INCOMPLETE", "Trouble 0.", "More warnings are above", "out/report.html")
}

func TestTheScreenOfOtherRuns(t *testing.T) {
	onePoint, skipped := curvesRun(1, results.PathShm), curvesRun(1, results.PathShm)
	onePoint.Points = onePoint.Points[len(onePoint.Points)-1:]
	skipped.Points = skipped.Points[:1]
	skipped.Points[0].Samples, skipped.Points[0].Reason = nil, "over the budget"
	wantOnce(t, screenText(t, onePoint, smallTerminal), "barrier shm 3.00 us")
	wantOnce(t, screenText(t, skipped, smallTerminal), "No figure was measured.", "over the budget")

	twoHosts := screenText(t, curvesRun(2, results.PathTCP), smallTerminal)
	wantOnce(t, twoHosts, "Measured on n[1-2]", "RDMA breaks even at")
	if strings.Contains(twoHosts, "Only one host") {
		t.Errorf("two hosts were taken for one:\n%s", twoHosts)
	}
}

func TestThePageLeadsWithTheSummaryAndTwoCurves(t *testing.T) {
	r := curvesRun(1, results.PathShm, results.PathTCP)
	r.Warn(results.Finding{Severity: results.SeverityInfo, Message: "A mere note."})
	r.Warn(results.Finding{Severity: results.SeverityWarn, Message: "A real warning."})
	var out strings.Builder
	if err := Result(r).WriteHTML(&out); err != nil {
		t.Fatal(err)
	}
	last := 0
	for _, text := range []string{
		"Peak (MB/s)", `aria-label="Latency"`, `aria-label="Bandwidth"`, "A real warning.", "<details>", "A mere note.",
		"</details>", "run --hosts", ">Latency</h2>",
	} {
		at := strings.Index(out.String(), text)
		if at < last {
			t.Fatalf("%q is missing, or comes too early", text)
		}
		last = at
	}
}

func TestOverlayingResultsTakesLinearWork(t *testing.T) {
	bytesPerResult := func(count int) float64 {
		rs := make([]*results.Result, count)
		for i := range rs {
			rs[i] = curvesRun(1, results.PathShm, results.PathTCP)
			rs[i].Name, rs[i].Points = fmt.Sprint("run", i), rs[i].Points[:4]
		}
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		doc := Result(rs...)
		if err := errors.Join(doc.WriteText(io.Discard), doc.WriteHTML(io.Discard)); err != nil {
			t.Fatal(err)
		}
		runtime.ReadMemStats(&after)
		return float64(after.TotalAlloc-before.TotalAlloc) / float64(count)
	}
	bytesPerResult(10) // loads the fonts
	if few, many := bytesPerResult(100), bytesPerResult(600); many > 1.3*few {
		t.Errorf("each of 100 results took %.0f bytes, and each of 600 took %.0f", few, many)
	}
}
