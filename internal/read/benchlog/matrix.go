package benchlog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mpibench/mpibench/results"
)

// matrix is the layout of an all-pairs CSV file: a row for each sender and receiver.
type matrix struct {
	separator          rune
	headerLine         line
	header             []string
	from, to           int
	latency, bandwidth figureColumn
	// sizeColumn is -1 where the file lacks it. size is what its first row holds.
	sizeColumn int
	size       string
	// fractions is set once a row has ended in a figure with decimals. A last row without them was then cut short.
	fractions bool
}

// figureColumn has an index of -1 where the file lacks it.
type figureColumn struct {
	index int
	scale float64
}

// readMatrix reads all-pairs CSV. Every rank prints its own rows, so the header may stand anywhere.
func (s *source) readMatrix(ctx context.Context, m *matrix, text string) error {
	if err := m.findFigures(&s.skips); err != nil {
		return fmt.Errorf("line %d: %w", m.headerLine.number, err)
	}
	amongTables := s.tables > 0
	if !amongTables {
		s.skips.drop(strayRow) // they are read now
		s.matrix.Cells = slices.Grow(s.matrix.Cells, min(strings.Count(text, "\n")+1, len(text)/len("a,b,1\n")))
	}
	known := len(s.matrix.Cells)
	for l := range lines(ctx, text) {
		fields := splitCells(l.text, m.separator)
		if slices.Equal(fields, m.header) || isRule(l.text) || amongTables && len(fields) < 3 {
			continue
		}
		pair, why, err := m.pair(fields, l.unterminated)
		if err == nil && why == nil {
			err = m.checkSize(fields)
		}
		if err != nil {
			return fmt.Errorf("line %d: %w", l.number, err)
		}
		if why != nil {
			s.skips.add(*why, l)
			continue
		}
		s.matrix.Cells = append(s.matrix.Cells, results.Cell{
			From: s.matrixHost(pair.From), To: s.matrixHost(pair.To),
			LatencyMicroseconds: pair.LatencyMicroseconds, BandwidthMBPerS: pair.BandwidthMBPerS,
		})
	}
	if len(s.matrix.Cells) == known {
		s.skips.add(emptyTable, m.headerLine)
	}
	return ctx.Err()
}

// checkSize refuses a row whose message size is not that of the rows before it.
func (m *matrix) checkSize(fields []string) error {
	if m.sizeColumn < 0 || m.sizeColumn >= len(fields) {
		return nil
	}
	m.size = cmp.Or(m.size, fields[m.sizeColumn])
	if size := fields[m.sizeColumn]; size != m.size {
		return fmt.Errorf("the column %q holds %.40q and %.40q, but a pair has one latency and one bandwidth; "+
			"keep the rows of one size", m.header[m.sizeColumn], m.size, size)
	}
	return nil
}

// pair reads a row, or gives the reason to skip it.
func (m *matrix) pair(fields []string, unterminated bool) (results.Pair, *reason, error) {
	if len(fields) < 3 && !unterminated { // such as a title
		return results.Pair{}, &otherText, nil
	}
	if len(fields) > len(m.header) || len(fields) <= max(m.from, m.to) || fields[m.from] == "" || fields[m.to] == "" {
		return results.Pair{}, &unreadableRow, nil
	}
	if last := fields[len(fields)-1]; unterminated && (len(fields) < len(m.header) ||
		len(fields)-1 == max(m.latency.index, m.bandwidth.index) && m.fractions && !strings.ContainsAny(last, ".,")) {
		return results.Pair{}, &cutRow, nil
	}
	m.fractions = m.fractions || strings.ContainsAny(fields[len(fields)-1], ".,")
	latency, err1 := m.figure(fields, m.latency)
	bandwidth, err2 := m.figure(fields, m.bandwidth)
	pair := results.Pair{
		From: fields[m.from], To: fields[m.to], LatencyMicroseconds: latency, BandwidthMBPerS: bandwidth,
	}
	switch err := errors.Join(err1, err2); {
	case errors.Is(err, errNoNumber):
		return pair, &unreadableRow, nil
	case err != nil:
		return pair, nil, err
	case pair.From == pair.To:
		return pair, &ownPair, nil
	case latency == 0 && bandwidth == 0:
		return pair, &zeroRow, nil
	}
	return pair, nil, nil
}

var errNoNumber = errors.New("no number")

// figure reads a cell as a spreadsheet may have saved it. An empty cell is 0, for unknown.
func (m *matrix) figure(fields []string, column figureColumn) (float64, error) {
	if column.index < 0 || column.index >= len(fields) ||
		slices.Contains([]string{"", "-", "na", "n/a", "nan", "null"}, strings.ToLower(fields[column.index])) {
		return 0, nil
	}
	text, err := plainNumber(fields[column.index], m.separator)
	if err != nil {
		return 0, err
	}
	v, ok := number(text)
	if !ok {
		return 0, errNoNumber
	}
	return v * column.scale, nil
}
