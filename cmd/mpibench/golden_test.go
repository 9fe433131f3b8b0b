package main

import (
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var (
	update = flag.Bool("update", false, "rewrite the files in testdata/golden")
	binary = flag.String("binary", "", "hold this mpibench program, such as an older release, to the golden files")
)

// TestGolden records what each command prints for saved files. After a change of output that is meant, run
//
//	go test ./cmd/mpibench -run Golden -update
//
// and read the diff.
func TestGolden(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the golden files hold the commands and paths of a Linux build")
	}
	golden, err := filepath.Abs("testdata/golden")
	if err != nil {
		t.Fatal(err)
	}
	t.Chdir(goldenInputs(t))
	cases := goldenCases()
	for name, line := range cases {
		t.Run(name, func(t *testing.T) { checkGolden(t, filepath.Join(golden, name+".txt"), transcript(t, line)) })
	}
	files, _ := filepath.Glob(filepath.Join(golden, "*.txt"))
	for _, file := range files {
		if cases[strings.TrimSuffix(filepath.Base(file), ".txt")] == "" {
			t.Errorf("%s belongs to no case; delete it", file)
		}
	}
}

// goldenCases maps the name of each golden file to its command line.
func goldenCases() map[string]string {
	cases := map[string]string{
		"help":                "--help",
		"report-saves":        "report before --format csv --out saved-report",
		"report-run-v1":       "report run-v1.json",
		"report-run-odd":      "report odd-run.json",
		"report-import-v1":    "report import-v1.json",
		"report-check-v1":     "report check-v1.json",
		"report-check-odd":    "report odd-check.json",
		"report-mixed":        "report check.json odd-run.json",
		"report-log":          "report osu-old.txt",
		"report-missing":      "report nothing",
		"compare-same":        "compare before before",
		"compare-runs":        "compare before after",
		"compare-runs-html":   "compare before after --format html",
		"compare-checks":      "compare check.json check.json",
		"compare-saves":       "compare osu-old.txt osu-new.txt --out saved-comparison",
		"import-imb":          "import imb.txt --out saved-imb",
		"import-perftest":     "import read-bw.txt send-lat.txt --out saved-perftest",
		"import-osu-json":     "import osu-old.txt --format json --out saved-osu",
		"advise-measured":     "advise --profile profile.json --standard before --nodes 2 --out saved-measured",
		"advise-mpip":         "advise --profile ring.mpiP --nodes 2 --standard-price 2.4 --rdma-price 3.6 --out saved-mpip",
		"advise-purchase":     "advise --standard-purchase 9000 --rdma-purchase 11000 --deadline 6h --out saved-purchase",
		"advise-show":         "advise --show cfd-halo",
		"doctor-pool":         "doctor --azure-pool pool.json",
		"scenarios-quick":     "scenarios quick",
		"report-overlay":      "report before after",
		"report-overlay-html": "report before after --format html",
	}
	inFormats := func(name, line, formats string) {
		for format := range strings.FieldsSeq(formats) {
			cases[name+"-"+format] = strings.ReplaceAll(line, "FORMAT", format) + " --format " + format
		}
	}
	inFormats("report-run", "report before", "table csv markdown html osu prometheus")
	inFormats("report-run-odd", "report odd-run.json", "json csv osu prometheus")
	inFormats("report-check", "report check.json", "table json csv markdown html osu prometheus")
	inFormats("report-doctor", "report doctor.json", "table json csv markdown html prometheus")
	inFormats("report-trend", "report nightly", "table json csv markdown html")
	inFormats("compare-logs", "compare osu-old.txt osu-new.txt", "table json csv markdown html junit")
	inFormats("advise", "advise --out saved-advice-FORMAT", "table json csv markdown html")
	inFormats("fabric", "fabric --sysfs sysfs", "table json csv markdown")
	inFormats("scenarios", "scenarios", "table json csv markdown")
	for command := range strings.FieldsSeq("advise check compare doctor fabric import profile report run scenarios spec version") {
		cases["help-"+command] = command + " --help"
	}
	return cases
}

// goldenInputs returns a new folder that holds every file that the cases name.
func goldenInputs(t *testing.T) string {
	t.Helper()
	folder := t.TempDir()
	if err := os.CopyFS(folder, os.DirFS("testdata/saved")); err != nil {
		t.Fatal(err)
	}
	files := map[string]string{"osu-old.txt": osuLatencyLog(2), "osu-new.txt": osuLatencyLog(3)}
	for day := 1; day <= 16; day++ { // latency rises by half on the ninth day
		latency := float64(2+day/9) + float64(day%3)/100
		files[fmt.Sprintf("nightly/2026-03-%02d.txt", day)] = osuLatencyLog(latency)
	}
	for path, text := range map[string]string{
		"net/lo/type": "772", "net/eth0/type": "1", "net/eth0/mtu": "9000", "net/eth0/speed": "25000",
		"net/eth0/operstate": "up", "infiniband/mlx5_0/node_type": "1: CA", "infiniband/mlx5_0/fw_ver": "28.39.1002",
	} {
		files["sysfs/sys/class/"+path] = text
	}
	for path, text := range map[string]string{
		"state": "4: ACTIVE", "phys_state": "5: LinkUp", "link_layer": "InfiniBand", "rate": "200 Gb/sec (4X HDR)",
		"lid": "0x7", "pkeys/0": "0xffff", "gids/0": "fe80:0000:0000:0000:0015:5dff:fd33:ff0b",
	} {
		files["sysfs/sys/class/infiniband/mlx5_0/ports/1/"+path] = text
	}
	for path, text := range files {
		path = filepath.Join(folder, path)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(text+"\n"), 0o666)); err != nil {
			t.Fatal(err)
		}
	}
	return folder
}

func osuLatencyLog(smallest float64) string {
	return fmt.Sprintf("# OSU MPI Latency Test v7.4\n# Size Latency (us)\n8 %.2f\n1024 %.2f\n1048576 90.00",
		smallest, smallest+1)
}

// unrecorded matches what is bulky or differs between builds: pictures, the style sheet and the commit.
var unrecorded = regexp.MustCompile(`(?s)<svg.*?</svg>|<style>.*?</style>|,"commit":"[^"]*"`)

// transcript runs a command line, and returns its exit code, its output and the names of the files that it saved.
func transcript(t *testing.T, line string) string {
	t.Helper()
	args := strings.Fields(line)
	run := call
	if *binary != "" {
		run = callBinary
	}
	got := run(t, args...)
	text := fmt.Sprintf("$ mpibench %s\nexit %d\n-- stdout --\n%s-- stderr --\n%s", line, got.code, got.stdout, got.stderr)
	if i := slices.Index(args, "--out"); i >= 0 {
		saved, _ := fs.Glob(os.DirFS(args[i+1]), "*")
		text += "-- saved --\n" + strings.Join(saved, "\n") + "\n"
	}
	return unrecorded.ReplaceAllString(text, "")
}

func callBinary(t *testing.T, args ...string) outcome {
	t.Helper()
	var stdout, stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), *binary, args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return outcome{cmd.ProcessState.ExitCode(), stdout.String(), stderr.String()}
}

func checkGolden(t *testing.T, file, got string) {
	t.Helper()
	if *update {
		if err := os.WriteFile(file, []byte(got), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(file)
	if err != nil {
		t.Fatalf("%v; run this test with -update to record it", err)
	}
	if diff := cmp.Diff(strings.Split(string(want), "\n"), strings.Split(got, "\n")); diff != "" {
		t.Errorf("the output differs from %s; if that is meant, run this test with -update (-want +got):\n%s", file, diff)
	}
}
