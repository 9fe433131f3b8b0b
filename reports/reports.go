// Package reports renders every kind of result: as tables, plots, a page, and for other programs.
// Several results are overlaid, and told apart by their Name.
package reports

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/mpibench/mpibench/internal/render"
	"github.com/mpibench/mpibench/internal/render/page"
	"github.com/mpibench/mpibench/internal/store"
	"github.com/mpibench/mpibench/results"
)

// writer renders one result or more in one format.
type writer func(io.Writer, []*results.Result) error

var errNoResults = errors.New("no result to report")

var formats = []struct {
	name  string
	write writer
}{
	{"table", document(page.Document.WriteText)},
	{"json", writeJSON},
	{"csv", curvesOrVerdict("csv", writeCSV)},
	{"markdown", document(page.Document.WriteMarkdown)},
	{"html", document(page.Document.WriteHTML)},
	{"osu", curvesOnly("osu", writeOSU)},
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
//
// For a run or an import, json is the saved result and csv has its figures. For a result of check or doctor,
// which must then be given alone, json is the verdict and csv has its findings; osu is refused.
func Write(w io.Writer, format string, rs ...*results.Result) error {
	if len(rs) == 0 {
		return errNoResults
	}
	for _, f := range formats {
		if f.name == format {
			return f.write(w, rs)
		}
	}
	return fmt.Errorf("there is no format %q; use one of %s", format, strings.Join(Formats(), ", "))
}

// Save writes report.html, and each plot as SVG and PNG, into a folder. It makes the folder if need be,
// and replaces files of those names. For a lone check it also writes passed-hosts.txt.
func Save(folder string, rs ...*results.Result) error {
	if len(rs) == 0 {
		return errNoResults
	}
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return err
	}
	to := store.Folder(folder)
	if len(rs) == 1 && rs[0].Kind == results.KindCheck && !render.HasCurves(rs[0]) {
		verdict := render.Verdict(rs[0])
		return errors.Join(to.Write(render.PassedHosts, verdict.In(render.PassedHosts)), verdict.Save(to))
	}
	return render.Results(rs...).Save(to)
}

// hasPairs reports whether a result is a check, or an imported matrix.
func hasPairs(r *results.Result) bool { return r.Kind == results.KindCheck || r.HasPairs() }

func document(write func(page.Document, io.Writer) error) writer {
	return func(w io.Writer, rs []*results.Result) error { return write(render.Results(rs...), w) }
}

// firstWithoutCurves returns the first result that holds only a verdict, or nil.
func firstWithoutCurves(rs []*results.Result) *results.Result {
	for _, r := range rs {
		if !render.HasCurves(r) {
			return r
		}
	}
	return nil
}

func curvesOnly(format string, write writer) writer {
	return func(w io.Writer, rs []*results.Result) error {
		if r := firstWithoutCurves(rs); r != nil {
			return fmt.Errorf("%s holds a verdict and no curves, so it has no %s form; use --format json or csv",
				r.Name, format)
		}
		return write(w, rs)
	}
}

// curvesOrVerdict writes curves with write, and a lone verdict in its own form.
func curvesOrVerdict(format string, write writer) writer {
	return func(w io.Writer, rs []*results.Result) error {
		switch r := firstWithoutCurves(rs); {
		case r == nil:
			return write(w, rs)
		case len(rs) > 1:
			return fmt.Errorf("%s holds a verdict, which --format %s prints one at a time; give it alone",
				r.Name, format)
		}
		return render.Verdict(rs[0]).Write(w, format)
	}
}

// writeJSON writes runs and imports as they are saved, even an imported matrix, which has a verdict too.
func writeJSON(w io.Writer, rs []*results.Result) error {
	isJudged := func(r *results.Result) bool { return r.Kind == results.KindCheck || r.Kind == results.KindDoctor }
	if slices.ContainsFunc(rs, isJudged) {
		return curvesOrVerdict("json", writeSaved)(w, rs)
	}
	return writeSaved(w, rs)
}

// writeSaved writes a result as it is saved, and several as an array.
func writeSaved(w io.Writer, rs []*results.Result) error {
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
