package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/internal/judge/curves"
	"github.com/mpibench/mpibench/internal/render/page"
	"github.com/mpibench/mpibench/results"
)

// overlay is the results of one report, with their curves.
type overlay struct {
	results   []*results.Result
	names     []string
	curves    []curves.Curve
	headlines []curves.Headline
	// byPath holds the curves of each path of each result.
	byPath map[resultPath][]curves.Curve
	// colours keeps a path of a result in one colour on every chart.
	colours map[resultPath]int
}

// resultPath is one path of the result with this index.
type resultPath struct {
	source int
	path   results.Path
}

func pathOf(c curves.Curve) resultPath { return resultPath{c.Source, c.Path} }

func newOverlay(rs ...*results.Result) overlay {
	all := curves.Of(rs...)
	o := overlay{
		results: rs, names: curves.Names(rs), curves: all, headlines: curves.Headlines(all, len(rs) > 1),
		byPath: map[resultPath][]curves.Curve{}, colours: map[resultPath]int{},
	}
	for i, same := range curves.Group(o.curves, pathOf) {
		o.byPath[pathOf(same[0])] = same
		o.colours[pathOf(same[0])] = i + 1
	}
	return o
}

// Result shows runs and imports. Several are overlaid.
//
// A page begins with the summary. The tables for a terminal end with it, where the eye is when the output stops.
func Result(rs ...*results.Result) page.Document {
	o := newOverlay(rs...)
	var advice []page.Block
	if len(rs) == 1 {
		advice = recommendation(rs[0])
	}
	return page.Document{Title: o.title(), Blocks: []page.Block{o.fullReport(advice), o.briefReport(advice)}}
}

// fullReport leads with the summary and two curves. Warnings stay in sight, and mere notes are folded away.
func (o overlay) fullReport(advice []page.Block) page.Full {
	full := append(page.Full{page.Heading("Summary")}, o.incomplete()...)
	summary := o.summary()
	if len(o.results) == 1 && o.results[0].Kind == results.KindRun {
		summary.Caption = o.whereMeasured()
	}
	full = append(full, summary)
	if slices.ContainsFunc(o.headlines, func(h curves.Headline) bool { return h.Rewritten.MBPerS > 0 }) {
		full = append(full, page.Paragraph(rewrittenKey))
	}
	full = append(full, o.leadingCurves())
	var notes []page.Block
	for _, notice := range findingNotices(o.findings()) {
		if notice.Tone == page.Plain {
			notes = append(notes, notice)
		} else {
			full = append(full, notice)
		}
	}
	if notes != nil {
		full = append(full, page.Details{Summary: units.Count(len(notes), "note"), Blocks: notes})
	}
	full = append(full, page.Details{Summary: "What ran, and where", Blocks: o.allFacts()})
	if o.headlines != nil {
		table := []page.Block{everyCurveTable("", o.curves), page.Paragraph(everyCurveKey)}
		full = append(full, page.Details{Summary: "Every curve", Blocks: table})
	} else if len(o.curves) > 0 {
		full = append(full, page.Paragraph(everyCurveKey))
	}
	full = append(full, advice...)
	for _, group := range curves.ByProbe(o.curves) {
		full = append(full, o.section(group)...)
	}
	return slices.Concat(full, o.notMeasured(), o.method())
}

func (o overlay) briefReport(advice []page.Block) page.Brief {
	return slices.Concat(o.allFacts(), o.briefFigures(), o.notMeasured(), advice,
		[]page.Block{page.Heading("Summary"), o.summary()}, Findings(o.findings()), o.incomplete())
}

func (o overlay) title() string {
	const title = "Interconnect report"
	switch {
	case len(o.results) > 2:
		return title + ": " + units.Count(len(o.results), "result")
	case len(o.results) == 0 || o.results[0].Name == "":
		return title
	}
	return title + ": " + strings.Join(o.names, " and ")
}

// about prefixes text with its result's name, where there are several.
func (o overlay) about(source int, text string) string {
	if len(o.results) > 1 {
		return o.names[source] + ": " + text
	}
	return text
}

func (o overlay) incomplete() []page.Block {
	var blocks []page.Block
	for i, r := range o.results {
		if !r.Complete {
			reason := cmp.Or(strings.TrimSuffix(r.StopReason, "."), "it is still running, or was killed")
			blocks = append(blocks, page.Notice{Tone: page.Bad, Label: "INCOMPLETE", Lines: []string{
				o.about(i, "This run did not finish: "+reason+"."), "The figures are those that it had saved.",
			}})
		}
	}
	return blocks
}

// findings qualify the figures.
func (o overlay) findings() []results.Finding {
	var findings []results.Finding
	for i, r := range o.results {
		for _, f := range r.Warnings {
			f.Message = o.about(i, f.Message)
			findings = append(findings, f)
		}
	}
	return append(findings, curves.Doubts(o.curves, o.headlines, findings)...)
}

// notMeasured lists the points that have no figure, a row for each curve and reason.
func (o overlay) notMeasured() []page.Block {
	table := page.Table{Columns: headed("Probe", "Path", "Sizes", "Why")}
	for i, r := range o.results {
		for _, c := range r.Curves() {
			missing := where(c.Points, func(p results.Point) bool { return len(p.Values()) == 0 })
			path := string(c.Path)
			if r.Plan != nil && len(r.Plan.HostCounts) > 1 {
				path += ", " + units.Count(c.Hosts, "host")
			}
			for _, same := range curves.Group(missing, reasonWithoutFigures) {
				first, last := same[0], same[len(same)-1]
				why := cmp.Or(last.Reason, "no figure was saved")
				if first.Reason != last.Reason {
					why = "at " + units.Bytes(last.Size) + ", " + why
				}
				table.Rows = append(table.Rows, []string{c.Probe, o.about(i, path), sizeSpan(same), why})
			}
		}
	}
	if table.Rows == nil {
		return nil
	}
	replaceRepeats(table, len(table.Columns)-1, "the same")
	return []page.Block{page.Heading("Not measured"), table}
}

// reasonWithoutFigures drops the numbers from a reason, so that reasons which differ only in those are grouped.
func reasonWithoutFigures(p results.Point) string {
	return strings.Join(slices.DeleteFunc(strings.Fields(p.Reason), func(word string) bool {
		return strings.ContainsAny(word, "0123456789")
	}), " ")
}

// sizeSpan describes the sizes of points that rise by size.
func sizeSpan(points []results.Point) string {
	first, last := points[0], points[len(points)-1]
	switch len(points) {
	case 1:
		return sizeWords(first.Probe, first.Size)
	case 2:
		return units.Bytes(first.Size) + " and " + units.Bytes(last.Size)
	}
	return fmt.Sprintf("%d from %s to %s", len(points), units.Bytes(first.Size), units.Bytes(last.Size))
}
