package present

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/mpibench/mpibench/internal/collect/sweep"
	"github.com/mpibench/mpibench/internal/judge/compare"
	"github.com/mpibench/mpibench/internal/read"
	"github.com/mpibench/mpibench/internal/render"
	"github.com/mpibench/mpibench/internal/store"
	"github.com/mpibench/mpibench/results"
)

// Criteria say when a comparison fails.
type Criteria struct {
	compare.Limits
	FailOn compare.FailOn
}

// Comparison compares the result at a path with an earlier one, or with a folder of them. It saves that in the folder
// if there is one, and prints it.
func (p Presenter) Comparison(before, after string, by Criteria, folder store.Folder) (failed bool, err error) {
	olds, now, err := p.readSides(before, after)
	if err != nil {
		return false, err
	}
	c, err := compare.History(olds, now, by.Limits)
	if err != nil {
		return false, err
	}
	answer := render.Comparison(c, by.FailOn)
	save := func(folder store.Folder) error { return render.SaveComparison(folder, answer) }
	return c.Fails(by.FailOn), folder.SaveAndShow(save, func() error { return p.Print(answer) }, p.Notes.Note)
}

func (p Presenter) readSides(before, after string) (olds []*results.Result, now *results.Result, err error) {
	if !read.IsHistory(before) {
		both, err := read.Results(before, after)
		if err != nil {
			return nil, nil, err
		}
		return both[:1], both[1], nil
	}
	now, err = read.Result(after)
	if err == nil {
		olds, err = read.Baseline(before, now, p.Notes.Tell)
	}
	return olds, now, err
}

// settling returns how a run goes on until its comparison with the old results is settled, or nil for no pace.
func settling(pace time.Duration, olds []*results.Result, now *results.Result, by Criteria) *sweep.Settling {
	if pace == 0 {
		return nil
	}
	return &sweep.Settling{Pace: pace, Judge: func() (func(results.Point) bool, error) {
		c, err := compare.History(olds, now, by.Limits)
		if err != nil {
			return nil, err
		}
		return c.IsOpen, nil
	}}
}

// Versus measures two sides whose launches take turns, and compares the second with the first. Their results go
// in the folders a and b of the first side's output, beside the comparison. With no output it prints their plans.
func (p Presenter) Versus(ctx context.Context, a, b sweep.Side, o RunOptions) (failed bool, err error) {
	out := a.Out
	defer out.Close()
	if err := out.Begin(); err != nil {
		return false, err
	}
	if out == nil {
		return false, sweep.VisitBoth(ctx, a, b, func(a, b *sweep.Run) error {
			return errors.Join(p.Plan(a), p.Plan(b))
		})
	}
	a.Out, b.Out = store.New(out.Folder().Path("a"), p.Notes.Note), store.New(out.Folder().Path("b"), p.Notes.Note)
	err = sweep.VisitBoth(ctx, a, b, func(a, b *sweep.Run) (err error) {
		failed, err = p.takeTurns(ctx, a, b, out.Folder(), o)
		return err
	})
	return failed, err
}

func (p Presenter) takeTurns(ctx context.Context, a, b *sweep.Run, folder store.Folder, o RunOptions) (bool, error) {
	course := sweep.Course{
		Runs: []*sweep.Run{a, b}, Settling: settling(o.Pace, []*results.Result{a.Result}, b.Result, o.Criteria),
	}
	a.Result.Labels, b.Result.Labels = o.Labels, o.Labels
	failure := course.Record(ctx, p.Notes.Progress)
	p.Notes.Done()
	for _, run := range course.Runs {
		if len(run.Result.Points) > 0 {
			run.Out.Announced()
			saveErr := run.Out.Finish(run.Result, pageSaver(run.Result), func() error { return nil })
			failure = errors.Join(failure, saveErr)
		}
	}
	if failure != nil && len(a.Result.Points) > 0 {
		return false, fmt.Errorf("%w; what was measured is in %s", failure, folder)
	} else if failure != nil {
		return false, failure
	}
	c, err := compare.Results(a.Result, b.Result, o.Criteria.Limits)
	if err != nil {
		return false, err
	}
	answer := render.Comparison(c, o.Criteria.FailOn)
	save := func(folder store.Folder) error { return render.SaveComparison(folder, answer) }
	show := func() error { return p.printComparison(answer, a.Result, b.Result) }
	return c.Fails(o.Criteria.FailOn), folder.SaveAndShow(save, show, p.Notes.Note)
}

// printComparison prints a comparison in place of the figures that were just measured.
// A format that holds only figures still prints those, and the comparison goes to stderr.
func (p Presenter) printComparison(comparison render.Printout, measured ...*results.Result) error {
	if p.exportsOnlyFigures() {
		return errors.Join(p.Results(measured...), comparison.Write(p.stderr, "table"))
	}
	return p.Print(comparison)
}
