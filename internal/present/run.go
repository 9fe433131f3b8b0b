package present

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/mpibench/mpibench/internal/collect/sweep"
	"github.com/mpibench/mpibench/internal/judge/compare"
	"github.com/mpibench/mpibench/internal/render"
	"github.com/mpibench/mpibench/internal/render/page"
	"github.com/mpibench/mpibench/internal/store"
	"github.com/mpibench/mpibench/results"
)

// RunOptions say how a run ends.
type RunOptions struct {
	// Verbose prints every table on a terminal too, in place of one screen.
	Verbose bool
	Labels  map[string]string
	// Baseline, if there is one, is compared with the run by the Criteria. It has one result, or several, newest first.
	Baseline []*results.Result
	Criteria Criteria
	// Pace, if it is set, makes the run go on until that comparison is settled. See sweep.Settling.
	Pace time.Duration
}

// exportsOnlyFigures reports whether the format is one that a run has, and its plan and its comparison lack.
func (p Presenter) exportsOnlyFigures() bool {
	return !slices.Contains([]string{"table", "json", "csv", "markdown"}, p.format)
}

// Plan prints what a run would do.
func (p Presenter) Plan(run *sweep.Run) error {
	var groups []render.PlannedLaunches
	for _, g := range run.Groups {
		groups = append(groups,
			render.PlannedLaunches{Path: g.Path, Launches: g.Launches, Wait: g.Wait, Memory: g.Memory, Ranks: g.Ranks})
	}
	if p.exportsOnlyFigures() {
		p.format = "table"
	}
	return p.Print(render.Plan(run.Result, groups))
}

// Run measures with a progress bar, and then saves and prints whatever was measured, even after an error.
// It also reports whether the comparison with a baseline failed.
func (p Presenter) Run(ctx context.Context, run *sweep.Run, o RunOptions) (failed bool, err error) {
	result, out := run.Result, run.Out
	result.Labels = o.Labels
	// On a terminal the report shows the warnings, and each is given only once.
	onTerminal, told := p.format == "table" && page.IsTerminal(p.stdout), 0
	if !onTerminal {
		p.Notes.Warn(result.Warnings)
		told = len(result.Warnings)
	}
	course := sweep.Course{Runs: []*sweep.Run{run}, Settling: settling(o.Pace, o.Baseline, result, o.Criteria)}
	failure := course.Record(ctx, p.Notes.Progress)
	p.Notes.Done()
	nothingToShow := failure != nil && len(result.Points) == 0
	if !onTerminal || nothingToShow {
		p.Notes.Warn(result.Warnings[told:])
	}
	if nothingToShow {
		return false, failure
	}
	if failure == nil && o.Baseline != nil {
		c, err := compare.History(o.Baseline, result, o.Criteria.Limits)
		if err == nil {
			return c.Fails(o.Criteria.FailOn), p.finishComparison(out, result, render.Comparison(c, o.Criteria.FailOn))
		}
		failure = err
	}
	if onTerminal && !o.Verbose {
		return false, errors.Join(failure, finishOnOneScreen(p.stdout, out, result, failure))
	}
	return false, errors.Join(failure, p.Finish(out, result))
}

// finishComparison saves a comparison beside the figures, and prints it in their place.
func (p Presenter) finishComparison(out *store.Output, result *results.Result, comparison render.Printout) error {
	savePages := func(folder store.Folder) error {
		return errors.Join(pageSaver(result)(folder), render.SaveComparison(folder, comparison))
	}
	return out.Finish(result, savePages, func() error { return p.printComparison(comparison, result) })
}
