package profile

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"syscall"

	"github.com/mpibench/mpibench/internal/base/interrupt"
	"github.com/mpibench/mpibench/internal/judge/timeline"
	"github.com/mpibench/mpibench/internal/read/profile"
	"github.com/mpibench/mpibench/internal/render"
	"github.com/mpibench/mpibench/internal/render/console"
	"github.com/mpibench/mpibench/internal/render/tracefile"
	"github.com/mpibench/mpibench/internal/store"
)

// Record runs the command, saves its profile in the folder, and prints the summary on the job's Stderr.
// It returns the command's exit status, and what kept the profile from being whole.
func (j Job) Record(ctx context.Context, folder, format string) (status int, err error) {
	if runtime.GOOS != "linux" {
		return 0, errors.New("profile needs Linux; here, give advise --profile one from there, or a workload file")
	}
	if len(j.Command) == 0 {
		return 0, errors.New("give the command to profile, as in: mpibench profile -- mpirun -np 2 ./solver")
	}
	if err := j.checkTimelineLimit(); err != nil {
		return 0, err
	}
	interrupt.EndGracefully(ctx)
	out := store.New(folder, console.New(j.Stderr).Note)
	defer out.Close()
	if err := out.Begin(); err != nil {
		return 0, err
	}
	if !render.IsDocument(format) {
		out.Announced() // a note after the JSON would keep it from parsing
	}
	j.Folder = string(out.Folder())
	p, joined, err := j.Run(ctx)
	if err != nil {
		return 0, err
	}
	if p.WorldSize > 0 { // with nothing to keep, the folder stays free for another try
		summary := render.Profile(p, out.Folder())
		save := func(folder store.Folder) error {
			return errors.Join(saveTimeline(folder, joined), summary.Save(folder))
		}
		if err := out.Finish(p, save, func() error { return summary.Write(j.Stderr, format) }); err != nil {
			return 0, err
		}
	}
	if !p.Complete {
		return p.ExitStatus, fmt.Errorf("the profile is incomplete: %s", p.StopReason)
	}
	return 0, nil
}

func saveTimeline(folder store.Folder, joined *timeline.Timeline) error {
	if joined == nil {
		return nil
	}
	return folder.Write(profile.TimelineFile, func(w io.Writer) error { return tracefile.Write(w, joined) })
}

// passSignalOn gives the command the signal that ended the context, unless the terminal has done so already:
// launchers take a second Ctrl-C as an order to quit without ending their ranks.
func passSignalOn(ctx context.Context, command *os.Process) error {
	stopped, ok := interrupt.Cause(ctx)
	switch {
	case !ok:
		return command.Signal(syscall.SIGTERM)
	case stopped.Signal == syscall.SIGINT && interrupt.InForeground():
		return nil
	}
	return command.Signal(stopped.Signal)
}
