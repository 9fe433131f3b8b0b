package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/mpibench/mpibench/internal/lab"
)

func TestSlurmJobRunsEveryCommand(t *testing.T) {
	lab.UnderEachSlurm(t, lab.Cluster{Hosts: 3, Rate: "200mbit"}, func(t *testing.T) {
		const run = " mpibench " + clusterBrief
		for _, c := range []struct{ name, line, hosts string }{
			{"whole job", "salloc -N2" + run + " --path tcp,mpi", "n1 n2"},
			{"part of a job", "salloc -N3 --ntasks-per-node 2" + run + " --hosts n3,n1 --path tcp,mpi --launcher srun --ranks 3", "n3 n3 n1"},
			{"no job", run + " --hosts n2,n3 --launcher srun", "n2 n3"},
			{"heterogeneous job", "salloc -N1 : -N2" + run + " --path tcp,mpi", "n1 n2 n3"},
			{"components out of order", "salloc -N1 : -N2" + run + " --hosts n3,n1", "n3 n1"},
			{"under srun", "srun -w n1,n2" + run, "n1 n2"},
		} {
			t.Run(c.name, func(t *testing.T) { clusterWantPlacement(t, clusterRun(t, c.line), clusterHost, c.hosts) })
		}
		// The verdicts depend on how busy this machine is. That both hosts were reached does not.
		for _, command := range []string{"check --budget 2s", "doctor"} {
			t.Run(command, func(t *testing.T) {
				dir := t.TempDir()
				got := clusterShell(t, dir, "salloc -N2 mpibench "+command+" --timeout 1m --out out")
				result := saved(t, dir, "out")
				if !result.Complete || len(result.Hosts) != 2 || len(result.Hosts[0].Interfaces) == 0 || len(result.Hosts[1].Interfaces) == 0 {
					t.Errorf("the hosts were not examined; exit %d:\n%s%s", got.code, got.stdout, got.stderr)
				}
			})
		}
	})
}

func TestLauncherThatRefusesBlamesNoHost(t *testing.T) {
	if !lab.InCluster(t, lab.Cluster{Hosts: 2, Slurm: true}) {
		return
	}
	for _, command := range []string{"run", "check", "doctor"} {
		for _, c := range []struct{ options, want string }{
			{"--launcher srun --launcher-args '-p absent'", "the launcher started nothing: srun ended"},
			{"--launcher-args '-o Absent=1'", "no host could be logged in to"},
		} {
			got := clusterShell(t, t.TempDir(), "mpibench "+command+" --hosts n1,n2 --timeout 1m "+c.options).want(t, 2, c.want, "bsent")
			if got.stdout != "" {
				t.Errorf("%s %s gave a report:\n%s", command, c.options, got.stdout)
			}
		}
	}
}

func TestCancelledJobBlamesNoHost(t *testing.T) {
	lab.UnderEachSlurm(t, lab.Cluster{Hosts: 3}, func(t *testing.T) {
		dir := t.TempDir()
		p := start(t, dir, "salloc", "-N3", lab.Binary(t), "check", "--soak", "3m", "--timeout", "1m", "--out", "out")
		await(t, "a measured pair", func() bool {
			result, err := readResult(filepath.Join(dir, "out"))
			return err == nil && len(result.Pairs) > 0
		})
		lab.On(t, lab.Login, "scancel --user root")
		got := p.wait().want(t, 2, "the batch system ended the job")
		if lost := saved(t, dir, "out").Scan.Lost; len(lost) > 0 || strings.Contains(got.stdout, "State=DRAIN") {
			t.Errorf("hosts were blamed: %v\n%s", lost, got.stdout)
		}
	})
}
