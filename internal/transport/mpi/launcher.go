//go:build !windows

package mpi

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// launcher is what a launcher says about its library. Any field may be unknown.
type launcher struct {
	name string
	// root is the top of its installation.
	root   string
	family family
	// pluginFamily is the family that usually goes with the plugin that srun was given.
	pluginFamily family
}

// launcherPrograms are the launchers' real names, and those of the daemons that start ranks for them.
var launcherPrograms = map[string]family{
	"orterun": openMPI, "orted": openMPI, "prterun": openMPI, "prted": openMPI, "prte": openMPI,
	"mpiexec.hydra": mpich, "hydra_pmi_proxy": mpich, "mpirun_rsh": mpich, "mpispawn": mpich,
}

// identify follows a command through PATH and links, such as Debian's alternatives.
func identify(command string) launcher {
	l := launcher{name: command}
	path, err := exec.LookPath(command)
	if err == nil {
		path, err = filepath.EvalSymlinks(path)
	}
	if err == nil {
		path, err = filepath.Abs(path)
	}
	if err != nil || filepath.Base(path) == "srun" {
		return l
	}
	l.root, l.family = filepath.Dir(filepath.Dir(path)), launcherPrograms[filepath.Base(path)]
	return l
}

// enclosingLauncher looks for a launcher among this process's ancestors. Where they are hidden,
// as in a container, the variables that it set still give its family.
func enclosingLauncher() launcher {
	for pid := os.Getppid(); pid > 0; pid = parent(pid) {
		program, _ := os.Readlink(fmt.Sprintf("/proc/%d/exe", pid)) // another user's is unreadable
		if f, known := launcherPrograms[filepath.Base(program)]; known {
			return launcher{name: program, root: filepath.Dir(filepath.Dir(program)), family: f}
		}
		if filepath.Base(program) == "slurmstepd" {
			break
		}
	}
	set := func(name string) bool { return os.Getenv(name) != "" }
	switch {
	case set("OMPI_COMM_WORLD_RANK"):
		return launcher{name: "Open MPI's mpirun", family: openMPI}
	case set("MPI_LOCALRANKID"):
		return launcher{name: "MPICH's mpirun", family: mpich}
	case set("PALS_RANKID"): // Cray's launcher, which serves PMIx to MPICH too
		return launcher{pluginFamily: mpich}
	case set("PMIX_RANK"):
		return launcher{pluginFamily: openMPI}
	case set("PMI_RANK"):
		return launcher{pluginFamily: mpich}
	}
	return launcher{}
}

// parent returns 0 where there is none to be seen.
func parent(pid int) (ppid int) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, rest, _ := strings.Cut(string(status), "\nPPid:")
	_, _ = fmt.Sscan(rest, &ppid)
	return ppid
}
