package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mpibench/mpibench/internal/lab"
	"github.com/mpibench/mpibench/results"
)

// clusterBrief is the least run that sends between a pair and among all. Its timeout allows for a busy machine.
const clusterBrief = "run --probe latency,allreduce --sizes 8 --iterations 5 --repeats 1 --timeout 1m --out out"

// clusterShell runs a command line as a user would type it, with mpibench on PATH.
func clusterShell(t *testing.T, dir, line string) outcome {
	t.Helper()
	return start(t, dir, "bash", "-c", "PATH="+filepath.Dir(lab.Binary(t))+":$PATH; "+line).wait()
}

// clusterRun runs a command line that must save a complete result in out.
func clusterRun(t *testing.T, line string, texts ...string) *results.Result {
	t.Helper()
	dir := t.TempDir()
	clusterShell(t, dir, line).want(t, 0, texts...)
	result := saved(t, dir, "out")
	if !result.Complete || len(result.Points) == 0 {
		t.Fatalf("the result has %d points, and stopped for %q", len(result.Points), result.StopReason)
	}
	return result
}

// clusterWantPlacement checks every launch's ranks, each as place describes it.
func clusterWantPlacement(t *testing.T, result *results.Result, place func(results.Placement) string, want string) {
	t.Helper()
	for _, launch := range result.Launches {
		var got []string
		for _, rank := range launch.Ranks {
			got = append(got, place(rank))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s ran on %v, want %s", launch.Path, got, want)
		}
	}
}

func clusterHost(p results.Placement) string    { return p.Host }
func clusterAddress(p results.Placement) string { return p.Address }

func TestClusterRunsThroughEveryLauncherInBothHabits(t *testing.T) {
	lab.Need(t, "mpirun.openmpi", "mpirun.mpich")
	if !lab.InCluster(t, lab.Cluster{Hosts: 2, Slurm: true}) {
		return
	}
	const run, both = "mpibench " + clusterBrief + " --format csv", " --path tcp,mpi"
	// sbatch --wait polls only every few seconds.
	batch := func(line string) string {
		return "mkfifo done; sbatch -Q -N2 --ntasks-per-node 1 -o log --wrap '" + line + "; echo $? >done'; read status <done; cat log; exit $status"
	}
	for name, line := range map[string]string{
		"through ssh":          run + " --hosts 'n[1-2]'",
		"through srun":         run + " --hosts 'n[1-2]' --launcher srun" + both,
		"through Open MPI":     run + " --hosts 'n[1-2]' --launcher mpirun.openmpi" + both,
		"through MPICH":        run + " --hosts 'n[1-2]' --launcher mpirun.mpich" + both,
		"under srun":           "srun -N2 " + run,
		"under srun with PMI":  "srun -N2 --mpi=pmi2 " + run + both,
		"under Open MPI":       "mpirun.openmpi --host n1,n2 --bind-to none -x PATH " + run + both,
		"under MPICH":          "mpirun.mpich -hosts n1,n2 " + run,
		"in sbatch":            batch(run + both),
		"in sbatch under srun": batch("srun " + run),
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			got := clusterShell(t, dir, line).want(t, 0, "latency,tcp,2,8,")
			if n := strings.Count(got.stdout, "probe,path"); n != 1 {
				t.Errorf("%d ranks reported:\n%s", n, got.stdout)
			}
			result := saved(t, dir, "out")
			if want := 2 + 2*strings.Count(line, both); !result.Complete || len(result.Points) != want {
				t.Errorf("%d points, want %d; stopped for %q", len(result.Points), want, result.StopReason)
			}
			clusterWantPlacement(t, result, clusterHost, "n1 n2")
			lab.AwaitQuiet(t)
		})
	}
}

func TestClusterHostsComeFromFilesAndAllocations(t *testing.T) {
	if !lab.InCluster(t, lab.Cluster{Hosts: 3}) {
		return
	}
	dir := t.TempDir()
	for name, text := range map[string]string{
		"slots":    "n3\nn1\nn1\n",
		"grid":     "n3 1 all.q@n3 UNDEFINED\nn1 2 all.q@n1 UNDEFINED\n",
		"notepad":  "\ufeff# new nodes\r\nroot@n3 slots=1\r\n\r\nn1:2",
		"run.yaml": "\ufeffformat_version: 1\r\nprobes:\r\n  latency: 8\r\n",
		"oarsh":    "#!/bin/sh\necho $1 >>oarsh.log\nexec ssh \"$@\"\n",
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	const run = " mpibench run --dry-run --format json --timeout 1m"
	for _, line := range []string{
		run + " run.yaml --hostfile notepad", "PBS_NODEFILE=absent" + run + " --hosts n3 --hosts n1",
		"PBS_NODEFILE=slots" + run, "PATH=$PWD:$PATH OAR_NODEFILE=slots" + run + " && test -s oarsh.log",
		"PE_HOSTFILE=grid" + run, "LSB_MCPU_HOSTS='n3 1 n1 2'" + run, "CCP_NODES='2 n3 1 n1 2'" + run,
		"AZ_BATCH_HOST_LIST=n3,n1" + run, "AZ_BATCH_NODE_LIST='n3;n1'" + run,
	} {
		var planned struct{ Plan results.Plan }
		got := clusterShell(t, dir, line).want(t, 0)
		if err := json.Unmarshal([]byte(got.stdout), &planned); err != nil || !slices.Equal(planned.Plan.Hosts, []string{"n3", "n1"}) {
			t.Errorf("%s: planned %v (%v), want n3 and n1", line, planned.Plan.Hosts, err)
		}
	}
	clusterShell(t, dir, "mpibench run --dry-run --hostfile notepad --ranks-per-host 2").want(t, 0, "more ranks than slots on n3")
}

func TestClusterBadHostsAreRefusedBeforeAnythingStarts(t *testing.T) {
	dir := t.TempDir()
	for _, c := range []struct{ flag, value, want string }{
		{"--hosts", "-oProxyCommand=touch${IFS}x", "not a host name"},
		{"--hosts", "n1,$(touch${IFS}x)", "not a host name"},
		{"--hosts", "n[1-999999999]", "more than 65536 hosts"},
		{"--hosts", "", "names no host"},
		{"--hostfile", "absent", "absent"},
		{"--launcher", "aprun", "not a launcher"},
		{"--port-range", "9-1", "--port-range"},
	} {
		mpibench(t, dir, "run", "--remote-shell", "touch x", c.flag+"="+c.value).want(t, 2, c.flag, c.want)
	}
	if left, _ := os.ReadDir(dir); len(left) > 0 {
		t.Errorf("something ran, and made %v", left)
	}
}

func TestClusterSweepsHostsAndConnectsOnlyAsNeeded(t *testing.T) {
	if !lab.InCluster(t, lab.Cluster{Hosts: 16}) {
		return
	}
	dir := t.TempDir()
	clusterShell(t, dir, "mpibench "+clusterBrief+" --probe allreduce --hosts 'n[1-16]' --host-counts 2:16 --wait block").want(t, 0)
	// Recursive doubling among 2^k ranks has k partners. The barrier between calls may add as many again.
	for k, launch := range saved(t, dir, "out").Launches {
		if len(launch.Ranks) != 2<<k {
			t.Fatalf("launch %d has %d ranks", k, len(launch.Ranks))
		}
		for _, rank := range launch.Ranks {
			if rank.Host != fmt.Sprint("n", rank.Rank+1) || rank.Peers < k+1 || rank.Peers > 2*(k+1) {
				t.Errorf("rank %d of %d ran on %s with %d peers", rank.Rank, len(launch.Ranks), rank.Host, rank.Peers)
			}
		}
	}
	if plots, _ := filepath.Glob(filepath.Join(dir, "out", "*scaling*.png")); len(plots) == 0 {
		t.Errorf("no scaling plot among:\n%s", clusterShell(t, dir, "find out").stdout)
	}
}
