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
			columns := append([]pointColumn{
				rightColumn("Size", pointSize), figureColumn(quantityOf(first), curves.Point.Value), rightColumn("Spread", pointSpread),
			}, extraColumns(first)...)
			blocks = append(blocks, tabulate(briefCaption(probeTitle(first.Probe)+" on "+first.Label, group), first.Points, columns...))
		default:
			blocks = append(blocks, comparisonTable(group), tailTable(group))
		}
	}
	blocks = append(blocks, collectiveTables(collectives)...)
	if slices.ContainsFunc(o.curves, func(c curves.Curve) bool { return c.Points[0].HasInterval() }) {
		blocks = append(blocks, page.Paragraph("A figure is the median launch. Spread is the width of the interval across launches."))
	}
	if thinned {
		blocks = append(blocks, page.Paragraph("Some sizes are left out here. The HTML page and --format csv have them all."))
	}
	return blocks
}

func (o overlay) thinned() (shown []curves.Curve, thinned bool) {
	points := 0
	for _, c := range o.curves {
		points += len(c.Points)
	}
	shown = slices.Clone(o.curves)
	for _, group := range curves.ByProbe(shown) {
		sizes := allSizes(group)
		if probe := group[0].Probe; points <= briefPoints || len(sizes) <= briefSizes || probe == "latency" || probe == "bandwidth" {
			continue
		}
		thinned = true
		kept := map[int]bool{}
		for i := range briefSizes {
			kept[sizes[i*(len(sizes)-1)/(briefSizes-1)]] = true
		}
		for i, c := range group {
			if some := slices.DeleteFunc(slices.Clone(c.Points), func(p curves.Point) bool { return !kept[p.Size] }); len(some) > 0 {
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
			own = append(own, rightColumn("spread", pointSpread), figureColumn("CPU (s/GB)", curves.Point.CPUSecondsPerGB))
		}
		for _, column := range own {
			columns = append(columns, columnOf[int]{column.Column, func(size int) string {
				if p, ok := c.At(size); ok {
					return column.cell(p)
				}
				return ""
			}})
		}
	}
	return tabulate(briefCaption(probeTitle(group[0].Probe), group), allSizes(group), columns...)
}

// tailTable gives each curve's tail for small messages. It has no columns for a probe without tails.
func tailTable(group []curves.Curve) page.Table {
	timed := slices.DeleteFunc(slices.Clone(group), func(c curves.Curve) bool { return c.Small().Tail(0.5) == 0 })
	columns := []columnOf[curves.Curve]{textColumn("Path", func(c curves.Curve) string { return c.Label })}
	for _, column := range append([]pointColumn{rightColumn("Size", pointSize)}, tailColumns()...) {
		columns = append(columns, columnOf[curves.Curve]{column.Column, func(c curves.Curve) string { return column.cell(c.Small()) }})
	}
	return tabulate(probeTitle(group[0].Probe)+", each message timed alone", timed, columns...)
}

// collectiveTables gives each path a table of all its collectives, or sets them side by side where
// there are many, or one path has several: from several results, or for several numbers of hosts.
func collectiveTables(all []curves.Curve) []page.Block {
	paths := curves.Group(all, func(c curves.Curve) string { return c.Label })
	if len(paths) > sideBySide || len(paths) > len(curves.Group(all, func(c curves.Curve) results.Path { return c.Path })) {
		return []page.Block{collectiveComparison(all, paths)}
	}
	var blocks []page.Block
	for _, path := range paths {
		var points []curves.Point
		for _, c := range path {
			points = append(points, c.Points...)
		}
		previous := ""
		columns := append([]pointColumn{
			textColumn("Probe", func(p curves.Point) string {
				if p.Probe == previous {
					return ""
				}
				previous = p.Probe
				return p.Probe
			}),
			rightColumn("Size", pointSize), figureColumn("Time (us)", curves.Point.Value), rightColumn("Spread", pointSpread),
		}, extraColumns(path[0])...)
		blocks = append(blocks, tabulate(briefCaption("Collectives on "+path[0].Label, path), points, columns...))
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
	columns := []columnOf[place]{textColumn("Probe", func(at place) string { return at.probe }), rightColumn("Size", func(at place) string {
		if at.probe == "barrier" {
			return ""
		}
		return units.Bytes(at.size)
	})}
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
