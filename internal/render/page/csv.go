package page

import (
	"encoding/csv"
	"io"
	"strconv"
	"strings"
)

// WriteCSV writes the headings and the rows. Text that a spreadsheet would run as a formula
// gets an apostrophe before it.
func (t Table) WriteCSV(w io.Writer) error {
	out := csv.NewWriter(w)
	record := make([]string, len(t.Columns))
	for i, column := range t.Columns {
		record[i] = inert(column.Heading)
	}
	_ = out.Write(record) // Error reports it
	for row := range t.Rows {
		for i := range record {
			record[i] = inert(t.cell(row, i))
		}
		_ = out.Write(record)
	}
	out.Flush()
	return out.Error()
}

func inert(cell string) string {
	cell = Printable(cell)
	start := strings.TrimSpace(cell)
	if start == "" || !strings.ContainsRune("=+-@", rune(start[0])) {
		return cell
	}
	if _, err := strconv.ParseFloat(strings.TrimSuffix(start, "%"), 64); err == nil {
		return cell
	}
	return "'" + cell
}
