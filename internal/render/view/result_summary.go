package view

import (
	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/internal/judge/curves"
	"github.com/mpibench/mpibench/internal/render/page"
)

const everyCurveKey = "For a stream, time is from one message to the next. For latency, the peak is size over time; " +
	"for a collective it is bus bandwidth. A peak is the most among the sizes that were measured."

const rewrittenKey = "Peak sends the same buffers again and again, as OSU does. " +
	"Rewritten sends fresh data, as an application does."

// summary has a row for each path, or for each curve where neither latency nor bandwidth was measured.
func (o overlay) summary() page.Table {
	if o.headlines != nil {
		return tabulate("", o.headlines, headlineColumns()...)
	}
	return everyCurveTable("Every curve", o.curves)
}

const (
	sizeHeading     = "at size"
	halfPeakHeading = "Half of peak at"
)

func headlineColumns() []columnOf[curves.Headline] {
	type row = curves.Headline
	latency := func(h row) (curves.Point, bool) { return h.Latency, h.Latency.Point != nil }
	peak := func(h row) (curves.Point, bool) { return h.Peak.Point, h.Peak.MBPerS > 0 }
	return []columnOf[row]{
		textColumn("Path", func(h row) string { return h.Label }),
		through(latency, figureColumn("Latency (us)", curves.Point.Value)),
		through(latency, rightColumn(sizeHeading, pointSize)),
		through(latency, p99Column),
		rightColumn("Peak (MB/s)", func(h row) string { return peakFigure(h.Stream) }),
		through(peak, rightColumn(sizeHeading, pointSize)),
		rightColumn(halfPeakHeading, func(h row) string { return halfPeakSize(h.Peak) }),
		rightColumn("Share of line rate", func(h row) string { return shareOfLine(h.Stream, h.Peak.Point) }),
		through(peak, cpuCostColumn),
		figureColumn("Rewritten (MB/s)", func(h row) float64 { return h.Rewritten.MBPerS }),
		rightColumn(sizeHeading, func(h row) string { return peakSize(h.Rewritten) }),
	}
}

// narrowHeadline saves columns, so that the headings usually take one line of a screen.
func narrowHeadline(paths []curves.Headline) page.Table {
	var columns []columnOf[curves.Headline]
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

// peakFigure is only a lower bound where the largest sizes were skipped.
func peakFigure(c curves.Curve) string {
	switch peak := c.Peak().MBPerS; {
	case peak == 0:
		return ""
	case c.CutShort:
		return ">= " + units.Number(peak)
	default:
		return units.Number(peak)
	}
}

func peakSize(peak curves.Peak) string {
	if peak.MBPerS == 0 {
		return ""
	}
	return units.Bytes(peak.Size)
}

func halfPeakSize(peak curves.Peak) string {
	if peak.HalfSize == 0 {
		return ""
	}
	return units.Bytes(peak.HalfSize)
}
