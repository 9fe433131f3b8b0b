package main

import (
	"github.com/spf13/cobra"

	"github.com/mpibench/mpibench/internal/base/interrupt"
	"github.com/mpibench/mpibench/internal/collect/profile"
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
	var job profile.Job
	cmd.Flags().StringVar(&job.Compiler, "mpicc", "",
		"C compiler `wrapper` of the program's MPI library (default: $MPICC, or the launcher's)")
	cmd.Flags().BoolVar(&job.Timeline, "timeline", false, "also save every call and message in timeline.json, for Perfetto")
	cmd.Flags().IntVar(&job.TimelineLimit, "timeline-limit", profile.DefaultTimelineLimit,
		"most `calls` of all ranks in the timeline; implies --timeline")
	cmd.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return exitError{exitProfiler, cmd.Root().FlagErrorFunc()(cmd, err)}
	})
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		job.Command, job.Stdin, job.Stdout, job.Stderr = args, cmd.InOrStdin(), cmd.OutOrStdout(), cmd.ErrOrStderr()
		job.Timeline = job.Timeline || cmd.Flags().Changed("timeline-limit")
		status, err := job.Record(cmd.Context(), *out, format.value)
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
