// Package batch starts processes through a batch system's own remote shell, so that they belong to the job.
package batch

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"

	"github.com/mpibench/mpibench/internal/launch"
	"github.com/mpibench/mpibench/internal/launch/child"
	"github.com/mpibench/mpibench/internal/launch/ssh"
)

// Launcher is the default in a job of LSF, Grid Engine or PBS, unless the user gives options for ssh.
var Launcher launch.Launcher = launcher{}

type launcher struct{}

func (launcher) Traits() launch.Traits { return launch.Traits{Name: "batch", NeedsHosts: true} }

func (launcher) Suits(s launch.Spec) bool {
	shell := s.Allocation.Shell
	if shell.Command == nil || shell.WrapsSSH || len(s.RemoteShell)+len(s.LauncherArgs) > 0 {
		return false
	}
	_, err := exec.LookPath(shell.Command[0])
	return err == nil && s.InAllocation() && !s.AllHere()
}

// Prepare makes the user's options part of the shell's command, so that no mpirun gets them.
func (launcher) Prepare(s launch.Spec) (launch.Spec, error) {
	if s.Allocation.Shell.Command == nil {
		return s, errors.New("--launcher batch works only inside a job of LSF, Grid Engine, PBS or OAR")
	}
	s.Allocation.Shell.Command, s.LauncherArgs = slices.Concat(s.Allocation.Shell.Command, s.LauncherArgs), nil
	return s, nil
}

// Start tries ssh on the hosts where the shell fails, since a site can turn it off, unless the user asked for it.
func (launcher) Start(ctx context.Context, g *launch.Group) (err error) {
	shell := g.Spec.Allocation.Shell
	run := func(host string, program ...string) child.Command {
		return child.Command{Argv: slices.Concat(shell.Command, []string{host}, program), Label: host + ": "}
	}
	switch {
	case g.Spec.ByDefault && shell.TakesSlot && g.Spec.MPIFollows: // mpirun needs that slot for its own daemon
		return g.StartEach(ctx, ssh.Shell(g.Spec))
	case shell.Detached:
		err = g.StartCallingBack(ctx, run)
	default:
		err = g.StartEach(ctx, func(host string) child.Command { return run(host, "sh") })
	}
	if g.Err() == nil || !g.Spec.ByDefault || ctx.Err() != nil {
		return err
	}
	fmt.Fprintf(g.Spec.Stderr, "Trying ssh where %s failed: %v\n", shell.Command[0], g.Err())
	return g.StartEach(ctx, ssh.Shell(g.Spec))
}
