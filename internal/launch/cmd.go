package launch

import (
	"context"
	"io"

	"github.com/mpibench/mpibench/internal/launch/child"
	"github.com/mpibench/mpibench/internal/launch/stage"
)

// sshFailure is the status with which ssh reports trouble of its own. After that, a second login would fail too.
const sshFailure = 255

// startOnWindows logs in again, to cmd, on a host where sh would not do. Unless isWindows is set, it has no cmd either.
func (g *Group) startOnWindows(
	ctx context.Context, cmd child.Command, binary *stage.Binary,
) (conn io.ReadWriteCloser, isWindows bool, err error) {
	script, err := binary.CmdScript(g.Spec.Args, g.Spec.Env)
	if err != nil {
		return nil, false, err
	}
	cmd.Argv = cmd.Windows
	conn, err = g.converse(ctx, cmd, g.Spec.Timeout, func(shell child.Conversation) error {
		if _, err := shell.Ask(script, child.InCmd); err != nil {
			return err
		}
		isWindows = true
		said, err := shell.Ask("", child.Ready, child.Lacking)
		if err == nil && said[0] == child.Lacking {
			return stage.NeedsWindowsBuild()
		}
		return err
	})
	return conn, isWindows, err
}
