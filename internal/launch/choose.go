//go:build linux

package launch

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/mpibench/mpibench/internal/base/hostlist"
)

// WithLauncher returns the spec with a launcher that is named by its kind or by its program,
// such as mpirun.mpich or /opt/mpi/bin/mpiexec.
func (s Spec) WithLauncher(name string) (Spec, error) {
	s.Launcher, s.Program, s.Family, s.chosen = Launcher(strings.ToLower(name)), "", "", false
	base := filepath.Base(name)
	switch {
	case s.Launcher == "auto":
		s.Launcher = ""
	case slices.Contains([]Launcher{"", Local, SSH, Srun, Mpirun, Batch}, s.Launcher):
	case base == "srun":
		s.Launcher, s.Program = Srun, name
	case strings.HasPrefix(base, "mpirun"), strings.HasPrefix(base, "mpiexec"), base == "orterun":
		s.Launcher, s.Program = Mpirun, name
	default:
		return s, fmt.Errorf("%q is not a launcher; use local, ssh, srun, mpirun, batch, or a program such as mpirun.mpich", name)
	}
	return s, nil
}

// Resolve returns the spec with its launcher chosen, and that launcher's program found.
func (s Spec) Resolve() (Spec, error) {
	if s.allocation.System == "" && (s.Launcher != Local || len(s.Hosts) > 0) {
		s.allocation, _ = hostlist.Allocated() // hosts that the user names need no allocation
	}
	if s.Launcher == "" {
		s.Launcher, s.chosen = s.choose(), true
	}
	if s.Launcher == Local && !s.allHere() {
		return s, fmt.Errorf("--launcher local starts nothing on other hosts, yet the hosts are %s", hostlist.Compact(s.Hosts))
	}
	if len(s.RemoteShell) == 0 {
		s.RemoteShell = []string{"ssh"}
		if s.allocation.Shell.WrapsSSH {
			s.RemoteShell = s.allocation.Shell.Command
		}
	}
	if s.Launcher == Batch && s.allocation.Shell.Command == nil {
		return s, errors.New("--launcher batch works only inside a job of LSF, Grid Engine, PBS or OAR")
	}
	if s.Family != "" || s.Launcher != Srun && s.Launcher != Mpirun {
		return s, nil
	}
	if s.Program == "" {
		s.Program = string(s.Launcher)
	}
	path, err := exec.LookPath(s.Program)
	if err != nil {
		return s, fmt.Errorf("%s was not found; load its module, or name the program with --launcher", s.Program)
	}
	s.Program, _ = filepath.Abs(path)
	s.Family = Slurm
	if s.Launcher == Mpirun {
		s.version = versionOf(s.Program)
		s.Family, err = familyOf(s.Program, s.version)
	}
	return s, err
}

// ForMPI returns the resolved spec for processes that will call MPI_Init, which only srun and
// mpirun can start. The caller then sets Hosts or Count, and under srun, PMI.
func (s Spec) ForMPI() (Spec, error) {
	s, err := s.Resolve()
	s.callsMPI = true
	if err != nil || s.Launcher == Srun || s.Launcher == Mpirun {
		return s, err
	}
	if s.Launcher == SSH {
		s.RemoteShell, s.LauncherArgs = slices.Concat(s.RemoteShell, s.LauncherArgs), nil
	}
	s.Launcher = Mpirun
	if _, err := exec.LookPath("mpirun"); s.inSlurmJob() && (err != nil || len(s.allocation.Components) > 1) {
		s.Launcher = Srun
	}
	return s.Resolve()
}

func (s Spec) choose() Launcher {
	switch {
	case s.allHere():
		return Local
	case s.namesLogins():
		return SSH
	case s.inSlurmJob():
		return Srun
	case s.suitsBatchShell():
		return Batch
	}
	return SSH
}

// inSlurmJob says whether srun can start on every host at once, with no new allocation.
func (s Spec) inSlurmJob() bool {
	_, err := exec.LookPath("srun")
	return err == nil && len(s.allocation.Components) > 0 && s.allocation.Holds(s.Hosts)
}

// namesLogins says whether any host has a user or a port, which only ssh can use.
func (s Spec) namesLogins() bool {
	return slices.ContainsFunc(s.Hosts, func(host string) bool { return s.Logins[host] != hostlist.Login{} })
}

func (s Spec) allHere() bool {
	return !slices.ContainsFunc(s.Hosts, func(host string) bool { return !s.isHere(host) })
}

// isHere says whether a name means this host and this user. It asks no name server.
func (s Spec) isHere(host string) bool {
	if s.Logins[host] != (hostlist.Login{}) {
		return false
	}
	if address, err := netip.ParseAddr(host); err == nil {
		return address.IsLoopback() || slices.Contains(ownAddresses(), address)
	}
	own, _ := os.Hostname()
	short, _, _ := strings.Cut(own, ".")
	return strings.EqualFold(host, "localhost") || strings.EqualFold(host, own) || strings.EqualFold(host, short)
}

// knownVersions saves asking a program again for each launch.
var knownVersions sync.Map

func versionOf(program string) string {
	ask, _ := knownVersions.LoadOrStore(program, sync.OnceValue(func() string { return askVersion(program) }))
	return ask.(func() string)()
}

func askVersion(program string) string {
	ctx, cancel := context.WithTimeout(context.Background(), defaultTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, "--version")
	cmd.Env, cmd.WaitDelay = append(os.Environ(), pathWith(program)), time.Second
	output, _ := cmd.CombinedOutput() // what it printed tells
	return string(output)
}

func familyOf(program, text string) (Family, error) {
	switch {
	case strings.Contains(text, "Open MPI"), strings.Contains(text, "OpenRTE"), strings.Contains(text, "open-mpi"):
		return OpenMPI, nil
	case strings.Contains(text, "HYDRA"), strings.Contains(text, "Intel(R) MPI"):
		return Hydra, nil
	}
	return "", fmt.Errorf("%s is neither Open MPI's launcher nor MPICH's (its version reads %.80q); "+
		"start mpibench with it yourself, as in: mpirun -np 2 mpibench run", program, strings.TrimSpace(text))
}
