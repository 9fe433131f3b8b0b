// Package present ends each command: it saves the answer, prints it in the user's format, and gives the notes
// that the format has no place for. The caller turns what it returns into an exit code.
package present

import (
	"io"

	"github.com/mpibench/mpibench/internal/render"
	"github.com/mpibench/mpibench/internal/render/console"
	"github.com/mpibench/mpibench/internal/store"
	"github.com/mpibench/mpibench/reports"
	"github.com/mpibench/mpibench/results"
)

// Presenter is where one command prints, and in which format.
type Presenter struct {
	Notes *console.Console

	stdout, stderr io.Writer
	format         string
}

// New returns the presenter of a command.
func New(stdout, stderr io.Writer, format string) Presenter {
	return Presenter{Notes: console.New(stderr), stdout: stdout, stderr: stderr, format: format}
}

// Print prints an answer that is not saved.
func (p Presenter) Print(answer render.Printout) error { return answer.Write(p.stdout, p.format) }

// Results is reports.Write, except that the JSON of a lone imported matrix is its verdict, as for a check.
func (p Presenter) Results(rs ...*results.Result) error {
	if p.format == "json" && len(rs) == 1 && render.HasVerdict(rs[0]) {
		return p.Print(render.Verdict(rs[0]))
	}
	return reports.Write(p.stdout, p.format, rs...)
}

// Finish saves a result with its page and plots, and prints it.
func (p Presenter) Finish(out *store.Output, result *results.Result) error {
	return out.Finish(result, pageSaver(result), func() error { return p.Results(result) })
}

// Import saves an imported result in a folder, and prints it.
func (p Presenter) Import(result *results.Result, folder string) error {
	out := store.New(folder, p.Notes.Note)
	defer out.Close()
	if err := out.Begin(); err != nil {
		return err
	}
	result.Name = out.Folder().Name()
	if !render.IsDocument(p.format) {
		for _, warning := range result.Warnings {
			p.Notes.Tell(warning.Message)
		}
	}
	return p.Finish(out, result)
}

// Advice saves and prints advice. It costs nothing to repeat, so it is printed even if no dated folder can be made.
func (p Presenter) Advice(answer render.Printout, folder string) error {
	out := store.New(folder, p.Notes.Note)
	defer out.Close()
	if err := out.Begin(); err != nil {
		if folder != "" {
			return err
		}
		p.Notes.Tell("not saved: " + err.Error())
		out = nil
	}
	return out.Finish(store.RecordFunc(answer.In("json")), answer.Save, func() error { return p.Print(answer) })
}

// pageSaver returns the function that saves the page and the plots of results.
func pageSaver(rs ...*results.Result) func(store.Folder) error {
	return func(folder store.Folder) error { return reports.Save(string(folder), rs...) }
}
