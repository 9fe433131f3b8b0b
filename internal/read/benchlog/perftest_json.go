package benchlog

import (
	"math"
	"strings"
)

// perftestField matches a member of perftest's JSON. Early versions leave out the quotes, and so write no valid JSON.
var perftestField = lazy(`"?([A-Za-z][\w. ]*?)"?\s*:\s*"?([^\s",{}][^",{}\n]*)`)

var unknownUnit = reason{warn, "import-skipped",
	"skipped, since perftest's JSON names no unit, and gives no size and message rate to tell it by",
	"Import its text, or run it without --output."}

// readPerftestJSON reads the file of --out_json, which holds one row of the table.
func (s *source) readPerftestJSON(d document) {
	p := &perftest{source: s, settings: map[string]string{}}
	for _, m := range perftestField().FindAllStringSubmatch(d.text, -1) {
		p.settings[settingName(m[1])] = strings.TrimSpace(m[2])
	}
	l := line{number: d.line, text: p.settings["test"]}
	title := strings.NewReplacer("RDMA_", "RDMA_", "_imm", "_imm", "FETCH_AND_ADD", "FETCH_AND_ADD",
		"CMP_AND_SWAP", "CMP_AND_SWAP", "_", " ").Replace(l.text) // only the words' own underscores stay
	if perftestTitle().MatchString(title) {
		p.readTitle(line{number: l.number, text: title})
	}
	columns, cells := []string{"#bytes"}, []string{plainCount(p.settings["msgsize"])}
	for _, field := range [][2]string{
		{"t typical", "t_typical[usec]"}, {"t avg", "t_avg[usec]"}, {"t min", "t_min[usec]"},
		{"percentile 99", "99% percentile[usec]"}, {"tps average", "tps average"},
		{"bw average", perftestBandwidthColumn(p.settings)},
	} {
		if value := p.settings[field[0]]; value != "" {
			columns, cells = append(columns, field[1]), append(cells, value)
		}
	}
	if p.settings["msgsize"] == "" || columns[len(columns)-1] == "" {
		s.skipTable(unknownUnit, l)
		return
	}
	p.begin(l, columns)
	// The two ends' files name no queue pair. They are one launch if they follow each other with the same figures.
	cells = append(cells, p.settings["msgrate"])
	p.readRow(line{number: l.number, text: strings.Join(cells, " "), cells: cells})
	p.keepTables()
}

// perftestBandwidthColumn returns the heading that the text would have, or nothing.
// The JSON is in MiB/s or, with --report_gbits, in Gbit/s. Only the message rate tells which.
func perftestBandwidthColumn(settings map[string]string) string {
	size, _ := number(settings["msgsize"])
	millionsPerSecond, _ := number(settings["msgrate"])
	average, _ := number(settings["bw average"])
	for _, column := range []string{"BW average[MiB/sec]", "BW average[Gb/sec]"} {
		// The two units are 119 times apart, so that a loose fit is safe however the figures were rounded.
		ratio := average * perftestFigures[column].scale / (size * millionsPerSecond)
		if math.Abs(math.Log2(ratio)) < 2 {
			return column
		}
	}
	return ""
}
