// Package interrupt decides what Ctrl-C, SIGTERM and a lost terminal do to a command.
package interrupt

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"
	"time"
)

// Error is the cause of a context that a signal ended.
type Error struct{ Signal syscall.Signal }

func (e Error) Error() string {
	switch e.Signal {
	case syscall.SIGINT:
		return "interrupted"
	case syscall.SIGHUP:
		return "the terminal hung up"
	}
	return "terminated"
}

// ExitCode is the status that a shell gives a process which the signal killed.
func (e Error) ExitCode() int { return 128 + int(e.Signal) }

// Cause returns the signal that ended the context, if one did.
func Cause(ctx context.Context) (Error, bool) { return errors.AsType[Error](context.Cause(ctx)) }

// echo is the time within which a second signal is taken for a copy of the first. The timeout command, for one,
// signals both its child and the whole process group.
const echo = 100 * time.Millisecond

type gracefulKey struct{}

// Catch handles the process's signals. A signal calls quit at once, unless the command has called
// EndGracefully. Then the first signal cancels the context, and only a second one calls quit.
func Catch(parent context.Context, quit func(Error)) context.Context {
	graceful := new(atomic.Bool)
	ctx, cancel := context.WithCancelCause(context.WithValue(parent, gracefulKey{}, graceful))
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signal.Notify(signals, syscall.SIGHUP)
	}
	go func() {
		var first time.Time
		for received := range signals {
			number, _ := received.(syscall.Signal)
			if first.IsZero() {
				first = time.Now()
			}
			// One hang-up may come from both the kernel and the shell, so it never counts as the second signal.
			insisted := ctx.Err() != nil && number != syscall.SIGHUP && time.Since(first) > echo
			if insisted || !graceful.Load() {
				quit(Error{number})
			}
			cancel(Error{number})
		}
	}()
	return ctx
}

// EndGracefully says that the command now has processes to stop or work to save, and that it watches
// the context. It does nothing unless the context comes from Catch.
func EndGracefully(ctx context.Context) {
	if graceful, ok := ctx.Value(gracefulKey{}).(*atomic.Bool); ok {
		graceful.Store(true)
		// A closed pipe on stdout or stderr now fails the write, where it would kill the process.
		signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	}
}
