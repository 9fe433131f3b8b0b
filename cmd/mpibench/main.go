// Command mpibench measures and diagnoses the interconnect of a cluster.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"syscall"

	"github.com/mpibench/mpibench/internal/base/interrupt"
	"github.com/mpibench/mpibench/internal/base/openfiles"
	"github.com/mpibench/mpibench/internal/render/console"
	"github.com/mpibench/mpibench/scenarios"
)

// Exit codes. A signal gives 128 and its number.
const (
	exitFault  = 1 // done, and a fault or a regression was found
	exitFailed = 2 // could not be done
)

// exitError ends a command with a code of its own. Without an err, nothing is printed.
type exitError struct {
	code int
	err  error
}

func (e exitError) Error() string {
	if e.err == nil {
		return fmt.Sprintf("exit status %d", e.code)
	}
	return e.err.Error()
}

func main() {
	scenarios.Serve()
	ctx := interrupt.Catch(context.Background(), func(signal interrupt.Error) {
		fmt.Fprintln(os.Stderr, "mpibench:", signal)
		os.Exit(signal.ExitCode())
	})
	os.Exit(execute(ctx, os.Args[1:], os.Stdout, os.Stderr))
}

// execute runs one command line and returns its exit code.
func execute(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	root := newRoot()
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)
	err := root.ExecuteContext(ctx)
	if err == nil {
		return 0
	}
	exit := exitFor(ctx, err)
	if exit.err != nil {
		console.New(stderr).Note("mpibench: " + openfiles.Explain(exit.err).Error())
	}
	return exit.code
}

// exitFor gives a command's error its exit code.
func exitFor(ctx context.Context, err error) exitError {
	if exit, ok := errors.AsType[exitError](err); ok {
		return exit
	}
	if signal, ok := interrupt.Cause(ctx); ok {
		if errors.Is(err, signal) {
			return exitError{signal.ExitCode(), err} // which may also say that saving failed
		}
		return exitError{signal.ExitCode(), signal}
	}
	if errors.Is(err, syscall.EPIPE) && isOutputError(err) {
		return exitError{code: interrupt.Error{Signal: syscall.SIGPIPE}.ExitCode()}
	}
	return exitError{exitFailed, err}
}

// isOutputError reports whether all that failed was a write to stdout, as when its reader has left.
func isOutputError(err error) bool {
	failed, ok := errors.AsType[*fs.PathError](err)
	return ok && failed.Path == os.Stdout.Name() && failed.Error() == err.Error()
}
