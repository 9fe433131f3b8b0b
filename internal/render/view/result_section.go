package view

import (
	"slices"
	"strings"

	"github.com/mpibench/mpibench/internal/judge/curves"
	"github.com/mpibench/mpibench/internal/render/page"
	"github.com/mpibench/mpibench/probes"
)

// section is one probe on a page: its charts, and its figures.
func (o overlay) section(group []curves.Curve) []page.Block {
	const mostUnfolded = 9
	first := group[0]
	blocks := []page.Block{page.Heading(probeTitle(first.Probe))}
	if info, ok := probes.Describe(first.Probe); ok {
		blocks = append(blocks, page.Paragraph(upperFirst(info.Summary)+"."))
	}
	// One size makes a poor chart, which is better than a report without any.
	if len(allSizes(group)) > 1 || first.Probe != "barrier" && !slices.ContainsFunc(o.curves, func(c curves.Curve) bool { return len(c.Points) > 1 }) {
		blocks = append(blocks, o.sizeChart(group))
	}
	blocks = append(blocks, o.tailChart(group), o.scalingChart(group))
	if points := countPoints(group); points <= mostUnfolded || points == len(group) {
		return append(blocks, figureTable(group))
	}
	for _, c := range group {
		summary := strings.TrimSuffix("Figures for "+c.Label+": "+c.Party(), ": ")
		table := tabulate("", c.Points, figureColumns(c)...)
		blocks = append(blocks, page.Details{Summary: summary, Blocks: []page.Block{table}})
	}
	return blocks
}

func countPoints(all []curves.Curve) int {
	points := 0
	for _, c := range all {
		points += len(c.Points)
	}
	return points
}

// probeTitle leaves another tool's name for a test as it is.
func probeTitle(probe string) string {
	if _, ours := probes.Describe(probe); ours {
		return upperFirst(probe)
	}
	return probe
}

func upperFirst(text string) string {
	first := min(len(text), 1)
	return strings.ToUpper(text[:first]) + text[first:]
}

// figureColumns are all that is known of a curve's points. Curves of one probe have the same headings.
func figureColumns(c curves.Curve) []pointColumn {
	return slices.Concat([]pointColumn{rightColumn("Size", pointSize), figureColumn(quantityOf(c), curves.Point.Value)},
		intervalColumns(c.Unit), extraColumns(c), expertColumns(c))
}

// figureTable has a row for each point of a probe's curves.
func figureTable(group []curves.Curve) page.Table {
	type row struct {
		label   string
		point   curves.Point
		columns []pointColumn
	}
	var rows []row
	for _, c := range group {
		columns := figureColumns(c)
		for _, p := range c.Points {
			rows = append(rows, row{c.Label, p, columns})
		}
	}
	columns := []columnOf[row]{textColumn("Path", func(r row) string { return r.label })}
	for i, column := range rows[0].columns {
		columns = append(columns, columnOf[row]{column.Column, func(r row) string { return r.columns[i].cell(r.point) }})
	}
	return tabulate("", rows, columns...)
}

// allSizes returns the sizes that any of the curves has, rising.
func allSizes(group []curves.Curve) []int {
	var sizes []int
	for _, c := range group {
		for _, p := range c.Points {
			sizes = append(sizes, p.Size)
		}
	}
	slices.Sort(sizes)
	return slices.Compact(sizes)
}
