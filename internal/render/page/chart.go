package page

import (
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

const plotHeight, smallPlotHeight vg.Length = 250, 200

// palette is Okabe and Ito's, which people with any colour blindness can tell apart, without its
// yellow. Each colour has a shape too, for print in grey.
var (
	palette = []color.NRGBA{
		{0x00, 0x72, 0xb2, 0xff}, {0xd5, 0x5e, 0x00, 0xff}, {0x00, 0x9e, 0x73, 0xff}, {0xcc, 0x79, 0xa7, 0xff},
		{0xe6, 0x9f, 0x00, 0xff}, {0x56, 0xb4, 0xe9, 0xff}, {0x00, 0x00, 0x00, 0xff},
	}
	shapes = []draw.GlyphDrawer{
		draw.CircleGlyph{}, draw.BoxGlyph{}, draw.PyramidGlyph{}, draw.RingGlyph{},
		draw.SquareGlyph{}, draw.TriangleGlyph{}, draw.CrossGlyph{}, draw.PlusGlyph{},
	}
)

// curve is a line with only the points that its axes can show.
type curve struct {
	Line
	stroke draw.LineStyle
	glyph  draw.GlyphStyle
	band   color.NRGBA
}

func (ch Chart) curves() []curve {
	var curves []curve
	for i, line := range ch.Lines {
		line.Points = slices.DeleteFunc(slices.Clone(line.Points), func(p Point) bool {
			return !ch.X.canShow(p.X) || !ch.Y.canShow(p.Y)
		})
		if len(line.Points) == 0 {
			continue
		}
		for j, p := range line.Points {
			if p.Low >= p.High || !ch.Y.canShow(p.Low) || !ch.Y.canShow(p.High) {
				line.Points[j].Low, line.Points[j].High = p.Y, p.Y
			}
		}
		if line.Colour > 0 {
			i = line.Colour - 1
		}
		colour := palette[i%len(palette)]
		c := curve{
			Line:   line,
			stroke: draw.LineStyle{Color: colour, Width: 1.5},
			glyph:  draw.GlyphStyle{Color: colour, Radius: 2.5, Shape: shapes[i%len(shapes)]},
			band:   color.NRGBA{colour.R, colour.G, colour.B, 0x30},
		}
		if line.Dashed {
			c.stroke.Dashes = []vg.Length{5, 3}
		}
		curves = append(curves, c)
	}
	return curves
}

func (ch Chart) picture() (picture, bool) { return ch.pictureOfSize(pictureWidth, plotHeight) }

func (ch Chart) pictureOfSize(width, plotHeight vg.Length) (picture, bool) {
	curves := ch.curves()
	key := newLegend(curves, width)
	marks := slices.DeleteFunc(slices.Clone(ch.Marks), func(m Mark) bool {
		return m.Level && !ch.Y.canShow(m.At) || !m.Level && !ch.X.canShow(m.At)
	})
	top, right := markMargins(marks)
	body := func(c draw.Canvas) {
		key.draw(c)
		p := ch.axes(curves, marks, width)
		c = draw.Crop(c, 0, -right, key.height(), -top)
		p.Draw(c)
		data := frame{p.DataCanvas(c), p}
		for _, curve := range curves {
			curve.drawBand(data)
		}
		drawMarks(data, marks, width)
		for _, curve := range curves {
			curve.drawLine(data)
		}
	}
	return picture{ch.Name, ch.Title, ch.Note, width, plotHeight + top + key.height(), body}, len(curves) > 0
}

// axes returns an empty plot with room for the curves and the marks.
func (ch Chart) axes(curves []curve, marks []Mark, width vg.Length) *plot.Plot {
	var xs, ys []float64
	for _, c := range curves {
		for _, p := range c.Points {
			xs, ys = append(xs, p.X), append(ys, p.Y, p.Low, p.High)
		}
	}
	for _, m := range marks {
		if m.Level {
			ys = append(ys, m.At)
		} else {
			xs = append(xs, m.At)
		}
	}
	p := plot.New()
	ch.X.configure(&p.X, xs, width)
	ch.Y.configure(&p.Y, ys, width)
	rule := draw.LineStyle{Color: gridInk, Width: 0.6}
	p.Add(&plotter.Grid{Vertical: rule, Horizontal: rule})
	return p
}

// frame is the area of a plot that holds its data.
type frame struct {
	draw.Canvas
	plot *plot.Plot
}

func (f frame) at(x, y float64) vg.Point {
	return vg.Point{X: f.X(f.plot.X.Norm(x)), Y: f.Y(f.plot.Y.Norm(y))}
}

func (c curve) drawBand(f frame) {
	var lows, highs []vg.Point
	wide := false
	for _, p := range c.Points {
		lows, highs = append(lows, f.at(p.X, p.Low)), append(highs, f.at(p.X, p.High))
		wide = wide || p.Low != p.High
	}
	switch {
	case wide && len(c.Points) == 1:
		f.StrokeLines(draw.LineStyle{Color: c.band, Width: 10}, append(lows, highs...))
	case wide:
		slices.Reverse(highs)
		f.FillPolygon(c.band, append(lows, highs...))
	}
}

func (c curve) drawLine(f frame) {
	const mostGlyphs = 120
	var path []vg.Point
	for _, p := range c.Points {
		path = append(path, f.at(p.X, p.Y))
	}
	f.StrokeLines(c.stroke, path)
	for i := 0; i < len(path); i += int(math.Ceil(float64(len(path)) / mostGlyphs)) {
		f.DrawGlyphNoClip(c.glyph, path[i])
	}
}
