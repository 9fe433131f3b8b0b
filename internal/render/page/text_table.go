package page

import (
	"errors"
	"slices"
	"strings"

	"github.com/olekukonko/tablewriter"
	"github.com/olekukonko/tablewriter/renderer"
	"github.com/olekukonko/tablewriter/tw"
)

const (
	gutter = "  "
	// longestWord is where a word in a table may be broken. A figure never is.
	longestWord = 24
	// longestCell is where a cell is cut, since tablewriter's wrapping takes quadratic time.
	longestCell = 2000
)

// columnWidths are the widths that one column of a table can take.
type columnWidths struct {
	index int
	// words breaks cells between words, cells breaks only the heading, and all breaks nothing.
	words, cells, all int
}

// table gives one table, or several that repeat the key columns where one cannot fit.
func (t terminal) table(table Table) []string {
	if len(table.Columns) == 0 {
		return nil
	}
	columns := measure(table)
	keys := min(max(table.Keys, 1), len(columns))
	var grids [][]string
	part := slices.Clone(columns[:keys])
	for _, column := range columns[keys:] {
		if len(part) > keys && !t.fits(limitsAt(append(part, column), 0, 0)) {
			grids = append(grids, t.grid(table, part))
			part = part[:keys]
		}
		part = append(part, column)
	}
	grids = append(grids, t.grid(table, part))
	return append(t.title(table.Caption), spaced(grids...)...)
}

func measure(table Table) []columnWidths {
	columns := make([]columnWidths, len(table.Columns))
	for i, column := range table.Columns {
		c := columnWidths{index: i, words: max(widestWord(column.Heading), 1)}
		for row := range table.Rows {
			cell := Printable(table.cell(row, i))
			unbroken := max(widestWord(cell), min(width(cell), longestWord/2))
			if column.Numeric {
				unbroken = min(width(cell), longestWord)
			}
			c.words, c.cells = max(c.words, unbroken), max(c.cells, width(cell))
		}
		c.all = max(c.cells, width(Printable(column.Heading)))
		columns[i] = c
	}
	return columns
}

func widestWord(text string) int {
	widest := 0
	for word := range strings.FieldsSeq(Printable(text)) {
		widest = max(widest, width(word))
	}
	return min(widest, longestWord)
}

// limits returns each column's greatest width. Headings are narrowed first, and then the widest cells.
// tablewriter's own limit on a table's width will not do: it shares the line evenly, and cuts figures short.
func (t terminal) limits(columns []columnWidths) []int {
	cells, headings := t.width, t.width
	for cells > 0 && !t.fits(limitsAt(columns, cells, headings)) {
		if headings > 0 {
			headings--
		} else {
			cells--
		}
	}
	return limitsAt(columns, cells, headings)
}

// limitsAt returns the columns' widths when cells and headings may be so wide.
func limitsAt(columns []columnWidths, cells, headings int) []int {
	limits := make([]int, len(columns))
	for i, c := range columns {
		limits[i] = max(c.words, min(c.cells, cells), min(c.all, headings))
	}
	return limits
}

func (t terminal) fits(widths []int) bool {
	sum := len(gutter) * (len(widths) - 1)
	for _, w := range widths {
		sum += w
	}
	return sum <= t.width
}

// grid has tablewriter wrap, size and align the chosen columns.
func (t terminal) grid(table Table, columns []columnWidths) []string {
	limits := t.limits(columns)
	layout := tw.CellConfig{
		Formatting:   tw.CellFormatting{AutoWrap: tw.WrapNormal, AutoFormat: tw.Off},
		ColMaxWidths: tw.CellWidth{PerColumn: tw.NewMapper[int, int]()},
	}
	for i, c := range columns {
		alignment := tw.AlignLeft
		if table.Columns[c.index].Numeric {
			alignment = tw.AlignRight
		}
		layout.Alignment.PerColumn = append(layout.Alignment.PerColumn, alignment)
		layout.ColMaxWidths.PerColumn.Set(i, limits[i])
	}
	var out strings.Builder
	writer := tablewriter.NewTable(&out,
		tablewriter.WithRenderer(renderer.NewBlueprint(tw.Rendition{
			Borders: tw.BorderNone,
			Symbols: tw.NewSymbolCustom("plain").WithColumn(gutter).WithCenter(gutter).WithRow("-"),
		})),
		tablewriter.WithHeaderConfig(layout), tablewriter.WithRowConfig(layout),
		tablewriter.WithPadding(tw.PaddingNone), tablewriter.WithTrimLine(tw.Off),
	)
	cells := func(style string, text func(column int) string) []string {
		row := make([]string, len(columns))
		for i, c := range columns {
			row[i] = t.wrappable(text(c.index), style, limits[i])
		}
		return row
	}
	writer.Header(cells(faint, func(column int) string { return table.Columns[column].Heading }))
	rows := make([][]string, len(table.Rows))
	for row := range rows {
		rows[row] = cells(toneColours[table.tone(row)], func(column int) string { return table.cell(row, column) })
	}
	if err := errors.Join(writer.Bulk(rows), writer.Render()); err != nil { // not known to happen with strings
		return []string{"This table could not be laid out: " + err.Error()}
	}
	return strings.Split(strings.TrimSuffix(out.String(), "\n"), "\n")
}

// wrappable readies a cell for tablewriter, which breaks lines only at spaces. It splits words that are
// too long, and colours each word alone, so that no colour runs on past a line's end.
func (t terminal) wrappable(cell, style string, limit int) string {
	var words []string
	for word := range strings.FieldsSeq(Shorten(cell, longestCell)) {
		words = append(words, wrap(word, limit)...)
	}
	return strings.Join(t.paintAll(style, words), " ")
}
