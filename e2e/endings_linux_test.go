package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/mpibench/mpibench/internal/lab"
)

// longRun goes on until it is stopped, and soon has points to save.
const longRun = "run --path shm --probe latency --sizes 1:400:+1 --repeats 1 --budget 200s --wait block --out out"

const shortRun = "run --path shm --probe latency --sizes 8 --repeats 1 --iterations 10 --wait block --out out"

func (p *process) signal(signal syscall.Signal) {
	p.t.Helper()
	if err := p.Process.Signal(signal); err != nil {
		p.t.Fatal(err)
	}
}

func exists(path ...string) bool {
	_, err := os.Stat(filepath.Join(path...))
	return err == nil
}

// shell runs a script in which mpibench is the built binary. Options go to unshare.
func shell(t *testing.T, dir, script string, unshare ...string) *process {
	t.Helper()
	command := []string{"bash", "-c", `PATH="$0:$PATH"; ` + script, filepath.Dir(lab.Binary(t))}
	if len(unshare) > 0 {
		lab.NeedRoot(t)
		return start(t, dir, "unshare", append(unshare, command...)...)
	}
	return start(t, dir, command[0], command[1:]...)
}

func TestAHangUpSavesTheReport(t *testing.T) {
	dir := t.TempDir()
	p := shell(t, dir, "exec env --default-signal=HUP mpibench "+longRun)
	awaitPoint(t, dir, "out")
	p.signal(syscall.SIGHUP)
	p.signal(syscall.SIGHUP) // the shell repeats the kernel's
	p.wait().want(t, 129, "hung up", "Saved in out")
	if r := saved(t, dir, "out"); r.Complete || r.StopReason == "" || !exists(dir, "out", "report.html") {
		t.Errorf("complete %v, stopped by %q, or no page", r.Complete, r.StopReason)
	}
}

func TestAHangUpSavesACheck(t *testing.T) {
	if !lab.InCluster(t, lab.Cluster{Hosts: 2, Rate: "100mbit"}) {
		return
	}
	dir := t.TempDir()
	p := shell(t, dir, "exec env --default-signal=HUP mpibench check --hosts n1,n2 --soak 10m --out out")
	await(t, "a saved pair", func() bool {
		result, err := readResult(filepath.Join(dir, "out"))
		return err == nil && len(result.Pairs) > 0
	})
	p.signal(syscall.SIGHUP)
	p.wait().want(t, 129, "hung up", "Saved in out")
}

func TestAHangUpReachesAProfiledProgram(t *testing.T) {
	lab.Need(t, "mpicc.mpich")
	dir := profileSite(t)
	p := shell(t, dir, "exec env --default-signal=HUP mpibench profile --mpicc mpicc.mpich --out out sh -c 'touch began; exec sleep 600'")
	await(t, "the program", func() bool { return exists(dir, "began") })
	p.signal(syscall.SIGHUP)
	p.wait().want(t, 129, "hung up")
	if exists(dir, "out") {
		t.Error("a profile with no ranks left its folder")
	}
}

func TestNohupIsRespected(t *testing.T) {
	dir := t.TempDir()
	p := shell(t, dir, "exec nohup mpibench "+longRun)
	awaitPoint(t, dir, "out")
	p.signal(syscall.SIGHUP)
	before := len(saved(t, dir, "out").Points)
	await(t, "more points", func() bool { return len(saved(t, dir, "out").Points) > before })
	p.signal(syscall.SIGINT)
	p.wait().want(t, 130, "interrupted")
}

func TestOneInterruptEndsACommandThatIsReading(t *testing.T) {
	for _, command := range []string{"report pipe", "compare pipe pipe", "import pipe", "run --hostfile pipe"} {
		dir := t.TempDir()
		if err := syscall.Mkfifo(filepath.Join(dir, "pipe"), 0o600); err != nil {
			t.Fatal(err)
		}
		p := start(t, dir, lab.Binary(t), strings.Fields(command)...)
		pipe, err := os.OpenFile(filepath.Join(dir, "pipe"), os.O_WRONLY, 0) // returns once the command has opened it
		if err != nil {
			t.Fatal(err)
		}
		p.signal(syscall.SIGINT)
		p.wait().want(t, 130, "interrupted")
		pipe.Close()
	}
}

// queueingShell stands for a launcher that waits in a queue.
const queueingShell = "#!/bin/sh\ntouch queued\nexec sleep 600\n"

func TestTheFolderIsClaimedBeforeAQueueAndFreedByADeath(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "queue"), []byte(queueingShell), 0o755); err != nil {
		t.Fatal(err)
	}
	const queued = " --hosts a.invalid,b.invalid --launcher ssh --remote-shell ./queue --timeout 5m --out out"
	p := shell(t, dir, "exec mpibench run"+queued)
	await(t, "the queue", func() bool { return exists(dir, "queued") })
	mpibench(t, dir, strings.Fields(shortRun)...).want(t, 2, "out is in use")
	p.signal(syscall.SIGKILL)
	p.wait()
	if exists(dir, "out", "result.json") {
		t.Error("a run that measured nothing left a result")
	}
	mpibench(t, dir, strings.Fields(shortRun)...).want(t, 0)
	for _, command := range []string{"run", "check", "doctor"} {
		mpibench(t, dir, strings.Fields(command+queued)...).want(t, 2, "never overwritten")
	}
}

func TestAClosedPipeLosesNothing(t *testing.T) {
	dir := t.TempDir()
	reader, closed, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	reader.Close()
	defer closed.Close()
	for command, page := range map[string]string{
		shortRun + " --format csv --streams 2":                             "out/report.html", // warns on stderr before it measures
		"doctor --out setup":                                               "setup/report.html",
		"report --out again " + lab.Source("results/testdata/v1-run.json"): "again/report.html",
	} {
		cmd := exec.CommandContext(t.Context(), lab.Binary(t), strings.Fields(command)...)
		cmd.Dir, cmd.Stdout, cmd.Stderr = dir, closed, closed
		if err := cmd.Run(); err == nil || !exists(dir, page) {
			t.Errorf("%s ended with %v, or did not save %s", command, err, page)
		}
	}
}

func TestARunOutlastsAFullDisk(t *testing.T) {
	got := shell(t, t.TempDir(), `mkdir out && mount -t tmpfs -o size=4m tmpfs out && cat /dev/zero >out/filler
		mpibench run --path shm --probe latency --sizes 8,16,32 --repeats 1 --iterations 10 --wait block --out out 2>log &
		until grep -q 'no space' log; do sleep 0.05; done
		rm out/filler; wait $!; status=$?; cat log out/result.json; exit $status`, "--mount").wait()
	got.want(t, 0, "Saved in out", `"complete":true`)
}

func TestAResultIsOnDiskBeforeItGetsItsName(t *testing.T) {
	lab.Need(t, "strace")
	got := shell(t, t.TempDir(), "strace -f -y -qq -e signal=none -e trace=fsync,renameat,renameat2 mpibench import --out out "+
		lab.Source("internal/read/benchlog/testdata/perftest-write-bw.txt")).wait().want(t, 0)
	if !regexp.MustCompile(`(?s)fsync\(\d+<[^>]*\.result\.json\.\d+>.*rename[^\n]*"out/result\.json"`).MatchString(got.stderr) {
		t.Errorf("no fsync comes before the rename:\n%s", got.stderr)
	}
}

func TestTooManyOpenFilesGivesTheNeedTheLimitAndTheRemedy(t *testing.T) {
	dir := t.TempDir()
	shell(t, dir, "ulimit -n 24; mpibench "+shortRun+" --ranks 16").wait().
		want(t, 2, "about 128 are needed for 16 ranks, and the limit is 24", "ulimit -n")

	// The remote shell holds its files until every host has been tried. No host may be blamed for that.
	if err := os.WriteFile(filepath.Join(dir, "slow"), []byte("#!/bin/sh\nexec sleep 2\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	shell(t, dir, "ulimit -n 40; mpibench check --hosts 'n[1-20].invalid' --launcher ssh --remote-shell ./slow").wait().
		want(t, 2, "about 112 are needed for 20 hosts, and the limit is 40", "ulimit -n")
}

func TestASavedPlanIsValidatedLikeATypedOne(t *testing.T) {
	dir := t.TempDir()
	mpibench(t, dir, strings.Fields(shortRun)...).want(t, 0)
	whole, err := os.ReadFile(filepath.Join(dir, "out", "result.json"))
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ old, damaged, want string }{
		{`"probe":"latency"`, `"probe":"ring"`, `there is no probe "ring"`},
		{`"sizes_bytes":[8]`, `"sizes_bytes":[]`, "latency has no sizes"},
		{`"repeats":1`, `"repeats":-1`, `repeats: "-1" is not a whole number`},
	} {
		text := strings.Replace(string(whole), c.old, c.damaged, 1)
		if err := os.WriteFile(filepath.Join(dir, "damaged.json"), []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
		mpibench(t, dir, "run", "--baseline", "damaged.json").want(t, 2, "the plan of damaged.json", c.want)
	}
}

func TestARunThatSkipsEveryPointFails(t *testing.T) {
	lab.Need(t, "ip", "tc")
	dir := t.TempDir()
	got := shell(t, dir, `ip link set lo up mtu 1500 && tc qdisc add dev lo root tbf rate 40mbit burst 16k latency 50ms &&
		mpibench run --path tcp --probe bandwidth --sizes 64MiB --repeats 1 --budget 1s --wait block --out out --format prometheus`,
		"--net").wait().want(t, 2, "every point was skipped", "raise --budget")
	if !regexp.MustCompile(`(?m)^mpibench_complete\S* 0$`).MatchString(got.stdout) {
		t.Errorf("it exported:\n%s", got.stdout)
	}
	if r := saved(t, dir, "out"); r.Complete || len(r.Points) != 1 {
		t.Errorf("complete %v with %d points", r.Complete, len(r.Points))
	}
}
