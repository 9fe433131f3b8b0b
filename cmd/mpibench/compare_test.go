package main

import (
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/joshdk/go-junit"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"golang.org/x/net/html"

	"github.com/mpibench/mpibench/internal/judge/compare"
	"github.com/mpibench/mpibench/internal/lab"
)

// writeOSULog saves a table of osu_bw for each factor, which scales the sizes from 64 KiB up.
func writeOSULog(t *testing.T, name string, factors ...float64) string {
	t.Helper()
	var text strings.Builder
	for _, factor := range factors {
		fmt.Fprintf(&text, "# OSU MPI Bandwidth Test v7.4\n# Size Bandwidth (MB/s)\n1024 800.00\n65536 %.2f\n1048576 %.2f\n", 1000*factor, 1200*factor)
	}
	return writeTestFile(t, name, text.String())
}

func writeTestFile(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

// expect stops the test unless the command had this exit code, and printed each of the texts.
func (o outcome) expect(t *testing.T, code int, texts ...string) outcome {
	t.Helper()
	unwrapped := strings.Join(strings.Fields(o.stdout+o.stderr), " ")
	for _, text := range append(texts, "") {
		if o.code != code || !strings.Contains(unwrapped, text) {
			t.Fatalf("exit %d, want %d and %q\n%s\n%s", o.code, code, text, o.stdout, o.stderr)
		}
	}
	return o
}

func TestCompareExitCodes(t *testing.T) {
	old, slow := writeOSULog(t, "old.txt", 1, 1.002, 0.998), writeOSULog(t, "slow.txt", 0.82, 0.821, 0.819)
	noisy := writeOSULog(t, "noisy.txt", 0.9, 1, 1.1)
	call(t, "compare", old, slow).expect(t, exitFault, "REGRESSION MPI bandwidth, 64 KiB to 1 MiB: 18% lower")
	call(t, "compare", old, slow, "--threshold", "20%").expect(t, 0, "NO-CHANGE", "more than 20% is ruled out")
	call(t, "compare", slow, old, "--fail-on", "inconclusive").expect(t, 0, "IMPROVEMENT")
	call(t, "compare", old, noisy).expect(t, 0, "INCONCLUSIVE", "repeats a side would settle it")
	call(t, "compare", old, noisy, "--fail-on", "Inconclusive").expect(t, exitFault, "INCONCLUSIVE")

	once, slowOnce := writeOSULog(t, "a.txt", 1), writeOSULog(t, "b.txt", 0.82)
	call(t, "compare", once, slowOnce).expect(t, 0, "NO-CHANGE", "tolerance of 25%")
	call(t, "compare", once, slowOnce, "--tolerance", "10").expect(t, exitFault, "18% lower (one launch)")

	call(t, "compare", old).expect(t, exitFailed, "takes two results")
	call(t, "compare", old, old, "--threshold", "0.05").expect(t, exitFailed, "write 5% or 0.05%")
	call(t, "compare", old, old, "--threshold", "NaN").expect(t, exitFailed, "--threshold")
}

func TestChoosingWhatCounts(t *testing.T) {
	old, slow := writeOSULog(t, "old.txt", 1, 1.002, 0.998), writeOSULog(t, "slow.txt", 0.82, 0.821, 0.819)
	call(t, "compare", old, slow, "--sizes", "8:1KiB").expect(t, 0, "NO-CHANGE No slowdown above 0.1%.", "Of 1 point")
	call(t, "compare", old, slow, "--threshold", "3, Bandwidth=20").expect(t, 0, "No slowdown above 19%", "20% for bandwidth")
	call(t, "compare", old, slow, "--threshold", "latency=20", "--probe", "bandwidth").expect(t, exitFault)
	call(t, "compare", old, slow, "--probe", "latency").expect(t, exitFailed, "no measured probe", "use one of bandwidth")
	call(t, "compare", old, slow, "--threshold", "7,5").expect(t, exitFailed, "like 7.5,latency=15")

	perhapsFaster := writeOSULog(t, "faster.txt", 1.02, 1.05, 1.08)
	call(t, "compare", old, perhapsFaster, "--fail-on", "possible-slowdown").expect(t, 0, "INCONCLUSIVE", "is ruled out")
	call(t, "compare", perhapsFaster, old, "--fail-on", "possible-slowdown").expect(t, exitFault, "INCONCLUSIVE")
}

func TestAFolderOfNightsIsABaseline(t *testing.T) {
	nights := t.TempDir()
	night := func(day int, factor float64) string {
		path := filepath.Join(nights, fmt.Sprintf("2026-03-%02d.txt", day))
		if err := os.Rename(writeOSULog(t, "log", factor), path); err != nil {
			t.Fatal(err)
		}
		return path
	}
	for day := 1; day <= 9; day++ {
		night(day, 1+float64(day%3-1)/200)
	}
	usual, slow := night(10, 1), night(11, 0.9)
	night(12, 0.1)
	call(t, "compare", nights, usual).expect(t, 0, "against 9 earlier results NO-CHANGE", "2026-03-01 to 2026-03-09")
	// Against one log, a change of 10% would be within the tolerance.
	call(t, "compare", nights, slow).expect(t, exitFault, "against 10 earlier results REGRESSION", "10% lower (-11% to -")
	call(t, "compare", nights, night(1, 1)).expect(t, exitFailed, "holds no earlier run or log")
}

func TestComparisonsAreReadBackByRealParsers(t *testing.T) {
	const name = "<i>=new&*x*.txt"
	old, slow := writeOSULog(t, "old.txt", 1, 1.002, 0.998), writeOSULog(t, name, 0.82, 0.821, 0.819)
	out := filepath.Join(t.TempDir(), "saved")
	printed := func(format string) string {
		return call(t, "compare", old, slow, "--format", format, "--out", out).expect(t, exitFault).stdout
	}

	var c compare.Comparison
	if err := json.Unmarshal([]byte(printed("json")), &c); err != nil || c.Verdict != compare.Regression || c.Curves[0].Ranges[1].From != 65536 {
		t.Errorf("JSON: %v, %+v", err, c)
	}
	rows, err := csv.NewReader(strings.NewReader(printed("csv"))).ReadAll()
	if err != nil || len(rows) != 4 || strings.Join(rows[3][4:9], " ") != "1048576 MB/s regression 1200 984" {
		t.Errorf("CSV: %v, %q", err, rows)
	}
	suites, err := junit.Ingest([]byte(printed("junit")))
	if err != nil || suites[0].Totals.Failed != 1 || suites[0].Tests[0].Name != "MPI bandwidth" || !strings.Contains(suites[0].Tests[0].Message, "18% lower") {
		t.Errorf("JUnit: %v, %+v", err, suites)
	}
	var rendered strings.Builder
	if err := goldmark.New(goldmark.WithExtensions(extension.Table)).Convert([]byte(printed("markdown")), &rendered); err != nil {
		t.Fatal(err)
	}
	if text, tags := readPage(t, rendered.String()); !strings.Contains(text, name) || tags["table"] == 0 {
		t.Errorf("Markdown: %s", rendered.String())
	}
	if text, tags := readPage(t, printed("html")); !strings.Contains(text, name+" against old.txt") || tags["svg"]+tags["img"] != 2 || tags["i"] > 0 {
		t.Errorf("HTML has the tags %v, and the text %s", tags, text)
	}
	for file, format := range map[string]string{"comparison.json": "json", "comparison.xml": "junit", "comparison.html": "html"} {
		if saved, err := os.ReadFile(filepath.Join(out, file)); err != nil || string(saved) != printed(format) {
			t.Errorf("%s differs from --format %s: %v", file, format, err)
		}
	}
}

func readPage(t *testing.T, page string) (text string, tags map[string]int) {
	t.Helper()
	root, err := html.Parse(strings.NewReader(page))
	if err != nil {
		t.Fatal(err)
	}
	var all strings.Builder
	tags = map[string]int{}
	for node := range root.Descendants() {
		if node.Type == html.TextNode {
			all.WriteString(node.Data)
		} else {
			tags[node.Data]++
		}
	}
	return all.String(), tags
}

func TestJUnitFailsWhenTheExitCodeDoes(t *testing.T) {
	old, noisy := writeOSULog(t, "old.txt", 1, 1.002, 0.998), writeOSULog(t, "noisy.txt", 0.9, 1, 1.1)
	for failOn, failures := range map[string]int{"regression": 0, "inconclusive": 1} {
		suites, err := junit.Ingest([]byte(call(t, "compare", old, noisy, "--format", "junit", "--fail-on", failOn).expect(t, failures).stdout))
		if err != nil || suites[0].Totals.Failed != failures || suites[0].Totals.Skipped != 1-failures {
			t.Errorf("--fail-on %s: %v, %+v", failOn, err, suites)
		}
	}
}

// Scripts read these fields, so a saved comparison of format version 1 must keep its meaning.
func TestComparisonFormatVersion1(t *testing.T) {
	old, slow := writeOSULog(t, "old.txt", 1, 1.002, 0.998), writeOSULog(t, "slow.txt", 0.82, 0.821, 0.819)
	want, err := os.ReadFile("testdata/comparison-v1.json")
	var saved, got any
	printed := call(t, "compare", old, slow, "--format", "json").stdout
	err = errors.Join(err, json.Unmarshal(want, &saved), json.Unmarshal([]byte(printed), &got))
	// The sample's intervals were too narrow at the end that proves its slowdown.
	lost := slices.DeleteFunc(lostValues("", saved, got), func(change string) bool {
		return strings.Contains(change, ".high_percent was -17.6") && strings.Contains(change, "and is -17.")
	})
	if err != nil || len(lost) > 0 {
		t.Errorf("%v; %q", err, lost)
	}
}

func TestInfiniBandAgainstRoCE(t *testing.T) {
	for test, want := range map[string]struct {
		size   int
		change float64
		text   string
	}{
		"osu_bw":      {4 << 20, -74.8, "4 MiB: 12,165 -> 3,063 MB/s (-75%)"},
		"osu_latency": {8, 35.3, "8 B: 1.02 -> 1.38 us (+35%)"},
	} {
		args := []string{"compare"}
		for _, network := range []string{"ib", "roce"} {
			args = append(args, lab.Sample(t, "pairs/alaska-ib100-vs-roce25/"+network+"-"+test+".txt"))
		}
		call(t, args...).expect(t, exitFault, "REGRESSION", want.text, "one launch")
		var c compare.Comparison
		if err := json.Unmarshal([]byte(call(t, append(args, "--format", "json")...).stdout), &c); err != nil {
			t.Fatal(err)
		}
		for _, p := range c.Curves[0].Points {
			if p.Size == want.size && (math.Abs(p.Change-want.change) > 0.05 || p.Low != nil) {
				t.Errorf("%s: got %+v, want %g%% and no interval", test, p, want.change)
			}
		}
	}
}
