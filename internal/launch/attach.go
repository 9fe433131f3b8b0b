package launch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/mpibench/mpibench/internal/base/sys"
	"github.com/mpibench/mpibench/internal/handshake"
	"github.com/mpibench/mpibench/internal/launch/child"
	"github.com/mpibench/mpibench/internal/launch/meet"
	"github.com/mpibench/mpibench/internal/launch/stage"
)

// Attach returns a started process's stream to its starter. The process must exit when that ends.
// From here on, stdin is empty and stdout goes to stderr. A launcher's variables and descriptors stay.
func Attach(ctx context.Context) (io.ReadWriteCloser, error) {
	// Through /proc/self/exe or a staged copy, ps would show another name.
	_ = os.WriteFile("/proc/self/comm", []byte(filepath.Base(os.Args[0])), 0)
	if staged := takeVariable(stage.CopyVariable); staged != "" {
		_ = os.Remove(staged) // now, so that no way of dying leaves it behind
	}
	if packed := takeVariable(InvitationVariable); packed != "" {
		return awaitStarter(ctx, packed)
	}
	if packed := takeVariable(callBackVariable); packed != "" {
		return callStarter(ctx, packed)
	}
	in, out, err := sys.TakeOverStdio()
	if err != nil {
		return nil, fmt.Errorf("taking over stdin and stdout: %w", err)
	}
	return pipes{in, out}, child.Say(out, child.Ready)
}

// takeVariable reads a variable, and keeps it from this process's children.
func takeVariable(name string) string {
	defer os.Unsetenv(name)
	return os.Getenv(name)
}

type pipes struct {
	io.ReadCloser
	io.WriteCloser
}

func (p pipes) Close() error { return errors.Join(p.ReadCloser.Close(), p.WriteCloser.Close()) }

// InvitationVariable must reach every process of StartTogether. It holds the job's secret,
// since the environment, unlike arguments, is hidden from other users.
const InvitationVariable = "MPIBENCH_INVITATION"

// invitation tells the processes of StartTogether how to wait for the starter.
type invitation struct {
	Secret       handshake.Secret
	RankVariable string
	Ports        handshake.Ports
	Loopback     bool
	Timeout      time.Duration
}

// awaitStarter listens, prints where, and returns the starter's connection.
func awaitStarter(ctx context.Context, packed string) (io.ReadWriteCloser, error) {
	invited, err := meet.Unpack[invitation](packed)
	if err != nil {
		return nil, err
	}
	rankText, job := os.Getenv(invited.RankVariable), cmp.Or(os.Getenv("SLURM_JOB_ID"), "-")
	rank, err := strconv.Atoi(rankText)
	if err != nil {
		return nil, fmt.Errorf("the launcher did not set %s", invited.RankVariable)
	}
	listener, where, err := meet.Listen(invited.Ports, invited.Loopback)
	if err != nil {
		return nil, cmp.Or(child.Say(os.Stdout, child.Failed, rankText, job, err.Error()), err)
	}
	patience := 2 * invited.Timeout // the starter gives up first, and so is the one to say why
	ctx, cancel := context.WithTimeoutCause(ctx, patience, fmt.Errorf("rank %d got no connection from the launching "+
		"host within %v; check that it can reach this host, or see --port-range", rank, patience))
	defer cancel()
	callers := meet.Accept(ctx, handshake.Identity{Secret: invited.Secret, ID: rank}, listener)
	if err := child.Say(os.Stdout, child.Listening, rankText, job, meet.Pack(where)); err != nil {
		return nil, err
	}
	select {
	case starter := <-callers:
		return starter.Conn, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}
