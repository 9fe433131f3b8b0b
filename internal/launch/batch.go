//go:build linux

package launch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"time"
)

// suitsBatchShell says whether the batch system's own remote shell is the default. Options for ssh ask for ssh.
func (s Spec) suitsBatchShell() bool {
	shell := s.allocation.Shell
	if shell.Command == nil || shell.WrapsSSH || len(s.RemoteShell)+len(s.LauncherArgs) > 0 || !s.allocation.Holds(s.Hosts) {
		return false
	}
	_, err := exec.LookPath(shell.Command[0])
	return err == nil
}

// startInBatchJob starts through the batch system's remote shell, so that the processes belong to the job.
// A site can turn that shell off. So unless the user asked for it, ssh is tried on the hosts where it fails.
func (g *Group) startInBatchJob(ctx context.Context) error {
	spec, shell := g.Spec, g.Spec.allocation.Shell
	if spec.chosen && shell.TakesSlot && spec.MPIFollows {
		return g.startEach(ctx, spec.remoteShell) // mpirun needs that slot for its own daemon
	}
	run := func(host string, program ...string) command {
		argv := slices.Concat(shell.Command, spec.LauncherArgs, []string{host}, program)
		return command{argv: argv, label: host + ": ", grace: launcherGrace}
	}
	var err error
	if shell.Detached {
		err = g.startCallingBack(ctx, run)
	} else {
		err = g.startEach(ctx, func(host string) command { return run(host, "sh") })
	}
	if g.Err() == nil || !spec.chosen || ctx.Err() != nil {
		return err
	}
	fmt.Fprintf(spec.Stderr, "Trying ssh where %s failed: %v\n", shell.Command[0], g.Err())
	return g.startEach(ctx, spec.remoteShell)
}

// callBackVariable carries a summons. It holds no secret, since it is passed as an argument.
const callBackVariable = "MPIBENCH_CALL_BACK"

// summons tells a process where to find the file that holds the starter's address and secret.
type summons struct {
	Rank    int
	Folders []string
	File    string
	Timeout time.Duration
}

// startCallingBack starts through a shell that passes on neither stdin nor stdout. The hosts must share
// the binary and one folder, through which the processes find the starter as ranks find rank 0.
func (g *Group) startCallingBack(ctx context.Context, run func(host string, program ...string) command) error {
	self, errSelf := os.Executable()
	place, err := newFileBoard(copyName())
	if err := errors.Join(errSelf, err); err != nil {
		return err
	}
	defer place.close()
	ctx, cancel := context.WithTimeoutCause(ctx, g.Spec.Timeout, lateError(g.Spec.Timeout))
	defer cancel()
	shells := make([]*child, len(g.Links))
	for i, link := range g.Links {
		variable := callBackVariable + "=" + pack(summons{i + 1, place.folders, place.name, g.Spec.Timeout})
		shells[i], err = g.spawn(run(link.Host, slices.Concat([]string{"/usr/bin/env", variable}, g.Spec.Env, []string{self}, g.Spec.Args)...))
		if err != nil {
			return &LauncherError{err}
		}
	}
	go func() {
		defer cancel()
		for _, shell := range shells {
			<-shell.ended
		}
	}()
	links, err := Step{Size: len(shells) + 1}.host(ctx, place, g.Spec.Ports)
	if err != nil {
		return err
	}
	for i, shell := range shells {
		g.Links[i].Conn = links[i+1].Conn
		if links[i+1].Conn == nil {
			g.Links[i].Err = &LauncherError{fmt.Errorf("nothing called back through %s%s; "+
				"the hosts must share this binary, and the working or the home folder", shell.name(), shell.stderr.lastWords())}
			go shell.terminate(shell.grace) // Group.Close waits for it
		}
	}
	return nil
}

// callBack is the started process's side of startCallingBack.
func callBack(ctx context.Context, packed string) (io.ReadWriteCloser, error) {
	called, err := unpack[summons](packed)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, called.Timeout, lateError(called.Timeout))
	defer cancel()
	link, err := Step{Rank: called.Rank}.join(ctx, &fileBoard{folders: called.Folders, name: called.File})
	return link.Conn, err
}
