package benchlog

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"slices"
	"strings"
)

// separators are those of CSV, of a spreadsheet's clipboard and of Markdown.
const separators = ",;\t|"

var (
	zeroFraction = lazy(`^(\d+)[.,]00?$`)
	groupedCount = lazy(`^\d{1,3}(?:[.,]\d{3})+$`)
	// commaThousands matches figures such as 12,042, whose comma means different things in different countries.
	commaThousands = lazy(`^[1-9]\d{0,2},\d{3}$`)
	digitGroups    = strings.NewReplacer(" ", "", "'", "", "\u202f", "")
)

// isRule reports whether text is the line under a header in Markdown, or a row of empty cells.
func isRule(text string) bool { return strings.Trim(text, separators+"-: ") == "" }

// splitCells parses one line alone, so that a stray quote cannot swallow later ones.
// Empty cells at the end are dropped.
func splitCells(text string, separator rune) []string {
	cells := strings.Split(text, string(separator))
	if strings.Contains(text, `"`) {
		reader := csv.NewReader(strings.NewReader(text))
		reader.Comma, reader.LazyQuotes, reader.TrimLeadingSpace = separator, true, separator != '\t'
		cells, _ = reader.Read()
	}
	for i := range cells {
		cells[i] = strings.TrimSpace(cells[i])
		if separator == '|' { // Markdown's emphasis and code
			cells[i] = strings.Trim(cells[i], "*`")
		}
	}
	for len(cells) > 0 && cells[len(cells)-1] == "" {
		cells = cells[:len(cells)-1]
	}
	return cells
}

func nonEmpty(cells []string) []string {
	return slices.DeleteFunc(slices.Clone(cells), func(cell string) bool { return cell == "" })
}

// plainCount rewrites a whole number that was saved with groups of digits, or with a fraction of zero.
func plainCount(cell string) string {
	if groupedCount().MatchString(cell) {
		return strings.NewReplacer(",", "", ".", "").Replace(cell)
	}
	return cmp.Or(zeroFraction().ReplaceAllString(digitGroups.Replace(cell), "$1"), "-")
}

// plainNumber rewrites a figure as a spreadsheet may have saved it, with a decimal point and no other mark.
func plainNumber(cell string, separator rune) (string, error) {
	text := digitGroups.Replace(cell)
	comma, point := strings.LastIndex(text, ","), strings.LastIndex(text, ".")
	switch {
	case comma < 0:
		return text, nil
	case separator != ';' && commaThousands().MatchString(text):
		return "", fmt.Errorf("the comma in %q may mark thousands or decimals; "+
			"save the figures with a decimal point and no other mark", text)
	case comma > point && strings.Count(text, ",") == 1:
		return strings.ReplaceAll(strings.ReplaceAll(text, ".", ""), ",", "."), nil
	}
	return strings.ReplaceAll(text, ",", ""), nil
}
