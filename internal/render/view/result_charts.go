package view

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/internal/judge/curves"
	"github.com/mpibench/mpibench/internal/render/page"
	"github.com/mpibench/mpibench/results"
)

var sizeAxis = page.Axis{Label: "Message size", Scale: page.Bytes}

// plotted places a figure and its interval on a chart.
func plotted(x float64, p curves.Point) page.Point {
	return page.Point{X: x, Y: p.Value(), Low: p.Low, High: p.High}
}

// chartColours returns each curve's colour: that of its path, unless the chart has a path twice.
func (o overlay) chartColours(group []curves.Curve) []int {
	pathTwice := len(curves.Group(group, pathOf)) < len(group)
	colours := make([]int, len(group))
	for i, c := range group {
		colours[i] = o.colours[pathOf(c)]
		if pathTwice {
			colours[i] = i + 1
		}
	}
	return colours
}

// chartNote says who took part and what the band means, since a chart may be shown without its page.
func (o overlay) chartNote(group []curves.Curve, party bool) string {
	var parts []string
	if party && len(curves.Group(group, curves.Curve.Party)) == 1 && group[0].Party() != "" {
		parts = append(parts, group[0].Party()+".")
	}
	if slices.ContainsFunc(group, func(c curves.Curve) bool { return c.Points[0].HasInterval() }) {
		parts = append(parts, "Lines follow the median launch, and bands the interval across launches.")
	}
	parts = append(parts, whichIsBetter(group[0].Unit))
	if slices.ContainsFunc(group, func(c curves.Curve) bool { return !o.results[c.Source].Complete }) {
		parts = append(parts, "From an incomplete run.")
	}
	return strings.Join(parts, " ")
}

func whichIsBetter(unit results.Unit) string {
	if unit.HigherIsBetter() {
		return "Higher is better."
	}
	return "Lower is better."
}

func (o overlay) sizeChart(group []curves.Curve) page.Chart {
	chart := page.Chart{
		Name: group[0].Probe, Title: probeTitle(group[0].Probe) + " by message size", Note: o.chartNote(group, true),
		X: sizeAxis, Y: page.Axis{Label: quantityOf(group[0]), Scale: page.Log},
	}
	colours := o.chartColours(group)
	for i, c := range group {
		line := page.Line{Label: c.Label, Colour: colours[i]}
		for _, p := range c.Points {
			line.Points = append(line.Points, plotted(float64(p.Size), p))
		}
		chart.Lines = append(chart.Lines, line)
		mark := page.Mark{Label: "line rate, " + units.BitRate(c.LineRate()*8), At: c.LineRate(), Level: true}
		if mark.At > 0 && !slices.Contains(chart.Marks, mark) {
			chart.Marks = append(chart.Marks, mark)
		}
	}
	return chart
}

// tailChart has no lines, and so is not drawn, for a probe without tails.
func (o overlay) tailChart(group []curves.Curve) page.Chart {
	chart := page.Chart{
		Name: group[0].Probe + "-tail", Title: probeTitle(group[0].Probe) + ": typical and slow messages",
		Note: "Each round trip was timed alone. One in 100 took longer than p99.",
		X:    sizeAxis, Y: page.Axis{Label: quantityOf(group[0]), Scale: page.Log},
	}
	colours := o.chartColours(group)
	for i, c := range group {
		typical := page.Line{Label: c.Label + ", p50", Colour: colours[i]}
		slow := page.Line{Label: c.Label + ", p99", Colour: typical.Colour, Dashed: true}
		for _, p := range c.Points {
			if p99 := p.Tail(0.99); p99 > 0 {
				typical.Points = append(typical.Points, page.Point{X: float64(p.Size), Y: p.Tail(0.5)})
				slow.Points = append(slow.Points, page.Point{X: float64(p.Size), Y: p99})
			}
		}
		if len(slow.Points) > 1 {
			chart.Lines = append(chart.Lines, typical, slow)
		}
	}
	return chart
}

// scalingChart follows a small and a large size over the number of hosts, or else of ranks.
// It has no lines where neither varies.
func (o overlay) scalingChart(group []curves.Curve) page.Chart {
	noun, count := "hosts", func(c curves.Curve) int { return c.Hosts }
	if len(curves.Group(group, count)) == 1 {
		noun, count = "ranks", func(c curves.Curve) int { return c.Ranks }
	}
	chart := page.Chart{
		Name: group[0].Probe + "-scaling", Title: probeTitle(group[0].Probe) + " by number of " + noun,
		Note: o.chartNote(group, false),
		X:    page.Axis{Label: "Number of " + noun, Scale: page.Count},
		Y:    page.Axis{Label: quantityOf(group[0]), Scale: page.Log},
	}
	for i, sweep := range o.sweeps(group, count) {
		first := sweep[0]
		first.Software = slices.ContainsFunc(sweep, func(c curves.Curve) bool { return c.Software })
		label := curves.Labels([]curves.Curve{first}, len(o.results) > 1 && first.Source == sweep[1].Source)[0]
		sizes := allSizes(sweep)
		for j, size := range slices.Compact([]int{first.Small().Size, sizes[len(sizes)-1]}) {
			line := page.Line{Label: joinKnown(", ", label, sizeWords(first.Probe, size)), Colour: i + 1, Dashed: j > 0}
			for _, c := range sweep {
				if p, ok := c.At(size); ok {
					line.Points = append(line.Points, plotted(float64(count(c)), p))
				}
			}
			chart.Lines = append(chart.Lines, line)
		}
	}
	return chart
}

// sweeps groups the curves that differ only in their count, and sorts each group by it.
// The curves of a group come from one result, or each from another.
func (o overlay) sweeps(group []curves.Curve, count func(curves.Curve) int) [][]curves.Curve {
	counted := where(group, func(c curves.Curve) bool { return count(c) > 0 })
	slices.SortStableFunc(counted, func(a, b curves.Curve) int { return cmp.Compare(count(a), count(b)) })
	var all [][]curves.Curve
	for _, alike := range curves.Group(counted, func(c curves.Curve) results.Series {
		c.Ranks, c.Hosts, c.Wait = 0, 0, "" // ranks begin to yield once they outnumber the CPUs
		return c.Series
	}) {
		bySource := curves.Group(alike, func(c curves.Curve) int { return c.Source })
		if len(bySource) == len(alike) && len(curves.Group(alike, count)) == len(alike) {
			bySource = [][]curves.Curve{alike}
		}
		all = append(all, bySource...)
	}
	return where(all, func(sweep []curves.Curve) bool { return count(sweep[0]) < count(sweep[len(sweep)-1]) })
}
