package benchlog

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mpibench/mpibench/probes"
	"github.com/mpibench/mpibench/results"
)

var (
	osuTitle  = lazy(`^(?:# *)?OSU +(.*?Test)\b(?: +[vV]?(\d+(?:\.\d+)+))?`)
	osuHeader = lazy(`^# *(?:Size\s+)?(?:(?:Avg )?Latency ?\(us\)|Bandwidth \(MB/s\)` +
		`|Bi-Bandwidth \(MB/s\)|Overall\(us\)|MB/s\s+Messages/s)`)
	osuColumn = lazy(`Size|Iterations|Validation|Messages/s|MB/s|\w[^()]*\([^)]*\)`)
	osuPairs  = lazy(`pairs: (\d+) \] \[ window size: (\d+)`)
)

func startsOSU(text string) bool {
	return strings.Contains(text, "OSU") && osuTitle().MatchString(text) || osuHeader().MatchString(text)
}

// osu reads the OSU Micro-Benchmarks. Their MB is 10^6 bytes, as ours is.
type osu struct {
	*source
	table *table
	pair  hostPair
	// columns is nil until the table's header, and value is the column of its figure.
	columns []string
	value   int
}

func newOSU(s *source) parser { return &osu{source: s} }

func (p *osu) read(l line) {
	if l.numeric() {
		p.readRow(l)
		return
	}
	text := l.comment()
	if m := osuTitle().FindStringSubmatch(text); m != nil {
		p.begin(l, m[1], m[2])
	} else if osuHeader().MatchString(l.text) {
		p.readHeader(l)
	} else if p.table != nil {
		p.readSetting(text)
	}
}

func (p *osu) begin(l line, title, version string) {
	p.flush()
	hints := p.hints.take()
	program := osuProgram(title)
	if title == "" {
		program = cmp.Or(hints.program, p.programInFileName())
		if !strings.HasPrefix(program, "osu_") {
			program = "osu_unnamed"
			p.skips.add(unnamedTest, l)
		}
	}
	t := &table{header: l, origin: results.Origin{Tool: "osu", Version: version, Test: cmp.Or(title, program)}}
	t.Series = results.Series{
		Probe: cmp.Or(osuProbes[program], program), Path: results.PathMPI, Memory: hostMemory,
		Ranks: hints.next.ranks, Hosts: hints.next.hosts,
	}
	t.ranksStated = !osuTwoRanks().MatchString(program)
	if !t.ranksStated && t.Ranks != 2 {
		t.Ranks, t.Hosts = 2, 0
	}
	if osuAccelerator().MatchString(title) {
		t.Memory = gpuMemory
	}
	if isReduction(program) && version != "" && version < "7" { // later versions print theirs
		t.datatype = "float32"
	}
	p.table, p.pair = t, p.hints.pair.use(program)
}

func (p *osu) readHeader(l line) {
	if p.table != nil && p.columns != nil && len(p.table.rows) == 0 {
		return // printed again, for another datatype
	}
	if p.table == nil || p.columns != nil {
		p.begin(l, "", "")
	}
	p.columns = osuColumn().FindAllString(l.comment(), -1)
	p.value = slices.Index(p.columns, "Size") + 1
	switch rate := slices.Index(p.columns, "Messages/s"); {
	case rate >= 0:
		p.value, p.table.Unit = rate, results.MessagesPerSecond
	case strings.Contains(p.columns[p.value], "MB/s"):
		p.table.Unit = results.MBPerSecond
	default:
		p.table.Unit = results.Microseconds
	}
	// A file may be named after another test than the one it holds.
	if probe, ours := probes.Describe(p.table.Probe); ours && probe.Unit != p.table.Unit {
		p.table.Probe = "osu_unnamed"
		p.skips.add(unnamedTest, l)
	}
	series := p.table.Series
	series.Ranks = cmp.Or(series.Ranks, p.options.Ranks)
	p.table.Statistic = series.OSUStatistic() + p.table.Statistic // before any qualifiers
	if strings.Contains(l.text, "Transmit Size") {                // printed for -D
		p.table.qualify("derived datatype")
	}
}

func (p *osu) readSetting(text string) {
	if name, ok := strings.CutPrefix(text, "Datatype: "); ok {
		if len(p.table.rows) > 0 { // -T all prints a table for each type under one title
			p.repeat()
		}
		name = datatypeName(name)
		if isReduction(p.table.Probe) || name != "char" {
			p.table.datatype = name
		}
	} else if m := osuPairs().FindStringSubmatch(text); m != nil {
		p.table.Ranks, p.table.window = 2*rankCount(m[1]), rankCount(m[2])
	} else if strings.HasPrefix(text, "Send Buffer on") || strings.HasPrefix(text, "Rank 0 Memory on") {
		switch strings.Count(text, "HOST (H)") {
		case 2:
			p.table.Memory = hostMemory
		case 1:
			p.table.Memory = gpuMemory
			p.table.qualify(text)
		default:
			p.table.Memory = gpuMemory
		}
	}
}

func (p *osu) readRow(l line) {
	if p.table == nil || p.columns == nil {
		return
	}
	fields := strings.Fields(l.text)
	if len(fields) != len(p.columns) {
		p.skips.add(unreadableRow, l)
		return
	}
	var r row
	var ok bool
	r.value, ok = number(fields[p.value])
	if ok && p.columns[0] == "Size" {
		r.size, ok = count(fields[0])
	}
	if i := slices.Index(p.columns, "Max Latency(us)"); ok && i >= 0 {
		r.slowest, ok = number(fields[i])
	}
	rows := p.table.rows
	restarts := len(rows) > 0 && r.size <= rows[len(rows)-1].size
	switch {
	case l.unterminated && p.value == len(fields)-1 && decimals(fields[p.value]) < 2:
		p.skips.add(cutRow, l)
	case !ok || decimals(fields[p.value]) == 0 || restarts && r.size != rows[0].size:
		p.skips.add(unreadableRow, l)
	case slices.Contains(fields, "Fail"):
		p.skips.add(wrongData, l)
	default:
		if restarts { // a script dropped the later headers
			p.repeat()
		}
		p.add(p.table, l, r)
	}
}

// repeat ends the table, and begins another like it.
func (p *osu) repeat() {
	p.keep(*p.table)
	p.keepPair(p.pair, *p.table)
	p.table.rows = nil
}

func (p *osu) flush() {
	if p.table != nil {
		p.repeat()
	}
	p.table, p.columns = nil, nil
}
