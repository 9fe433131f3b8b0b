package main

import (
	"fmt"
	"io"
	"slices"

	"github.com/mpibench/mpibench/internal/render/page"
	"github.com/mpibench/mpibench/internal/render/view"
	"github.com/mpibench/mpibench/internal/store"
	"github.com/mpibench/mpibench/reports"
	"github.com/mpibench/mpibench/results"
)

var resultFormats = reports.Formats()

// hasVerdict reports whether a result is judged, and not only drawn as curves.
func hasVerdict(r *results.Result) bool {
	return r.Kind == results.KindCheck || r.Kind == results.KindDoctor || len(r.Pairs) > 0
}

func hasCurves(r *results.Result) bool { return !hasVerdict(r) || len(r.Points) > 0 }

// printResults prints results of any kind, in one of resultFormats.
func printResults(w io.Writer, format string, rs ...*results.Result) error {
	judged := slices.IndexFunc(rs, hasVerdict)
	onlyJudged := slices.IndexFunc(rs, func(r *results.Result) bool { return !hasCurves(r) })
	switch {
	case judged < 0:
		return reports.Write(w, format, rs...)
	case format == "table":
		return resultsDocument(rs).WriteText(w)
	case format == "markdown":
		return resultsDocument(rs).WriteMarkdown(w)
	case format == "html":
		return resultsDocument(rs).WriteHTML(w)
	case onlyJudged < 0 && (format != "json" || len(rs) > 1):
		return reports.Write(w, format, rs...)
	case format != "json" && format != "csv":
		return fmt.Errorf("%s holds a verdict and no curves, so it has no %s form; use --format json or csv", rs[onlyJudged].Name, format)
	case len(rs) > 1:
		return fmt.Errorf("%s holds a verdict, which --format %s prints one at a time; give it alone", rs[onlyJudged].Name, format)
	}
	return printSavedVerdict(w, format, rs[0])
}

// saveReport saves the page and the plots.
func saveReport(folder store.Folder, rs ...*results.Result) error {
	if !slices.ContainsFunc(rs, hasVerdict) {
		return reports.Save(string(folder), rs...)
	}
	return resultsDocument(rs).Save(folder)
}

// resultsDocument has each verdict in turn, and then all the curves together.
func resultsDocument(rs []*results.Result) page.Document {
	var parts []page.Document
	for _, r := range rs {
		if !hasVerdict(r) {
			continue
		}
		doc := verdictDocument(r)
		if len(rs) > 1 {
			doc.Title = r.Name + ": " + doc.Title
		}
		parts = append(parts, doc)
	}
	if drawn := slices.DeleteFunc(slices.Clone(rs), func(r *results.Result) bool { return !hasCurves(r) }); len(drawn) > 0 {
		parts = append(parts, view.Result(drawn...))
	}
	doc := parts[0]
	for _, part := range parts[1:] {
		doc.Add(page.Heading(part.Title))
		doc.Add(part.Blocks...)
	}
	return doc
}

func verdictDocument(r *results.Result) page.Document {
	if r.Kind == results.KindDoctor {
		return view.Doctor(r)
	}
	return view.Check(r, view.CheckVerdict(r))
}

func printSavedVerdict(w io.Writer, format string, r *results.Result) error {
	if r.Kind == results.KindDoctor {
		return printDoctor(w, format, r)
	}
	return printCheck(w, format, r)
}
