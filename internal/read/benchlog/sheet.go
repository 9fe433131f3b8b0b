package benchlog

import (
	"slices"
	"strings"
)

// sheet turns a tool's table that was saved as CSV or Markdown back into the lines that the tool printed.
type sheet struct {
	separator rune
	// header is nil outside such a table.
	header []string
	// sizeColumn is where the file has the size, which the tools print first.
	sizeColumn int
	// fractions is set once a row has ended in a figure with decimals. A last row without them was then cut short.
	fractions bool
}

var (
	sizeHeading  = lazy(`(?i)^(?:# *)?(?:message |msg )?size(?: ?[(\[](?:B|bytes)[)\]])?$`)
	countHeading = lazy(`(?i)^#? *(?:size|bytes|count|repetitions|iterations)$`)
)

// read returns the line as the tool would have printed it. Its text is empty for a rule or an empty row.
func (sh *sheet) read(l line) (line, error) {
	if sh.header == nil && l.numeric() {
		return l, nil
	}
	text := l.text
	if strings.HasSuffix(l.label, "|") { // the first cells of Markdown were taken for a label
		text = l.label + text
	}
	if header, ok := sh.begin(text); ok {
		return rejoined(l, text, header), nil
	}
	if sh.header != nil {
		if isRule(text) {
			return line{}, nil
		}
		cells := toFront(splitCells(text, sh.separator), sh.sizeColumn)
		if first := nonEmpty(cells); len(first) > 1 && isDigit(first[0][0]) && !sh.spaced(first[0]) {
			return sh.row(l, text, cells)
		}
		if isHeader(l.text) {
			sh.header = nil
		}
	}
	if strings.HasPrefix(strings.TrimPrefix(l.text, `"`), "#") { // a title, in the first cell of its row
		l.text = strings.Trim(strings.TrimRight(l.text, ",; "), `"`)
	}
	return l, nil
}

// spaced reports whether a cell holds several of a tool's own columns, between some of which it printed a tab.
func (sh *sheet) spaced(cell string) bool { return sh.separator == '\t' && strings.Contains(cell, " ") }

// begin starts a table if the text is a known header in cells, and returns those.
func (sh *sheet) begin(text string) ([]string, bool) {
	if !strings.ContainsAny(text, separators) || !containsAny(strings.ToLower(text), "size", "bytes", "latency") {
		return nil, false
	}
	for _, separator := range separators {
		header := splitCells(text, separator)
		for i, cell := range header {
			if sizeHeading().MatchString(cell) {
				header[i] = "size"
			}
		}
		sizeColumn := max(slices.Index(header, "size"), 0)
		header = toFront(header, sizeColumn)
		if cells := nonEmpty(header); len(cells) > 1 && isHeader(strings.Join(cells, "  ")) {
			*sh = sheet{separator: separator, header: header, sizeColumn: sizeColumn}
			return cells, true
		}
	}
	return nil, false
}

func (sh *sheet) row(l line, text string, cells []string) (line, error) {
	headings := nonEmpty(sh.header)
	row := nonEmpty(cells)
	if len(row) != len(headings) && len(cells) <= len(sh.header) {
		row = sh.underHeadings(cells)
	}
	for i, cell := range row {
		var err error
		if i < len(headings) && countHeading().MatchString(headings[i]) {
			row[i] = plainCount(cell)
		} else if isDigit(cell[0]) {
			row[i], err = plainNumber(cell, sh.separator)
		}
		if err != nil {
			return l, err
		}
	}
	// A spreadsheet drops trailing zeros, so that too few decimals are no sign of a cut.
	hasFraction := decimals(row[len(row)-1]) > 0
	l.unterminated = l.unterminated && sh.fractions && !hasFraction && !strings.HasSuffix(text, "|")
	sh.fractions = sh.fractions || hasFraction
	return rejoined(l, text, row), nil
}

// underHeadings returns a cell for each heading, with a dash for an empty one. A column of row numbers has no heading.
func (sh *sheet) underHeadings(cells []string) []string {
	var row []string
	for i, heading := range sh.header {
		switch {
		case heading == "":
		case i < len(cells) && cells[i] != "":
			row = append(row, cells[i])
		default:
			row = append(row, "-")
		}
	}
	return row
}

// toFront moves one cell before the others.
func toFront(cells []string, i int) []string {
	if i == 0 || i >= len(cells) {
		return cells
	}
	return slices.Concat(cells[i:i+1], cells[:i], cells[i+1:])
}

// rejoined gives a line its cells, which were split from text.
func rejoined(l line, text string, cells []string) line {
	if text != l.text {
		l.label = ""
	}
	l.text, l.cells = strings.Join(cells, "  "), cells
	return l
}

func isHeader(text string) bool {
	return osuHeader().MatchString(text) || imbHeader().MatchString(text) ||
		perftestHeader().MatchString(text) || ncclHeader().MatchString(text)
}
