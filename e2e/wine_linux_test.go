package e2e

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/mpibench/mpibench/internal/judge/health"
	"github.com/mpibench/mpibench/internal/lab"
	"github.com/mpibench/mpibench/results"
)

const wineLinkMbit = 100

// wineLab is a cluster in which n1 and n2 run Linux, and n3 and n4 stand in for Windows.
type wineLab struct {
	// programs is the folder of those built for Windows.
	programs string
}

// wineStart starts a Windows program on n3.
func wineStart(t *testing.T, dir string, words ...string) *process {
	t.Helper()
	return start(t, dir, "on", append([]string{"n3", lab.Wine}, words...)...)
}

// wineRun runs mpibench.exe on n3, with arguments that spaces separate.
func wineRun(t *testing.T, dir, args string, more ...string) outcome {
	t.Helper()
	return wineStart(t, dir, append(strings.Fields("mpibench.exe "+args), more...)...).wait()
}

// winePath returns what Windows programs call one of this machine's files.
func winePath(path ...string) string {
	return "Z:" + strings.ReplaceAll(filepath.Join(path...), "/", `\`)
}

func TestWindowsUnderWine(t *testing.T) {
	w := wineLab{lab.WindowsPrograms(t, []string{"./cmd/mpibench", "./e2e/testdata/mpiexec"},
		[]string{
			"./internal/base/sys", "./fabric",
			"./internal/transport/shm", "./internal/transport/tcp", "./internal/transport/mpi",
		})}
	if !lab.InCluster(t, lab.Cluster{Hosts: 4, Rate: "100mbit"}) {
		return
	}
	install := "cp " + w.programs + "mpibench.exe " + lab.DriveC + "/windows"
	lab.RunWindows(t, "n3")
	lab.RunWindows(t, "n4")
	lab.On(t, "n3", install)
	mpibench(t, t.TempDir(), strings.Fields(clusterBrief+" --hosts n3,n4")...).
		want(t, 2, "n4: it runs Windows, and needs the Windows build; put mpibench.exe of this version on its PATH")
	lab.On(t, "n4", install)

	t.Run("packages", w.testPackages)
	t.Run("plain run", testWinePlainRun)
	t.Run("files", testWineFiles)
	t.Run("fabric", testWineFabric)
	t.Run("faults", testWineFaults)
	t.Run("launchers", w.testLaunchers)
	t.Run("doctor", w.testDoctor)
	t.Run("shaped link", testWineShapedLink)
	t.Run("slow host", testWineSlowHost)
	lab.AwaitQuiet(t)
}

func (w wineLab) testPackages(t *testing.T) {
	for name, test := range map[string]string{
		"shm": "TestConformance", "tcp": "TestConformance", "mpi": "TestOneRankOfMSMPI", "fabric": "TestWindows",
		"sys": "TestReplace",
	} {
		t.Run(name, func(t *testing.T) {
			args := []string{w.programs + name + ".test.exe", "-test.v"}
			if name == "fabric" { // its other tests read Linux's files
				args = append(args, "-test.run", test)
			}
			wineStart(t, t.TempDir(), args...).wait().want(t, 0, "--- PASS: "+test)
		})
	}
}

func testWinePlainRun(t *testing.T) {
	dir := t.TempDir()
	wineRun(t, dir, "run").want(t, 0, "Path shm", "Path tcp", "Saved in mpibench-results", "runs Windows")
	folders, _ := filepath.Glob(filepath.Join(dir, "mpibench-results", "*"))
	if len(folders) != 1 {
		t.Fatalf("it made %q", folders)
	}
	r := saved(t, folders[0])
	if host := r.Hosts[0]; !r.Complete || host.Windows == nil || !strings.HasPrefix(host.Kernel, "Windows 10.0.") {
		t.Errorf("complete %v, on %+v", r.Complete, host)
	}
	for _, p := range r.Points {
		for _, sample := range p.Samples {
			if sample.Elapsed <= 0 || sample.CPU != 0 {
				t.Fatalf("%s at %d bytes took %v, and %v of a processor", p.Probe, p.Size, sample.Elapsed, sample.CPU)
			}
		}
	}
	if page, err := os.ReadFile(filepath.Join(folders[0], "report.html")); !strings.Contains(string(page), "<svg") {
		t.Errorf("the page has no plot (%v)", err)
	}
}

// PowerShell 5 saves what it redirects as UTF-16, with CRLF.
func testWineFiles(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "My Files")
	save := func(name, text string) string {
		encoder := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder()
		encoded, err := encoder.String(strings.ReplaceAll(text, "\n", "\r\n"))
		err = errors.Join(err, os.MkdirAll(dir, 0o755), os.WriteFile(filepath.Join(dir, name), []byte(encoded), 0o644))
		if err != nil {
			t.Fatal(err)
		}
		return winePath(dir, name)
	}
	scenario := save("plan.yaml", "paths: [shm]\nprobes:\n  latency: {sizes: [8]}\n")
	wineRun(t, "/", "run --iterations 5 --repeats 1 --timeout 1m", scenario, "--hostfile", save("hosts.txt", "N3 2\n"),
		"--out", winePath(dir, "out")).want(t, 0, "Latency on shm: 2 ranks on 1 host")
	text, err := os.ReadFile(filepath.Join(dir, "out", "result.json"))
	if err != nil {
		t.Fatal(err)
	}
	wineRun(t, "/", "report", save("copy.json", string(text))).want(t, 0, "Latency on shm: 2 ranks on 1 host")
}

func testWineFabric(t *testing.T) {
	wineRun(t, t.TempDir(), "fabric").
		want(t, 0, "eth0 at 198.18.0.3", "1500 198.18.0.3/24", "No NetworkDirect provider is installed")
}

// The Windows host sends, and then receives. A window is so long that the link's burst adds under 2% to it.
// A busy machine can only lower the rate, so a run that reads low is tried again.
func testWineShapedLink(t *testing.T) {
	const want, tries = 0.956 * wineLinkMbit / 8, 4 // the payload of a link with an MTU of 1500, in MB/s
	for _, hosts := range []string{"n3,n1", "n1,n3"} {
		var got results.Figure
		for try := 0; try < tries && got.Value < 0.97*want; try++ {
			r := clusterRun(t, "mpibench run --probe bandwidth --sizes 1MiB --window 16 --iterations 1 --repeats 1 "+
				"--wait block --timeout 1m --out out --hosts "+hosts)
			wantCounted(t, r, "n3")
			got, _ = r.Points[0].Figure()
			t.Logf("%s read %.2f MB/s", hosts, got.Value)
		}
		if got.Value < 0.97*want || got.Value > 1.03*want {
			t.Errorf("%s read %.2f MB/s, want %.2f within 3%%", hosts, got.Value, want)
		}
	}
	mpibench(t, t.TempDir(), "run", "--hosts", "n1,n3", "--path", "mpi").want(t, 2, "MPI cannot span Linux and Windows")
}

// wantCounted checks that a host's eth0 counted the megabytes that crossed it.
func wantCounted(t *testing.T, r *results.Result, host string) {
	t.Helper()
	for _, c := range r.Launches[0].Counters {
		if c.Host == host && c.Device == "eth0" && strings.HasSuffix(c.Name, "_bytes") && c.Value > 16<<20 {
			return
		}
	}
	t.Errorf("%s counted only %+v", host, r.Launches[0].Counters)
}

func testWineSlowHost(t *testing.T) {
	lab.SlowSender(t, "n4", "25mbit")
	checkJSON(t, checkStart(t, t.TempDir(), "--hosts", "n[1-4]").wait().want(t, 1)).
		want(t, checkFault(health.SlowSender, "n4"))
}
