package page

import (
	"fmt"
	"image/color"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// The tones differ in darkness too, so they can be told apart in grey and with any colour blindness.
var (
	hostInks = map[Tone]color.NRGBA{
		Plain: gridInk, Good: {0xb5, 0xe0, 0xcc, 0xff}, Warn: {0xf0, 0xb0, 0x30, 0xff}, Bad: {0xb3, 0x2d, 0x00, 0xff},
	}
	markInks  = map[Tone]color.NRGBA{Plain: softInk, Good: softInk, Warn: {0xb8, 0x74, 0x00, 0xff}, Bad: failedInk}
	switchInk = color.NRGBA{0xdc, 0xe8, 0xf3, 0xff}
	cableInk  = color.NRGBA{0xb0, 0xb9, 0xc4, 0xff}
	tierInk   = color.NRGBA{0xf4, 0xf6, 0xf9, 0xff}

	hostWords = map[Tone]string{Good: "passed", Warn: "undecided", Bad: "failed", Plain: "not tested"}
)

func smallStyle(colour color.Color) text.Style {
	return textStyle(colour, smallText, draw.XCenter, draw.YCenter)
}

func (n Network) picture() (picture, bool) {
	l := n.layOut()
	keyLines := 1 + min(len(n.Marks), mostMarks+1)
	body := func(c draw.Canvas) {
		c.Push()
		defer c.Pop()
		c.Translate(vg.Point{X: c.Min.X, Y: c.Max.Y})
		c.Rectangle = vg.Rectangle{Min: vg.Point{Y: -c.Size().Y}, Max: vg.Point{X: networkWidth}}
		keyHeight := lineHeight * vg.Length(keyLines)
		l.drawKey(c)
		c.Translate(vg.Point{Y: -keyHeight})
		l.drawCables(c)
		for i := range n.Switches {
			l.drawSwitch(c, i)
		}
		for i, mark := range n.Marks[:min(len(n.Marks), mostMarks)] {
			l.drawMark(c, i, mark)
		}
	}
	height := l.height + lineHeight*vg.Length(keyLines)
	return picture{n.Name, n.Title, n.Note, pictureWidth, height, body}, len(n.Switches) > 0
}

func fill(c draw.Canvas, colour color.Color, path vg.Path) {
	c.SetColor(colour)
	c.Fill(path)
}

func centreOf(r vg.Rectangle) vg.Point { return r.Min.Add(r.Max).Scale(0.5) }

// drawCables draws each cable, or where there are too many, the tiers that they join.
func (l *networkLayout) drawCables(c draw.Canvas) {
	if l.hasLines {
		for _, cable := range l.Cables {
			c.StrokeLines(draw.LineStyle{Color: cableInk, Width: 0.75}, l.course(cable[0], cable[1], 0))
		}
		return
	}
	for i, tier := range l.tiers {
		if i > 0 && len(l.Cables) > 0 {
			const strands = 5
			for strand := range strands {
				x := networkWidth/2 + 4*vg.Length(strand-strands/2)
				c.StrokeLine2(draw.LineStyle{Color: cableInk, Width: 1.5}, x, l.tiers[i-1].Min.Y, x, tier.Max.Y)
			}
		}
		fill(c, tierInk, tier.Path())
	}
}

func (l *networkLayout) drawSwitch(c draw.Canvas, i int) {
	s, box := l.Switches[i], l.boxes[i]
	head := vg.Rectangle{Min: vg.Point{X: box.Min.X, Y: box.Max.Y - headHeight}, Max: box.Max}
	headInk, style := switchInk, textStyle(ink, heatLabelSize, draw.XCenter, draw.YCenter)
	if s.Tone == Bad {
		headInk, style.Color = hostInks[Bad], color.White
	}
	if style.Width(s.Label) > l.boxWidth-4 {
		style.Font.Size = 6.5 // a GUID then fits
	}
	fill(c, color.White, box.Path())
	fill(c, headInk, head.Path())
	outline(c, box)
	c.FillText(style, centreOf(head), fitText(style, s.Label, l.boxWidth-2))
	if len(s.Hosts) > 0 && !l.hasLabels {
		at := bottomOf(head).Sub(vg.Point{Y: l.captionHeight()/2 + 1})
		c.FillText(smallStyle(softInk), at, fitText(smallStyle(softInk), s.Caption, l.boxWidth-4))
	}
	boxes := l.hostBoxes(i)
	var byTone [Bad + 1]vg.Path
	for j, host := range s.Hosts {
		byTone[host.Tone] = append(byTone[host.Tone], boxes[j].Path()...)
	}
	for tone, path := range byTone {
		if len(path) > 0 {
			fill(c, hostInks[Tone(tone)], path)
		}
	}
	if !l.hasLabels {
		return
	}
	for j, host := range s.Hosts {
		style := smallStyle(ink)
		if host.Tone == Bad {
			style.Color = color.White
		}
		c.FillText(style, centreOf(boxes[j]), fitText(style, host.Label, boxes[j].Size().X-2))
	}
}

func (l *networkLayout) drawMark(c draw.Canvas, number int, m NetworkMark) {
	if min(m.From, m.To) < 0 {
		return
	}
	line, box := draw.LineStyle{Color: markInks[m.Tone], Width: 2}, l.boxes[m.From]
	if m.From != m.To {
		course := l.course(m.From, m.To, number)
		c.StrokeLines(line, course)
		if len(course) == 2 {
			drawBadge(c, course[0].Scale(0.35).Add(course[1].Scale(0.65)), number, m.Tone)
			return
		}
		c.SetLineWidth(1.5)
		c.Stroke(box.Path())
		c.Stroke(l.boxes[m.To].Path())
		drawBadge(c, course[len(course)-1].Add(vg.Point{Y: 3}), number, m.Tone)
		return
	}
	// Several badges on one switch stand in a row along its top.
	earlier := 0
	for _, other := range l.Marks[:number] {
		if other.From == m.From && other.To == m.To {
			earlier++
		}
	}
	badge := box.Max.Add(vg.Point{X: -12 * vg.Length(earlier%5), Y: 2})
	if j := slices.IndexFunc(l.Switches[m.From].Hosts, func(h NetworkHost) bool { return h.Label == m.Host }); j >= 0 {
		box = l.hostBoxes(m.From)[j]
		if l.hasLabels {
			badge = box.Max
		}
	}
	line.Width = 1.5
	c.SetLineStyle(line)
	c.Stroke(box.Path())
	drawBadge(c, badge, number, m.Tone)
}

func drawBadge(c draw.Canvas, at vg.Point, number int, tone Tone) {
	const radius = 5.5
	var circle vg.Path
	circle.Move(at.Add(vg.Point{X: radius}))
	circle.Arc(at, radius, 0, 2*math.Pi)
	circle.Close()
	fill(c, markInks[tone], circle)
	c.FillText(smallStyle(color.White), at, strconv.Itoa(number+1))
}

// drawKey stands above the switches, where a tall picture does not hide it.
func (l *networkLayout) drawKey(c draw.Canvas) {
	style := textStyle(ink, heatLabelSize, draw.XLeft, draw.YCenter)
	at := vg.Point{X: 6, Y: -lineHeight / 2}
	for i, m := range l.Marks {
		if i == mostMarks {
			c.FillText(style, at, fmt.Sprintf("The findings name %d more.", len(l.Marks)-i))
			at.Y -= lineHeight
			break
		}
		drawBadge(c, at, i, m.Tone)
		c.FillText(style, at.Add(vg.Point{X: 10}), fitText(style, m.Text, networkWidth-20))
		at.Y -= lineHeight
	}
	var counts [Bad + 1]int
	for _, s := range l.Switches {
		for _, host := range s.Hosts {
			counts[host.Tone]++
		}
	}
	for _, tone := range []Tone{Bad, Warn, Good, Plain} {
		if counts[tone] > 0 {
			half, label := vg.Point{X: 4, Y: 4}, fmt.Sprintf("%d %s", counts[tone], hostWords[tone])
			fill(c, hostInks[tone], vg.Rectangle{Min: at.Sub(half), Max: at.Add(half)}.Path())
			c.FillText(style, at.Add(vg.Point{X: 10}), label)
			at.X += style.Width(label) + 28
		}
	}
}
