package page

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/mpibench/mpibench/internal/base/units"
)

// plotSigns mark the lines of a text plot, in colours near the palette's. They are ASCII, which any
// terminal shows, and they differ without colour too.
var plotSigns = [MaxCurveLines]struct{ sign, style string }{
	{"*", "94"}, {"+", "33"}, {"o", "32"}, {"x", "35"}, {"=", "93"}, {"%", "36"},
}

// sharedSign marks a place where lines meet.
const sharedSign = "#"

// curves draws text plots side by side, each with so many rows of data.
func (t terminal) curves(charts Curves, rows int) []string {
	const gap, widest = 3, 60
	if len(charts) == 0 {
		return nil
	}
	each := min((t.width-1-gap*(len(charts)-1))/len(charts), widest)
	var headings, plots [][]string
	for _, chart := range charts {
		if heading, plot := t.plot(chart, Size{each, rows}); plot != nil {
			headings, plots = append(headings, heading), append(plots, plot)
		}
	}
	return append(sideBySide(headings, each+gap), sideBySide(plots, each+gap)...)
}

func sideBySide(parts [][]string, columns int) []string {
	var lines []string
	for i, part := range parts {
		for row, line := range part {
			if row == len(lines) {
				lines = append(lines, "")
			}
			lines[row] = padRight(lines[row], i*columns) + line
		}
	}
	return lines
}

// plot draws a chart of figures by message size, with both axes logarithmic. It draws only the measured points.
func (t terminal) plot(chart Chart, size Size) (heading, lines []string) {
	curves := chart.curves()
	if len(curves) == 0 {
		return nil, nil
	}
	var sizes, figures []float64
	for _, c := range curves {
		for _, p := range c.Points {
			sizes = append(sizes, p.X)
			figures = append(figures, p.Y)
		}
	}
	slices.Sort(sizes)
	y := newTextAxis(slices.Min(figures), slices.Max(figures), size.Rows)
	labels := make([]string, size.Rows)
	labelWidth := 0
	for _, row := range []int{0, size.Rows / 2, size.Rows - 1} {
		labels[row] = units.Number(y.valueAt(row))
		labelWidth = max(labelWidth, len(labels[row]))
	}
	const emptyMessage = 0.5 // where a size of 0 goes on a log axis
	x := newTextAxis(max(sizes[0], emptyMessage), sizes[len(sizes)-1], max(size.Columns-labelWidth-2, 2))

	grid, key := t.markPoints(curves, x, y)
	for row, cells := range slices.Backward(grid) {
		lines = append(lines, t.paint(faint, fmt.Sprintf("%*s |", labelWidth, labels[row]))+strings.Join(cells, ""))
	}
	rule := strings.Repeat(" ", labelWidth+1) + "+" + sizeRule(slices.Compact(sizes), x)
	title := t.paint(bold, Shorten(chart.Y.Label, size.Columns))
	return packed(append([]string{title}, key...), gutter, size.Columns), append(lines, t.paint(faint, rule))
}

// markPoints returns rows of signs, the lowest first, and what each sign means.
func (t terminal) markPoints(curves []curve, x, y textAxis) (grid [][]string, key []string) {
	for range y.cells {
		grid = append(grid, slices.Repeat([]string{" "}, x.cells))
	}
	shared := false
	for i, c := range curves {
		style := plotSigns[(cmp.Or(c.Colour, i+1)-1)%len(plotSigns)]
		sign := t.paint(style.style, style.sign)
		key = append(key, sign+" "+Shorten(c.Label, max(x.cells, 10)))
		for _, p := range c.Points {
			cell := &grid[y.cell(p.Y)][x.cell(p.X)]
			if *cell == " " || *cell == sign {
				*cell = sign
			} else {
				*cell = sharedSign
				shared = true
			}
		}
	}
	if shared && len(curves) == 2 {
		key = append(key, sharedSign+" both")
	} else if shared {
		key = append(key, sharedSign+" several")
	}
	return grid, key
}

// textAxis spreads a range of values over cells, logarithmically.
type textAxis struct {
	low, high float64
	cells     int
}

// newTextAxis spans a factor of two at least, so that a flat curve looks flat.
func newTextAxis(low, high float64, cells int) textAxis {
	return textAxis{low, max(high, 2*low), cells}
}

func (a textAxis) cell(value float64) int {
	return int(math.Round(math.Log(max(value, a.low)/a.low) / math.Log(a.high/a.low) * float64(a.cells-1)))
}

func (a textAxis) valueAt(cell int) float64 {
	return a.low * math.Pow(a.high/a.low, float64(cell)/float64(a.cells-1))
}

// sizeRule draws an axis with the first, the last and the middle one of the sizes written into it, as far as they fit.
func sizeRule(sizes []float64, x textAxis) string {
	rule := []byte(strings.Repeat("-", x.cells))
	for _, size := range []float64{sizes[0], sizes[len(sizes)-1], sizes[len(sizes)/2]} {
		label := units.Bytes(int(size))
		from := min(max(x.cell(size)-len(label)/2, 0), x.cells-len(label))
		if from >= 0 && strings.Trim(string(rule[max(from-1, 0):min(from+len(label)+1, x.cells)]), "-") == "" {
			copy(rule[from:], label)
		}
	}
	return string(rule)
}

// packed fills lines with whole items.
func packed(items []string, gap string, columns int) []string {
	lines := []string{items[0]}
	for _, item := range items[1:] {
		if last := &lines[len(lines)-1]; width(*last+gap+item) <= columns {
			*last += gap + item
		} else {
			lines = append(lines, item)
		}
	}
	return lines
}
