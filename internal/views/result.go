package views

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mpibench/mpibench/internal/curves"
	"github.com/mpibench/mpibench/internal/page"
	"github.com/mpibench/mpibench/internal/units"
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

	full := slices.Concat(page.Full{page.Heading("Summary")}, o.incomplete(), headline, notices, o.everyCurve())
	for _, group := range curves.ByProbe(o.curves) {
		full = append(full, o.section(group)...)
	}
	doc.Add(slices.Concat(full, o.notMeasured(), o.method()))

	if headline == nil {
		headline = o.everyCurve()
	}
	doc.Add(slices.Concat(o.briefFacts(), o.briefFigures(), o.notMeasured(),
		page.Brief{page.Heading("Summary")}, headline, notices, o.incomplete()))
	return doc
}

func (o overlay) title() string {
	if len(o.results) != 1 {
		return "Interconnect report: " + page.Shorten(strings.Join(o.names, ", "), 160)
	}
	if r := o.results[0]; r.Name != "" {
		return "Interconnect report: " + r.Name
	}
	return "Interconnect report"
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
	return Findings(findings)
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
			for _, same := range curves.Group(missing, func(p results.Point) string { return p.Reason }) {
				sizes := sizeSpan(same[0].Size, same[len(same)-1].Size, len(same))
				table.Rows = append(table.Rows, []string{c.Probe, o.about(i, path), sizes, cmp.Or(same[0].Reason, "no figure was saved")})
			}
		}
	}
	if table.Rows == nil {
		return nil
	}
	if reasons := curves.Group(table.Rows, func(row []string) string { return row[3] }); len(reasons) == 1 {
		table.Columns = table.Columns[:3]
		return []page.Block{page.Heading("Not measured"), table, page.Paragraph("Why: " + table.Rows[0][3])}
	}
	return []page.Block{page.Heading("Not measured"), table}
}

// sizeSpan describes so many sizes from the first to the last.
func sizeSpan(first, last, count int) string {
	switch count {
	case 1:
		return units.Bytes(first)
	case 2:
		return units.Bytes(first) + " and " + units.Bytes(last)
	}
	return fmt.Sprintf("%d from %s to %s", count, units.Bytes(first), units.Bytes(last))
}
