package benchlog

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

var (
	senderColumn    = lazy(`(?i)^(?:src|source|from|sender)(?:[ _-]?(?:host|node|rank))?$`)
	receiverColumn  = lazy(`(?i)^(?:dst|dest|destination|to|receiver)(?:[ _-]?(?:host|node|rank))?$`)
	latencyColumn   = lazy(`(?i)^(?:avg[ _])?lat(?:ency)?(?:[^a-z]|$)`)
	bandwidthColumn = lazy(`(?i)^(?:avg[ _])?(?:bandwidth|bw)(?:[^a-z]|$)`)
	sizeColumn      = lazy(`(?i)^(?:(?:message|msg)[ _]?)?(?:size|bytes)`)
)

type unitScale struct {
	unit  pattern
	scale float64
}

// The scales give microseconds and MB/s. Letter case counts only where it alone tells bits from bytes.
var (
	latencyUnits = []unitScale{
		{lazy(`(?i)[^a-z](?:[uµμ]s|usec|micro)`), 1},
		{lazy(`(?i)[^a-z](?:ns|nano)`), 1e-3},
		{lazy(`(?i)[^a-z](?:ms|milli)`), 1e3},
	}
	bandwidthUnits = []unitScale{
		{lazy(`(?i:mbit)|Mb(?:ps|/s)|mbps`), 0.125},
		{lazy(`(?i:gbit)|Gb(?:ps|/s)|gbps`), 125},
		{lazy(`(?i)mib`), 1.048576},
		{lazy(`(?i)gib`), 1073.741824},
		{lazy(`(?i:mbyte|mb_per_s)|MB`), 1},
		{lazy(`(?i:gbyte|gb_per_s)|GB`), 1000},
	}
)

var errOwnCSV = errors.New("this is mpibench's own CSV, which lacks the launches; give the result's folder")

// matrixHeadedBy returns the layout that a line is the header of, or nil.
func matrixHeadedBy(l line) *matrix {
	if !strings.ContainsAny(l.text, separators) || !containsAny(strings.ToLower(l.text), "lat", "bandwidth", "bw") {
		return nil
	}
	for _, separator := range separators {
		m := &matrix{separator: separator, headerLine: l, header: splitCells(l.text, separator)}
		m.from, m.to = m.column(senderColumn), m.column(receiverColumn)
		if m.from >= 0 && m.to >= 0 {
			return m
		}
	}
	return nil
}

func (m *matrix) column(name pattern) int {
	return slices.IndexFunc(m.header, func(h string) bool { return name().MatchString(strings.TrimLeft(h, "# ")) })
}

// findFigures finds the columns to read, and warns of any second column of latency or bandwidth.
func (m *matrix) findFigures(skipped *skips) (err error) {
	for _, name := range []pattern{latencyColumn, bandwidthColumn} {
		for _, heading := range m.header[m.column(name)+1:] {
			if name().MatchString(heading) {
				skipped.add(unknownColumn, line{number: m.headerLine.number, text: heading})
			}
		}
	}
	m.sizeColumn = m.column(sizeColumn)
	m.latency, err = m.figureColumn(latencyColumn, latencyUnits, "lat(us)")
	if err != nil {
		return err
	}
	m.bandwidth, err = m.figureColumn(bandwidthColumn, bandwidthUnits, "bandwidth(MB/s) or bandwidth(Gbit/s)")
	return err
}

func (m *matrix) figureColumn(name pattern, scales []unitScale, example string) (figureColumn, error) {
	i := m.column(name)
	if i < 0 {
		return figureColumn{index: -1}, nil
	}
	for _, s := range scales {
		if s.unit().MatchString(m.header[i]) {
			return figureColumn{i, s.scale}, nil
		}
	}
	return figureColumn{}, fmt.Errorf("the column %q gives no clear unit; head it like %s", m.header[i], example)
}
