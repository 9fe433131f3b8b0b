package mpirun

import (
	"fmt"
	"os/exec"
	"slices"
	"strconv"
	"strings"

	"github.com/mpibench/mpibench/internal/launch"
	"github.com/mpibench/mpibench/internal/launch/child"
	"github.com/mpibench/mpibench/internal/launch/ssh"
)

// hydra places each run of ranks on its line of a machinefile.
func hydra(g *launch.Group) (launch.Together, error) {
	s := g.Spec
	env, hosts := append(environment(s.Program), "I_MPI_PIN=off"), s.Hosts
	switch {
	case s.AllHere():
		env = append(env, "HYDRA_LAUNCHER=fork", "I_MPI_HYDRA_BOOTSTRAP=fork")
		hosts = slices.Repeat([]string{"localhost"}, len(g.Links)) // which needs no name server
	case !usesPlainSSH(s):
		shell, options := ssh.Command(s)[0], strings.Join(ssh.Command(s)[1:], " ")
		if path, err := exec.LookPath(shell); err == nil {
			shell = path
		}
		env = append(env, "HYDRA_LAUNCHER=ssh", "HYDRA_LAUNCHER_EXEC="+shell, "HYDRA_LAUNCHER_EXTRA_ARGS="+options,
			"I_MPI_HYDRA_BOOTSTRAP=ssh", "I_MPI_HYDRA_BOOTSTRAP_EXEC="+shell,
			"I_MPI_HYDRA_BOOTSTRAP_EXEC_EXTRA_ARGS="+options)
	}
	var machinefile strings.Builder
	for len(hosts) > 0 {
		run := 1
		for run < len(hosts) && hosts[run] == hosts[0] {
			run++
		}
		fmt.Fprintf(&machinefile, "%s:%d\n", hosts[0], run)
		hosts = hosts[run:]
	}
	command := func(program []string, saveFile func(string) string) child.Command {
		start := []string{s.Program, "-machinefile", saveFile(machinefile.String()), "-genvall"}
		argv := slices.Concat(start, s.LauncherArgs, []string{"-np", strconv.Itoa(len(g.Links))}, program)
		return child.Command{Argv: argv, Env: env, Omit: []string{"HYDRA_BINDING"}}
	}
	return launch.Together{Command: command, RankVariable: "PMI_RANK"}, nil
}
