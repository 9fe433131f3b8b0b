//go:build linux

package e2e

import (
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
)

func TestReportsOfRealRuns(t *testing.T) {
	dir := t.TempDir()
	scenario := "paths: shm\r\nrepeats: 1\r\niterations: 20\r\nwait: yield\r\nprobes:\r\n  latency: 8, 1KiB\r\n"
	if err := os.WriteFile(filepath.Join(dir, "mine.yaml"), []byte(scenario), 0o600); err != nil {
		t.Fatal(err)
	}
	for night := range 2 {
		table := mpibench(t, dir, "run", "mine.yaml", "--out", "nightly/"+strconv.Itoa(night)).want(t, 0, "Summary").stdout
		for line := range strings.Lines(table) {
			if len([]rune(line)) > 81 || strings.Contains(line, "\x1b") {
				t.Errorf("too wide, or coloured off a terminal: %q", line)
			}
		}
	}
	measured, _ := saved(t, dir, "nightly/0").Points[0].Figure()

	t.Run("osu", func(t *testing.T) {
		tables := mpibench(t, dir, "report", "nightly/0", "--format", "osu").want(t, 0).stdout
		if err := os.WriteFile(filepath.Join(dir, "osu.txt"), []byte(tables), 0o600); err != nil {
			t.Fatal(err)
		}
		mpibench(t, dir, "import", "osu.txt", "--out", "back").want(t, 0)
		if back, _ := saved(t, dir, "back").Points[0].Figure(); math.Abs(back.Value-measured.Value) > 0.0051 {
			t.Errorf("%v us came back as %v", measured.Value, back.Value)
		}
	})
	t.Run("prometheus", func(t *testing.T) {
		parser := expfmt.NewTextParser(model.LegacyValidation)
		families, err := parser.TextToMetricFamilies(strings.NewReader(mpibench(t, dir, "report", "nightly/0", "--format", "prometheus").stdout))
		times := families["mpibench_time_seconds"].GetMetric()
		if err != nil || len(times) != 2 || math.Abs(times[0].GetGauge().GetValue()*1e6/measured.Value-1) > 1e-6 {
			t.Errorf("%v us came back as %v, %v", measured.Value, times, err)
		}
	})
	t.Run("trend", func(t *testing.T) {
		mpibench(t, dir, "report", "nightly", "--out", "trend").want(t, 0, "Trend of 2 results", "latency shm 8 B 2")
		for _, file := range []string{"report.html", "trend-latency-on-shm-8-b.png"} {
			if _, err := os.Stat(filepath.Join(dir, "trend", file)); err != nil {
				t.Error(err)
			}
		}
	})
}
