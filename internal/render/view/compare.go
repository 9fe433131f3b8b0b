package view

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mpibench/mpibench/internal/base/hostlist"
	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/internal/judge/compare"
	"github.com/mpibench/mpibench/internal/judge/curves"
	"github.com/mpibench/mpibench/internal/render/page"
)

var comparisonTones = map[compare.Verdict]page.Tone{
	compare.Regression: page.Bad, compare.Improvement: page.Good, compare.Inconclusive: page.Warn,
}

// Comparison returns the document of a comparison: the verdict, the ranges that changed, and what else did.
func Comparison(c *compare.Comparison) page.Document {
	doc := page.Document{Title: c.New.Name + " against " + sideName(c.Old)}
	doc.Add(comparisonHeadline(c))
	doc.Add(Findings(c.Warnings)...)
	if len(c.Hosts) > 0 {
		doc.Add(page.Heading("Hosts"), comparisonHosts(c))
	}
	if slower := comparisonRanges(c, compare.Regression); len(slower.Rows) > 0 {
		doc.Add(page.Heading("Slower"), slower)
	}
	if faster := comparisonRanges(c, compare.Improvement); len(faster.Rows) > 0 {
		doc.Add(page.Heading("Faster"), faster)
	}
	if open := comparisonOpen(c); len(open.Rows) > 0 {
		doc.Add(page.Heading("Inconclusive"), open)
	}
	if len(c.Missing) > 0 {
		var missing page.List
		for _, m := range c.Missing {
			missing = append(missing, m.Sentence())
		}
		doc.Add(page.Heading("Not compared"), missing)
	}
	if sides := comparisonSides(c); len(sides.Rows) > 0 {
		doc.Add(page.Heading("The two sides"), sides)
	}
	doc.Add(page.Heading("What else changed"), comparisonChanges(c))
	doc.Add(comparisonCurves(c))
	return doc
}

// comparisonRanges has a row for each range with a verdict, and a column of intervals if any has one.
func comparisonRanges(c *compare.Comparison, verdict compare.Verdict) page.Table {
	const intervalColumn = 3
	table := page.Table{Columns: []page.Column{
		{Heading: "Figure"}, {Heading: "Sizes"}, {Heading: "Change", Numeric: true},
		{Heading: "95% interval"}, {Heading: "For example"},
	}}
	intervals := false
	for _, curve := range c.AllCurves() {
		for _, r := range curve.Ranges {
			if r.Verdict != verdict {
				continue
			}
			p := r.Example
			before, after := p.Compared()
			example := fmt.Sprintf("%s -> %s %s", units.Number(before), units.Number(after), curve.Unit)
			if r.From != r.To {
				example = fmt.Sprintf("%s: %s (%s)", units.Bytes(p.Size), example, compare.Percent(p.Change))
			}
			intervals = intervals || r.Low != nil
			table.Rows = append(table.Rows, []string{
				curve.Title(), comparisonSizes(curve, r.From, r.To), compare.Percent(r.Change),
				comparisonInterval(r.Estimate, p), example,
			})
		}
	}
	if !intervals {
		table.Columns = slices.Delete(table.Columns, intervalColumn, intervalColumn+1)
		for i, row := range table.Rows {
			table.Rows[i] = slices.Delete(row, intervalColumn, intervalColumn+1)
		}
	}
	return table
}

// comparisonOpen has one row for each curve with inconclusive sizes, since noise scatters those.
func comparisonOpen(c *compare.Comparison) page.Table {
	table := page.Table{Caption: "Each figure at the size that is furthest from being settled", Columns: []page.Column{
		{Heading: "Figure"}, {Heading: "Sizes"}, {Heading: "At"}, {Heading: "Change", Numeric: true},
		{Heading: "95% interval"}, {Heading: "Repeats needed", Numeric: true},
	}}
	for _, curve := range c.AllCurves() {
		var sizes []string
		var worst compare.Range
		for _, r := range curve.Ranges {
			if r.Verdict == compare.Inconclusive {
				sizes = append(sizes, comparisonSizes(curve, r.From, r.To))
				if r.RepeatsNeeded >= worst.RepeatsNeeded {
					worst = r
				}
			}
		}
		if p := worst.Example; len(sizes) > 0 {
			table.Rows = append(table.Rows, []string{
				curve.Title(), strings.Join(sizes, ", "), comparisonSizes(curve, p.Size, p.Size),
				compare.Percent(p.Change), comparisonInterval(p.Estimate, p), worst.Repeats(),
			})
		}
	}
	return table
}

func comparisonSizes(curve compare.Curve, from, to int) string {
	if len(curve.Points) == 1 && !curves.HasSize(curve.Probe, to) {
		return ""
	}
	return compare.Sizes(from, to)
}

func comparisonInterval(e compare.Estimate, example compare.Point) string {
	switch {
	case example.Unlike:
		return "too few like samples"
	case e.Low == nil:
		return "one launch"
	}
	return e.Interval()
}

func comparisonHosts(c *compare.Comparison) page.Table {
	table := page.Table{Columns: headed("Verdict", "Change")}
	for _, host := range c.Hosts {
		table.Rows = append(table.Rows, []string{string(host.Verdict), host.Message})
		table.Tones = append(table.Tones, comparisonTones[host.Verdict])
	}
	return table
}

func sideName(side compare.Side) string {
	if side.Results > 1 {
		return units.Count(side.Results, "earlier result")
	}
	return side.Name
}

// comparisonSides has a row for each fact that either side records.
func comparisonSides(c *compare.Comparison) page.Table {
	table := page.Table{Columns: headed("What", "Old", "New")}
	add := func(what string, of func(compare.Side) string) {
		if before, after := of(c.Old), of(c.New); before != "" || after != "" {
			table.Rows = append(table.Rows, []string{what, page.Shorten(before, 200), page.Shorten(after, 200)})
		}
	}
	add("Date", func(side compare.Side) string {
		switch {
		case side.Started.IsZero():
			return ""
		case side.Results > 1:
			return side.Since.UTC().Format(time.DateOnly) + " to " + side.Started.UTC().Format(time.DateOnly)
		}
		return side.Started.UTC().Format(startLayout)
	})
	add("Hosts", func(side compare.Side) string { return side.Hosts })
	add("Versions", func(side compare.Side) string { return strings.Join(side.Versions, ", ") })
	return table
}

func comparisonChanges(c *compare.Comparison) page.Block {
	if len(c.Changes) == 0 {
		return page.Paragraph("Nothing, as far as both results record it.")
	}
	table := page.Table{Columns: headed("What", "Old", "New", "Hosts")}
	for _, change := range c.Changes {
		table.Rows = append(table.Rows, []string{change.What, change.Old, change.New, hostlist.Compact(change.Hosts)})
	}
	return table
}
