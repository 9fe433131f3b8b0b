package view

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/internal/judge/curves"
	"github.com/mpibench/mpibench/internal/render/page"
	"github.com/mpibench/mpibench/results"
)

// pathSummary is the latency and the bandwidth of one path between two ranks. Either may be missing.
type pathSummary struct {
	label   string
	latency curves.Point
	stream  curves.Curve
	peak    curves.Peak
}

func (o overlay) pathSummaries() []pathSummary {
	type key struct {
		source, hosts int
		path          results.Path
		memory        string
		buffers       results.Buffers
	}
	pairs := slices.DeleteFunc(slices.Clone(o.curves), func(c curves.Curve) bool {
		return (c.Probe != "latency" || c.Unit != results.Microseconds) && (c.Probe != "bandwidth" || c.Unit != results.MBPerSecond) ||
			c.Statistic != results.StatisticMean
	})
	var all []pathSummary
	var firsts []curves.Curve
	for _, group := range curves.Group(pairs, func(c curves.Curve) key { return key{c.Source, c.Hosts, c.Path, c.Memory, c.Buffers} }) {
		var s pathSummary
		first := group[0]
		for _, c := range group {
			first.Software = first.Software || c.Software
			if c.Probe == "latency" {
				s.latency = c.Small()
			} else {
				s.stream, s.peak = c, c.Peak()
			}
		}
		all, firsts = append(all, s), append(firsts, first)
	}
	for i, label := range curves.Labels(firsts, len(o.results) > 1) {
		all[i].label = label
	}
	return all
}

// headline has a row for each path. It is nil where neither latency nor bandwidth was measured.
func (o overlay) headline() []page.Block {
	paths := o.pathSummaries()
	if paths == nil {
		return nil
	}
	ofLatency := func(column pointColumn) columnOf[pathSummary] {
		return columnOf[pathSummary]{column.Column, func(s pathSummary) string {
			if s.latency.Point == nil {
				return ""
			}
			return column.cell(s.latency)
		}}
	}
	return []page.Block{tabulate("", paths,
		textColumn("Path", func(s pathSummary) string { return s.label }),
		ofLatency(figureColumn("Latency (us)", curves.Point.Value)),
		ofLatency(rightColumn("at size", pointSize)),
		ofLatency(tailColumns()[1]),
		rightColumn("Peak (MB/s)", func(s pathSummary) string { return peakFigure(s.stream) }),
		rightColumn("at size", func(s pathSummary) string { return peakSize(s.peak) }),
		rightColumn("Half of peak at", func(s pathSummary) string { return halfPeakSize(s.peak) }),
		rightColumn("Share of line rate", func(s pathSummary) string { return shareOfLine(s.stream, s.peak.Point) }),
		figureColumn("CPU (s/GB)", func(s pathSummary) float64 {
			if s.peak.MBPerS == 0 {
				return 0
			}
			return s.peak.CPUSecondsPerGB()
		}),
	)}
}

// everyCurve has a row for each curve.
func (o overlay) everyCurve() []page.Block {
	if len(o.curves) == 0 {
		return nil
	}
	return []page.Block{
		tabulate("Every curve", o.curves,
			textColumn("Probe", func(c curves.Curve) string { return c.Probe }),
			textColumn("Path", func(c curves.Curve) string { return c.Label }),
			figureColumn("Time (us)", func(c curves.Curve) float64 { return c.Small().Microseconds() }),
			rightColumn("at size", func(c curves.Curve) string { return pointSize(c.Small()) }),
			rightColumn("Peak (MB/s)", peakFigure),
			rightColumn("at size", func(c curves.Curve) string { return peakSize(c.Peak()) }),
			rightColumn("Half of peak at", func(c curves.Curve) string { return halfPeakSize(c.Peak()) }),
		),
		page.Full{page.Paragraph("For a stream, time is from one message to the next. For latency, the peak is size over time; " +
			"for a collective it is bus bandwidth. A peak is the most among the sizes that were measured.")},
	}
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

// unsteady warns of headline figures on which the launches disagree, since the headline shows no intervals.
func (o overlay) unsteady() []results.Finding {
	const wide = 0.5
	var figures []string
	for _, s := range o.pathSummaries() {
		for _, p := range []curves.Point{s.latency, s.peak.Point} {
			if p.Point != nil && p.High-p.Low > wide*p.Value() {
				figures = append(figures, fmt.Sprintf("%s on %s from %s to %s %s", p.Probe, s.label, units.Number(p.Low), units.Number(p.High), p.Unit))
			}
		}
	}
	if figures == nil {
		return nil
	}
	return []results.Finding{{
		Severity: results.SeverityInfo,
		Message:  "Launches differed widely: " + page.Shorten(strings.Join(figures, "; "), 400) + ".",
		Advice:   "Raise --repeats before you rely on these figures.",
	}}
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
