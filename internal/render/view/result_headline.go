package view

import (
	"github.com/mpibench/mpibench/internal/judge/curves"
	"github.com/mpibench/mpibench/internal/render/page"
)

const everyCurveKey = "For a stream, time is from one message to the next. For latency, the peak is size over time; " +
	"for a collective it is bus bandwidth. A peak is the most among the sizes that were measured."

const rewrittenKey = "Peak sends the same buffers again and again, as OSU does. " +
	"Rewritten sends fresh data, as an application does."

// summary has a row for each path, or for each curve where neither latency nor bandwidth was measured.
func (o overlay) summary() page.Table {
	if paths := o.pathSummaries(); paths != nil {
		return tabulate("", paths, headlineColumns()...)
	}
	return everyCurveTable("Every curve", o.curves)
}

const (
	sizeHeading     = "at size"
	halfPeakHeading = "Half of peak at"
)

func headlineColumns() []columnOf[pathSummary] {
	ofLatency := func(column pointColumn) columnOf[pathSummary] {
		return columnOf[pathSummary]{column.Column, func(s pathSummary) string {
			if s.latency.Point == nil {
				return ""
			}
			return column.cell(s.latency)
		}}
	}
	return []columnOf[pathSummary]{
		textColumn("Path", func(s pathSummary) string { return s.label }),
		ofLatency(figureColumn("Latency (us)", curves.Point.Value)),
		ofLatency(rightColumn(sizeHeading, pointSize)),
		ofLatency(tailColumns()[1]),
		rightColumn("Peak (MB/s)", func(s pathSummary) string { return peakFigure(s.stream) }),
		rightColumn(sizeHeading, func(s pathSummary) string { return peakSize(s.peak) }),
		rightColumn(halfPeakHeading, func(s pathSummary) string { return halfPeakSize(s.peak) }),
		rightColumn("Share of line rate", func(s pathSummary) string { return shareOfLine(s.stream, s.peak.Point) }),
		figureColumn("CPU (s/GB)", func(s pathSummary) float64 {
			if s.peak.MBPerS == 0 {
				return 0
			}
			return s.peak.CPUSecondsPerGB()
		}),
		figureColumn("Rewritten (MB/s)", func(s pathSummary) float64 { return s.rewritten.MBPerS }),
		rightColumn(sizeHeading, func(s pathSummary) string { return peakSize(s.rewritten) }),
	}
}

// narrowHeadline saves columns, so that the headings usually take one line of a screen.
func narrowHeadline(paths []pathSummary) page.Table {
	var columns []columnOf[pathSummary]
	for _, column := range headlineColumns() {
		if column.Heading == sizeHeading {
			column.Heading = "at"
		}
		if column.Heading != halfPeakHeading {
			columns = append(columns, column)
		}
	}
	return tabulate("", paths, columns...)
}

func everyCurveTable(caption string, all []curves.Curve) page.Table {
	return tabulate(caption, all,
		textColumn("Probe", func(c curves.Curve) string { return c.Probe }),
		textColumn("Path", func(c curves.Curve) string { return c.Label }),
		figureColumn("Time (us)", func(c curves.Curve) float64 { return c.Small().Microseconds() }),
		rightColumn(sizeHeading, func(c curves.Curve) string { return pointSize(c.Small()) }),
		rightColumn("Peak (MB/s)", peakFigure),
		rightColumn(sizeHeading, func(c curves.Curve) string { return peakSize(c.Peak()) }),
		rightColumn(halfPeakHeading, func(c curves.Curve) string { return halfPeakSize(c.Peak()) }),
	)
}
