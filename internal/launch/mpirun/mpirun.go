// Package mpirun starts processes through an MPI library's own launcher: Open MPI's, or Hydra, which
// MPICH, Intel MPI and MVAPICH use.
package mpirun

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/mpibench/mpibench/internal/launch"
	"github.com/mpibench/mpibench/internal/launch/child"
	"github.com/mpibench/mpibench/internal/launch/slurm"
	"github.com/mpibench/mpibench/internal/launch/ssh"
)

// Launcher is the default only for processes that call MPI.
var Launcher launch.Launcher = launcher{}

type launcher struct{}

func (launcher) Traits() launch.Traits {
	programs := []string{"mpirun*", "mpiexec*", "orterun"}
	return launch.Traits{Name: "mpirun", Programs: programs, StartsMPI: true, PartOfMPI: true}
}

// Suits leaves MPI to srun where there is no mpirun, and in a heterogeneous job, of which mpirun sees only a part.
func (launcher) Suits(s launch.Spec) bool {
	_, err := exec.LookPath("mpirun")
	return s.CallsMPI && (!slurm.InJob(s) || err == nil && len(s.Allocation.Components) == 1)
}

func (launcher) Prepare(s launch.Spec) (launch.Spec, error) {
	_, err := dialectOf(s.Program)
	return s, err
}

func (launcher) Start(ctx context.Context, g *launch.Group) error {
	dialect, err := dialectOf(g.Spec.Program)
	if err != nil {
		return err
	}
	how, err := dialect(g)
	if err != nil {
		return err
	}
	s, inJob := g.Spec, slurm.InJob(g.Spec) // in a job, it starts its daemons through srun
	// Trial logins start once mpirun has been silent for half of the timeout, so ssh gets the other half.
	s.Timeout /= 2
	how.AllOrNothing = !s.AllHere()
	if inJob {
		how.Ending = slurm.Ending
	}
	how.Shell = func(host string) child.Command {
		switch {
		case inJob:
			return slurm.Shell(s, "srun", host)
		case s.IsHere(host):
			return child.Command{Argv: []string{"sh"}}
		}
		return ssh.Shell(s)(host)
	}
	return g.StartTogether(ctx, how)
}

// dialect gives the command and the rank's variable of one kind of mpirun.
type dialect func(*launch.Group) (launch.Together, error)

func dialectOf(program string) (dialect, error) {
	says := func(texts ...string) bool {
		return slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(version(program), text) })
	}
	switch {
	case says("Open MPI", "OpenRTE", "open-mpi"):
		return openMPI, nil
	case says("HYDRA", "Intel(R) MPI"):
		return hydra, nil
	}
	return nil, fmt.Errorf("%s is neither Open MPI's launcher nor MPICH's (its version reads %.80q); "+
		"start mpibench with it yourself, as in: mpirun -np 2 mpibench run", program, version(program))
}

// versions saves asking a program again for each launch.
var versions sync.Map

// version returns what a program prints for --version.
func version(program string) string {
	ask, _ := versions.LoadOrStore(program, sync.OnceValue(func() string {
		ctx, cancel := context.WithTimeout(context.Background(), launch.DefaultTimeout)
		defer cancel()
		cmd := exec.CommandContext(ctx, program, "--version")
		cmd.Env, cmd.WaitDelay = append(os.Environ(), environment(program)...), time.Second
		output, _ := cmd.CombinedOutput() // what it printed tells
		return strings.TrimSpace(string(output))
	}))
	return ask.(func() string)()
}

// environment puts the launcher's own folder on PATH, since Intel's mpirun finds its Hydra there.
func environment(program string) []string {
	folder, path := filepath.Dir(program), os.Getenv("PATH")
	if !slices.Contains(filepath.SplitList(path), folder) {
		path = folder + string(filepath.ListSeparator) + path
	}
	return append(slurm.SharedStep(), "PATH="+path)
}

func usesPlainSSH(s launch.Spec) bool { return slices.Equal(ssh.Command(s), []string{"ssh"}) }
