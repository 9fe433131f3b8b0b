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
	const maxUnfoldedRows = 9
	first := group[0]
	blocks := []page.Block{page.Heading(probeTitle(first.Probe))}
	if info, ok := probes.Describe(first.Probe); ok {
		blocks = append(blocks, page.Paragraph(upperFirst(info.Summary)+"."))
	}
	// A single size is charted only where the report would otherwise have no chart.
	onlySingleSizes := countPoints(o.curves) == len(o.curves)
	if len(allSizes(group)) > 1 || onlySingleSizes && pointSize(first.Points[0]) != "" {
		blocks = append(blocks, o.sizeChart(group))
	}
	blocks = append(blocks, o.tailChart(group), o.scalingChart(group))
	if points := countPoints(group); points <= maxUnfoldedRows || points == len(group) {
		return append(blocks, figureTable(group))
	}
	for _, c := range group {
		summary := joinKnown(": ", "Figures for "+c.Label, c.Party())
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
	return slices.Concat([]pointColumn{sizeColumn, figureColumn(quantityOf(c), curves.Point.Value)},
		intervalColumns(c.Unit), extraColumns(c), methodColumns(c))
}

// labelledPoint is a row of a table that has the points of several curves.
type labelledPoint struct {
	curves.Point
	curve *curves.Curve
}

func (p labelledPoint) point() (curves.Point, bool) { return p.Point, true }

var pathColumn = textColumn("Path", func(p labelledPoint) string { return p.curve.Label })

func labelledPoints(all []curves.Curve) []labelledPoint {
	var points []labelledPoint
	for i, c := range all {
		for _, p := range c.Points {
			points = append(points, labelledPoint{p, &all[i]})
		}
	}
	return points
}

// figureTable has a row for each point of a probe's curves.
func figureTable(group []curves.Curve) page.Table {
	columns := []columnOf[labelledPoint]{pathColumn}
	for i, column := range figureColumns(group[0]) {
		cell := func(p labelledPoint) string { return figureColumns(*p.curve)[i].cell(p.Point) }
		columns = append(columns, columnOf[labelledPoint]{column.Column, cell})
	}
	return tabulate("", labelledPoints(group), columns...)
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
