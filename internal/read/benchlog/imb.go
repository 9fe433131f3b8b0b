package benchlog

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mpibench/mpibench/results"
)

var (
	imbBanner    = lazy(`Intel ?\(R\) MPI Benchmarks?(?: Suite)? V?(\d[^,]*)`)
	imbProcesses = lazy(`^#processes = (\d+)`)
	imbHeader    = lazy(`^(?:Group\s+)?(?:#bytes\s+)?#repetitions\s`)
	imbGroups    = lazy(`^\( (\d+) groups of +(\d+) processes`)
)

func startsIMB(text string) bool {
	return strings.HasPrefix(text, "# Benchmarking ") || imbHeader().MatchString(text) ||
		strings.Contains(text, "MPI Benchmark") && imbBanner().MatchString(text)
}

// imb reads the Intel MPI Benchmarks. One launch prints a banner and then many tables.
type imb struct {
	*source
	launch imbLaunch
	test   *imbTest
}

type imbLaunch struct {
	// key is empty where the banner is lost.
	key, command, datatype string
	// common holds what all of the launch's tables share.
	common table
}

type imbTest struct {
	header        line
	name, mode    string
	ranks, groups int
	columns       []string
	rows          [][]float64
	lines         []line
	extent        extent
}

func newIMB(s *source) parser { return &imb{source: s} }

func (p *imb) read(l line) {
	if l.numeric() {
		p.readRow(l)
		return
	}
	text := l.comment()
	if m := imbBanner().FindStringSubmatch(text); m != nil {
		p.flush()
		p.beginLaunch(l)
		p.launch.key = fmt.Sprint("imb ", len(p.result.Launches), l.label, l.number)
		p.launch.common.origin.Version = m[1]
	} else if name, ok := strings.CutPrefix(text, "Benchmarking "); ok {
		p.flush()
		if p.launch.key == "" {
			p.beginLaunch(l)
		}
		p.test = &imbTest{header: l, name: name}
	} else if imbHeader().MatchString(l.text) {
		p.readHeader(l)
	} else if p.test == nil {
		p.readBanner(text)
	} else if p.test.columns != nil {
		p.test.extent.other(l)
	} else if m := imbProcesses().FindStringSubmatch(text); m != nil {
		p.test.ranks = rankCount(m[1])
	} else if m := imbGroups().FindStringSubmatch(text); m != nil {
		p.test.groups, p.test.ranks = rankCount(m[1]), rankCount(m[2])
	} else if mode, ok := strings.CutPrefix(text, "MODE: "); ok {
		p.test.mode = strings.ToLower(mode)
	}
}

func (p *imb) beginLaunch(l line) {
	h := p.hints.take(beginsWith("IMB-"))
	p.launch = imbLaunch{common: h.newTable(l), command: h.command.program + " " + strings.Join(h.command.args, " ")}
}

// readHeader begins a test of its own where the table has lost its title.
func (p *imb) readHeader(l line) {
	columns := strings.Fields(l.text)
	if p.test == nil || p.test.columns != nil {
		p.flush()
		p.beginLaunch(l)
		p.test = &imbTest{header: l, name: p.untitledName(columns)}
	}
	p.test.columns = columns
}

func (p *imb) readBanner(text string) {
	if strings.Contains(text, "IMB-") {
		p.launch.command = text
		return
	}
	name, value, _ := strings.Cut(text, " : ")
	switch name {
	case "Date": // local time, in a zone that the file does not give
		if date, err := time.Parse("Mon Jan 2 15:04:05 2006", value); err == nil {
			p.date(date)
		}
	case "Release":
		if p.launch.key != "" {
			p.launch.common.note("kernel", value)
		}
		if p.result.Labels == nil {
			p.result.Labels = map[string]string{"kernel": value}
		}
	case "MPI_Datatype for reductions":
		p.launch.datatype = datatypeName(value)
	}
}

func (p *imb) readRow(l line) {
	t := p.test
	if t == nil || t.columns == nil || t.extent.ended {
		p.stray(l)
		return
	}
	// "time-out." also follows the figures of the last size that was measured.
	text, _, failed := strings.Cut(l.text, "time-out")
	fields := strings.Fields(text)
	values := make([]float64, 0, len(fields))
	for _, field := range fields {
		if v, ok := number(field); ok {
			values = append(values, v)
		}
	}
	switch fits := len(fields) == len(t.columns) && len(values) == len(fields); {
	case !fits && (failed || strings.Contains(text, "out-of-mem") || strings.Contains(text, "int-overflow")):
		p.skips.add(failedRow, l)
	case !fits:
		p.skips.add(unreadableRow, l)
	case l.unterminated && t.cutShort(l, fields[len(fields)-1]):
		p.skips.add(cutRow, l)
	case !t.extent.admits(t.size(values)):
		p.stray(l)
	case t.get(values, "defects") > 0:
		p.skips.add(wrongData, l)
	default:
		t.rows, t.lines = append(t.rows, values), append(t.lines, l)
	}
}

// cutShort reports whether the last field of a row lacks digits. All but Msg/sec have two decimals.
func (t *imbTest) cutShort(l line, last string) bool {
	if t.columns[len(t.columns)-1] != "Msg/sec" {
		return decimals(last) < 2
	}
	return len(t.lines) == 0 || len(l.text) < len(t.lines[len(t.lines)-1].text)
}

// get returns a row's value in the first of these columns that the table has, or 0.
func (t *imbTest) get(values []float64, columns ...string) float64 {
	for _, column := range columns {
		if i := slices.Index(t.columns, column); i >= 0 {
			return values[i]
		}
	}
	return 0
}

func (t *imbTest) size(values []float64) int { return int(min(t.get(values, "#bytes"), 1<<40)) }

func (p *imb) flush() {
	test := p.test
	p.test = nil
	if test == nil {
		return
	}
	t := p.describe(test)
	blocks, megabyte := 1, p.megabyte(test)
	if t.Probe == "reduce-scatter" && !p.before("2019") { // from then on its size is one rank's block
		blocks = max(p.ranksOf(t), 1)
	}
	for i, values := range test.rows {
		r := row{size: test.size(values) * blocks}
		switch t.Unit {
		case results.MBPerSecond:
			r.value = test.get(values, "Mbytes/sec") * megabyte
		case results.MessagesPerSecond:
			r.value = test.get(values, "Msg/sec")
		default:
			r.value = test.get(values, "t_avg[usec]", "t[usec]", "t_ovrl[usec]")
			r.slowest = test.get(values, "t_max[usec]")
		}
		p.add(&t, test.lines[i], r)
	}
	if test.name == imbUnnamed && len(t.rows) > 0 {
		p.skips.add(unnamedTest, test.header)
	}
	p.keep(t)
}
