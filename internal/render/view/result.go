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
	results []*results.Result
	names   []string
	curves  []curves.Curve
}

// Result shows runs and imports. Several are overlaid.
//
// A page begins with the summary. A terminal ends with it, where the eye is when the output stops.
func Result(rs ...*results.Result) page.Document {
	o := overlay{rs, curves.Names(rs), curves.Of(rs...)}
	doc := page.Document{Title: o.title()}
	headline, notices := o.headline(), o.notices()

	var advice []page.Block
	if len(rs) == 1 {
		advice = Recommendation(rs[0])
	}

	full := slices.Concat(page.Full{page.Heading("Summary")}, o.incomplete(), headline, notices, o.allFacts(), o.everyCurve(), advice)
	for _, group := range curves.ByProbe(o.curves) {
		full = append(full, o.section(group)...)
	}
	doc.Add(slices.Concat(full, o.notMeasured(), o.method()))

	if headline == nil {
		headline = o.everyCurve()
	}
	brief := slices.Concat(o.allFacts(), o.briefFigures(), o.notMeasured(), advice)
	doc.Add(page.Brief(slices.Concat(brief, []page.Block{page.Heading("Summary")}, headline, notices, o.incomplete())))
	return doc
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

// notices qualify the figures.
func (o overlay) notices() []page.Block {
	var findings []results.Finding
	for i, r := range o.results {
		for _, f := range r.Warnings {
			f.Message = o.about(i, f.Message)
			findings = append(findings, f)
		}
	}
	said := slices.ContainsFunc(findings, func(f results.Finding) bool { return strings.Contains(f.Code, "software") })
	if !said && slices.ContainsFunc(o.curves, func(c curves.Curve) bool { return c.Software }) {
		findings = append(findings, results.Finding{
			Severity: results.SeverityWarn,
			Message:  "Figures marked " + curves.SoftwareLabel + " come from a device that the kernel emulates. They say nothing about RDMA hardware.",
		})
	}
	if len(o.curves) == 0 {
		findings = append(findings, results.Finding{Severity: results.SeverityWarn, Message: "No figure was measured."})
	}
	return Findings(append(findings, o.unsteady()...))
}

// notMeasured lists the points that have no figure, a row for each curve and reason.
func (o overlay) notMeasured() []page.Block {
	table := page.Table{Columns: []page.Column{{Heading: "Probe"}, {Heading: "Path"}, {Heading: "Sizes"}, {Heading: "Why"}}}
	for i, r := range o.results {
		for _, c := range r.Curves() {
			missing := slices.DeleteFunc(slices.Clone(c.Points), func(p results.Point) bool { return len(p.Values()) > 0 })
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
				table.Rows = append(table.Rows, []string{c.Probe, o.about(i, path), sizeSpan(first, last, len(same)), why})
			}
		}
	}
	if table.Rows == nil {
		return nil
	}
	for i := len(table.Rows) - 1; i > 0; i-- {
		if why := &table.Rows[i][3]; *why == table.Rows[i-1][3] {
			*why = "the same"
		}
	}
	return []page.Block{page.Heading("Not measured"), table}
}

// reasonWithoutFigures is the same for reasons that differ only in a time or an amount.
func reasonWithoutFigures(p results.Point) string {
	return strings.Join(slices.DeleteFunc(strings.Fields(p.Reason), func(word string) bool {
		return strings.ContainsAny(word, "0123456789")
	}), " ")
}

// sizeSpan describes the sizes of so many points, from the first to the last.
func sizeSpan(first, last results.Point, count int) string {
	switch {
	case first.Probe == "barrier":
		return ""
	case count == 1:
		return units.Bytes(first.Size)
	case count == 2:
		return units.Bytes(first.Size) + " and " + units.Bytes(last.Size)
	}
	return fmt.Sprintf("%d from %s to %s", count, units.Bytes(first.Size), units.Bytes(last.Size))
}
