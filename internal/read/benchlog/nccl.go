package benchlog

import (
	"cmp"
	"slices"
	"strings"
)

var (
	ncclHeader = lazy(`^(?:#\s*)?(?:size\s+count|bytes\s+N)\s+type\s`)
	ncclRank   = lazy(`^#\s+Rank\s+(\d+) +(?:Group\s+(\d+) +)?(?:.*Pid\s+\d+ +)?on\s+(\S+)` +
		`(?: +device +\d+ +\[[^\]]*\] +(.+))?`)
	ncclPreamble = lazy(`^#? *(?:nccl-tests version (\S+)|Collective test starting: (\S+)|` +
		`(in-place)$|nThread \d+ nGpus )`)
	ncclSetting  = lazy(`(agg iters|graph): (\d+)`)
	ncclFailures = lazy(`Out of bounds values *: [1-9]`)
	// ncclLog matches a line of the library's log, from just after the host's name.
	ncclLog = lazy(`:\d+:\d+ (?:\[\d+\] )?NCCL `)
	// ncclLastField matches a field and the name of a host that was printed straight after it.
	ncclLastField = lazy(`^(\de[-+]\d\d|-?\d+|N/A|sum|prod|min|max|avg|none)[A-Za-z][\w-]*$`)
)

func startsNCCL(text string) bool {
	return ncclHeader().MatchString(text) || ncclRank().MatchString(text) || ncclPreamble().MatchString(text)
}

// nccl reads nccl-tests, and keeps the out-of-place time. Its bandwidths follow from that.
type nccl struct {
	*source
	run ncclRun
	// columns is nil outside a table.
	columns []string
	// microseconds is the unit of its times.
	microseconds float64
	// begun is the start of a row that the library's log has cut.
	begun  line
	extent extent
}

func newNCCL(s *source) parser { return &nccl{source: s} }

func (p *nccl) read(l line) {
	if l.numeric() || p.begun.text != "" && strings.HasPrefix(l.text, "N/A") {
		p.readRow(l)
	} else if m := ncclRank().FindStringSubmatch(l.text); m != nil {
		p.flush()
		if m[1] == "0" {
			p.run.groups = nil
		}
		p.run.place(rankCount(m[2]), m[3], m[4], 1)
	} else if m := ncclPreamble().FindStringSubmatch(l.text); m != nil {
		p.flush()
		p.run.version, p.run.program = cmp.Or(m[1], p.run.version), cmp.Or(m[2], p.run.program)
		p.run.inPlace = m[3] != ""
		for _, setting := range ncclSetting().FindAllStringSubmatch(l.text, -1) {
			p.run.set(setting[1], rankCount(setting[2]))
		}
	} else if ncclHeader().MatchString(l.text) {
		p.readHeader(l)
	} else if ncclFailures().MatchString(l.text) {
		p.run.failure = l
	} else if strings.Contains(l.text, "Avg bus bandwidth") {
		p.flush()
	} else if strings.HasPrefix(l.text, "# Collective test concluded") {
		p.flush()
		p.hints.take(isNCCLProgram) // it names the test before, not the next
	} else {
		p.extent.other(l)
	}
}

func isNCCLProgram(program string) bool { return strings.HasSuffix(program, "_perf") }

func (p *nccl) readHeader(l line) {
	p.flush()
	p.columns, p.microseconds, p.extent = strings.Fields(l.comment()), 1, extent{}
	if p.columns[0] == "bytes" { // the first versions print milliseconds, under other headings
		p.microseconds = 1000
		if i := slices.Index(p.columns, "op"); i >= 0 {
			p.columns[i] = "redop"
		}
	}
	h := p.hints.take(isNCCLProgram)
	p.run.common, p.run.command, p.run.blocking = h.newTable(l), h.command, h.ncclBlocking
	p.run.cpuTime, p.run.printsOperation = slices.Contains(p.columns, "cputime"), slices.Contains(p.columns, "redop")
}

// joinRow puts together a row that is printed in parts, between which the library may log.
// It reports false while the row is unfinished.
func (p *nccl) joinRow(l line) (line, bool) {
	if begun := p.begun; begun.text != "" {
		p.begun = line{}
		if fields := l.fields(); len(fields) > 2 && !isDigit(fields[2][0]) && fields[2] != "N/A" { // another row's type
			p.skips.add(unreadableRow, begun)
		} else if len(begun.text) < maxLineBytes {
			l.number, l.text = begun.number, begun.text+" "+l.text
		}
	}
	at := ncclLog().FindStringIndex(l.text)
	if at == nil {
		return l, true
	}
	text := l.text[:at[0]]
	last := strings.LastIndexByte(text, ' ') + 1
	l.text = text[:last] + p.withoutHost(text[last:])
	if len(l.fields()) >= p.neededFields() {
		return l, true
	}
	p.begun = l
	return l, false
}

// withoutHost cuts the name of a host from the end of a field.
func (p *nccl) withoutHost(field string) string {
	for i := 1; i < len(field); i++ {
		if own := p.run.groups[p.run.firstGroup]; own != nil && own.hosts[field[i:]] {
			return field[:i]
		}
	}
	return ncclLastField().ReplaceAllString(field, "$1")
}

// neededFields counts the columns up to the last check for wrong data. Later ones may be left empty.
func (p *nccl) neededFields() int {
	for i, column := range slices.Backward(p.columns) {
		if slices.Contains([]string{"#wrong", "error", "res", "busbw"}, column) {
			return i + 1
		}
	}
	return len(p.columns)
}

func (p *nccl) readRow(l line) {
	if p.columns == nil || p.extent.ended {
		p.stray(l)
		return
	}
	l, whole := p.joinRow(l)
	if !whole {
		return
	}
	fields := l.fields()
	if i := slices.Index(p.columns, "redop"); i >= 0 && len(fields) > i {
		if _, blank := number(fields[i]); blank || fields[i] == "-1" { // as in early alltoall_perf
			fields = slices.Insert(fields, i, "none")
		}
	}
	timeColumn := max(slices.Index(p.columns, "time"), slices.Index(p.columns, "cputime"))
	if len(fields) < p.neededFields() || timeColumn < 0 || len(fields) < timeColumn+3 {
		p.skips.add(unreadableRow, l)
		return
	}
	r := ncclRow{line: l, datatype: datatypeName(fields[2]), operation: "none"}
	var ok [5]bool
	r.size, ok[0] = count(fields[0])
	r.elements, ok[1] = count(fields[1])
	r.time, ok[2] = number(fields[timeColumn])
	r.bandwidth, ok[3] = number(fields[timeColumn+1])
	r.busBandwidth, ok[4] = number(fields[timeColumn+2])
	r.time *= p.microseconds
	checked := false
	for i, column := range p.columns[:p.neededFields()] {
		switch v, isNumber := number(fields[i]); column {
		case "redop":
			r.operation = fields[i]
		case "root":
			r.rooted = isNumber
		case "#wrong":
			r.wrong, r.inPlaceUnchecked, checked = r.wrong || isNumber && v > 0, checked && !isNumber, isNumber
		}
	}
	if slices.Contains(ok[:], false) {
		p.skips.add(unreadableRow, l)
		return
	}
	p.extent.begun = true // its sizes start again for each datatype, so only a heading ends it
	p.run.rows = append(p.run.rows, r)
}

func (p *nccl) flush() {
	if p.columns == nil {
		return
	}
	if p.begun.text != "" {
		p.skips.add(unreadableRow, p.begun)
	}
	p.keepNCCL(p.run)
	*p = nccl{source: p.source}
}
