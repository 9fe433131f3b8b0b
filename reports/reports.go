// Package reports renders the results of runs and imports: as tables, plots, a page, and for other programs.
// Several results are overlaid, and told apart by their Name.
package reports

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/mpibench/mpibench/internal/render/page"
	"github.com/mpibench/mpibench/internal/render/view"
	"github.com/mpibench/mpibench/internal/store"
	"github.com/mpibench/mpibench/results"
)

var formats = []struct {
	name  string
	write func(io.Writer, []*results.Result) error
}{
	{"table", document(page.Document.WriteText)},
	{"json", writeJSON},
	{"csv", writeCSV},
	{"markdown", document(page.Document.WriteMarkdown)},
	{"html", document(page.Document.WriteHTML)},
	{"osu", writeOSU},
	{"prometheus", writePrometheus},
	{"junit", writeJUnit},
}

// Formats lists what Write takes. The list may grow.
func Formats() []string {
	var names []string
	for _, f := range formats {
		names = append(names, f.name)
	}
	return names
}

// Write renders the results in one of the Formats.
func Write(w io.Writer, format string, rs ...*results.Result) error {
	// These two formats take every kind of result.
	if err := renderable(rs); err != nil && (len(rs) == 0 || format != "prometheus" && format != "junit") {
		return err
	}
	for _, f := range formats {
		if f.name == format {
			return f.write(w, rs)
		}
	}
	return fmt.Errorf("there is no format %q; use one of %s", format, strings.Join(Formats(), ", "))
}

// Save writes report.html, and each plot as SVG and PNG, into a folder. It makes the folder if need be,
// and replaces files of those names.
func Save(folder string, rs ...*results.Result) error {
	if err := renderable(rs); err != nil {
		return err
	}
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return err
	}
	return view.Result(rs...).Save(store.Folder(folder))
}

// hasPairs reports whether a result is a check, or an imported matrix.
func hasPairs(r *results.Result) bool { return r.Kind == results.KindCheck || len(r.Pairs) > 0 }

func renderable(rs []*results.Result) error {
	if len(rs) == 0 {
		return errors.New("no result to report")
	}
	for _, r := range rs {
		if r.Kind != results.KindRun && r.Kind != results.KindImport {
			return fmt.Errorf("a result of kind %q has no curves to report", r.Kind)
		}
	}
	return nil
}

func document(write func(page.Document, io.Writer) error) func(io.Writer, []*results.Result) error {
	return func(w io.Writer, rs []*results.Result) error { return write(view.Result(rs...), w) }
}

// writeJSON writes a result as it is saved, and several as an array.
func writeJSON(w io.Writer, rs []*results.Result) error {
	if len(rs) == 1 {
		return rs[0].Write(w)
	}
	before := "["
	for _, r := range rs {
		if _, err := io.WriteString(w, before); err != nil {
			return err
		}
		if err := r.Write(w); err != nil {
			return err
		}
		before = ","
	}
	_, err := io.WriteString(w, "]\n")
	return err
}
