package benchlog

import (
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/mpibench/mpibench/internal/lab"
	"github.com/mpibench/mpibench/results"
)

// spot is one row of the samples' table of expected values, which are in each file's own unit.
type spot struct {
	file, benchmark, ranks, unit, column string
	size                                 int
	value                                float64
}

func readSpots(t *testing.T) []spot {
	t.Helper()
	var spots []spot
	for _, row := range strings.Split(strings.TrimSpace(readText(t, lab.Sample(t, "EXPECTED.tsv"))), "\n")[1:] {
		f := strings.Split(row, "\t")
		size, _ := strconv.Atoi(f[3])
		value, err := strconv.ParseFloat(f[4], 64)
		if err != nil {
			t.Fatal(err)
		}
		spots = append(spots, spot{file: f[0], benchmark: f[1], ranks: f[2], size: size, value: value, unit: f[5], column: f[6]})
	}
	return spots
}

func TestSamplesHoldTheirExpectedValues(t *testing.T) {
	for _, want := range readSpots(t) {
		var options Options
		if strings.HasPrefix(want.file, "pairs/aks") {
			options.Ranks = 16 // which these excerpts omit, and bus bandwidth needs
		}
		path := lab.Sample(t, want.file)
		result := mustImport(t, options, path, readText(t, path))
		got := append(want.inPairs(result), want.inPoints(result)...)
		found := false
		for _, v := range got {
			found = found || math.Abs(v-want.value) <= max(0.0051, want.value*2e-5)
		}
		if !found {
			t.Errorf("%+v: found only %v", want, got)
		}
	}
}

func (s spot) inPairs(result *results.Result) (values []float64) {
	for p := range result.AllPairs() {
		if s.benchmark == "nxnlatbw src="+p.From+" dst="+p.To {
			values = append(values, map[string]float64{"lat": p.LatencyMicroseconds, "bandwidth": p.BandwidthMBPerS}[s.column])
		}
	}
	return values
}

// inPoints converts the figures of the spot's test and size back to the file's unit.
func (s spot) inPoints(result *results.Result) (values []float64) {
	for _, p := range result.Points {
		size := p.Size
		if s.benchmark == "nccl allgather" {
			size *= p.Ranks
		}
		if size != s.size || !s.names(p) {
			continue
		}
		for _, sample := range p.Samples {
			v := sample.Reported
			switch {
			case s.column == "out-of-place busbw":
				v, _ = p.BusBandwidth()
				v /= 1000
			case s.column == "Max Latency":
				v = sample.Slowest.Microseconds
			case p.Unit == results.MessagesPerSecond:
				v *= float64(p.Size) / 1e6
			case s.unit == "Gb/sec":
				v /= 125
			case s.unit == "MB/sec":
				v /= 1.048576
			}
			values = append(values, v)
		}
	}
	return values
}

func (s spot) names(p results.Point) bool {
	if strings.Contains(s.ranks, "x") {
		return p.Probe == s.benchmark+"-"+s.ranks
	}
	if s.ranks != "" && s.ranks != strconv.Itoa(p.Ranks) || (s.column == "t_min") != strings.HasSuffix(p.Probe, "-min") {
		return false
	}
	return p.Origin.Test == s.benchmark || "nccl "+p.Probe == s.benchmark
}

func TestVariantsOfSamplesReadAlike(t *testing.T) {
	seen := map[string]bool{}
	for _, s := range readSpots(t) {
		if !seen[s.file] {
			seen[s.file] = true
			checkVariants(t, lab.Sample(t, s.file))
		}
	}
}

func TestEverySampleIsExpectedAndLosesNoRow(t *testing.T) {
	expected := readText(t, lab.Sample(t, "EXPECTED.tsv"))
	root := lab.Sample(t, ".")
	benchmark := regexp.MustCompile(`^(osu|imb|perftest|nccl|pairs|matrix)/`)
	err := filepath.WalkDir(root, func(path string, entry os.DirEntry, err error) error {
		name, _ := filepath.Rel(root, path)
		if err != nil || entry.IsDir() || !benchmark.MatchString(name) {
			return err
		}
		if !strings.Contains(expected, name+"\t") {
			t.Errorf("%s has no expected value", name)
		}
		for _, w := range mustImport(t, Options{}, path, readText(t, path)).Warnings {
			if w.Severity != results.SeverityInfo {
				t.Errorf("%s", w.Message)
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestSampleMatricesBecomePairs(t *testing.T) {
	for file, want := range map[string][2]int{
		"alaska-roce-16nodes-nxnlatbw.csv": {16, 16 * 15},
		"csd3-ib-56nodes-nxnlatbw.csv":     {56, 56 * 55},
		"aws-efa-8nodes-osu-28pairs.txt":   {8, 28},
		"azure-ib-8nodes-osu-28pairs.txt":  {8, 28},
	} {
		result := mustImport(t, Options{}, file, readText(t, lab.Sample(t, "matrix/"+file)))
		if got := [2]int{len(result.Scan.Hosts), len(slices.Collect(result.AllPairs()))}; got != want {
			t.Errorf("%s has %v hosts and pairs, want %v", file, got, want)
		}
		for p := range result.AllPairs() {
			if p.LatencyMicroseconds == 0 || p.BandwidthMBPerS == 0 {
				t.Errorf("%s: %+v lacks a figure", file, p)
			}
		}
	}
}
