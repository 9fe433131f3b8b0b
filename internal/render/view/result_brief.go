package view

import (
	"fmt"
	"slices"

	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/internal/judge/curves"
	"github.com/mpibench/mpibench/internal/render/page"
	"github.com/mpibench/mpibench/results"
)

const (
	// Beyond briefPoints in all, a terminal shows briefSizes of each probe but latency and bandwidth.
	briefPoints, briefSizes = 250, 5
	// Beyond sideBySide curves, a table has room only for their figures.
	sideBySide = 3

	spreadKey   = "A figure is the median launch. Spread is the width of the interval across launches."
	thinnedNote = "Some sizes are left out here. The HTML page and --format csv have them all."
)

// briefFigures are the tables for a terminal.
func (o overlay) briefFigures() []page.Block {
	shown, thinned := o.thinned()
	var blocks []page.Block
	var collectives []curves.Curve
	for _, group := range curves.ByProbe(shown) {
		switch first := group[0]; {
		case first.Collective():
			collectives = append(collectives, group...)
		case len(group) == 1:
			caption := briefCaption(probeTitle(first.Probe)+" on "+first.Label, group)
			blocks = append(blocks, tabulate(caption, first.Points, briefColumns(first)...))
		default:
			blocks = append(blocks, comparisonTable(group), tailTable(group))
		}
	}
	blocks = append(blocks, collectiveTables(collectives)...)
	if slices.ContainsFunc(o.curves, func(c curves.Curve) bool { return c.Points[0].HasInterval() }) {
		blocks = append(blocks, page.Paragraph(spreadKey))
	}
	if thinned {
		blocks = append(blocks, page.Paragraph(thinnedNote))
	}
	return blocks
}

func briefColumns(c curves.Curve) []pointColumn {
	figure := figureColumn(quantityOf(c), curves.Point.Value)
	return append([]pointColumn{sizeColumn, figure, spreadColumn}, extraColumns(c)...)
}

// thinned returns the curves to show, and whether any of them lost sizes.
func (o overlay) thinned() (shown []curves.Curve, thinned bool) {
	if countPoints(o.curves) <= briefPoints {
		return o.curves, false
	}
	shown = slices.Clone(o.curves)
	for _, group := range curves.ByProbe(shown) {
		sizes := allSizes(group)
		if len(sizes) <= briefSizes || slices.ContainsFunc(group, curves.Curve.InHeadline) {
			continue
		}
		thinned = true
		kept := map[int]bool{}
		for i := range briefSizes {
			kept[sizes[i*(len(sizes)-1)/(briefSizes-1)]] = true
		}
		for i, c := range group {
			if some := where(c.Points, func(p curves.Point) bool { return kept[p.Size] }); len(some) > 0 {
				group[i].Points = some
			}
		}
	}
	return shown, thinned
}

func briefCaption(what string, group []curves.Curve) string {
	if party := group[0].Party(); party != "" && len(curves.Group(group, curves.Curve.Party)) == 1 {
		return what + ": " + party
	}
	return what
}

// comparisonTable sets the curves of a probe side by side.
func comparisonTable(group []curves.Curve) page.Table {
	columns := []columnOf[int]{rightColumn("Size", units.Bytes)}
	for _, c := range group {
		own := []pointColumn{figureColumn(fmt.Sprintf("%s (%s)", c.Label, c.Unit), curves.Point.Value)}
		if len(group) <= sideBySide {
			own = append(own, rightColumn("spread", pointSpread), cpuCostColumn)
		}
		for _, column := range own {
			columns = append(columns, through(c.At, column))
		}
	}
	return tabulate(briefCaption(probeTitle(group[0].Probe), group), allSizes(group), columns...)
}

// tailTable gives each curve's tail for small messages. It has no columns for a probe without tails.
func tailTable(group []curves.Curve) page.Table {
	timed := where(group, func(c curves.Curve) bool { return c.Small().Tail(0.5) > 0 })
	columns := []columnOf[curves.Curve]{textColumn("Path", func(c curves.Curve) string { return c.Label })}
	small := func(c curves.Curve) (curves.Point, bool) { return c.Small(), true }
	for _, column := range append([]pointColumn{sizeColumn}, tailColumns...) {
		columns = append(columns, through(small, column))
	}
	return tabulate(probeTitle(group[0].Probe)+", each message timed alone", timed, columns...)
}

// collectiveTables gives each path a table of all its collectives, or sets them side by side where
// there are many, or one path has several: from several results, or for several numbers of hosts.
func collectiveTables(all []curves.Curve) []page.Block {
	paths := curves.Group(all, func(c curves.Curve) string { return c.Label })
	pathTwice := len(paths) > len(curves.Group(all, func(c curves.Curve) results.Path { return c.Path }))
	if len(paths) > sideBySide || pathTwice {
		return []page.Block{collectiveComparison(all, paths)}
	}
	var blocks []page.Block
	for _, path := range paths {
		var points []curves.Point
		for _, c := range path {
			points = append(points, c.Points...)
		}
		probe := textColumn("Probe", func(p curves.Point) string { return p.Probe })
		columns := slices.Insert(briefColumns(path[0]), 0, probe)
		table := tabulate(briefCaption("Collectives on "+path[0].Label, path), points, columns...)
		replaceRepeats(table, 0, "")
		blocks = append(blocks, table)
	}
	return blocks
}

func collectiveComparison(all []curves.Curve, paths [][]curves.Curve) page.Table {
	type place struct {
		probe string
		size  int
	}
	var places []place
	for _, group := range curves.ByProbe(all) {
		for _, size := range allSizes(group) {
			places = append(places, place{group[0].Probe, size})
		}
	}
	columns := []columnOf[place]{
		textColumn("Probe", func(at place) string { return at.probe }),
		rightColumn("Size", func(at place) string { return sizeWords(at.probe, at.size) }),
	}
	for _, path := range paths {
		columns = append(columns, figureColumn(path[0].Label+" (us)", func(at place) float64 {
			for _, c := range path {
				if p, ok := c.At(at.size); ok && c.Probe == at.probe {
					return p.Value()
				}
			}
			return 0
		}))
	}
	table := tabulate(briefCaption("Collectives", all), places, columns...)
	table.Keys = 2
	return table
}
