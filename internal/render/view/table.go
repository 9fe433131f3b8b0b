package view

import (
	"slices"

	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/internal/render/page"
)

// columnOf is a column, with the function that gives its cell in each row.
type columnOf[Row any] struct {
	page.Column
	cell func(Row) string
}

func textColumn[Row any](heading string, cell func(Row) string) columnOf[Row] {
	return columnOf[Row]{page.Column{Heading: heading}, cell}
}

func rightColumn[Row any](heading string, cell func(Row) string) columnOf[Row] {
	return columnOf[Row]{page.Column{Heading: heading, Numeric: true}, cell}
}

// figureColumn leaves a cell empty for 0, which no figure is.
func figureColumn[Row any](heading string, value func(Row) float64) columnOf[Row] {
	return rightColumn(heading, func(row Row) string {
		if v := value(row); v != 0 {
			return units.Number(v)
		}
		return ""
	})
}

// tabulate fills a table, without the columns that no row has a value for.
func tabulate[Row any](caption string, rows []Row, columns ...columnOf[Row]) page.Table {
	table := page.Table{Caption: caption, Rows: make([][]string, len(rows))}
	cells := make([]string, len(rows))
	for _, column := range columns {
		for i, row := range rows {
			cells[i] = column.cell(row)
		}
		if !slices.ContainsFunc(cells, func(cell string) bool { return cell != "" }) {
			continue
		}
		table.Columns = append(table.Columns, column.Column)
		for i, cell := range cells {
			table.Rows[i] = append(table.Rows[i], cell)
		}
	}
	return table
}

// through fills a column from a part of each row. The cell is empty where a row lacks that part.
func through[Row, Part any](part func(Row) (Part, bool), column columnOf[Part]) columnOf[Row] {
	return columnOf[Row]{column.Column, func(row Row) string {
		if p, ok := part(row); ok {
			return column.cell(p)
		}
		return ""
	}}
}

// headed returns columns of text.
func headed(headings ...string) []page.Column {
	columns := make([]page.Column, len(headings))
	for i, heading := range headings {
		columns[i].Heading = heading
	}
	return columns
}

// figuresHeaded returns columns of figures.
func figuresHeaded(headings ...string) []page.Column {
	columns := headed(headings...)
	for i := range columns {
		columns[i].Numeric = true
	}
	return columns
}

// tonesWhere gives a tone to the rows that match.
func tonesWhere[Row any](rows []Row, matches func(Row) bool, tone page.Tone) []page.Tone {
	tones := make([]page.Tone, len(rows))
	for i, row := range rows {
		if matches(row) {
			tones[i] = tone
		}
	}
	return tones
}

// where returns a new slice of the items that match.
func where[T any](items []T, matches func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !matches(item) })
}

// replaceRepeats replaces each cell of a column that is the same as the one above it.
func replaceRepeats(table page.Table, column int, with string) {
	for i := len(table.Rows) - 1; i > 0; i-- {
		if table.Rows[i][column] == table.Rows[i-1][column] {
			table.Rows[i][column] = with
		}
	}
}
