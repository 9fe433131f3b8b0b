package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mpibench/mpibench/internal/lab"
)

func writeSpec(t *testing.T, dir, text string) string {
	t.Helper()
	path := filepath.Join(dir, "nodes.yaml")
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

// The scripts leave --local to the default, and pass on any exit code, so that only a pass keeps a node in service.
func TestDoctorInAPrologDrainsOnlyTheBadNode(t *testing.T) {
	if !lab.InCluster(t, lab.Cluster{Hosts: 3, Slurm: true}) {
		return
	}
	dir := t.TempDir()
	spec := writeSpec(t, dir, "groups:\n- hosts: n[1-3]\n  ports: {name: eth0, mtu: 1500}\n")
	script := func(name, path string) string {
		return fmt.Sprintf(`printf '#!/bin/sh\n%s\n%s doctor --spec %s >%s/%s.$SLURMD_NODENAME\n' >%[4]s/%[5]s; chmod +x %[4]s/%[5]s
			echo %[5]s=%[4]s/%[5]s >>$SLURM_CONF
			`, path, lab.Binary(t), spec, dir, name)
	}
	// Slurm gives its scripts no PATH. One that sets it would find srun, ssh and mpirun.
	lab.On(t, lab.Login, script("Prolog", "")+script("Epilog", "export PATH=/usr/bin:/bin")+"scontrol reconfigure")
	const drained = `for _ in {1..1200}; do [[ -z $(squeue -h -t running,completing) ]] && break; sleep 0.05; done
		sinfo -h -t drain -o '%N'`

	lab.On(t, lab.Login, "timeout 60 srun -N3 true")
	if got := lab.On(t, lab.Login, drained); got != "" {
		t.Fatalf("sound nodes were drained: %s\n%s", got, lab.On(t, lab.Login, "tail -n 40 "+dir+"/*log.n*"))
	}
	if got := lab.On(t, lab.Login, "cat "+dir+"/*log.n*"); strings.Count(got, "PASS") != 6 {
		t.Fatalf("doctor did not pass in each node's Prolog and Epilog:\n%s", got)
	}

	lab.On(t, "n2", "ip link set eth0 mtu 1400")
	lab.On(t, lab.Login, `timeout 60 srun -N3 --kill-on-bad-exit true || true`)
	if got := lab.On(t, lab.Login, drained); got != "n2" {
		t.Errorf("drained %q, want n2", got)
	}
	if got := lab.On(t, lab.Login, "cat "+dir+"/Prolog.n2"); !strings.Contains(got, "eth0 has an MTU of 1400") {
		t.Error(got)
	}
}

func TestDoctorOnThisHostAlone(t *testing.T) {
	dir := t.TempDir()
	spec := writeSpec(t, dir, "groups:\n- ports: [lo, absent0]\n")
	t.Setenv("SLURM_JOB_NODELIST", "never[1-2].invalid")
	t.Setenv("PATH", "")
	o := mpibench(t, dir, "doctor", "--local", "--spec", spec, "--out", "saved").want(t, 1, "absent0 is missing", "1 of 1 host")
	if err := os.Remove(spec); err != nil {
		t.Fatal(err)
	}
	if again := mpibench(t, dir, "report", "saved").want(t, 0); again.stdout != o.stdout {
		t.Errorf("report gives:\n%s", again.stdout)
	}
	writeSpec(t, dir, "groups:\n- ports: [lo, absent0]\n")
	mpibench(t, dir, "doctor", "--local", "--spec", spec, "--skip", "missing-port,shm-small,memlock-low").want(t, 0, "Left out with --skip")
	mpibench(t, dir, "doctor", "--local", "--skip", "mpi-helo").want(t, 2, "did you mean mpi-hello?")
	writeSpec(t, dir, "groups:\n- hosts: elsewhere\n  ports: lo\n")
	mpibench(t, dir, "doctor", "--local", "--spec", spec, "--skip", "shm-small,memlock-low").want(t, 2, "UNDECIDED", "has no group for")

	// Slurm gives its HealthCheckProgram only the node's name, by which the specification finds the host.
	t.Setenv("SLURMD_NODENAME", "elsewhere")
	mpibench(t, dir, "doctor", "--spec", spec, "--skip", "shm-small,memlock-low").want(t, 0, "1 port, in group 1")
}

func TestDoctorBlamesNoHostForItsOwnTrouble(t *testing.T) {
	if !lab.InCluster(t, lab.Cluster{Hosts: 2}) {
		return
	}
	dir := t.TempDir()
	undecided := func(args ...string) {
		t.Helper()
		o := mpibench(t, dir, append([]string{"doctor", "--hosts", "login,n1,n2", "--skip", "mpi-hello"}, args...)...).want(t, 2)
		if strings.Contains(o.stdout, "FAIL") {
			t.Error(o.stdout)
		}
	}
	undecided("--remote-shell", "no-such-shell")
	lab.On(t, lab.Login, "ip route add unreachable 198.18.0.0/25")
	undecided()
}
