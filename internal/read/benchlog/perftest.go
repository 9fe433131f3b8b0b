package benchlog

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mpibench/mpibench/results"
)

var (
	perftestTitle   = lazy(`^(RDMA_Write|RDMA_Read|Send|Atomic)\w* (.*?)(BW|Latency) Test$`)
	perftestHeader  = lazy(`^#bytes\s+#iterations`)
	perftestColumn  = lazy(`#\w+|tps average|\S[^\[]*\[[^\]]*\]`)
	perftestSetting = lazy(`(Device|Number of qps|Connection type) : (\S+)`)
	perftestPSN     = lazy(`address: .*(QPN \S+ PSN \S+)`)
)

// perftestFigure is a column to keep. Its bandwidth has no reply to end a window, and its average
// latency leaves out the slowest round trips, so none is a figure of one of our probes.
type perftestFigure struct {
	suffix    string
	statistic results.Statistic
	unit      results.Unit
	scale     float64
}

var perftestFigures = map[string]perftestFigure{
	"BW average[MB/sec]":   {"", results.StatisticMean, results.MBPerSecond, 1.048576}, // it means MiB
	"BW average[MiB/sec]":  {"", results.StatisticMean, results.MBPerSecond, 1.048576},
	"BW average[Gb/sec]":   {"", results.StatisticMean, results.MBPerSecond, 125},
	"t_typical[usec]":      {"", statisticMedian, results.Microseconds, 1},
	"t_avg[usec]":          {"-avg", "trimmed mean", results.Microseconds, 1},
	"t_min[usec]":          {"-min", "minimum", results.Microseconds, 1},
	"99% percentile[usec]": {"-p99", "99th percentile", results.Microseconds, 1},
}

func startsPerftest(text string) bool {
	return perftestHeader().MatchString(text) || strings.HasSuffix(text, " Test") && perftestTitle().MatchString(text)
}

// perftest reads ib_write_bw and the other programs of perftest. Client and server both print, at times into one file.
type perftest struct {
	*source
	title    line
	program  string
	settings map[string]string
	// ends names the queue pairs at both ends, which the client and the server of one launch share.
	ends    []string
	columns []string
	tables  map[int]*table // by column
	printed strings.Builder
}

func newPerftest(s *source) parser { return &perftest{source: s, settings: map[string]string{}} }

func (p *perftest) read(l line) {
	if l.numeric() {
		p.readRow(l)
		return
	}
	text := strings.Join(strings.Fields(l.text), " ")
	if m := perftestTitle().FindStringSubmatch(text); m != nil {
		p.keepTables()
		verb := strings.ToLower(strings.TrimPrefix(m[1], "RDMA_"))
		p.title = line{number: l.number, text: text}
		p.program = "ib_" + verb + map[string]string{"BW": "_bw", "Latency": "_lat"}[m[3]]
		if mode := strings.Trim(notWord().ReplaceAllString(strings.ToLower(m[2]), "-"), "-"); mode != "" {
			p.program += "-" + mode
		}
	} else if perftestHeader().MatchString(text) {
		p.begin(l, perftestColumn().FindAllString(text, -1))
	} else if m := perftestPSN().FindStringSubmatch(text); m != nil {
		p.ends = append(p.ends, m[1])
	} else {
		for _, m := range perftestSetting().FindAllStringSubmatch(text, -1) {
			p.settings[m[1]] = m[2]
		}
	}
}

func (p *perftest) begin(header line, columns []string) {
	if p.columns != nil && p.printed.Len() == 0 {
		return // the other end's copy
	}
	p.keepTables()
	hints := p.hints.take()
	p.program = cmp.Or(p.program, hints.program, p.programInFileName())
	if !strings.HasPrefix(p.program, "ib_") {
		p.program = "ib_unnamed"
		p.skips.add(unnamedTest, header)
	}
	p.columns, p.tables = columns, map[int]*table{}
	for i, column := range columns {
		if figure, ok := perftestFigures[column]; ok {
			if slices.Contains(columns, "tps average") { // a timed run trims nothing
				figure.statistic = results.StatisticMean
			}
			p.tables[i] = p.describe(header, figure, hints.gpu)
		}
	}
	if len(p.tables) == 0 { // such as latency in cycles
		p.keep(table{header: header})
	}
}

func (p *perftest) describe(header line, figure perftestFigure, gpu bool) *table {
	device, name := p.settings["Device"], p.program
	if connection := p.settings["Connection type"]; connection != "" && connection != "RC" {
		name += "-" + strings.ToLower(connection)
	}
	t := &table{
		Series: results.Series{
			Probe: name + figure.suffix, Path: results.PathRDMA, Ranks: 2,
			Unit: figure.unit, Statistic: figure.statistic, Memory: hostMemory,
		},
		header: header,
		origin: results.Origin{Tool: "perftest", Test: cmp.Or(p.title.text, p.program)},
		carrier: results.Carrier{
			Network: results.PathRDMA, Device: device,
			Software: strings.HasPrefix(device, "rxe") || strings.HasPrefix(device, "siw"),
		},
	}
	if queuePairs := rankCount(p.settings["Number of qps"]); queuePairs > 1 {
		t.Streams = queuePairs
	}
	if gpu {
		t.Memory = gpuMemory
	}
	return t
}

func (p *perftest) readRow(l line) {
	if p.columns == nil {
		return
	}
	fields := strings.Fields(l.text)
	size, ok := count(fields[0])
	// --cpu_util adds a field, and no column.
	ok = ok && len(fields) >= len(p.columns) && !slices.ContainsFunc(fields[:len(p.columns)], func(field string) bool {
		_, ok := number(field)
		return !ok
	})
	if !ok {
		p.skips.add(unreadableRow, l)
		return
	}
	fmt.Fprintln(&p.printed, fields)
	for i, column := range p.columns {
		if t := p.tables[i]; t != nil {
			value, _ := number(fields[i])
			p.add(t, l, row{size: size, value: value * perftestFigures[column].scale})
		}
	}
}

func (p *perftest) flush() {
	if p.columns == nil && p.title.text != "" { // as from the server of a read test
		p.keep(table{header: p.title})
	}
	p.keepTables()
}

func (p *perftest) keepTables() {
	if p.columns == nil {
		return
	}
	launch := p.launchKey()
	// The headline, which has no suffix, comes first.
	for _, headline := range []bool{true, false} {
		for i, column := range p.columns {
			if t := p.tables[i]; t != nil && headline == (perftestFigures[column].suffix == "") {
				t.launch = launch
				p.keep(*t)
			}
		}
	}
	*p = perftest{source: p.source, settings: map[string]string{}}
}

// launchKey is the same for both ends of a launch: by their queue pairs, or else by a table printed twice in a row.
func (p *perftest) launchKey() string {
	if len(p.ends) > 1 {
		return "perftest " + slices.Min(p.ends) + slices.Max(p.ends)
	}
	next := len(p.result.Launches)
	if p.printed.String() == p.lastUnnamed {
		p.lastUnnamed = ""
		return fmt.Sprint("perftest ", next-1)
	}
	p.lastUnnamed = p.printed.String()
	return fmt.Sprint("perftest ", next)
}
