package scenarios

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"

	"github.com/mpibench/mpibench/internal/collect/sweep"
	"github.com/mpibench/mpibench/internal/collect/targets"
	"github.com/mpibench/mpibench/internal/render"
	"github.com/mpibench/mpibench/internal/render/console"
	"github.com/mpibench/mpibench/internal/settings"
	"github.com/mpibench/mpibench/internal/store"
	"github.com/mpibench/mpibench/results"
)

// Options say how Run starts on the hosts, and where it reports. The zero value chooses the launcher
// as mpibench does, and saves nothing.
type Options struct {
	// Launcher, LauncherArgs and RemoteShell take the same text as the flags of those names.
	Launcher, LauncherArgs, RemoteShell string
	// Out is a folder for result.json, the page and the plots. It must not hold a result already.
	Out string
	// Progress is called between timed spans, with the share that is done and what comes next.
	Progress func(done float64, next string)
	// Stderr gets what the launcher and the ranks print, and any trouble with saving. Nil means os.Stderr.
	Stderr io.Writer
}

// ErrServed is what Run returns on every rank but the first, where srun or mpirun started the program itself.
// Such a rank has done its part, and should exit quietly.
var ErrServed = errors.New("this process served as a rank, and rank 0 has the result")

// Run measures a plan on its Hosts, or else on those of the batch job, or else on this host. It needs Linux or
// Windows, and the program must have called Serve. Repeats, Budget and Timeout left at zero take a scenario's defaults.
//
// A run that fails or is cancelled after its first point returns both the error and the incomplete result.
func Run(ctx context.Context, plan results.Plan, options Options) (*results.Result, error) {
	if !serveCalled.Load() {
		return nil, errors.New("call scenarios.Serve at the start of main, or each rank would start a run of its own")
	}
	plan = withDefaults(plan)
	if err := settings.Validate(&plan); err != nil {
		return nil, err
	}
	stderr := cmp.Or[io.Writer](options.Stderr, os.Stderr)
	request := targets.Request{
		Launcher: options.Launcher, LauncherArgs: options.LauncherArgs, RemoteShell: options.RemoteShell,
		PortRange: plan.Network.PortRange,
	}
	start, err := request.Resolve(ctx, plan.Hosts, stderr)
	if err != nil {
		return nil, err
	}
	var out *store.Output
	if options.Out != "" {
		out = store.New(options.Out, console.New(stderr).Note)
		out.Announced()
	}
	if options.Progress == nil {
		options.Progress = func(float64, string) {}
	}
	var result *results.Result
	err = sweep.Visit(ctx, plan, start, out, func(run *sweep.Run) error {
		failure := sweep.Course{Runs: []*sweep.Run{run}}.Record(ctx, options.Progress)
		if len(run.Result.Points) == 0 {
			return failure
		}
		result = run.Result
		savePages := func(folder store.Folder) error { return render.Results(result).Save(folder) }
		return errors.Join(failure, out.Finish(result, savePages, func() error { return nil }))
	})
	if result == nil && err == nil {
		return nil, ErrServed
	}
	return result, err
}
