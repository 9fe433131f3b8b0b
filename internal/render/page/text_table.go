package page

import (
	"errors"
	"strings"

	"github.com/olekukonko/tablewriter"
	"github.com/olekukonko/tablewriter/renderer"
	"github.com/olekukonko/tablewriter/tw"
)

const (
	gutter = "  "
	// longestWord is where a word in a table may be broken. A figure never is.
	longestWord = 24
)

// span is a column of a table, with the widths that it can take.
type span struct {
	index int
	// least breaks cells between words, snug breaks only the heading, and full breaks nothing.
	least, snug, full int
	width             int
}

// table writes one table, or several that repeat the key columns where one cannot fit.
func (t *terminal) table(table Table) {
	if len(table.Columns) == 0 {
		return
	}
	var caption []string
	if table.Caption != "" {
		caption = t.paintAll(bold, wrap(table.Caption, t.width))
	}
	keys := max(table.Keys, 1)
	for spans := measure(table); ; caption = nil {
		n := min(keys+1, len(spans))
		for n < len(spans) && total(spans[:n+1], func(s span) int { return s.least }) <= t.width {
			n++
		}
		t.add(append(caption, t.grid(table, t.fit(spans[:n]))...))
		if n == len(spans) {
			return
		}
		copy(spans[n-keys:], spans[:keys])
		spans = spans[n-keys:]
	}
}

func measure(table Table) []span {
	spans := make([]span, len(table.Columns))
	for i, column := range table.Columns {
		s := span{index: i, least: max(widestWord(column.Heading), 1)}
		for row := range table.Rows {
			cell := Printable(table.cell(row, i))
			s.snug = max(s.snug, width(cell))
			if column.Numeric {
				s.least = max(s.least, min(width(cell), longestWord))
			} else {
				s.least = max(s.least, widestWord(cell), min(width(cell), longestWord/2))
			}
		}
		s.snug = max(s.snug, s.least)
		s.full = max(s.snug, width(Printable(column.Heading)))
		spans[i] = s
	}
	return spans
}

func widestWord(text string) int {
	widest := 0
	for word := range strings.FieldsSeq(Printable(text)) {
		widest = max(widest, width(word))
	}
	return min(widest, longestWord)
}

func total(spans []span, of func(span) int) int {
	sum := len(gutter) * (len(spans) - 1)
	for _, s := range spans {
		sum += of(s)
	}
	return sum
}

// fit shares out the line: first to cells, the narrowest column first, and then to headings.
func (t *terminal) fit(spans []span) []span {
	for i := range spans {
		spans[i].width = spans[i].least
	}
	spare := t.width - total(spans, func(s span) int { return s.width })
	for _, wanted := range []func(span) int{func(s span) int { return s.snug }, func(s span) int { return s.full }} {
		for ; spare > 0; spare-- {
			var narrowest *span
			for i, s := range spans {
				if s.width < wanted(s) && (narrowest == nil || s.width < narrowest.width) {
					narrowest = &spans[i]
				}
			}
			if narrowest == nil {
				break
			}
			narrowest.width++
		}
	}
	return spans
}

// grid lays out the chosen columns. Cells reach tablewriter already wrapped.
func (t *terminal) grid(table Table, spans []span) []string {
	headings, rules := make([][]string, len(spans)), make([]string, len(spans))
	alignment := make([]tw.Align, len(spans))
	headingLines := 0
	for i, s := range spans {
		headings[i] = wrap(table.Columns[s.index].Heading, s.width)
		headingLines = max(headingLines, len(headings[i]))
		alignment[i] = tw.AlignLeft
		if table.Columns[s.index].Numeric {
			alignment[i] = tw.AlignRight
		}
	}
	var body [][]string
	var styles []string
	addRow := func(cells [][]string, style string) {
		for line, more := 0, true; more; line++ {
			row := make([]string, len(cells))
			more = false
			for i, cell := range cells {
				row[i] = lineAt(cell, line)
				more = more || line+1 < len(cell)
				if w := width(row[i]); w > len(rules[i]) {
					rules[i] = strings.Repeat("-", w)
				}
			}
			body, styles = append(body, row), append(styles, style)
		}
	}
	for i := range headings { // a short heading sits on the rule
		headings[i] = append(make([]string, headingLines-len(headings[i])), headings[i]...)
	}
	addRow(headings, faint)
	body, styles = append(body, rules), append(styles, faint)
	for row := range table.Rows {
		cells := make([][]string, len(spans))
		for i, s := range spans {
			cells[i] = wrap(table.cell(row, s.index), s.width)
		}
		addRow(cells, toneColours[table.tone(row)])
	}
	lines := t.align(body, alignment)
	for i := range min(len(lines), len(styles)) {
		lines[i] = t.paint(styles[i], strings.TrimRight(lines[i], " "))
	}
	return lines
}

// align returns a line for each row.
func (t *terminal) align(rows [][]string, alignment []tw.Align) []string {
	var out strings.Builder
	writer := tablewriter.NewTable(&out,
		tablewriter.WithRenderer(renderer.NewBlueprint(tw.Rendition{
			Borders:  tw.BorderNone,
			Symbols:  tw.NewSymbolCustom("gutter").WithColumn(gutter),
			Settings: tw.Settings{Lines: tw.LinesNone, Separators: tw.Separators{BetweenColumns: tw.On, BetweenRows: tw.Off}},
		})),
		tablewriter.WithPadding(tw.PaddingNone),
		tablewriter.WithTrimLine(tw.Off),
		tablewriter.WithRowAutoWrap(tw.WrapNone),
		tablewriter.WithRowAlignmentConfig(tw.CellAlignment{PerColumn: alignment}),
	)
	for _, row := range rows {
		t.err = errors.Join(t.err, writer.Append(row))
	}
	t.err = errors.Join(t.err, writer.Render())
	return strings.Split(strings.TrimSuffix(out.String(), "\n"), "\n")
}
