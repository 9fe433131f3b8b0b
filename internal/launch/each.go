package launch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mpibench/mpibench/internal/launch/child"
	"github.com/mpibench/mpibench/internal/launch/stage"
)

// Shell returns the command for an sh on a host, which must get our stdin and stdout unchanged.
type Shell func(host string) child.Command

// StartEach gives a shell of its own to every link that has no Conn yet, so that each fails alone.
// This host needs none, unless the user chose the launcher. With a nil shell, every process starts here.
func (g *Group) StartEach(ctx context.Context, shell Shell) error {
	return g.StartEachWhenReady(ctx, func(string) error { return nil }, shell)
}

// StartEachWhenReady is StartEach for hosts that must be waited for. An error from await becomes the link's.
func (g *Group) StartEachWhenReady(ctx context.Context, await func(host string) error, shell Shell) error {
	var logins, refusals atomic.Int64
	fanOut(ctx, len(g.Links), func(i int) {
		link := &g.Links[i]
		if link.Conn != nil {
			return
		}
		link.Err = await(link.Host)
		switch {
		case link.Err != nil:
		case shell == nil || g.Spec.ByDefault && g.Spec.IsHere(link.Host):
			link.Conn, link.Err = g.startHere(ctx)
		default:
			var refused bool
			link.Conn, refused, link.Err = g.startThere(ctx, shell(link.Host))
			logins.Add(1)
			if refused {
				refusals.Add(1)
			}
		}
	})
	// One host among many that refuses is at fault. If all do, the cause is our options, key or account.
	if refusals.Load() > 0 && refusals.Load() == logins.Load() {
		return &LauncherError{fmt.Errorf("no host could be logged in to: %w", g.Err())}
	}
	return nil
}

// startHere starts one process on this host. It inherits our environment and any descriptor that we did.
func (g *Group) startHere(ctx context.Context) (io.ReadWriteCloser, error) {
	cmd := child.Command{Argv: append([]string{os.Args[0]}, g.Spec.Args...), Env: g.Spec.Env, Self: true}
	return g.converse(ctx, cmd, g.Spec.Timeout, func(process child.Conversation) error {
		_, err := process.Ask("", child.Ready)
		return err
	})
}

// hostFailure matches what a remote shell says of a host that it cannot reach, or that cannot load the binary.
var hostFailure = regexp.MustCompile(`connect to host|Could not resolve|timed out|Connection (closed|reset)|No route|` +
	stage.LoaderFailure)

// startThere needs one login, with or without a copy of the binary, and a second one on Windows.
// refused says that the remote shell did not run, or ended by itself without blaming the host.
func (g *Group) startThere(ctx context.Context, cmd child.Command) (conn io.ReadWriteCloser, refused bool, err error) {
	binary, err := stage.Own()
	if err != nil {
		return nil, true, err
	}
	var mayBeWindows bool
	conn, err = g.converse(ctx, cmd, g.Spec.Timeout, func(shell child.Conversation) error {
		said, err := shell.Ask(binary.StartScript(g.Spec.Args, g.Spec.Env), child.Ready, child.Lacking)
		if err != nil {
			refused = shell.HasEnded() && !hostFailure.MatchString(err.Error())
			mayBeWindows = refused && !shell.EndedWith(sshFailure)
			return err
		}
		if said[0] == child.Ready {
			return nil
		}
		if err := binary.Fits(said); err != nil {
			mayBeWindows = stage.IsOnWindows(said)
			return err
		}
		defer g.awaitTurn()()
		return binary.Supply(shell)
	})
	if mayBeWindows && cmd.Windows != nil {
		if conn, isWindows, err := g.startOnWindows(ctx, cmd, binary); isWindows {
			return conn, false, err
		}
	}
	return conn, refused || errors.As(err, new(*LauncherError)), err
}

const (
	// maxLogins start at once, to spare name servers, jump hosts and the home file system.
	maxLogins = 32
	// slowLogin is when a login stops counting, so that dead hosts do not hold up the rest.
	slowLogin = 2 * time.Second
)

// fanOut calls login for 0 to count-1, a bounded number at a time, and waits for all.
func fanOut(ctx context.Context, count int, login func(i int)) {
	places := make(chan struct{}, maxLogins)
	var all sync.WaitGroup
	for i := 0; i < count && ctx.Err() == nil; i++ {
		places <- struct{}{}
		leave := sync.OnceFunc(func() { <-places })
		all.Go(func() {
			defer time.AfterFunc(slowLogin, leave).Stop()
			defer leave()
			login(i)
		})
	}
	all.Wait()
}
