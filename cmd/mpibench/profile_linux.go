package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/sys/unix"

	"github.com/mpibench/mpibench/internal/base/interrupt"
	profiler "github.com/mpibench/mpibench/internal/collect/profile"
	"github.com/mpibench/mpibench/internal/read/profile"
	"github.com/mpibench/mpibench/internal/render/view"
	"github.com/mpibench/mpibench/internal/store"
)

// exitProfiler sets a failure of the profiler apart from the program's own status, as env and timeout do.
const exitProfiler = 125

func init() { commands = append(commands, newProfileCommand) }

func newProfileCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "profile [flags] -- COMMAND...",
		Short: "Record how an MPI application communicates",
		Long: `Run an unmodified MPI program, in C or Fortran, and save each rank's calls, sizes, times and peers
for 'mpibench advise'. Every host must see the --out folder at the same path.

The program's output and exit status pass through, and the summary goes to stderr.
Exit status 125 is the profiler's own failure, such as a rank that left no profile.`,
		Example: `  mpibench profile --out melt -- mpirun -np 64 --hostfile hosts lmp -in in.melt
  mpibench profile --mpicc mpicc.mpich -- srun --mpi=pmi2 ./solver`,
	}
	cmd.Flags().SetInterspersed(false)
	format, out := formatFlag(cmd, "table", "json", "markdown"), outFlag(cmd)
	compiler := cmd.Flags().String("mpicc", "", "C compiler `wrapper` of the program's MPI library (default: $MPICC, or the launcher's)")
	cmd.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return exitError{exitProfiler, cmd.Root().FlagErrorFunc()(cmd, err)}
	})
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		status, err := runProfile(cmd, profiler.Job{Command: args, Compiler: *compiler}, *out, format.value)
		if stopped, ok := interrupt.Cause(cmd.Context()); ok {
			return exitError{stopped.ExitCode(), stopped}
		}
		switch {
		case status != 0:
			return exitError{status, err}
		case err != nil:
			return exitError{exitProfiler, err}
		}
		return nil
	}
	return cmd
}

// runProfile returns the command's exit status, and what kept the profile from being whole.
func runProfile(cmd *cobra.Command, job profiler.Job, path, format string) (int, error) {
	if len(job.Command) == 0 {
		return 0, errors.New("give the command to profile, as in: mpibench profile -- mpirun -np 2 ./solver")
	}
	interrupt.EndGracefully(cmd.Context())
	note := newProgress(cmd.ErrOrStderr()).note
	if format == "json" { // the profile itself goes to stderr, and must parse
		note = func(string) {}
	}
	out := store.New(path, note)
	defer out.Close()
	if err := out.Begin(); err != nil {
		return 0, err
	}
	job.Folder, job.Stdin, job.Stdout, job.Stderr = string(out.Folder()), cmd.InOrStdin(), cmd.OutOrStdout(), cmd.ErrOrStderr()
	job.Stop = func(p *os.Process) error { return passOn(context.Cause(cmd.Context()), p) }
	p, err := job.Run(cmd.Context())
	if err != nil {
		return 0, err
	}
	if p.WorldSize > 0 { // with nothing to keep, the folder stays free for another try
		if err := saveProfile(cmd, p, out, format); err != nil {
			return 0, err
		}
	}
	if !p.Complete {
		return p.ExitStatus, fmt.Errorf("the profile is incomplete: %s", p.StopReason)
	}
	return 0, nil
}

func saveProfile(cmd *cobra.Command, p *profile.Profile, out *store.Output, format string) error {
	document := view.Profile(p, string(out.Folder()))
	return out.Finish(p, document.Save, func() error {
		switch format {
		case "json":
			return p.Write(cmd.ErrOrStderr())
		case "markdown":
			return document.WriteMarkdown(cmd.ErrOrStderr())
		}
		return document.WriteText(cmd.ErrOrStderr())
	})
}

// passOn gives the command the signal that we got, unless the terminal has done so already:
// launchers take a second Ctrl-C as an order to quit without ending their ranks.
func passOn(cause error, p *os.Process) error {
	stopped, ok := errors.AsType[interrupt.Error](cause)
	if !ok {
		return p.Signal(syscall.SIGTERM)
	}
	if terminal, err := os.Open("/dev/tty"); err == nil {
		defer terminal.Close()
		foreground, err := unix.IoctlGetInt(int(terminal.Fd()), unix.TIOCGPGRP)
		if err == nil && foreground == syscall.Getpgrp() && stopped.Signal == syscall.SIGINT {
			return nil
		}
	}
	return p.Signal(stopped.Signal)
}
