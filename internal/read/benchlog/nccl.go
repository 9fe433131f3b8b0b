package benchlog

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mpibench/mpibench/results"
)

// ncclProbes gives our name for each collective. The series' memory and statistic keep it apart from ours.
var ncclProbes = map[string]string{
	"all_reduce_perf": "allreduce", "all_gather_perf": "allgather", "reduce_scatter_perf": "reduce-scatter",
	"alltoall_perf": "alltoall", "broadcast_perf": "broadcast", "reduce_perf": "reduce",
}

var (
	ncclHeader  = lazy(`^#\s+size\s+count\s+type\s`)
	ncclRank    = lazy(`^#\s+Rank\s+(\d+) .*Pid\s+\d+ on\s+(\S+)`)
	ncclVersion = lazy(`^# nccl-tests version (\S+)`)
)

func startsNCCL(text string) bool {
	return ncclHeader().MatchString(text) || ncclRank().MatchString(text) || ncclVersion().MatchString(text)
}

// nccl reads nccl-tests, and keeps the out-of-place time. Its bandwidths follow from that.
type nccl struct {
	*source
	version   string
	placement placement
	header    line
	program   string
	columns   []string
	statistic results.Statistic
	rows      []ncclRow
}

type ncclRow struct {
	line                          line
	size, elements                int
	datatype, operation           string
	rooted, inPlaceUnchecked      bool
	time, bandwidth, busBandwidth float64
}

func newNCCL(s *source) parser { return &nccl{source: s} }

func (p *nccl) read(l line) {
	if l.numeric() {
		p.readRow(l)
	} else if m := ncclRank().FindStringSubmatch(l.text); m != nil {
		p.flush()
		p.placement.place(rankCount(m[1]), m[2])
	} else if m := ncclVersion().FindStringSubmatch(l.text); m != nil {
		p.flush()
		p.version = m[1]
	} else if ncclHeader().MatchString(l.text) {
		p.flush()
		p.header, p.columns = l, strings.Fields(l.comment())
		hints := p.hints.take()
		p.statistic = ncclStatistic(hints, p.columns)
		if strings.HasSuffix(hints.program, "_perf") {
			p.program = hints.program
		}
	} else if strings.HasPrefix(l.text, "# Avg bus bandwidth") {
		p.flush()
	} else if strings.HasPrefix(l.text, "# Collective test concluded") {
		p.hints.take() // it names the test before, not the next
	}
}

// ncclStatistic names the definition of the time, which the options -z, -a and -C change.
func ncclStatistic(h hints, columns []string) results.Statistic {
	var t table
	t.Statistic = statisticBackToBack
	if h.ncclBlocking {
		t.Statistic = "blocking mean"
	}
	if h.ncclRank != "" {
		t.qualify(h.ncclRank)
	}
	if slices.Contains(columns, "cputime") {
		t.qualify("CPU time")
	}
	return t.Statistic
}

func (p *nccl) readRow(l line) {
	if p.columns == nil {
		return
	}
	fields := strings.Fields(l.text)
	if i := slices.Index(p.columns, "redop"); i >= 0 && len(fields) > i {
		if _, blank := number(fields[i]); blank { // as in early alltoall_perf
			fields = slices.Insert(fields, i, "none")
		}
	}
	timeColumn := max(slices.Index(p.columns, "time"), slices.Index(p.columns, "cputime"))
	if len(fields) < len(p.columns) || timeColumn < 0 || len(fields) < timeColumn+4 {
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
	wrong := false
	for i, column := range p.columns {
		switch v, isNumber := number(fields[i]); column {
		case "redop":
			r.operation = fields[i]
		case "root":
			r.rooted = isNumber
		case "#wrong":
			wrong, r.inPlaceUnchecked = wrong || isNumber && v > 0, !isNumber && fields[timeColumn+3] != "N/A"
		}
	}
	switch {
	case slices.Contains(ok[:], false):
		p.skips.add(unreadableRow, l)
	case wrong:
		p.skips.add(wrongData, l)
	case r.size == 0 || r.elements == 0:
		p.skips.add(zeroRow, l)
	default:
		p.rows = append(p.rows, r)
	}
}

func (p *nccl) flush() {
	if p.columns == nil {
		return
	}
	if len(p.rows) == 0 {
		p.keep(table{header: p.header})
	} else {
		p.keepRows()
	}
	*p = nccl{source: p.source}
}

// keepRows makes a table of each run of rows with one datatype and operation.
func (p *nccl) keepRows() {
	largest := slices.MaxFunc(p.rows, func(a, b ncclRow) int { return cmp.Compare(a.size, b.size) })
	program, launch := p.program, fmt.Sprint("nccl ", len(p.result.Launches))
	if program == "" {
		program = p.identify(largest)
	}
	ranks := p.placement.ranks
	if blocks := largest.blocks(); ranks == 0 && blocks > 1 {
		ranks = blocks
	}
	// Its size is always the whole buffer, where ours is one rank's block for these two.
	probe, blocks := cmp.Or(ncclProbes[program], program), 1
	if probe == "allgather" || probe == "alltoall" {
		blocks = cmp.Or(ranks, p.options.Ranks)
		if blocks == 0 {
			probe, blocks = program, 1
		}
	}
	var tables []table
	index := map[[2]string]int{}
	for _, r := range p.rows {
		kind := [2]string{r.datatype, r.operation}
		if _, seen := index[kind]; !seen {
			index[kind] = len(tables)
			t := table{header: p.header, launch: launch, ranksStated: true, variant: variant{datatype: r.datatype}}
			t.origin = results.Origin{Tool: "nccl-tests", Version: p.version, Test: program}
			t.Series = results.Series{
				Probe: probe, Path: "nccl", Ranks: ranks, Hosts: p.placement.hosts,
				Unit: results.Microseconds, Statistic: p.statistic, Memory: gpuMemory,
			}
			if r.operation != "sum" && r.operation != "none" {
				t.qualify(r.operation)
			}
			tables = append(tables, t)
		}
		p.add(&tables[index[kind]], r.line, row{size: r.size / blocks, value: r.time})
	}
	for _, t := range tables {
		p.keep(t)
	}
}

// blocks is how many times the row's count of elements fits its size, or 0 for an unknown datatype.
func (r ncclRow) blocks() int {
	for bits, bytes := range map[string]int{"8": 1, "16": 2, "32": 4, "64": 8} {
		if strings.HasSuffix(r.datatype, bits) {
			return rankCount(fmt.Sprint(r.size / (r.elements * bytes)))
		}
	}
	return 0
}

// identify infers the program from a row, since only recent versions print its name.
// Where two print the same columns, the file's name decides, or else the more common one is taken, with a warning.
func (p *nccl) identify(r ncclRow) string {
	reduces, split := r.operation != "none", r.blocks() > 1
	var alike []string
	switch {
	case r.rooted && reduces:
		return "reduce_perf"
	case r.rooted && !split:
		return "broadcast_perf"
	case r.rooted:
		alike = []string{"gather_perf", "scatter_perf"}
	case split && reduces:
		return "reduce_scatter_perf"
	case split && r.inPlaceUnchecked:
		return "alltoall_perf"
	case split && !slices.Contains(p.columns, "redop"):
		return "all_gather_perf"
	case split || !reduces:
		alike = []string{"all_gather_perf", "alltoall_perf"}
	case r.busBandwidth > 1.2*r.bandwidth:
		return "all_reduce_perf"
	case r.inPlaceUnchecked:
		return "sendrecv_perf"
	default:
		alike = []string{"all_reduce_perf", "sendrecv_perf"}
	}
	name := notWord().ReplaceAllString(strings.ToLower(filepath.Base(p.file)), "")
	for _, program := range alike {
		if strings.Contains(name, strings.ReplaceAll(strings.TrimSuffix(program, "_perf"), "_", "")) {
			return program
		}
	}
	guess := unnamedTest
	guess.what += ", and is taken for " + alike[0] + ", not " + alike[1]
	p.skips.add(guess, p.header)
	return alike[0]
}
