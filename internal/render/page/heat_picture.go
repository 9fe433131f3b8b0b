package page

import (
	"image"
	"image/color"
	"math"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/mpibench/mpibench/internal/base/units"
)

const (
	pictureHeatSide           = 256
	heatSize        vg.Length = 400
	heatLabelSize   vg.Length = 8.5
	heatLabelLength           = 22
	// Up to this many hosts, a cell has room for its figure.
	pictureHeatFigures = 12
)

// The ramp only darkens, so it reads in grey and with any colour blindness.
var (
	heatRamp = []color.NRGBA{
		{0xd9, 0xf0, 0xd8, 0xff}, {0x8f, 0xd0, 0xbf, 0xff}, {0x3c, 0xa0, 0xc4, 0xff},
		{0x22, 0x55, 0xa4, 0xff}, {0x10, 0x18, 0x50, 0xff},
	}
	failedInk = color.NRGBA{0xe0, 0x4a, 0x00, 0xff}
)

// shading is a pooled map with a scale. The scale reaches twice as bad as normal at least,
// so that a healthy cluster looks even.
type shading struct {
	pooled
	leastSlowdown, worstSlowdown float64
}

func (h HeatMap) shading() shading {
	s := shading{pooled: h.pool(pictureHeatSide), leastSlowdown: 1, worstSlowdown: 2}
	for _, value := range s.worst {
		if value > 0 {
			s.leastSlowdown = min(s.leastSlowdown, s.slowdown(value))
			s.worstSlowdown = max(s.worstSlowdown, s.slowdown(value))
		}
	}
	return s
}

func (h HeatMap) picture() (picture, bool) {
	s := h.shading()
	style := textStyle(ink, heatLabelSize, draw.XLeft, draw.YTop)
	var labelRoom vg.Length
	for i := range s.side {
		labelRoom = max(labelRoom, style.Width(s.label(i, heatLabelLength))+5)
	}
	size := min(heatSize, max(vg.Length(s.side)*50, 200))
	body := func(c draw.Canvas) {
		corner := c.Min.Add(vg.Point{X: labelRoom, Y: labelRoom})
		area := vg.Rectangle{Min: corner, Max: corner.Add(vg.Point{X: size, Y: size})}
		s.drawCells(c, area)
		s.drawLabels(c, area)
		s.drawKey(c, vg.Point{X: area.Max.X + 20, Y: area.Max.Y})
	}
	return picture{h.Name, s.title(), s.note(), pictureWidth, size + labelRoom, body}, s.side > 0
}

// depth places a value on the scale, from 0 for the best to 1.
func (s shading) depth(value float64) float64 {
	return math.Log(s.slowdown(value)/s.leastSlowdown) / math.Log(s.worstSlowdown/s.leastSlowdown)
}

func (s shading) colour(value float64) color.NRGBA {
	switch {
	case value == 0:
		return color.NRGBA{0xff, 0xff, 0xff, 0xff}
	case math.IsNaN(value):
		return failedInk
	}
	return rampColour(s.depth(value))
}

func rampColour(depth float64) color.NRGBA {
	place := depth * float64(len(heatRamp)-1)
	i := min(max(int(place), 0), len(heatRamp)-2)
	mix := func(a, b uint8) uint8 { return uint8(float64(a) + (float64(b)-float64(a))*(place-float64(i))) }
	from, to := heatRamp[i], heatRamp[i+1]
	return color.NRGBA{mix(from.R, to.R), mix(from.G, to.G), mix(from.B, to.B), 0xff}
}

// image holds the cells, large enough that scaling leaves their edges sharp.
func (s shading) image() image.Image {
	scale := 3 * pictureHeatSide / s.side
	pixels := image.NewNRGBA(image.Rect(0, 0, s.side*scale, s.side*scale))
	for i, value := range s.worst {
		colour, left, top := s.colour(value), i%s.side*scale, i/s.side*scale
		for j := range scale * scale {
			pixels.SetNRGBA(left+j%scale, top+j/scale, colour)
		}
	}
	return pixels
}

// drawCells draws a few cells with their figures, and many as one image.
func (s shading) drawCells(c draw.Canvas, area vg.Rectangle) {
	defer outline(c, area)
	if s.side > pictureHeatFigures {
		c.DrawImage(area, s.image())
		return
	}
	half := area.Size().Scale(0.5 / vg.Length(s.side)).Sub(vg.Point{X: 0.4, Y: 0.4})
	for i, value := range s.worst {
		centre := s.centre(area, i/s.side, i%s.side)
		c.SetColor(s.colour(value))
		c.Fill(vg.Rectangle{Min: centre.Sub(half), Max: centre.Add(half)}.Path())
		style, label := textStyle(ink, heatLabelSize, draw.XCenter, draw.YCenter), units.Number(value)
		if math.IsNaN(value) {
			label = "failed"
		}
		if math.IsNaN(value) || s.depth(value) > 0.55 {
			style.Color = color.White
		}
		if value != 0 {
			c.FillText(style, centre, label)
		}
	}
}

func (s shading) centre(area vg.Rectangle, row, column int) vg.Point {
	cell := area.Size().X / vg.Length(s.side)
	return vg.Point{X: area.Min.X + cell*(vg.Length(column)+0.5), Y: area.Max.Y - cell*(vg.Length(row)+0.5)}
}

func (s shading) drawLabels(c draw.Canvas, area vg.Rectangle) {
	level := textStyle(ink, heatLabelSize, draw.XRight, draw.YCenter)
	upright := level
	upright.Rotation = math.Pi / 2
	step := int(math.Ceil(float64(vg.Length(s.side) * (heatLabelSize + 1) / area.Size().X)))
	for i := 0; i < s.side; i += step {
		at, label := s.centre(area, i, i), s.label(i, heatLabelLength)
		c.FillText(level, vg.Point{X: area.Min.X - 4, Y: at.Y}, label)
		c.FillText(upright, vg.Point{X: at.X, Y: area.Min.Y - 4}, label)
	}
}

// drawKey draws the scale downwards from its top left corner.
func (s shading) drawKey(c draw.Canvas, top vg.Point) {
	const steps, stepHeight, barWidth = 40, 3.5, 12
	style := textStyle(ink, heatLabelSize, draw.XLeft, draw.YCenter)
	box := func(y, height vg.Length, colour color.Color) vg.Rectangle {
		r := vg.Rectangle{Min: vg.Point{X: top.X, Y: y - height}, Max: vg.Point{X: top.X + barWidth, Y: y}}
		c.SetColor(colour)
		c.Fill(r.Path())
		return r
	}
	label := func(y vg.Length, text string) { c.FillText(style, vg.Point{X: top.X + barWidth + 5, Y: y}, text) }
	y := top.Y
	if s.Normal > 0 {
		for i := range steps { // each covers the rest, which leaves no seams
			box(y-vg.Length(i)*stepHeight, vg.Length(steps-i)*stepHeight, rampColour(float64(i)/(steps-1)))
		}
		for _, depth := range []float64{0, 0.25, 0.5, 0.75, 1} {
			value := s.valueAt(s.leastSlowdown * math.Pow(s.worstSlowdown/s.leastSlowdown, depth))
			label(y-vg.Length(depth)*steps*stepHeight, units.Number(value)+" "+Shorten(s.Unit, 10))
		}
		y -= steps*stepHeight + 16
	}
	blank := "nothing"
	if !s.Traffic {
		box(y, barWidth, failedInk)
		label(y-barWidth/2, "failed")
		y, blank = y-barWidth-6, "not measured"
	}
	outline(c, box(y, barWidth, color.White))
	label(y-barWidth/2, blank)
}

func outline(c draw.Canvas, r vg.Rectangle) {
	c.SetLineStyle(draw.LineStyle{Color: softInk, Width: 0.5})
	c.Stroke(r.Path())
}
