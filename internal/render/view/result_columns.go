package view

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/mpibench/mpibench/internal/judge/curves"
	"github.com/mpibench/mpibench/internal/render/page"
	"github.com/mpibench/mpibench/results"
)

// pointColumn is a column of a table that has a row for each point.
type pointColumn = columnOf[curves.Point]

var (
	sizeColumn    = rightColumn("Size", pointSize)
	spreadColumn  = rightColumn("Spread", pointSpread)
	cpuCostColumn = figureColumn("CPU (s/GB)", curves.Point.CPUSecondsPerGB)
	p99Column     = tailColumn("p99", 0.99)
	tailColumns   = []pointColumn{tailColumn("p50", 0.5), p99Column, tailColumn("p99.9", 0.999)}
)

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

func pointSize(p curves.Point) string { return sizeWords(p.Probe, p.Size) }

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

func tailColumn(name string, quantile float64) pointColumn {
	return figureColumn(name+" (us)", func(p curves.Point) float64 { return p.Tail(quantile) })
}

// extraColumns stand beside a curve's figure.
func extraColumns(c curves.Curve) []pointColumn {
	if c.Collective() {
		return []pointColumn{
			rightColumn("Overlap", func(p curves.Point) string {
				if o, ok := p.Overlap(); ok {
					return fmt.Sprintf("%.0f%%", 100*o.Share())
				}
				return ""
			}),
			figureColumn("Slowest rank (us)", func(p curves.Point) float64 {
				slowest, _ := p.SlowestMicroseconds()
				return slowest
			}),
			figureColumn("Bus (MB/s)", curves.Point.MBPerS),
			textColumn("Algorithm", func(p curves.Point) string { return p.Algorithm }),
		}
	}
	columns := slices.Clone(tailColumns)
	if c.Unit == results.MessagesPerSecond {
		columns = append(columns, figureColumn("Bandwidth (MB/s)", curves.Point.MBPerS))
	}
	share := rightColumn("Share of line rate", func(p curves.Point) string { return shareOfLine(c, p) })
	return append(columns, share, cpuCostColumn)
}

// methodColumns say how a figure came about.
func methodColumns(c curves.Curve) []pointColumn {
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
		rightColumn("Window", func(p curves.Point) string { return unlessZero(p.Window) }),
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

// slowestRanks lists the slowest rank of each launch. A rank that is slowest every time may have a fault.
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
