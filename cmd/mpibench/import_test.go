package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mpibench/mpibench/internal/lab"
)

func TestImportSavesAResult(t *testing.T) {
	out := filepath.Join(t.TempDir(), "old")
	first, second := writeOSULog(t, "1.txt", 1), writeOSULog(t, "2.txt", 1.1, 1.2)
	crashed := writeTestFile(t, "3.txt", "# OSU MPI Allreduce Latency Test\nSegmentation fault\n")
	call(t, "import", first, second, crashed, "--path", "TCP", "--out", out, "--format", "csv").
		expect(t, 0, "bandwidth,tcp,2,65536,1100,MB/s,1000,1200,3,", "3.txt, line 1: a table without figures")
	if _, err := os.Stat(filepath.Join(out, "report.html")); err != nil {
		t.Error(err)
	}
	call(t, "compare", out, filepath.Join(out, "result.json")).expect(t, 0, "Of 3 points")
	call(t, "import", first, "--out", out).expect(t, exitFailed, "never overwritten")
}

func TestSavedImportOfVersion1KeepsItsMeaning(t *testing.T) {
	saved := lab.Source("results/testdata/v1-import.json")
	call(t, "report", saved, "--format", "csv").expect(t, 0,
		"latency,mpi,2,8,1.6,us,1.5,1.7,2,", "bandwidth,mpi,2,16,96.95,MB/s", "allreduce,mpi,8,8,4,us", "GPU memory, back-to-back mean", "software RDMA")
	call(t, "compare", saved, saved).expect(t, 0, "Of 8 points", "the row does not fit")
}

func TestImportRefusesBadInputAndSavesNothing(t *testing.T) {
	good, out := writeOSULog(t, "good.txt", 1), filepath.Join(t.TempDir(), "out")
	for want, args := range map[string][]string{
		"give the files":          {},
		"notes.txt: holds no":     {good, writeTestFile(t, "notes.txt", "hello\n")},
		"is given twice":          {good, good},
		"is a folder":             {t.TempDir()},
		"no-such-file does not":   {"no-such-file"},
		"--ranks: give a count":   {good, "--ranks", "0"},
		"is not one short word":   {good, "--path", "shm,tcp"},
		"is larger than 512 MiB,": {sparseFile(t, 600<<20)},
	} {
		call(t, append([]string{"import", "--out", out}, args...)...).expect(t, exitFailed, want)
		if _, err := os.Stat(out); err == nil {
			t.Fatalf("%q left a folder", args)
		}
	}
}

func sparseFile(t *testing.T, size int64) string {
	t.Helper()
	path := writeTestFile(t, "large.log", "")
	if err := os.Truncate(path, size); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestLoadExplainsADamagedResult(t *testing.T) {
	log, out := writeOSULog(t, "log.txt", 1), filepath.Join(t.TempDir(), "out")
	call(t, "import", log, "--out", out).expect(t, 0)
	saved, err := os.ReadFile(filepath.Join(out, "result.json"))
	if err != nil {
		t.Fatal(err)
	}
	newer := strings.Replace(string(saved), `"format_version":1`, `"format_version":99`, 1)
	for path, want := range map[string]string{
		writeTestFile(t, "result.json", string(saved[:len(saved)/2])): "is cut off",
		writeTestFile(t, "renamed", string(saved[:len(saved)/2])):     "is cut off",
		writeTestFile(t, "result.json", newer):                        "use a newer mpibench",
		filepath.Dir(writeTestFile(t, "result.json", "")):             "has saved nothing yet",
		t.TempDir():                   "holds no result.json",
		"no-such-path":                "does not exist",
		"testdata/comparison-v1.json": "holds no measurements",
	} {
		call(t, "compare", path, log).expect(t, exitFailed, path, want)
	}
	call(t, "compare", writeTestFile(t, "renamed", "\ufeff"+string(saved)), log).expect(t, 0, "NO-CHANGE")
}

func importFixture(name string) string { return lab.Source("internal/read/benchlog/testdata/" + name) }

func TestUnlikeRunsAreNamedInEveryFormat(t *testing.T) {
	log, out := importFixture("cases/pooled-adapters.log"), filepath.Join(t.TempDir(), "out")
	call(t, "import", log, "--out", out).expect(t, 0, "through mlx5_0, mlx5_1, mlx5_2, mlx5_3", "(device mlx5_2) 5.46 64 KiB 12,000")
	for format, want := range map[string]string{
		"csv": "12000,MB/s,,,1,,,,out,device mlx5_2", "json": `"variant":"device mlx5_2"`,
		"prometheus": `note="device mlx5_2"} 12000000000`, "markdown": "(device mlx5_2)", "html": "rdma (device mlx5_2)",
	} {
		call(t, "report", out, "--format", format).expect(t, 0, want)
	}
	call(t, "compare", importFixture("cases/pooled-adapters-before.log"), out).
		expect(t, exitFault, "REGRESSION RDMA ib_write_bw (device mlx5_2), 64 KiB: 76% lower")
}

func TestCompareLinesUpOtherToolsFiles(t *testing.T) {
	call(t, "compare", importFixture("cases/old-one-sided.txt"), importFixture("cases/old-one-sided-after.txt"),
		"--format", "csv").expect(t, 0, "osu_get_latency,mpi,2,8,us,no-change")
	call(t, "compare", importFixture("iperf3-tcp.json"), importFixture("iperf3-parallel-reverse.txt")).
		expect(t, 0, "NO-CHANGE")
	call(t, "report", importFixture("iperf3-refused.json")).expect(t, exitFailed, "Connection refused")

	withRate := writeTestFile(t, "rate.txt", "# OSU MPI Multiple Bandwidth / Message Rate Test v7.4\n"+
		"# [ pairs: 4 ] [ window size: 64 ]\n# Size MB/s Messages/s\n8 160.00 20000000.00\n")
	call(t, "compare", importFixture("cases/layout-refused.txt"), withRate, "--format", "csv").
		expect(t, 0, "message-rate,mpi,8,8,msg/s,no-change,20000000,20000000")
}
