package benchlog

import (
	"context"
	"encoding/csv"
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
	// fractions is set once a row has ended in a figure with decimals. A last row without them was then cut short.
	fractions bool
}

// figureColumn has an index of -1 where the file lacks it.
type figureColumn struct {
	index int
	scale float64
}

// readMatrix reads all-pairs CSV. Every rank prints its own rows, so the header may stand anywhere.
func (s *source) readMatrix(ctx context.Context, text string) error {
	m, err := findMatrix(ctx, text)
	if err != nil {
		return err
	}
	known := len(s.matrix.Cells)
	s.matrix.Cells = slices.Grow(s.matrix.Cells, min(strings.Count(text, "\n")+1, len(text)/len("a,b,1\n")))
	for l := range lines(ctx, text) {
		fields := m.split(l.text)
		if slices.Equal(fields, m.header) || !slices.ContainsFunc(fields, func(f string) bool { return f != "" }) {
			continue
		}
		pair, why, err := m.pair(fields, l.unterminated)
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

// split parses one line alone, so that a stray quote cannot swallow later ones. Empty fields at the end are dropped.
func (m *matrix) split(text string) []string {
	fields := strings.Split(text, string(m.separator))
	if strings.Contains(text, `"`) {
		reader := csv.NewReader(strings.NewReader(text))
		reader.Comma, reader.LazyQuotes, reader.TrimLeadingSpace = m.separator, true, m.separator != '\t'
		fields, _ = reader.Read()
	}
	for i := range fields {
		fields[i] = strings.TrimSpace(fields[i])
	}
	for len(fields) > 0 && fields[len(fields)-1] == "" {
		fields = fields[:len(fields)-1]
	}
	return fields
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
	pair := results.Pair{From: fields[m.from], To: fields[m.to], LatencyMicroseconds: latency, BandwidthMBPerS: bandwidth}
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

var (
	// commaThousands matches figures such as 12,042, whose comma means one thing in some countries and another elsewhere.
	commaThousands = lazy(`^[1-9]\d{0,2},\d{3}$`)
	errNoNumber    = errors.New("no number")
	digitGroups    = strings.NewReplacer(" ", "", "'", "", "\u202f", "")
)

// figure reads a cell as a spreadsheet may have saved it. An empty cell is 0, for unknown.
func (m *matrix) figure(fields []string, column figureColumn) (float64, error) {
	if column.index < 0 || column.index >= len(fields) {
		return 0, nil
	}
	text := digitGroups.Replace(fields[column.index])
	comma, point := strings.LastIndex(text, ","), strings.LastIndex(text, ".")
	switch {
	case slices.Contains([]string{"", "-", "na", "n/a", "nan", "null"}, strings.ToLower(text)):
		return 0, nil
	case m.separator != ';' && commaThousands().MatchString(text):
		return 0, fmt.Errorf("the comma in %q may mark thousands or decimals; "+
			"save the figures with a decimal point and no other mark", text)
	case comma > point:
		text = strings.ReplaceAll(strings.ReplaceAll(text, ".", ""), ",", ".")
	default:
		text = strings.ReplaceAll(text, ",", "")
	}
	v, ok := number(text)
	if !ok {
		return 0, errNoNumber
	}
	return v * column.scale, nil
}
