package benchlog

import (
	"context"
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
	sizeColumn      = lazy(`(?i)^size`)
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

func findMatrix(ctx context.Context, text string) (matrix, error) {
	for l := range lines(ctx, text) {
		lower := strings.ToLower(l.text)
		if strings.HasPrefix(lower, "probe,path,ranks,") {
			return matrix{}, errors.New("this is mpibench's own CSV, which lacks the launches; give the result's folder")
		}
		if !strings.Contains(lower, "lat") && !strings.Contains(lower, "bandwidth") && !strings.Contains(lower, "bw") {
			continue
		}
		for _, separator := range ",;\t|" {
			m := matrix{separator: separator, headerLine: l}
			m.header = m.split(l.text)
			m.from, m.to = m.column(senderColumn), m.column(receiverColumn)
			if m.from < 0 || m.to < 0 {
				continue
			}
			if err := m.findFigures(); err != nil {
				return m, fmt.Errorf("line %d: %w", l.number, err)
			}
			return m, nil
		}
	}
	if err := ctx.Err(); err != nil {
		return matrix{}, err
	}
	return matrix{}, fmt.Errorf("%w; keep the tables' titles and headers, such as src,dst,lat(us),bandwidth(MB/s)",
		ErrUnrecognised)
}

func (m *matrix) column(name pattern) int {
	return slices.IndexFunc(m.header, func(h string) bool { return name().MatchString(strings.TrimLeft(h, "# ")) })
}

func (m *matrix) findFigures() (err error) {
	if i := m.column(sizeColumn); i >= 0 {
		return fmt.Errorf("a pair has one latency and one bandwidth; keep the rows of one size, and remove the column %q",
			m.header[i])
	}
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
