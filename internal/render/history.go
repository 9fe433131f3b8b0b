package render

import (
	"github.com/mpibench/mpibench/internal/judge/gate"
	"github.com/mpibench/mpibench/internal/judge/trend"
	"github.com/mpibench/mpibench/internal/read"
	"github.com/mpibench/mpibench/internal/render/page"
	"github.com/mpibench/mpibench/internal/render/view"
)

// History is the answer of report for a folder of dated results: the trend of its runs, and that of its checks.
// It puts the history's results in order, oldest first.
func History(h *read.History) (Printout, gate.Gate) {
	// No list is ever null, so that scripts can loop over them.
	data := struct {
		FormatVersion int           `json:"format_version"`
		Kind          string        `json:"kind"`
		Results       []string      `json:"results"`
		Tested        int           `json:"figures_tested"`
		Shifts        []trend.Shift `json:"shifts"`
		LeftOut       []string      `json:"left_out"`
		Checks        *trend.Checks `json:"checks,omitempty"`
	}{1, "trend", []string{}, 0, []trend.Shift{}, append([]string{}, h.LeftOut...), nil}
	var parts []page.Document
	var findings page.Table
	var verdict gate.Gate
	if len(h.Results) > 0 {
		runs := trend.Of(h.Results)
		h.Results, data.Results, data.Tested = runs.Results, runs.Names, runs.Testable()
		data.Shifts = append(data.Shifts, runs.Shifts...)
		parts = append(parts, view.Trend(runs))
		verdict.AddTrend(runs)
	}
	if len(h.Checks) > 0 {
		checks := trend.OfChecks(h.Checks)
		data.Checks, findings = &checks, view.FindingRows(checks.Findings)
		parts = append(parts, view.CheckTrend(checks))
		verdict.AddChecks(checks)
	}
	doc := joined(parts)
	if len(h.LeftOut) > 0 {
		doc.Add(page.Heading("Left out"), page.List(h.LeftOut))
	}
	return New(doc, data, findings), verdict
}

// joined returns the first document, with each other one as a section of it.
func joined(parts []page.Document) page.Document {
	doc := parts[0]
	for _, part := range parts[1:] {
		doc.Add(page.Heading(part.Title))
		doc.Add(part.Blocks...)
	}
	return doc
}
