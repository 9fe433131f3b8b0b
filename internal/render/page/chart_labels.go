package page

import (
	"cmp"
	"slices"
	"strings"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Legends and the labels of marks lie outside the axes, so that they never cover data.

const swatchWidth vg.Length = 24

// legend is rows of labelled curves under a chart.
type legend struct {
	entries []legendEntry
	rows    int
}

type legendEntry struct {
	curve
	x   vg.Length
	row int
}

func newLegend(curves []curve, width vg.Length) legend {
	const gap = 18
	room := width - 2*margin
	style := textStyle(ink, textSize, draw.XLeft, draw.YCenter)
	var l legend
	x := room
	for _, c := range curves {
		if c.Label == "" {
			continue
		}
		c.Label = fitText(style, c.Label, room-swatchWidth-5)
		needed := swatchWidth + 5 + style.Width(c.Label)
		if x+needed > room {
			x = 0
			l.rows++
		}
		l.entries = append(l.entries, legendEntry{c, x, l.rows - 1})
		x += needed + gap
	}
	return l
}

func (l legend) height() vg.Length { return lineHeight*vg.Length(l.rows) + 6 }

func (l legend) draw(c draw.Canvas) {
	style := textStyle(ink, textSize, draw.XLeft, draw.YCenter)
	for _, e := range l.entries {
		x, y := c.Min.X+e.x, c.Min.Y+lineHeight*(vg.Length(l.rows-e.row)-0.5)
		c.StrokeLine2(e.stroke, x, y, x+swatchWidth, y)
		c.DrawGlyphNoClip(e.glyph, vg.Point{X: x + swatchWidth/2, Y: y})
		c.FillText(style, vg.Point{X: x + swatchWidth + 5, Y: y + 1}, e.Label)
	}
}

func levelLabel(m Mark) string { return strings.Join(wrap(Shorten(m.Label, 54), 18), "\n") }

// markMargins returns the room that labels need above and to the right of the axes.
func markMargins(marks []Mark) (top, right vg.Length) {
	style := textStyle(softInk, textSize-1, draw.XLeft, draw.YCenter)
	for _, m := range marks {
		switch {
		case m.Label == "":
		case m.Level:
			right = max(right, style.Width(levelLabel(m))+6)
		default:
			top = min(top+lineHeight, 3*lineHeight)
		}
	}
	return top, right
}

func drawMarks(f frame, marks []Mark, width vg.Length) {
	rule := draw.LineStyle{Color: softInk, Width: 0.8, Dashes: []vg.Length{2, 2}}
	style := textStyle(softInk, textSize-1, draw.XLeft, draw.YCenter)
	marks = slices.SortedStableFunc(slices.Values(marks), func(a, b Mark) int { return cmp.Compare(a.At, b.At) })
	var levelsEnd vg.Length  // the top of the last label on the right
	var rowEnds [3]vg.Length // the end of the last label in each row above
	for _, m := range marks {
		if m.Level {
			y, half := f.Y(f.plot.Y.Norm(m.At)), style.Height(levelLabel(m))/2
			f.StrokeLine2(rule, f.Min.X, y, f.Max.X, y)
			if m.Label != "" {
				y = max(y, levelsEnd+half)
				f.FillText(style, vg.Point{X: f.Max.X + 5, Y: y}, levelLabel(m))
				levelsEnd = y + half
			}
			continue
		}
		x, label := f.X(f.plot.X.Norm(m.At)), fitText(style, m.Label, width/2)
		f.StrokeLine2(rule, x, f.Min.Y, x, f.Max.Y)
		left := min(max(x-style.Width(label)/2, margin), width-margin-style.Width(label))
		row := slices.IndexFunc(rowEnds[:], func(end vg.Length) bool { return end <= left })
		if row >= 0 && label != "" {
			f.FillText(style, vg.Point{X: left, Y: f.Max.Y + lineHeight*(vg.Length(row)+0.6)}, label)
			rowEnds[row] = left + style.Width(label) + 8
		}
	}
}
