package main

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/mpibench/mpibench/internal/base/textfile"
	"github.com/mpibench/mpibench/internal/judge/compare"
	"github.com/mpibench/mpibench/internal/lab"
	"github.com/mpibench/mpibench/internal/present"
	"github.com/mpibench/mpibench/internal/read/benchlog"
	"github.com/mpibench/mpibench/internal/render"
	"github.com/mpibench/mpibench/internal/settings"
	"github.com/mpibench/mpibench/reports"
	"github.com/mpibench/mpibench/results"
)

func addSeedFiles(f *testing.F, pattern string) {
	f.Helper()
	paths, _ := filepath.Glob(lab.Source(pattern))
	if len(paths) == 0 {
		f.Fatalf("no file matches %s", pattern)
	}
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			f.Fatal(err)
		}
		if len(data) < 6000 { // a longer one slows the search
			f.Add(data, false)
		}
	}
}

// FuzzImport checks that whatever is imported can be used.
func FuzzImport(f *testing.F) {
	addSeedFiles(f, "internal/read/benchlog/testdata/*.txt")
	for _, seed := range []string{
		"for nodes a b\n# OSU MPI Latency Test v7.2\n# Size Latency (us)\n# Datatype: MPI_CHAR.\n0 1.00\n8 1.50\nc -> a\n# OSU MPI Bandwidth Test\n# Size Bandwidth (MB/s)\n1048576 9.00\n",
		"0: # OSU MPI Multiple Bandwidth / Message Rate Test\n0: # [ pairs: 4 ] [ window size: 64 ]\n0: # Size MB/s Messages/s\n0: 8 1.00 125000.00\n",
		"== Processes = 8\n# OSU MPI Barrier Latency Test\n# Avg Latency(us) Min Latency(us) Max Latency(us) Iterations\n4.00 3.00 5.00 100\n",
		"# Rank 0 Pid 1 on a device\n# Rank 1 Pid 2 on b device\n# size count type redop root time algbw busbw #wrong time algbw busbw #wrong\n64 8 float none -1 20.00 0.05 0.08 0 19.00 0.05 0.08 N/A\n",
		"0,1,1.0,900.5\nsrc,dst,lat(us),bandwidth(MB/s)\n1,0,1.1,\"1,900.5\"\n1,2,1.2,950\n2,0,9,100\n",
	} {
		f.Add([]byte(seed), true)
	}
	f.Fuzz(func(t *testing.T, data []byte, draw bool) {
		logs := benchlog.New(benchlog.Options{})
		if logs.Import(t.Context(), "log", string(textfile.Clean(data))) != nil {
			return
		}
		result, err := logs.Result(), logs.Err()
		if err != nil {
			return
		}
		useResult(t, result, draw && len(data)%16 == 0)
		if c, err := compare.Results(result, result, compare.DefaultLimits()); err == nil && (c.Verdict == compare.Regression || c.Verdict == compare.Improvement) {
			t.Errorf("against itself it is a %s", c.Verdict)
		}
	})
}

// FuzzReadResult checks that whatever is accepted as a result can be used.
func FuzzReadResult(f *testing.F) {
	addSeedFiles(f, "cmd/mpibench/testdata/seed-*.json")
	f.Fuzz(func(t *testing.T, data []byte, draw bool) {
		if result, err := results.Read(bytes.NewReader(data)); err == nil {
			useResult(t, result, draw && len(data)%16 == 0)
		}
	})
}

// Few random changes leave JSON valid, so each number is also given each extreme value in turn.
func TestExtremeNumbersInAResult(t *testing.T) {
	for _, file := range []string{"testdata/seed-run.json", "testdata/seed-check.json"} {
		data, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, at := range regexp.MustCompile(`":([\d.]+)`).FindAllSubmatchIndex(data, -1) {
			for _, extreme := range []string{"0", "-1", "9223372036854775807", "1e308", "1e-308"} {
				changed := slices.Concat(data[:at[2]], []byte(extreme), data[at[3]:])
				if result, err := results.Read(bytes.NewReader(changed)); err == nil {
					t.Run(fmt.Sprintf("%s/%d/%s", filepath.Base(file), at[2], extreme), func(t *testing.T) { useResult(t, result, false) })
				}
			}
		}
	}
}

// useResult sends a result through all that reads one. Charts are slow, so they are drawn only if asked for.
func useResult(t *testing.T, result *results.Result, draw bool) {
	t.Helper()
	for _, format := range reports.Formats() {
		if format != "html" || draw {
			_ = present.New(io.Discard, io.Discard, format).Results(result) // not every kind has every format
		}
	}
	_, _ = settings.BaselinePlan(result, results.Plan{})
	seed, err := results.Load("testdata/seed-run.json")
	if err != nil {
		t.Fatal(err)
	}
	for _, sides := range [][2]*results.Result{{result, result}, {seed, result}, {result, seed}} {
		c, err := compare.Results(sides[0], sides[1], compare.DefaultLimits())
		if err != nil {
			continue
		}
		comparison := render.Comparison(c, compare.OnRegression)
		for format, wanted := range map[string]bool{"table": true, "json": true, "csv": true, "junit": true, "html": draw} {
			if !wanted {
				continue
			}
			if err := comparison.Write(io.Discard, format); err != nil {
				t.Errorf("%s: %v", format, err)
			}
		}
	}
}
