package page

import (
	"encoding/xml"
	"image/color"
	"image/png"
	"io"
	"strings"

	xfont "golang.org/x/image/font"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgsvg"
)

// Lengths are in points.
const (
	pictureWidth      vg.Length = 640
	smallPictureWidth           = pictureWidth / 2
	margin            vg.Length = 10
	lineHeight        vg.Length = 14
	textSize          vg.Length = 10
	pngDPI                      = 144
)

var (
	ink     = color.NRGBA{0x1c, 0x24, 0x30, 0xff}
	softInk = color.NRGBA{0x56, 0x61, 0x70, 0xff}
	gridInk = color.NRGBA{0xe3, 0xe7, 0xec, 0xff}
)

// drawable is a block that is drawn. It has no picture when it has nothing to show.
type drawable interface{ picture() (picture, bool) }

// picture is a title and a note above a body.
type picture struct {
	name, title, note string
	width             vg.Length
	height            vg.Length // of the body
	body              func(draw.Canvas)
}

func (p picture) noteLines() []string {
	if p.note == "" {
		return nil
	}
	return wrap(p.note, int(125*p.width/pictureWidth))
}

func (p picture) fullHeight() vg.Length {
	return 2*margin + lineHeight*vg.Length(len(p.noteLines())+2) + p.height
}

func (p picture) drawOn(canvas vg.CanvasSizer) {
	c := draw.New(canvas)
	c.SetColor(color.White)
	c.Fill(c.Path())
	c = draw.Crop(c, margin, -margin, margin, -margin)
	title := textStyle(ink, 13, draw.XLeft, draw.YTop)
	title.Font.Weight = xfont.WeightBold
	c.FillText(title, vg.Point{X: c.Min.X, Y: c.Max.Y}, fitText(title, p.title, c.Size().X))
	for i, line := range p.noteLines() {
		at := vg.Point{X: c.Min.X, Y: c.Max.Y - lineHeight*vg.Length(i+1) - 4}
		c.FillText(textStyle(softInk, textSize, draw.XLeft, draw.YTop), at, line)
	}
	c.Max.Y = c.Min.Y + p.height
	p.body(c)
}

// svg returns the svg element alone, which a page can hold as it is.
func (p picture) svg() string {
	canvas := vgsvg.New(p.width, p.fullHeight())
	p.drawOn(canvas)
	var out strings.Builder
	_, _ = canvas.WriteTo(&out) // a Builder cannot fail
	_, element, _ := strings.Cut(out.String(), "<svg")
	// Arial and Helvetica have the same metrics. vgsvg embeds PNG, and calls it JPEG.
	return "<svg" + strings.NewReplacer(
		`"font-family:Liberation Sans;font-variant:normal;`, `"font-family:Liberation Sans,Arial,Helvetica,sans-serif;`,
		`"data:image/jpg;`, `"data:image/png;`,
	).Replace(element)
}

func (p picture) writeSVG(w io.Writer) error {
	_, err := io.WriteString(w, xml.Header+p.svg())
	return err
}

func (p picture) writePNG(w io.Writer) error {
	canvas := vgimg.NewWith(vgimg.UseWH(p.width, p.fullHeight()), vgimg.UseDPI(pngDPI))
	p.drawOn(canvas)
	return (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(w, canvas.Image())
}

func textStyle(colour color.Color, size vg.Length, x text.XAlignment, y text.YAlignment) text.Style {
	return text.Style{
		Color: colour, XAlign: x, YAlign: y, Handler: plot.DefaultTextHandler,
		Font: font.Font{Typeface: "Liberation", Variant: "Sans", Size: size},
	}
}

// fitText cuts the middle out of text that is too wide, since labels differ at their ends.
func fitText(style text.Style, label string, room vg.Length) string {
	label = Printable(label)
	runes := []rune(label)
	for keep := min(len(runes)/2, 100); keep > 0 && style.Width(label) > room; keep-- {
		label = string(runes[:keep]) + ".." + string(runes[len(runes)-keep:])
	}
	return label
}
