package e2e

import (
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/mpibench/mpibench/internal/lab"
)

// clusterLongRun starts a run on n1 to n3 that would go on for long, and waits for its first saved point.
func clusterLongRun(t *testing.T, dir string, wrapper []string, args ...string) *process {
	t.Helper()
	argv := append(wrapper, lab.Binary(t))
	argv = append(argv, strings.Fields("run --probe allreduce --sizes 8:1KiB --repeats 1000 --budget 10m --wait block --out out")...)
	// With a process group of its own, the test can signal it as a terminal would.
	p := start(t, dir, "setsid", append(argv, args...)...)
	awaitPoint(t, dir, "out")
	return p
}

func clusterWantKept(t *testing.T, dir, reason string) {
	t.Helper()
	result := saved(t, dir, "out")
	if result.Complete || len(result.Points) == 0 || !strings.Contains(result.StopReason, reason) {
		t.Errorf("complete is %v with %d points, and it stopped for %q; want %q", result.Complete, len(result.Points), result.StopReason, reason)
	}
}

func TestClusterNamesHostsThatDoNotStart(t *testing.T) {
	if !lab.InCluster(t, lab.Cluster{Hosts: 4}) {
		return
	}
	lab.On(t, "n2", "kill $(pgrep -x sshd); while pgrep -x sshd; do sleep 0.05; done")
	lab.Unplug(t, "n3")
	lab.Freeze(t, "n4")
	got := mpibench(t, t.TempDir(), "run", "--hosts", "n[1-5]", "--timeout", "2s")
	got.want(t, 2, "n2: ssh", "Connection refused", "n3: ", "n4: ", "n5: ssh", "Could not resolve")
	lab.AwaitQuiet(t)
}

func TestClusterNamesAHostThatFailsInMidRun(t *testing.T) {
	lab.Need(t, "nft")
	const timeout = 4 * time.Second
	for name, c := range map[string]struct {
		launcher string
		fault    func(t testing.TB, host string) (mend func())
		// awake is set where the host can tidy up by itself while the fault lasts.
		awake bool
	}{
		"frozen":             {"ssh", lab.Freeze, false},
		"unplugged":          {"ssh", lab.Unplug, true},
		"frozen under srun":  {"srun", lab.Freeze, false},
		"cut off from peers": {"ssh", clusterIsolate, true},
		"killed":             {"ssh", clusterKill, true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel() // each waits in a cluster of its own
			if !lab.InCluster(t, lab.Cluster{Hosts: 3, Slurm: c.launcher == "srun"}) {
				return
			}
			dir := t.TempDir()
			p := clusterLongRun(t, dir, nil, "--hosts", "n[1-3]", "--launcher", c.launcher, "--timeout", timeout.String())
			mend, planted := c.fault(t, "n2"), time.Now()
			got := p.wait().want(t, 2, "allreduce")
			t.Logf("after %v: %s", time.Since(planted).Round(time.Millisecond), got.stderr)
			if _, verdict, _ := strings.Cut(got.stderr, "mpibench: "); !strings.Contains(verdict, "n2") {
				t.Errorf("n2 is not named in %q", verdict)
			}
			clusterWantKept(t, dir, "n2")
			if !c.awake {
				mend()
			}
			lab.AwaitQuiet(t)
		})
	}
}

// clusterIsolate drops a host's traffic with all but the login host.
func clusterIsolate(t testing.TB, host string) func() {
	lab.On(t, host, `nft 'add table ip wall; add chain ip wall in { type filter hook input priority 0; }
		add rule ip wall in iifname eth0 ip saddr != 198.18.0.254 drop'`)
	return nil
}

// clusterKill kills mpibench on one of the lab's hosts.
func clusterKill(t testing.TB, host string) func() {
	lab.On(t, host, "kill -KILL $(pgrep -x mpibench) || true") // a worker may have just ended
	return nil
}

func TestClusterLeavesNothingAfterCtrlCOrAKill(t *testing.T) {
	lab.Need(t, "mpirun.openmpi", "mpirun.mpich")
	if !lab.InCluster(t, lab.Cluster{Hosts: 3, Slurm: true}) {
		return
	}
	for _, launcher := range []string{"ssh", "srun", "mpirun.openmpi", "mpirun.mpich"} {
		for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGKILL} {
			t.Run(launcher+" "+signal.String(), func(t *testing.T) {
				dir := t.TempDir()
				p := clusterLongRun(t, dir, nil, "--hosts", "n[1-3]", "--launcher", launcher, "--timeout", "1m")
				if err := syscall.Kill(-p.Process.Pid, signal); err != nil {
					t.Fatal(err)
				}
				if got := p.wait(); signal == syscall.SIGINT {
					got.want(t, 130, "allreduce")
					clusterWantKept(t, dir, "interrupted")
				} else {
					clusterWantKept(t, dir, "")
				}
				lab.AwaitQuiet(t)
				await(t, "Slurm's queue to empty", func() bool {
					jobs, err := exec.Command("squeue", "--noheader").Output()
					return err == nil && len(jobs) == 0
				})
			})
		}
	}
	t.Run("killed rank 0 under srun", func(t *testing.T) {
		p := clusterLongRun(t, t.TempDir(), []string{"srun", "-N3"}, "--timeout", "1m")
		clusterKill(t, "n1")
		p.wait()
		lab.AwaitQuiet(t)
	})
}
