// Package msmpi starts processes through MS-MPI's mpiexec. Each host needs the binary at the same path,
// and other hosts need MS-MPI's launch service or an smpd.
package msmpi

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/mpibench/mpibench/internal/launch"
	"github.com/mpibench/mpibench/internal/launch/child"
)

// Launcher is the default for processes that call MPI, and in a job of Azure Batch or HPC Pack.
var Launcher launch.Launcher = launcher{}

type launcher struct{}

func (launcher) Traits() launch.Traits {
	return launch.Traits{Name: "mpiexec", Programs: []string{"mpiexec*"}, StartsMPI: true, PartOfMPI: true}
}

func (launcher) Suits(s launch.Spec) bool {
	return s.CallsMPI || s.InAllocation() && !s.AllHere() && len(s.RemoteShell) == 0
}

func (launcher) Prepare(s launch.Spec) (launch.Spec, error) { return s, nil }

func (launcher) Start(ctx context.Context, g *launch.Group) error {
	command := func(program []string, saveFile func(string) string) child.Command {
		s := g.Spec
		argv := []string{s.Program, "-genvlist", strings.Join(passedOn(s.Env), ","), "-n", strconv.Itoa(len(g.Links))}
		if !s.AllHere() { // with no list of hosts, it needs no service
			argv = append(argv, "-machinefile", saveFile(strings.Join(s.Hosts, " 1\n")+" 1\n"))
		}
		if !slices.Contains(s.LauncherArgs, "-wdir") { // other hosts may lack our working folder
			argv = append(argv, "-wdir", filepath.Dir(program[0]))
		}
		// By default it tries a silent host for a minute, which is longer than we wait to hear its name.
		env := append([]string{"MPIEXEC_CONNECT_RETRIES=2", "MPIEXEC_CONNECT_RETRY_INTERVAL=1"}, s.Env...)
		// CCP_NODES would spread ranks that are meant for this host.
		omit := []string{"CCP_NODES", "MPIEXEC_AFFINITY"}
		return child.Command{Argv: slices.Concat(argv, s.LauncherArgs, program), Env: env, Omit: omit}
	}
	return g.StartTogether(ctx, launch.Together{Command: command, RankVariable: "PMI_RANK"})
}

var (
	setting = regexp.MustCompile(`(?i)^(MSMPI|MPICH)_\w+=`)
	// installation matches the variables that give the folders of MS-MPI and its SDK on this host.
	installation = regexp.MustCompile(`(?i)^MSMPI_(BIN|INC|LIB|BENCH)`)
)

// passedOn names the variables that the processes need, since mpiexec gives other hosts only those that it is told to.
// Their values stay off the command line.
func passedOn(env []string) []string {
	names := []string{launch.InvitationVariable}
	settings := slices.DeleteFunc(os.Environ(), func(pair string) bool {
		return !setting.MatchString(pair) || installation.MatchString(pair)
	})
	for _, pair := range append(settings, env...) {
		name, _, _ := strings.Cut(pair, "=")
		names = append(names, name)
	}
	return names
}
