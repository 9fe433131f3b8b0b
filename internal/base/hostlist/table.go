package hostlist

import (
	"encoding/csv"
	"fmt"
	"slices"
	"strings"
)

// maxTitleLines is how far down a file its row of headings may be.
const maxTitleLines = 10

var (
	// hostHeadings name the column of hosts, the most specific first.
	hostHeadings = []string{"hostname", "hostnames", "nodelist", "nodename", "host", "hosts", "node", "nodes", "name"}
	// settingHeadings name the other columns that are read.
	settingHeadings = []string{"slots", "max_slots", "user", "username", "port"}
)

func isHostHeading(word string) bool { return slices.Contains(hostHeadings, strings.ToLower(word)) }

// table is the layout of a file with a row of headings, as a spreadsheet or sinfo writes it.
type table struct {
	separator  rune // 0 for any run of spaces
	headings   []string
	hostColumn int
}

// findTable returns the file's table and the index of the line below its headings, or nil and 0.
// The lines above the headings are a title, so none of them may be a list of hosts.
func findTable(lines []string) (*table, int) {
	for i, line := range lines[:min(len(lines), maxTitleLines)] {
		t := &table{}
		trimmed := strings.TrimSpace(line)
		if at := strings.IndexAny(trimmed, ",;\t"); at >= 0 {
			t.separator = rune(trimmed[at])
		}
		t.headings = t.cells(strings.ToLower(line))
		if t.findHostColumn() {
			return t, i + 1
		}
		var above list
		if above.addLine(line) == nil && len(above.hosts) > 0 {
			break
		}
	}
	return nil, 0
}

// findHostColumn is false for a line that names a host, or that reads as a title such as "Nodes to test".
func (t *table) findHostColumn() bool {
	isSettingHeading := func(cell string) bool { return slices.Contains(settingHeadings, cell) }
	known := 0
	for _, cell := range t.headings {
		if strings.ContainsAny(cell, "0123456789=") {
			return false
		}
		if isHostHeading(cell) || isSettingHeading(cell) {
			known++
		}
	}
	if t.separator == 0 && known < min(2, len(t.headings)) {
		return false
	}
	for _, heading := range hostHeadings {
		t.hostColumn = slices.Index(t.headings, heading)
		if t.hostColumn >= 0 {
			return true
		}
	}
	return false
}

func (t *table) cells(line string) []string {
	if t.separator == 0 {
		return strings.Fields(strings.ReplaceAll(line, `"`, ""))
	}
	reader := csv.NewReader(strings.NewReader(line))
	reader.Comma, reader.LazyQuotes = t.separator, true
	cells, _ := reader.Read() // with lazy quotes, only an empty line fails
	for i, cell := range cells {
		cells[i] = strings.TrimSpace(cell)
	}
	return cells
}

// addRow reads one row of a table. Columns of other things, such as racks or remarks, are ignored.
func (l *list) addRow(t *table, line string) error {
	cells := t.cells(line)
	switch {
	case strings.Trim(strings.Join(cells, ""), "-=") == "", slices.Equal(t.cells(strings.ToLower(line)), t.headings):
		return nil // an empty row, a rule, or the headings again
	case len(t.headings) == 1:
		return l.addLine(line)
	case len(cells) <= t.hostColumn || cells[t.hostColumn] == "":
		return fmt.Errorf("%.60q has nothing under %q", line, t.headings[t.hostColumn])
	case len(cells) > len(t.headings) && strings.Join(cells[len(t.headings):], "") != "":
		return fmt.Errorf("%.60q has more cells than there are headings", line)
	}
	var settings []string
	for i, heading := range t.headings[:min(len(cells), len(t.headings))] {
		if slices.Contains(settingHeadings, heading) && cells[i] != "" {
			settings = append(settings, heading+"="+cells[i])
		}
	}
	return l.addLine(cells[t.hostColumn] + " " + strings.Join(settings, " "))
}
