package benchlog

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/mpibench/mpibench/probes"
	"github.com/mpibench/mpibench/results"
)

// osuFigure is a column that becomes a curve. OSU prints one, but people set several runs side by side.
type osuFigure struct {
	column int
	// sizeColumn is -1 for a test without sizes.
	sizeColumn int
	unit       results.Unit
	// name tells the column from others like it.
	name   string
	window int
	// sentShare is the part of the buffer that a derived datatype sent in the last row.
	sentShare float64
	rows      []row
}

// Headings are in lower case and have no spaces.
const osuOverall, osuCompute, osuAlone = "overall(us)", "compute(us)", "purecomm.(us)"

var (
	osuUnits = map[string]results.Unit{
		"latency(us)": results.Microseconds, "avglatency(us)": results.Microseconds,
		osuOverall:        results.Microseconds,
		"bandwidth(mb/s)": results.MBPerSecond, "bi-bandwidth(mb/s)": results.MBPerSecond, "mb/s": results.MBPerSecond,
		"messages/s": results.MessagesPerSecond,
	}
	// osuPlainColumns are used, or hold no figure of their own.
	osuPlainColumns = []string{
		"size", "transmitsize", "minlatency(us)", "maxlatency(us)", "iterations", "validation", "mb/s",
		osuCompute, osuAlone, "overlap(%)",
	}
	osuOtherColumn = lazy(`^(?:p\d+tail|coll\.init|mpi_|(?:min|max)comm\.)`)

	osuColumn   = lazy(`(?i)Transmit Size|Size|Iterations|Validation|Messages/s|MB/s|\w[^()]*\([^)]*\)`)
	osuSpelling = strings.NewReplacer(" ", "", "#", "", "µ", "u", "μ", "u")
	columnGap   = lazy(`\s{2,}|[,;|\t]`)
)

func osuHeadings(header line) []string {
	if header.cells != nil {
		return header.cells
	}
	return osuColumn().FindAllString(header.comment(), -1)
}

func osuColumns(header line) []string {
	var columns []string
	for _, heading := range osuHeadings(header) {
		columns = append(columns, osuSpelling.Replace(strings.ToLower(heading)))
	}
	return columns
}

// findFigures returns the columns to keep, and warns of the rest. caption is the line above the header.
func (p *osu) findFigures(header, caption line) []osuFigure {
	var figures []osuFigure
	sizeColumn, hasRate := -1, slices.Contains(p.columns, "messages/s")
	for i, column := range p.columns {
		unit, isFigure := osuUnits[column]
		switch {
		case column == "size":
			sizeColumn = i
		case isFigure && (column != "mb/s" || !hasRate):
			figures = append(figures, osuFigure{column: i, sizeColumn: sizeColumn, unit: unit})
		case osuOtherColumn().MatchString(column):
			p.skips.add(otherColumn, line{number: header.number, text: osuHeadings(header)[i]})
		case !slices.Contains(osuPlainColumns, column):
			p.skips.add(unknownColumn, line{number: header.number, text: osuHeadings(header)[i]})
		}
	}
	if figures == nil {
		p.columns = nil
	}
	if len(figures) < 2 {
		return figures
	}
	names := nonEmpty(columnGap().Split(strings.Trim(caption.text, "# "), -1))
	named := len(names) == len(figures) && len(slices.Compact(slices.Sorted(slices.Values(names)))) == len(names)
	for i := range figures {
		figures[i].name = strconv.Itoa(i + 1)
		if named {
			figures[i].name = strings.TrimSpace(names[i])
		}
	}
	return figures
}

// osuWindowColumns reads a header that lists windows.
func osuWindowColumns(header line) (columns []string, figures []osuFigure) {
	columns = []string{"size"}
	for i, window := range strings.Fields(header.comment()) {
		columns = append(columns, window)
		figures = append(figures, osuFigure{column: i + 1, unit: results.MBPerSecond, window: rankCount(window)})
	}
	return columns, figures
}

func (p *osu) readFigure(f *osuFigure, l line, fields []string) {
	if fields[f.column] == "-" && len(p.figures) > 1 { // one of the runs lacks this size
		return
	}
	var r row
	var ok bool
	r.value, ok = number(fields[f.column])
	if ok && f.sizeColumn >= 0 {
		r.size, ok = count(fields[f.sizeColumn])
	}
	if i := f.column + 2; ok && i < len(fields) && p.columns[i] == "maxlatency(us)" {
		r.slowest, ok = number(fields[i])
	}
	if i := slices.Index(p.columns, "transmitsize"); ok && i >= 0 { // a derived datatype sends part of its buffer
		buffer := max(r.size, 1)
		r.size, ok = count(fields[i])
		f.sentShare = float64(r.size) / float64(buffer)
		ok = ok && (!l.unterminated || i < len(fields)-1 || len(f.rows) > 0 && r.size > f.rows[len(f.rows)-1].size)
	}
	compute, alone := slices.Index(p.columns, osuCompute), slices.Index(p.columns, osuAlone)
	if ok && min(compute, alone) >= 0 && len(p.figures) == 1 {
		r.overlap.OverallMicroseconds = r.value
		r.overlap.ComputeMicroseconds, _ = number(fields[compute])
		r.overlap.AloneMicroseconds, _ = number(fields[alone]) // without it the row has no overlap
	}
	switch {
	case !ok:
		p.skips.add(unreadableRow, l)
	case r.value < 1e-9 || r.size == 0 && slices.Contains(p.columns, "transmitsize"):
		p.skips.add(zeroRow, l)
	default:
		f.rows = append(f.rows, r)
	}
}

// keepFigures hands over the rows so far, as a table for each figure.
func (p *osu) keepFigures() {
	for i, f := range p.figures {
		t := p.describe(f)
		t.rows, p.figures[i].rows = f.rows, nil
		p.keep(t)
		if len(p.figures) == 1 {
			p.keepPair(p.pair, t)
		}
	}
}

// describe says what a column's figures are.
func (p *osu) describe(f osuFigure) table {
	t, program := p.test.sibling(), p.program
	if program == osuUnnamed && f.unit == results.MessagesPerSecond {
		program = "osu_mbw_mr"
	}
	t.Probe, t.Unit, t.window = cmp.Or(osuProbes[program], program), f.unit, cmp.Or(f.window, t.window)
	t.note("column", f.name)
	probe, ours := probes.Describe(t.Probe)
	switch {
	case program == "osu_mbw_mr" && f.unit == results.MBPerSecond: // it was told to print no message rate
		t.Probe = program
	case ours && probe.Unit != f.unit: // a file may be named after another test than the one it holds
		t.Probe = osuUnnamed
	case slices.Contains(p.columns, "transmitsize"):
		t.Probe = program + "-derived"
		t.qualify("derived datatype")
		t.note("share sent", fmt.Sprintf("%.0f%%", 100*f.sentShare))
	}
	if t.Probe == osuUnnamed && len(f.rows) > 0 {
		p.skips.add(unnamedTest, t.header)
	}
	base := results.StatisticMean
	if program == "osu_mbw_mr" {
		base = results.Series{Unit: results.MessagesPerSecond, Ranks: p.ranksOf(t)}.OSUStatistic()
	}
	if _, ours := probes.Describe(t.Probe); ours && slices.Contains(p.columns, osuOverall) {
		base = results.StatisticWithComputing
	}
	t.Statistic = base + t.Statistic // before any qualifiers
	return t
}
