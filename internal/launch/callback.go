package launch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/mpibench/mpibench/internal/launch/child"
	"github.com/mpibench/mpibench/internal/launch/meet"
	"github.com/mpibench/mpibench/internal/launch/stage"
)

// callBackVariable carries a callBack. That holds no secret, since it is passed as an argument.
const callBackVariable = "MPIBENCH_CALL_BACK"

// callBack tells a process where to find the file that holds the starter's address and secret.
type callBack struct {
	Rank    int
	Board   *meet.FileBoard
	Timeout time.Duration
}

// StartCallingBack starts through commands that run a program on a host, but pass on neither stdin nor stdout.
// The hosts must share the binary and one folder, through which the processes find us as ranks find rank 0.
func (g *Group) StartCallingBack(ctx context.Context, run func(host string, program ...string) child.Command) error {
	self, errSelf := os.Executable()
	here, errHere := os.Hostname()
	board, err := meet.NewFileBoard(stage.CopyName())
	if err := errors.Join(errSelf, errHere, err); err != nil {
		return err
	}
	defer board.Close()
	ctx, cancel := meet.WithTimeout(ctx, g.Spec.Timeout)
	defer cancel()
	shells := make([]*child.Process, len(g.Links))
	for i, link := range g.Links {
		env := []string{"/usr/bin/env", callBackVariable + "=" + meet.Pack(callBack{i + 1, board, g.Spec.Timeout})}
		shells[i], err = g.spawn(run(link.Host, slices.Concat(env, g.Spec.Env, []string{self}, g.Spec.Args)...))
		if err != nil {
			return err
		}
	}
	go func() {
		defer cancel()
		for _, shell := range shells {
			<-shell.Ended
		}
	}()
	peers, err := meet.Meeting{Board: board, Host: here}.Gather(ctx, len(shells)+1, g.Spec.Ports, false)
	if err != nil {
		return err
	}
	for i, shell := range shells {
		g.Links[i].Conn = peers[i+1].Conn
		if peers[i+1].Conn == nil {
			g.Links[i].Err = &LauncherError{fmt.Errorf("nothing called back through %s%s; "+
				"the hosts must share this binary, and the working or the home folder",
				shell.Name(), shell.StderrTail())}
			go shell.Terminate(time.Second) // Group.Close waits for it
		}
	}
	return nil
}

// callStarter is the started process's side of StartCallingBack.
func callStarter(ctx context.Context, packed string) (io.ReadWriteCloser, error) {
	call, err := meet.Unpack[callBack](packed)
	if err != nil {
		return nil, err
	}
	ctx, cancel := meet.WithTimeout(ctx, call.Timeout)
	defer cancel()
	starter, err := meet.Meeting{Board: call.Board}.Join(ctx, call.Rank)
	return starter.Conn, err
}
