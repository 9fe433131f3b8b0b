package page

import (
	"image/color"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Lanes shows how each of several workers divides its time, as the time passes. Only pictures show it.
type Lanes struct {
	// Name is the stem of the picture's file names.
	Name, Title, Note string
	// Span is the whole length of the time axis, in Unit, and Steps how many equal steps it has.
	Span  float64
	Unit  string
	Steps int
	// Layers names up to three activities. The first fills whatever the others leave.
	Layers []string
	Lanes  []Lane
}

// Lane holds, for each layer but the first, the percentage of each step. Each layer is a part of the one before.
// A lane may end early.
type Lane struct {
	Label   string
	Percent [][]uint8
}

func (Lanes) block() {}

var layerInks = []color.NRGBA{{0xdd, 0xe5, 0xdc, 0xff}, {0x22, 0x55, 0xa4, 0xff}, {0xf0, 0x92, 0x2b, 0xff}}

func (l Lanes) picture() (picture, bool) {
	const keyRoom, axisRoom = 20, 30
	pitch := min(max(360/vg.Length(max(len(l.Lanes), 1)), 13), 44)
	style := textStyle(ink, heatLabelSize, draw.XLeft, draw.YCenter)
	var labelRoom vg.Length
	for _, lane := range l.Lanes { // a browser that lacks the font takes a wider one
		labelRoom = min(max(labelRoom, 1.15*style.Width(lane.Label)+6), pictureWidth/4)
	}
	body := func(c draw.Canvas) {
		left, right, top := c.Min.X+labelRoom, c.Max.X-margin, c.Max.Y-keyRoom
		l.drawKey(c, vg.Point{X: left, Y: c.Max.Y - 6})
		for i, lane := range l.Lanes {
			high := top - vg.Length(i)*pitch
			area := vg.Rectangle{Min: vg.Point{X: left, Y: high - 0.85*pitch}, Max: vg.Point{X: right, Y: high}}
			lane.draw(c, area, l.Steps)
			c.FillText(style, vg.Point{X: c.Min.X, Y: high - 0.42*pitch}, fitText(style, lane.Label, labelRoom-4))
		}
		l.drawAxis(c, left, right, c.Min.Y+axisRoom)
	}
	height := keyRoom + pitch*vg.Length(len(l.Lanes)) + axisRoom
	return picture{l.Name, l.Title, l.Note, pictureWidth, height, body}, len(l.Lanes) > 0 && l.Span > 0
}

func (lane Lane) draw(c draw.Canvas, area vg.Rectangle, steps int) {
	x := func(step int) vg.Length { return area.Min.X + area.Size().X*vg.Length(step)/vg.Length(steps) }
	recorded := area
	recorded.Max.X = x(len(lane.Percent[0]))
	c.SetColor(layerInks[0])
	c.Fill(recorded.Path())
	for layer, percent := range lane.Percent {
		skyline := []vg.Point{area.Min}
		for step, share := range percent {
			if y := area.Min.Y + area.Size().Y*vg.Length(share)/100; y != skyline[len(skyline)-1].Y {
				skyline = append(skyline, vg.Point{X: x(step), Y: skyline[len(skyline)-1].Y}, vg.Point{X: x(step), Y: y})
			}
		}
		end := recorded.Max.X
		skyline = append(skyline, vg.Point{X: end, Y: skyline[len(skyline)-1].Y}, vg.Point{X: end, Y: area.Min.Y})
		c.FillPolygon(layerInks[layer+1], skyline)
	}
}

func (l Lanes) drawKey(c draw.Canvas, at vg.Point) {
	style := textStyle(ink, textSize, draw.XLeft, draw.YCenter)
	for i, name := range l.Layers {
		c.SetColor(layerInks[i])
		c.Fill(vg.Rectangle{Min: at.Sub(vg.Point{Y: 5}), Max: at.Add(vg.Point{X: 10, Y: 5})}.Path())
		c.FillText(style, at.Add(vg.Point{X: 14}), name)
		at.X += style.Width(name) + 32
	}
}

func (l Lanes) drawAxis(c draw.Canvas, left, right, y vg.Length) {
	line := draw.LineStyle{Color: softInk, Width: 0.5}
	style := textStyle(softInk, heatLabelSize, draw.XCenter, draw.YTop)
	c.StrokeLine2(line, left, y, right, y)
	for _, tick := range (plot.DefaultTicks{}).Ticks(0, l.Span) {
		x := left + (right-left)*vg.Length(tick.Value/l.Span)
		c.StrokeLine2(line, x, y, x, y-3)
		c.FillText(style, vg.Point{X: x, Y: y - 5}, tick.Label)
	}
	c.FillText(style, vg.Point{X: (left + right) / 2, Y: y - 18}, "Time ("+l.Unit+")")
}
