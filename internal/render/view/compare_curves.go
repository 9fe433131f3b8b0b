package view

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/internal/judge/compare"
	"github.com/mpibench/mpibench/internal/render/page"
	"github.com/mpibench/mpibench/results"
)

// comparisonCurves draws each curve on both sides, and their ratio. A terminal shows none of it.
func comparisonCurves(c *compare.Comparison) page.Full {
	const mostDrawn = 60 // each chart costs a few tens of milliseconds
	if len(c.Curves) == 0 {
		return nil
	}
	blocks := page.Full{page.Heading("Curves")}
	if len(c.Curves) > mostDrawn {
		blocks = append(blocks, page.Paragraph(fmt.Sprintf("The first %d of %d are drawn.", mostDrawn, len(c.Curves))))
	}
	for i, curve := range c.Curves {
		if len(curve.Points) > 1 && i < mostDrawn {
			blocks = append(blocks, comparisonOverlay(c, curve), comparisonRatio(curve))
		}
	}
	return append(blocks, page.Details{Summary: "Every point", Blocks: []page.Block{comparisonPoints(c)}})
}

func comparisonOverlay(c *compare.Comparison, curve compare.Curve) page.Chart {
	before, after := page.Line{Label: "old: " + sideName(c.Old), Dashed: true}, page.Line{Label: "new: " + c.New.Name}
	note := "The median launch at each size."
	for _, p := range curve.Points {
		old, now := p.Compared()
		before.Points = append(before.Points, page.Point{X: float64(p.Size), Y: old})
		after.Points = append(after.Points, page.Point{X: float64(p.Size), Y: now})
		if p.OldTypical > 0 {
			note = "The median launch at each size, without its stalls."
		}
	}
	y := page.Axis{Label: "Time (us)", Scale: page.Log}
	if curve.Unit != results.Microseconds {
		y = page.Axis{Label: fmt.Sprintf("Rate (%s)", curve.Unit), FromZero: true}
	}
	return page.Chart{
		Name: "compare " + curve.Name, Title: curve.Title(), Note: note,
		X: sizeAxis, Y: y, Lines: []page.Line{before, after},
	}
}

func comparisonRatio(curve compare.Curve) page.Chart {
	line, note := page.Line{Label: "new / old", Colour: 2}, "There are too few launches for an interval."
	for _, p := range curve.Points {
		point := page.Point{X: float64(p.Size), Y: 1 + p.Change/100}
		point.Low, point.High = point.Y, point.Y
		if p.Low != nil && p.High != nil {
			// Two launches can give an interval so wide that it would flatten the line.
			point.Low, point.High = max(1+*p.Low/100, point.Y/4), min(1+*p.High/100, point.Y*4)
			note = "The band is the 95% interval."
		}
		line.Points = append(line.Points, point)
	}
	worse, limit := " Higher is slower.", curve.Points[0].Limit
	if curve.Unit.HigherIsBetter() {
		worse = " Lower is slower."
	}
	return page.Chart{
		Name: "ratio " + curve.Name, Title: curve.Title() + ": " + string(curve.Verdict), Note: note + worse,
		X: sizeAxis, Y: page.Axis{Label: "New / old"}, Lines: []page.Line{line},
		Marks: []page.Mark{
			{Label: fmt.Sprintf("+%g%%", limit), At: 1 + limit/100, Level: true},
			{Label: fmt.Sprintf("-%g%%", limit), At: 1 - limit/100, Level: true},
		},
	}
}

func comparisonPoints(c *compare.Comparison) page.Table {
	table := page.Table{Columns: slices.Concat(headed("Figure"), figuresHeaded("Size", "Old", "New"),
		headed("Unit"), figuresHeaded("Change"), headed("95% interval", "Launches", "Verdict"))}
	for _, curve := range c.AllCurves() {
		for _, p := range curve.Points {
			before, after := p.Compared()
			table.Tones = append(table.Tones, comparisonTones[p.Verdict])
			table.Rows = append(table.Rows, []string{
				curve.Title(), comparisonSizes(curve, p.Size, p.Size), units.Number(before), units.Number(after),
				string(curve.Unit), compare.Percent(p.Change), p.Interval(),
				fmt.Sprintf("%d, %d", p.OldLaunches, p.NewLaunches), string(p.Verdict),
			})
		}
	}
	return table
}

// ComparisonRows has a row for each point, for CSV, with a verdict such as "missing-from-new" where a side lacks it.
// Two scans without curves have a row for each change of hosts.
func ComparisonRows(c *compare.Comparison) page.Table {
	if len(c.Curves) == 0 {
		table := page.Table{Columns: headed("verdict", "code", "hosts", "message")}
		for _, host := range c.Hosts {
			row := []string{string(host.Verdict), host.Code, strings.Join(host.Hosts, " "), host.Message}
			table.Rows = append(table.Rows, row)
		}
		return table
	}
	table := page.Table{Columns: headed("name", "probe", "path", "ranks", "size_bytes", "unit", "verdict",
		"old_value", "new_value", "change_percent", "low_percent", "high_percent", "old_launches", "new_launches")}
	add := func(name string, s results.Series, size int, rest ...string) {
		row := []string{name, s.Probe, string(s.Path), unlessZero(s.Ranks), strconv.Itoa(size), string(s.Unit)}
		table.Rows = append(table.Rows, append(row, rest...))
	}
	number := func(v *float64) string {
		if v == nil {
			return ""
		}
		return strconv.FormatFloat(*v, 'f', -1, 64)
	}
	for _, curve := range c.Curves {
		for _, p := range curve.Points {
			add(curve.Title(), curve.Series, p.Size, string(p.Verdict), number(&p.Old), number(&p.New),
				number(&p.Change), number(p.Low), number(p.High),
				strconv.Itoa(p.OldLaunches), strconv.Itoa(p.NewLaunches))
		}
	}
	for _, m := range c.Missing {
		for _, size := range m.Sizes {
			add(m.Name, m.Series, size, "missing-from-"+m.From)
		}
	}
	return table
}
