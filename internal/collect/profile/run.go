// Package profile runs an unmodified MPI program under a preloaded library, and gathers what its ranks recorded.
package profile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/mpibench/mpibench/internal/base/version"
	"github.com/mpibench/mpibench/internal/judge/timeline"
	"github.com/mpibench/mpibench/internal/read/profile"
)

// Job is a command to profile.
type Job struct {
	Command []string
	// Compiler is the mpicc to build the shim with. Left empty, it is found from the command.
	Compiler string
	// Folder must be visible at the same path on every host. The shim and the ranks' files pass through it.
	Folder string
	// Timeline asks for one, of at most TimelineLimit calls.
	Timeline       bool
	TimelineLimit  int
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// killAfter is how long a launcher has to end its ranks once it has been asked to stop.
const killAfter = 30 * time.Second

// Run runs the command and gathers what its ranks recorded. A profile that comes back may be
// incomplete, and may then lack its timeline. An error means that the profiler failed,
// whatever the command's status.
func (j Job) Run(ctx context.Context) (*profile.Profile, *timeline.Timeline, error) {
	if _, err := exec.LookPath(j.Command[0]); err != nil {
		return nil, nil, fmt.Errorf("cannot run %s: %w", j.Command[0], errors.Unwrap(err))
	}
	compiler, err := findCompiler(cmp.Or(j.Compiler, os.Getenv("MPICC")), j.Command)
	if err != nil {
		return nil, nil, err
	}
	shim, err := shimFor(ctx, compiler, func(step string) { fmt.Fprintln(j.Stderr, "mpibench:", step) })
	if err != nil {
		return nil, nil, err
	}
	spool, err := newSpool(j.Folder)
	if err != nil {
		return nil, nil, err
	}
	defer os.RemoveAll(spool)
	if j.Timeline {
		if err := askForTimeline(spool, j.TimelineLimit); err != nil {
			return nil, nil, err
		}
	}

	cmd := exec.CommandContext(ctx, j.Command[0], j.Command[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = j.Stdin, j.Stdout, j.Stderr, killAfter
	cmd.Cancel = func() error { return passSignalOn(ctx, cmd.Process) }
	if err := preload(cmd, shim, spool, ask(ctx, compiler, "--showme:version")); err != nil {
		return nil, nil, err
	}
	p := &profile.Profile{Tool: version.Tool(), Command: j.Command, Started: time.Now().UTC()}
	err = cmd.Run()
	if cmd.ProcessState == nil { // a command that started has an exit status, which tells the rest
		return nil, nil, fmt.Errorf("cannot run %s: %w", j.Command[0], err)
	}
	p.Finished, p.ExitStatus = time.Now().UTC(), cmd.ProcessState.ExitCode()
	if status, ok := cmd.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		p.ExitStatus = 128 + int(status.Signal())
	}
	if library := refusedLibrary(spool); library != "" {
		return nil, nil, fmt.Errorf("the program uses %s, which %s does not build for, so it was stopped in MPI_Init; %s",
			library, compiler, compilerFix)
	}
	tracks, err := gather(p, spool, j.Timeline)
	if tracks == nil {
		return p, nil, err
	}
	joined := timeline.Join(tracks)
	p.Timeline = &joined.Summary
	return p, joined, nil
}

// plainPath matches what LD_PRELOAD and the launchers can carry: they have no way to quote.
var plainPath = regexp.MustCompile(`^[\w/.+@%~-]+$`)

// newSpool makes the ranks' folder. Where the one given has an awkward name, the user's cache is
// the next most likely to be shared.
func newSpool(folder string) (string, error) {
	parent, err := filepath.Abs(folder)
	if err == nil && !plainPath.MatchString(parent) {
		parent, err = cacheDir()
	}
	if err != nil || !plainPath.MatchString(parent) {
		return "", fmt.Errorf("LD_PRELOAD cannot name a file in %q; give --out a path without spaces or punctuation", folder)
	}
	return os.MkdirTemp(parent, ".ranks-")
}

// preload puts the shim last in LD_PRELOAD, so that a tool already there still sees each call.
// MPICH and Slurm pass the variable to other hosts unasked. Open MPI must be told, and up to
// version 4 it refuses a mixture of its two ways of being told.
func preload(cmd *exec.Cmd, shim []byte, spool string, openMPIVersion []byte) error {
	const (
		listOption = "mca_base_env_list"
		list       = "OMPI_MCA_mca_base_env_list"
		tuneFiles  = "OMPI_MCA_mca_base_envar_file_prefix"
	)
	extend := func(variable, separator, value string) {
		cmd.Env = append(cmd.Environ(), variable+"="+strings.TrimPrefix(os.Getenv(variable)+separator+value, separator))
	}
	library, tune := filepath.Join(spool, "mpibench-profile.so"), filepath.Join(spool, "open-mpi.conf")
	extend("LD_PRELOAD", ":", library)
	switch i := slices.Index(cmd.Args, listOption); {
	case i > 0 && i+1 < len(cmd.Args):
		cmd.Args[i+1] += ";LD_PRELOAD"
	case os.Getenv(list) == "" && !regexp.MustCompile(`Open MPI ([5-9]|\d\d)\.`).Match(openMPIVersion):
		extend(tuneFiles, ",", tune)
	default:
		extend(list, ";", "LD_PRELOAD")
	}
	return errors.Join(os.WriteFile(library, shim, 0o700), os.WriteFile(tune, []byte("-x LD_PRELOAD\n"), 0o600))
}
