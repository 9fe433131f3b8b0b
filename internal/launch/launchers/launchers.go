// Package launchers lists the launchers, and chooses among them.
package launchers

import (
	"cmp"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mpibench/mpibench/internal/base/hostlist"
	"github.com/mpibench/mpibench/internal/launch"
	"github.com/mpibench/mpibench/internal/launch/batch"
	"github.com/mpibench/mpibench/internal/launch/kubernetes"
	"github.com/mpibench/mpibench/internal/launch/local"
	"github.com/mpibench/mpibench/internal/launch/mpirun"
	"github.com/mpibench/mpibench/internal/launch/slurm"
	"github.com/mpibench/mpibench/internal/launch/ssh"
)

// all are in the order that the help gives. The default is the last that suits, so a new one goes at the end.
var all = []launch.Launcher{
	local.Launcher,
	ssh.Launcher,
	slurm.Launcher,
	mpirun.Launcher,
	batch.Launcher,
	kubernetes.Launcher,
}

// Names returns the launchers' names.
func Names() (names []string) {
	for _, launcher := range all {
		names = append(names, launcher.Traits().Name)
	}
	return names
}

// Named returns the spec with the launcher that has this name or program, such as srun, mpirun.mpich
// or /opt/mpi/bin/mpiexec. For "auto" or no name, it leaves the choice to Resolve.
func Named(s launch.Spec, name string) (launch.Spec, error) {
	s.Launcher, s.Program, s.ByDefault = nil, "", false
	if name == "" || strings.EqualFold(name, "auto") {
		return s, nil
	}
	isProgram := func(pattern string) bool {
		matches, _ := filepath.Match(pattern, filepath.Base(name))
		return matches
	}
	for _, s.Launcher = range all {
		if strings.EqualFold(name, s.Launcher.Traits().Name) {
			return s, nil
		}
		if slices.ContainsFunc(s.Launcher.Traits().Programs, isProgram) {
			s.Program = name
			return s, nil
		}
	}
	return s, fmt.Errorf("%q is not a launcher; use %s, or a program such as mpirun.mpich",
		name, strings.Join(Names(), ", "))
}

// Resolve returns the spec with its launcher chosen, and that launcher's program found.
func Resolve(s launch.Spec) (launch.Spec, error) {
	if s.Allocation.System == "" {
		s.Allocation, _ = hostlist.Allocated() // hosts that the user names need no allocation
	}
	if s.Launcher == nil {
		for _, launcher := range all {
			if (!s.CallsMPI || launcher.Traits().StartsMPI) && launcher.Suits(s) {
				s.Launcher, s.ByDefault = launcher, true
			}
		}
	}
	if traits := s.Launcher.Traits(); len(traits.Programs) > 0 {
		s.Program = cmp.Or(s.Program, traits.Program, traits.Name)
		path, err := exec.LookPath(s.Program)
		if err != nil {
			return s, fmt.Errorf("%s was not found; load its module, or name the program with --launcher", s.Program)
		}
		s.Program, _ = filepath.Abs(path)
	}
	return s.Launcher.Prepare(s)
}

// ForMPI returns the resolved spec for processes that will call MPI_Init, with another launcher if
// the spec's own cannot start those. The caller then sets Hosts or Count, Crowded and PMI.
func ForMPI(s launch.Spec) (launch.Spec, error) {
	s, err := Resolve(s)
	if err != nil {
		return s, err
	}
	if s.InPods() {
		return s, fmt.Errorf("--launcher %s cannot start MPI; run mpibench under the mpirun of an MPI job instead",
			s.Launcher.Traits().Name)
	}
	s.CallsMPI = true
	if !s.Launcher.Traits().StartsMPI {
		s.Launcher, s.Program = nil, ""
	}
	return Resolve(s)
}
