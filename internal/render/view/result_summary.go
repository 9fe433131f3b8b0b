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
	// rewritten is the path's peak with rewritten buffers, where stream's were reused.
	rewritten curves.Peak
}

// inHeadline reports whether a curve is one of the two that sum up its path.
func inHeadline(c curves.Curve) bool {
	latency := c.Probe == "latency" && c.Unit == results.Microseconds
	bandwidth := c.Probe == "bandwidth" && c.Unit == results.MBPerSecond
	return (latency || bandwidth) && c.Statistic == results.StatisticMean
}

func (o overlay) pathSummaries() []pathSummary {
	type key struct {
		resultPath
		hosts  int
		memory string
	}
	var all []pathSummary
	var firsts []curves.Curve
	shown := slices.DeleteFunc(slices.Clone(o.curves), func(c curves.Curve) bool { return !inHeadline(c) })
	for _, ofPath := range curves.Group(shown, func(c curves.Curve) key { return key{pathOf(c), c.Hosts, c.Memory} }) {
		rows := curves.Group(ofPath, func(c curves.Curve) results.Buffers { return c.Buffers })
		// A lone stream with rewritten buffers goes beside the reused one. More than that takes a row of its own.
		var rewritten curves.Peak
		i := slices.IndexFunc(rows, func(row []curves.Curve) bool { return row[0].Buffers == results.BuffersRewritten })
		if i >= 0 && len(rows) == 2 && len(rows[i]) == 1 && rows[i][0].Unit == results.MBPerSecond {
			rewritten = rows[i][0].Peak()
			rows = slices.Delete(rows, i, i+1)
		}
		for _, row := range rows {
			s, first := pathSummary{rewritten: rewritten}, row[0]
			for _, c := range row {
				first.Software = first.Software || c.Software
				if c.Unit == results.Microseconds {
					s.latency = c.Small()
				} else {
					s.stream, s.peak = c, c.Peak()
				}
			}
			all, firsts = append(all, s), append(firsts, first)
		}
	}
	for i, label := range curves.Labels(firsts, len(o.results) > 1) {
		all[i].label = label
	}
	return all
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
