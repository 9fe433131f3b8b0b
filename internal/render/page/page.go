// Package page is a document of headings, tables and charts, and its rendering for a terminal,
// as Markdown and as HTML. All strings are plain text: each renderer escapes them.
package page

// Document is one report or verdict. Its most important block comes first.
type Document struct {
	Title  string
	Blocks []Block
}

// Add appends blocks.
func (d *Document) Add(blocks ...Block) { d.Blocks = append(d.Blocks, blocks...) }

// Block is one of the types in this file.
type Block interface{ block() }

// Tone colours a notice or a row.
type Tone int

// The tones.
const (
	Plain Tone = iota
	Good
	Warn
	Bad
)

// Heading starts a section.
type Heading string

// Paragraph is running text, wrapped to fit.
type Paragraph string

// Code is text to copy, such as a command. It is never wrapped.
type Code string

// List is a bulleted list.
type List []string

// Notice is a verdict or a finding: a short label such as FAIL, and lines of text beside it.
type Notice struct {
	Tone  Tone
	Label string
	Lines []string
}

// Link tells a terminal's user where a file is. Its path is never wrapped, so that it can be copied.
type Link struct{ Text, Path string }

// Facts are names with their values.
type Facts []Fact

// Fact is one line of Facts.
type Fact struct{ Name, Value string }

// Details holds blocks that HTML folds away, and that a terminal leaves out.
type Details struct {
	Summary string
	Blocks  []Block
}

// Brief holds blocks that only a terminal shows: a short form of what Full or Details has.
type Brief []Block

// Full holds blocks that a terminal leaves out.
type Full []Block

// unfolded returns the blocks with those of each Full in its place.
func unfolded(blocks []Block) []Block {
	var all []Block
	for _, block := range blocks {
		if full, ok := block.(Full); ok {
			all = append(all, unfolded(full)...)
		} else {
			all = append(all, block)
		}
	}
	return all
}

// Table is rows of text. An empty cell is an unknown value.
type Table struct {
	Caption string
	Columns []Column
	Rows    [][]string
	// Keys counts the columns that name a row, if more than the first do. A table that is split repeats them.
	Keys int
	// Tones colours the rows. It may be shorter than Rows.
	Tones []Tone
}

func (t Table) tone(row int) Tone {
	if row < len(t.Tones) {
		return t.Tones[row]
	}
	return Plain
}

// cell tolerates a row that is shorter than the columns.
func (t Table) cell(row, column int) string {
	if column < len(t.Rows[row]) {
		return t.Rows[row][column]
	}
	return ""
}

// Column heads a table's column. The heading carries the unit.
type Column struct {
	Heading string
	Numeric bool
}

// Chart plots lines over two axes. A terminal leaves it out.
type Chart struct {
	// Name is the stem of the chart's file names.
	Name  string
	Title string
	// Note is a line under the title, which stays with the chart when it is saved alone.
	Note  string
	X, Y  Axis
	Lines []Line
	Marks []Mark
}

// Curves are one or two charts of figures by message size, on log axes, drawn small and side by side.
// A Screen draws them as text. They are not saved as files, and Markdown and WriteText leave them out.
type Curves []Chart

// MaxCurveLines is how many lines a small chart can tell apart.
const MaxCurveLines = 6

// Scale is how an axis places and labels its values.
type Scale int

// The scales.
const (
	Linear Scale = iota
	Log
	Bytes // logarithmic, labelled 1 KiB and so on
	Time  // values are Unix seconds
	Count // logarithmic, labelled at the values that occur
)

// Axis is one side of a chart. The label carries the unit.
type Axis struct {
	Label string
	Scale Scale
	// FromZero starts a linear axis at zero.
	FromZero bool
}

// Line is one curve of a chart.
type Line struct {
	Label  string
	Dashed bool
	// Colour numbers the palette from 1, for a line that keeps its colour across charts.
	// Zero takes the line's place in the chart.
	Colour int
	Points []Point
}

// Point is a place on a line. Low and High give a band around it, unless they are equal.
type Point struct{ X, Y, Low, High float64 }

// Mark is a labelled rule across a chart: upright at an X value, or level at a Y value.
type Mark struct {
	Label string
	At    float64
	Level bool
}

// HeatMap colours a sparse square matrix. Renderers pool cells where there are too many to draw,
// and keep the worst of each pool.
type HeatMap struct {
	// Name is the stem of the map's file names.
	Name  string
	Title string
	Unit  string
	// Labels name both the rows, which send, and the columns, which receive.
	Labels         []string
	Cells          []Cell
	HigherIsBetter bool
	// Traffic is set for a map of what ranks sent, in which no cell is better than another, and none can fail.
	Traffic bool
	// Normal is the value that cells are compared with. Without one, that is their median.
	Normal float64
}

// Cell is one measured place in a heat map. It is small, since a map can have millions.
// Value is ignored where Failed is set.
type Cell struct {
	Row, Column int32
	Value       float32
	Failed      bool
}

func (Heading) block()   {}
func (Paragraph) block() {}
func (Code) block()      {}
func (Link) block()      {}
func (List) block()      {}
func (Notice) block()    {}
func (Facts) block()     {}
func (Details) block()   {}
func (Brief) block()     {}
func (Full) block()      {}
func (Table) block()     {}
func (Chart) block()     {}
func (Curves) block()    {}
func (HeatMap) block()   {}
