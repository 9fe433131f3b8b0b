package present

import (
	"github.com/mpibench/mpibench/internal/judge/gate"
	"github.com/mpibench/mpibench/internal/read"
	"github.com/mpibench/mpibench/internal/render"
	"github.com/mpibench/mpibench/internal/store"
	"github.com/mpibench/mpibench/results"
)

// report is saved results overlaid, or their trend.
type report struct {
	*read.History
	save  func(store.Folder) error
	print func() error
	judge func() gate.Gate
}

// Report shows the results at the paths again, or the trend of a lone folder of results. Checks are judged by
// the specification, if there is one. It returns a function for their verdict, since few callers need it.
func (p Presenter) Report(paths []string, spec *results.Specification, folder store.Folder) (func() gate.Gate, error) {
	load := p.loadOverlay
	if len(paths) == 1 && read.IsHistory(paths[0]) {
		load = p.loadTrend
	}
	r, err := load(paths, spec)
	if err != nil {
		return nil, err
	}
	if err := folder.MakeForReportOf(paths, spec == nil); err != nil {
		return nil, err
	}
	show := func() error {
		if err := r.print(); err != nil {
			return err
		}
		if !render.IsDocument(p.format) {
			p.Notes.Tell(render.Caveats(r.Results, r.LeftOut)...)
		} else if folder == "" && p.format == "table" {
			p.Notes.Note("\nAdd --out FOLDER for the HTML page and the plots.")
		}
		return nil
	}
	return r.judge, folder.SaveAndShow(r.save, show, p.Notes.Note)
}

func (p Presenter) loadOverlay(paths []string, spec *results.Specification) (report, error) {
	rs, err := read.Results(paths...)
	if err != nil {
		return report{}, err
	}
	return report{
		History: &read.History{Results: rs}, save: pageSaver(rs...),
		print: func() error { return p.Results(rs...) }, judge: func() gate.Gate { return gate.Of(rs...) },
	}, read.Respecify(rs, spec)
}

func (p Presenter) loadTrend(paths []string, spec *results.Specification) (report, error) {
	history, err := read.LoadHistory(paths[0], spec)
	if err != nil {
		return report{}, err
	}
	trend, verdict := render.History(history)
	show := func() error {
		if render.IsDocument(p.format) || p.format == "json" || len(history.Results) == 0 {
			return p.Print(trend)
		}
		return p.Results(history.Results...) // the other formats export each run's figures
	}
	return report{History: history, save: trend.Save, print: show, judge: func() gate.Gate { return verdict }}, nil
}
