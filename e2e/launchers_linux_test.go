package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mpibench/mpibench/internal/lab"
)

// standIns writes scripts into a folder that comes first on PATH. Each adds its arguments to the returned log.
func standIns(t *testing.T, scripts map[string]string) (log func() string) {
	t.Helper()
	folder := t.TempDir()
	for name, body := range scripts {
		script := "#!/bin/sh\necho \"${0##*/} $*\" >>" + folder + "/log\n" + body + "\n"
		if err := os.WriteFile(filepath.Join(folder, name), []byte(script), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("PATH", folder+":"+os.Getenv("PATH"))
	return func() string {
		defer os.Remove(folder + "/log")
		text, _ := os.ReadFile(folder + "/log") // absent if nothing was called
		return string(text)
	}
}

// Scripts stand in for the batch systems' shells. Like the real one, this pbs_tmrsh passes on no stdin or stdout.
func TestBatchSystemsStartThroughTheirOwnShells(t *testing.T) {
	if !lab.InCluster(t, lab.Cluster{Hosts: 2}) {
		return
	}
	log := standIns(t, map[string]string{
		"blaunch":   `[ "$1" != "$REFUSED" ] || { echo not allowed >&2; exit 1; }; exec on "$@"`,
		"qrsh":      `shift; exec on "$@"`,
		"pbs_tmrsh": `[ -z "$REFUSED" ] || exit 255; exec on "$@" </dev/null >/dev/null`,
		"ssh":       `exec /usr/bin/ssh "$@"`,
		"flux":      `[ "$2" = hostlist ] && echo 'n[1-2]' || id -u`,
	})
	const nodes, lsf = `printf 'n1\nn2\n' >nodes; `, "LSB_MCPU_HOSTS='n1 1 n2 1'"
	for _, c := range []struct {
		job, options, called, said string
		logins                     int
	}{
		{lsf, "", "blaunch n2 sh", "", 0},
		{lsf, "--launcher ssh", "", "", 2},
		{lsf + " REFUSED=n2", "", "blaunch n1 sh", "Trying ssh where blaunch failed: n2: blaunch ended (exit status 1): not allowed", 1},
		{nodes + "PE_HOSTFILE=nodes", "", "qrsh -inherit n2 sh", "", 0},
		{nodes + "PBS_NODEFILE=nodes", "", "pbs_tmrsh n2 ", "", 0},
		{nodes + "PBS_NODEFILE=nodes REFUSED=all", "", "", "Trying ssh where pbs_tmrsh failed", 2},
		{"FLUX_URI=local:///run/flux", "", "flux getattr hostlist", "", 2},
	} {
		t.Run(strings.TrimPrefix(c.job, nodes)+c.options, func(t *testing.T) {
			result := clusterRun(t, c.job+" mpibench "+clusterBrief+" "+c.options, c.said)
			clusterWantPlacement(t, result, clusterHost, "n1 n2")
			if got := log(); !strings.Contains(got, c.called) || strings.Count(got, "ssh -") != c.logins {
				t.Errorf("%s: want %q and %d logins, got:\n%s", c.job, c.called, c.logins, got)
			}
		})
	}
	clusterShell(t, t.TempDir(), lsf+" REFUSED=n2 mpibench "+clusterBrief+" --launcher batch").want(t, 2, "not allowed")
	lab.AwaitQuiet(t)
}

func TestOtherLaunchersRanksJoinUpOrRefuse(t *testing.T) {
	lab.Need(t, "mpirun.mpich")
	if !lab.InCluster(t, lab.Cluster{Hosts: 2}) {
		return
	}
	const run = " mpibench " + clusterBrief
	t.Setenv("UCX_TLS", "tcp,self") // the lab's hosts share a kernel, which UCX would take for one host
	pals := "on n2 env PALS_RANKID=1" + run + " & on n1 env PALS_RANKID=0" + run
	for _, line := range []string{
		"mpirun.mpich -pmi-port -hosts n1,n2" + run,
		"mpirun.mpich -pmi-port -hosts n1,n2" + run + " --path tcp,mpi",
		"export PALS_APID=7 MPIBENCH_WORLD_SIZE=2; " + pals,
	} {
		clusterWantPlacement(t, clusterRun(t, line), clusterHost, "n1 n2")
	}
	for _, variable := range []string{"PALS_RANKID", "PMIX_RANK", "ALPS_APP_PE"} {
		clusterShell(t, t.TempDir(), variable+"=0"+run).want(t, 2, variable+" is set", "MPIBENCH_WORLD_SIZE")
	}
}

func TestDottedNamesWorkUnderOpenMPI(t *testing.T) {
	lab.Need(t, "mpirun.openmpi")
	lab.UnderEachSlurm(t, lab.Cluster{Hosts: 2}, func(t *testing.T) {
		lab.On(t, lab.Login, `printf '198.18.0.1 worker.1.lab\n198.18.0.2 worker.2.lab\n' >>/etc/hosts`)
		result := clusterRun(t, "mpibench "+clusterBrief+" --hosts 'worker.[1-2].lab' --path mpi")
		clusterWantPlacement(t, result, clusterHost, "worker.1.lab worker.2.lab")
	})
}

func TestUsersChoiceOfSlurmPluginIsKept(t *testing.T) {
	lab.Need(t, "mpirun.mpich")
	if !lab.InCluster(t, lab.Cluster{Hosts: 2, Slurm: true}) {
		return
	}
	t.Setenv("UCX_TLS", "tcp,self")
	log := standIns(t, map[string]string{"srun": `exec /usr/bin/srun "$@"`})
	clusterRun(t, "SLURM_MPI_TYPE=pmi2 salloc -N2 mpibench "+clusterBrief+" --path mpi --mpi-library libmpich.so.12")
	if got := log(); strings.Count(got, "--mpi=") != 1 || !strings.Contains(got, "--mpi=none") {
		t.Errorf("only the step without MPI should have --mpi:\n%s", got)
	}
}

func TestHostfileGivesEachHostItsUserAndPort(t *testing.T) {
	if !lab.InCluster(t, lab.Cluster{Hosts: 3}) {
		return
	}
	lab.On(t, "n1", "/usr/sbin/sshd -f $LAB_DIR/sshd_config -p 2222")
	log := standIns(t, map[string]string{"ssh": `exec /usr/bin/ssh "$@"`})
	const hostfile = `printf 'New nodes:\n; spare nodes\nn1 slots=4 port=2222\nn2:2:user=root\nn3\n^n3\n' >hosts; `
	clusterWantPlacement(t, clusterRun(t, hostfile+"mpibench "+clusterBrief+" --hostfile hosts"), clusterHost, "n1 n2")
	if got := log(); !strings.Contains(got, "ssh -p 2222 ") || !strings.Contains(got, "ssh -l root ") {
		t.Errorf("ssh was called as:\n%s", got)
	}
}
