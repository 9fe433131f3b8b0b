//go:build linux

package launch_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mpibench/mpibench/internal/lab"
	"github.com/mpibench/mpibench/internal/launch"
	"github.com/mpibench/mpibench/internal/launch/launchers"
	"github.com/mpibench/mpibench/internal/launch/local"
	"github.com/mpibench/mpibench/internal/launch/mpirun"
	"github.com/mpibench/mpibench/internal/launch/ssh"
)

func TestLauncherIsChosenForTheUser(t *testing.T) {
	programs := t.TempDir()
	if err := os.WriteFile(filepath.Join(programs, "srun"), nil, 0o755); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", programs)
	nodefile := filepath.Join(programs, "nodes")
	if err := os.WriteFile(nodefile, []byte("n1\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	here, _ := os.Hostname()
	for _, c := range []struct {
		variables, hosts string
		launcher         string
		shell            string
	}{
		{"", "", "local", "ssh"},
		{"", "localhost 127.0.0.1 " + here, "local", "ssh"},
		{"", "n1 " + here, "ssh", "ssh"},
		{"SLURM_JOB_NODELIST=n[1-3]", "n1 n3", "srun", "ssh"},
		{"SLURM_JOB_NODELIST=n[1-3]", "n1 n4", "ssh", "ssh"},
		{"OAR_NODEFILE=" + nodefile, "n1", "ssh", "oarsh"},
	} {
		t.Run(c.hosts, func(t *testing.T) {
			lab.InJob(t, c.variables)
			got, err := launchers.Resolve(launch.Spec{Hosts: strings.Fields(c.hosts)})
			if err != nil || got.Launcher.Traits().Name != c.launcher || ssh.Command(got)[0] != c.shell {
				t.Errorf("%s: got %s and %v (%v), want %s and %s", c.variables, got.Launcher.Traits().Name, ssh.Command(got), err, c.launcher, c.shell)
			}
		})
	}
}

func TestBadLaunchersAreRefused(t *testing.T) {
	_, err := launchers.Named(launch.Spec{}, "aprun")
	wantError(t, err, `"aprun" is not a launcher`)
	_, err = launchers.Resolve(launch.Spec{Launcher: local.Launcher, Hosts: []string{"n1", "n2"}})
	wantError(t, err, "n[1-2]")
	_, err = launchers.Resolve(launch.Spec{Launcher: mpirun.Launcher, Program: "mpirun.absent"})
	wantError(t, err, "mpirun.absent was not found")
	_, err = launchers.Resolve(launch.Spec{Launcher: mpirun.Launcher, Program: "true"})
	wantError(t, err, "neither Open MPI's launcher nor MPICH's")
	_, err = start(t.Context(), launch.Spec{Hosts: []string{"n1"}, RemoteShell: []string{"no-such-shell"}})
	wantError(t, err, "n1", "no-such-shell", "not found")
}

// withProgram is ssh as a launcher whose program is looked up.
type withProgram struct{ launch.Launcher }

func (withProgram) Traits() launch.Traits {
	return launch.Traits{Name: "true", Programs: []string{"true"}}
}

func TestMPIDoesNotTakeAnotherLaunchersProgramForMpirun(t *testing.T) {
	lab.Need(t, "mpirun")
	lab.InJob(t, "")
	got, err := launchers.ForMPI(launch.Spec{Launcher: withProgram{ssh.Launcher}, Hosts: []string{"n1"}})
	if err != nil || filepath.Base(got.Program) != "mpirun" {
		t.Errorf("got %s (%v), want mpirun", got.Program, err)
	}
}
