package reports

import (
	"encoding/csv"
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"github.com/mpibench/mpibench/internal/read/benchlog"
	"github.com/mpibench/mpibench/probes"
	"github.com/mpibench/mpibench/results"
)

// point has a launch for each value.
func point(probe string, size int, values ...float64) results.Point {
	info, _ := probes.Describe(probe)
	p := results.Point{
		Series: results.Series{
			Probe: probe, Path: results.PathTCP, Ranks: 2, Hosts: 2, Streams: 1, Wait: results.WaitSpin,
			Unit: info.Unit, Statistic: results.StatisticMean, Memory: "host",
		},
		Size: size, Status: results.StatusOK, Window: 64, Origin: results.Origin{Tool: "mpibench"},
		Carrier: results.Carrier{Network: results.PathTCP, Device: "eth0", LineRateMbit: 10000},
	}
	for i, v := range values {
		p.Samples = append(p.Samples, results.Sample{Launch: i + 1, Reported: v})
	}
	return p
}

func run(name string, points ...results.Point) *results.Result {
	return &results.Result{Kind: results.KindRun, Complete: true, Name: name, Started: time.Unix(1700000001, 0), Points: points}
}

func typical() *results.Result {
	latency := point("latency", 8, 21, 20, 22)
	latency.Samples[0].Tail = results.Histogram{{Time: 40_000, Count: 980}, {Time: 90_000, Count: 15}, {Time: 700_000, Count: 5}}
	allreduce := point("allreduce", 1024, 32)
	allreduce.Algorithm, allreduce.Samples[0].Slowest = "ring", &results.Slowest{Rank: new(1), Microseconds: 47}
	return run("night", latency, point("latency", 1024, 25, 24, 26),
		point("bandwidth", 1024, 300), point("bandwidth", 4096, 700), point("bandwidth", 16384, 1175),
		point("message-rate", 8, 2e6), point("barrier", 0, 30), allreduce)
}

func write(t *testing.T, format string, rs ...*results.Result) string {
	t.Helper()
	var out strings.Builder
	if err := Write(&out, format, rs...); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

// wantTexts ignores the spacing, and the bars of Markdown tables.
func wantTexts(t *testing.T, out string, texts ...string) {
	t.Helper()
	flat := strings.Join(strings.Fields(strings.ReplaceAll(out, "|", " ")), " ")
	for _, text := range texts {
		if !strings.Contains(flat, text) {
			t.Errorf("no %q in:\n%.5000s", text, out)
		}
	}
}

func TestTablesHoldTheSummaryAndWhatStandsBesideEachFigure(t *testing.T) {
	for _, format := range []string{"table", "markdown"} {
		wantTexts(t, write(t, format, typical()),
			"tcp 21.0 8 B 45.0 1,175 16 KiB 4 KiB 94%", // latency, p99, peak, half of it, share of 10 Gbit/s
			"20.0 45.0 350",  // p50, p99 and p99.9
			"47.0 32.0 ring") // slowest rank, bus bandwidth, algorithm
	}
	if page := write(t, "html", typical()); strings.Index(page, ">Summary</h2>") != strings.Index(page, "</h2>")-len(">Summary") {
		t.Error("the page does not begin with the summary")
	}
}

func TestCPUCostIsShownOnlyWhereRanksBlock(t *testing.T) {
	p := point("bandwidth", 1e6)
	p.Messages, p.Samples = 10, []results.Sample{{Iterations: 100, Elapsed: time.Second, CPU: 250 * time.Millisecond}}
	if out := write(t, "table", run("r", p)); strings.Contains(out, "s/GB") {
		t.Errorf("a spinning rank has a CPU cost:\n%s", out)
	}
	p.Wait = results.WaitBlock
	wantTexts(t, write(t, "table", run("r", p)), "s/GB", "80% 0.250")
}

func TestWhatIsMissingIsSaid(t *testing.T) {
	r := typical()
	skipped := point("bandwidth", 1<<20)
	skipped.Status, skipped.Reason = results.StatusSkipped, "over the budget"
	r.Points, r.Complete, r.StopReason = append(r.Points, skipped), false, "rank 1 on n2 froze"
	r.Warn(results.Finding{Severity: results.SeverityWarn, Message: "Ranks shared CPUs."})
	for _, format := range []string{"table", "markdown", "html"} {
		wantTexts(t, write(t, format, r), "INCOMPLETE", "rank 1 on n2 froze", "over the budget", "Ranks shared CPUs.", "= 1,175")
	}
	wantTexts(t, write(t, "prometheus", r), "mpibench_complete 0", "mpibench_skipped_points 1")
	wantTexts(t, write(t, "osu", r), "from an incomplete run")
	wantTexts(t, write(t, "table", run("empty")), "No figure was measured.")
}

func TestSoftwareRDMAIsLabelledEverywhere(t *testing.T) {
	r := typical()
	for i := range r.Points {
		r.Points[i].Path, r.Points[i].Carrier = results.PathRDMA, results.Carrier{Network: results.PathRDMA, Software: true, LineRateMbit: 10000}
	}
	// JSON has a field for it, and JUnit holds none of a run's figures.
	for _, format := range slices.DeleteFunc(Formats(), func(f string) bool { return f == "json" || f == "junit" }) {
		out := write(t, format, r)
		for line := range strings.Lines(out) {
			if strings.Contains(line, "rdma") && !strings.Contains(line, "software RDMA") && format != "table" {
				t.Errorf("%s: unlabelled: %s", format, line)
			}
		}
		if !strings.Contains(out, "software RDMA") || strings.Contains(out, "line rate") {
			t.Errorf("%s lacks the label, or gives an emulated device a line rate:\n%.3000s", format, out)
		}
	}
}

func TestCSV(t *testing.T) {
	imported := point("allreduce", 4, 5.47)
	imported.Ranks, imported.Hosts, imported.Streams, imported.Wait = 0, 0, 0, ""
	got, err := csv.NewReader(strings.NewReader(write(t, "csv", run("=a", point("latency", 8, 21, 20, 22)), run("b", imported)))).ReadAll()
	want := [][]string{
		{"probe", "path", "ranks", "size_bytes", "value", "unit", "low", "high", "launches", "hosts", "streams", "wait", "result"},
		{"latency", "tcp", "2", "8", "21", "us", "20", "22", "3", "2", "1", "spin", "'=a"},
		{"allreduce", "tcp", "", "4", "5.47", "us", "", "", "1", "", "", "", "b"},
	}
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Error(err, diff)
	}
}

func TestJSONIsTheSavedResult(t *testing.T) {
	one, err := results.Read(strings.NewReader(write(t, "json", typical())))
	if err != nil || !cmp.Equal(one.Points, typical().Points) {
		t.Errorf("one result: %v", err)
	}
	var several []results.Result
	if err := json.Unmarshal([]byte(write(t, "json", typical(), typical())), &several); err != nil || len(several) != 2 {
		t.Errorf("two results: got %d, %v", len(several), err)
	}
}

func TestOSUHasOSUsLayoutAndReadsBack(t *testing.T) {
	r := run("r")
	for _, probe := range probes.Names() {
		if probe == "barrier" {
			r.Points = append(r.Points, point(probe, 0, 12.5))
		} else {
			r.Points = append(r.Points, point(probe, 1024, 12.5))
		}
	}
	out := write(t, "osu", r)
	for _, table := range []string{
		"# OSU MPI Latency Test v5.8\n# Size          Latency (us)\n1024                   12.50\n",
		"# Size      Bandwidth (MB/s)\n", "# Size       Avg Latency(us)\n", "# Avg Latency(us)\n            12.50\n",
		"# [ pairs: 1 ] [ window size: 64 ]\n# Size                  MB/s        Messages/s\n1024                    0.01             12.50\n",
		"left out, as no such table has its definition: read-latency",
	} {
		if !strings.Contains(out, table) {
			t.Errorf("no %q in:\n%s", table, out)
		}
	}
	logs := benchlog.New(benchlog.Options{})
	if err := logs.Import(t.Context(), "osu.txt", out); err != nil {
		t.Fatal(err)
	}
	read := logs.Result().Points
	for _, p := range read {
		if _, ok := osuTests[p.Probe]; !ok || !slices.Equal(p.Values(), []float64{12.5}) {
			t.Errorf("read back %+v", p)
		}
	}
	if tables := strings.Count(out, "# OSU MPI"); len(read) != tables || tables < 15 {
		t.Errorf("read back %d of %d tables", len(read), tables)
	}
}

func TestPrometheusReadsBackInBaseUnits(t *testing.T) {
	const awkward = `a "b" \c`
	parser := expfmt.NewTextParser(model.LegacyValidation)
	families, err := parser.TextToMetricFamilies(strings.NewReader(write(t, "prometheus", typical(), run(awkward, point("latency", 8, 5)))))
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]float64{
		"time_seconds": 21e-6, "time_low_seconds": 20e-6, "time_high_seconds": 22e-6, "tail_seconds": 20e-6,
		"bandwidth_bytes_per_second": 300e6, "rate_messages_per_second": 2e6, "complete": 1, "start_time_seconds": 1700000001,
	} {
		if metrics := families["mpibench_"+name].GetMetric(); len(metrics) == 0 || math.Abs(metrics[0].GetGauge().GetValue()/want-1) > 1e-12 {
			t.Errorf("%s: got %v, want %v first", name, metrics, want)
		}
	}
	if got := families["mpibench_complete"].GetMetric()[1].GetLabel()[0].GetValue(); got != awkward {
		t.Errorf("the result's name reads back as %q", got)
	}
	if lone := write(t, "prometheus", typical()); strings.Contains(lone, "night") {
		t.Errorf("a lone result's name would start new series every night:\n%s", lone)
	}
}

func TestScalingIsPlottedWhereTheHostCountVaries(t *testing.T) {
	onHosts := func(n int) results.Point {
		p := point("barrier", 0, float64(10*n))
		p.Ranks, p.Hosts = n, n
		return p
	}
	for name, c := range map[string]struct {
		rs      []*results.Result
		plotted bool
	}{
		"a sweep":       {[]*results.Result{run("r", onHosts(2), onHosts(4))}, true},
		"a result each": {[]*results.Result{run("a", onHosts(2)), run("b", onHosts(4))}, true},
		"one count":     {[]*results.Result{run("a", onHosts(2)), run("b", onHosts(2))}, false},
	} {
		folder := filepath.Join(t.TempDir(), "new")
		if err := Save(folder, c.rs...); err != nil {
			t.Fatal(err)
		}
		svg, _ := os.ReadFile(filepath.Join(folder, "barrier-scaling.svg"))
		if strings.Contains(string(svg), "Number of hosts") != c.plotted {
			t.Errorf("%s: want plotted to be %v", name, c.plotted)
		}
	}
}

func TestALongRunStaysShortOnATerminal(t *testing.T) {
	r := run("full")
	for _, probe := range probes.Names() {
		for size := 4; size <= 4<<20 && probe != "barrier"; size *= 2 {
			r.Points = append(r.Points, point(probe, size, 1, 2))
		}
	}
	out := write(t, "table", r)
	if lines := strings.Count(out, "\n"); lines > len(r.Points)*2/3 {
		t.Errorf("%d points take %d lines", len(r.Points), lines)
	}
	wantTexts(t, out, "Some sizes are left out here")
}

func TestRefusals(t *testing.T) {
	for want, err := range map[string]error{
		"no result":        Write(os.Stdout, "table"),
		"no format":        Write(os.Stdout, "xml", typical()),
		"and no curves":    Write(os.Stdout, "osu", &results.Result{Kind: results.KindDoctor}),
		"use --format csv": Write(os.Stdout, "osu", run("r", point("read-latency", 8, 1))),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestTCPBetweenHostsGetsARecommendation(t *testing.T) {
	r := typical()
	for _, format := range []string{"table", "markdown", "html"} {
		wantTexts(t, write(t, format, r), "Would RDMA pay?")
	}
	for i := range r.Points {
		r.Points[i].Hosts = 1
	}
	if out := write(t, "table", r); strings.Contains(out, "Would RDMA pay?") || !strings.Contains(out, "run --hosts") {
		t.Errorf("loopback got a recommendation, or no word on how to get one:\n%s", out)
	}
}
