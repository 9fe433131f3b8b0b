package view

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/internal/judge/curves"
	"github.com/mpibench/mpibench/internal/render/page"
	"github.com/mpibench/mpibench/results"
)

// columnOf is a column with the way to fill it from a row.
type columnOf[Row any] struct {
	page.Column
	cell func(Row) string
}

func textColumn[Row any](heading string, cell func(Row) string) columnOf[Row] {
	return columnOf[Row]{page.Column{Heading: heading}, cell}
}

func rightColumn[Row any](heading string, cell func(Row) string) columnOf[Row] {
	return columnOf[Row]{page.Column{Heading: heading, Numeric: true}, cell}
}

// figureColumn leaves a cell empty for 0, which no figure is.
func figureColumn[Row any](heading string, value func(Row) float64) columnOf[Row] {
	return rightColumn(heading, func(row Row) string {
		if v := value(row); v != 0 {
			return units.Number(v)
		}
		return ""
	})
}

// tabulate fills a table, without the columns that no row has a value for.
func tabulate[Row any](caption string, rows []Row, columns ...columnOf[Row]) page.Table {
	table := page.Table{Caption: caption, Rows: make([][]string, len(rows))}
	cells := make([]string, len(rows))
	for _, column := range columns {
		for i, row := range rows {
			cells[i] = column.cell(row)
		}
		if !slices.ContainsFunc(cells, func(cell string) bool { return cell != "" }) {
			continue
		}
		table.Columns = append(table.Columns, column.Column)
		for i, cell := range cells {
			table.Rows[i] = append(table.Rows[i], cell)
		}
	}
	return table
}

// pointColumn is a column of a table that has a row for each point.
type pointColumn = columnOf[curves.Point]

// quantityOf names what a curve's figure is, with its unit.
func quantityOf(c curves.Curve) string {
	name := "Time"
	switch {
	case c.Unit == results.MBPerSecond:
		name = "Bandwidth"
	case c.Unit == results.MessagesPerSecond:
		name = "Rate"
	case strings.HasSuffix(c.Probe, "latency"):
		name = "Latency"
	}
	return name + " (" + string(c.Unit) + ")"
}

func pointSize(p curves.Point) string {
	if p.Probe == "barrier" {
		return ""
	}
	return units.Bytes(p.Size)
}

// pointSpread is the width of the interval, as a percentage of the figure.
func pointSpread(p curves.Point) string {
	if !p.HasInterval() {
		return ""
	}
	return wholePercent((p.High - p.Low) / p.Value())
}

func wholePercent(share float64) string {
	switch {
	case share < 0.0095:
		return "<1%"
	case share > 9.99:
		return ">999%"
	}
	return fmt.Sprintf("%.0f%%", 100*share)
}

func intervalColumns(unit results.Unit) []pointColumn {
	bound := func(name string, of func(curves.Point) float64) pointColumn {
		return figureColumn(name+" ("+string(unit)+")", func(p curves.Point) float64 {
			if !p.HasInterval() {
				return 0
			}
			return of(p)
		})
	}
	return []pointColumn{
		bound("Low", func(p curves.Point) float64 { return p.Low }),
		bound("High", func(p curves.Point) float64 { return p.High }),
		rightColumn("Launches", func(p curves.Point) string { return strconv.Itoa(p.Launches) }),
	}
}

func tailColumns() []pointColumn {
	tail := func(name string, quantile float64) pointColumn {
		return figureColumn(name+" (us)", func(p curves.Point) float64 { return p.Tail(quantile) })
	}
	return []pointColumn{tail("p50", 0.5), tail("p99", 0.99), tail("p99.9", 0.999)}
}

// extraColumns are what stands beside a curve's figure.
func extraColumns(c curves.Curve) []pointColumn {
	if c.Collective() {
		return []pointColumn{
			figureColumn("Slowest rank (us)", func(p curves.Point) float64 { slowest, _ := p.SlowestMicroseconds(); return slowest }),
			figureColumn("Bus (MB/s)", curves.Point.MBPerS),
			textColumn("Algorithm", func(p curves.Point) string { return p.Algorithm }),
		}
	}
	columns := tailColumns()
	if c.Unit == results.MessagesPerSecond {
		columns = append(columns, figureColumn("Bandwidth (MB/s)", curves.Point.MBPerS))
	}
	return append(columns,
		rightColumn("Share of line rate", func(p curves.Point) string { return shareOfLine(c, p) }),
		figureColumn("CPU (s/GB)", curves.Point.CPUSecondsPerGB))
}

// expertColumns say how a figure came about.
func expertColumns(c curves.Curve) []pointColumn {
	each := "message"
	if c.Collective() {
		each = "call"
	}
	return []pointColumn{
		figureColumn("CPU (us/"+each+")", func(p curves.Point) float64 {
			if cpu, ok := p.CPUMicroseconds(); ok {
				return cpu
			}
			return 0
		}),
		rightColumn("Window", func(p curves.Point) string { return countOrBlank(p.Window) }),
		rightColumn("Slowest rank", slowestRanks),
		textColumn("Protocol", func(p curves.Point) string {
			return distinctWords(p.Samples, func(s results.Sample) string { return s.Protocol })
		}),
		textColumn("Carrier", func(p curves.Point) string {
			if p.Carrier.Network == c.Carrier.Network {
				return ""
			}
			return string(p.Carrier.Network)
		}),
	}
}

// slowestRanks lists who was slowest in each launch. One rank that always is deserves a look.
func slowestRanks(p curves.Point) string {
	return page.Shorten(distinctWords(p.Samples, func(s results.Sample) string {
		if s.Slowest == nil || s.Slowest.Rank == nil {
			return ""
		}
		return strconv.Itoa(*s.Slowest.Rank)
	}), 20)
}

func shareOfLine(c curves.Curve, p curves.Point) string {
	if c.LineRate() == 0 {
		return ""
	}
	return wholePercent(p.Value() / c.LineRate())
}

func countOrBlank(n int) string {
	if n == 0 {
		return ""
	}
	return strconv.Itoa(n)
}

// distinctWords lists the different words that the items have, in order.
func distinctWords[T any](items []T, word func(T) string) string {
	var words []string
	for _, same := range curves.Group(items, word) {
		if w := word(same[0]); w != "" {
			words = append(words, w)
		}
	}
	return strings.Join(words, ", ")
}
