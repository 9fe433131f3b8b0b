package benchlog

import (
	"math"
	"slices"
	"strings"

	"github.com/mpibench/mpibench/results"
)

// netpipeArrow stands in each row that NetPIPE prints on the screen.
const netpipeArrow = " times -->"

var (
	netpipeRow     = lazy(`^(\d+): +([\d.]+) +(bytes|[KMG]?B) +\d+` + netpipeArrow + ` *(.*)`)
	netpipeFigures = lazy(`^([\d.]+) +([KMGT]?)bps +in +([\d.]+) +([num]?)secs?\b`)
	netpipeMode    = lazy(`^(?:(Streaming (?:data )?in one direction)` +
		`|(Passing data in both directions|Bidirectional mode using)` +
		`|(Performance measured without cache effects|Pass data from a different memory buffer)` +
		`|(Using synchronous sends)|(Preposting )|(Measuring the CPU workload)|(Send and receive buffers are))`)
)

const (
	streaming    = "streaming"
	bothWays     = "both ways"
	coldCache    = "cold cache"
	synchronous  = "synchronous sends"
	preposted    = "preposted receives"
	withWorkload = "beside a workload"
	overTCP      = "over TCP"
)

// netpipeModes are in the order of netpipeMode's groups.
var netpipeModes = []string{streaming, bothWays, coldCache, synchronous, preposted, withWorkload, overTCP}

var roundedSize = reason{warn, "import-skipped", "skipped, since the screen of NetPIPE 5 rounds sizes from 1 MB",
	"Import the file np.out that it wrote."}

func startsNetPIPE(text string) bool {
	return netpipeRow().MatchString(text) || netpipeMode().MatchString(text)
}

// netpipe reads what NetPIPE 3 and 5 print on the screen.
type netpipe struct {
	*source
	runs []netpipeRun
	// modes are those that were printed since the last row.
	modes     []string
	lastIndex int
}

// netpipeRun is one launch, from the screen or from np.out.
type netpipeRun struct {
	common  table
	program string
	modes   []string
	// bestTrial is set for version 3, which gives its fastest trial. Version 5 gives the mean.
	bestTrial bool
	rows      []netpipeFigure
}

type netpipeFigure struct {
	line                 line
	size                 int
	microseconds, mbPerS float64
}

func newNetPIPE(s *source) parser { return &netpipe{source: s} }

func (p *netpipe) read(l line) {
	if m := netpipeRow().FindStringSubmatch(l.text); m != nil {
		p.readRow(l, m)
	} else if m := netpipeMode().FindStringSubmatch(l.text); m != nil {
		mode := netpipeModes[slices.IndexFunc(m[1:], func(group string) bool { return group != "" })]
		if !slices.Contains(p.modes, mode) { // both ranks print it
			p.modes = append(p.modes, mode)
		}
	} else {
		p.stray(l)
	}
}

// readRow takes the submatches of netpipeRow.
func (p *netpipe) readRow(l line, m []string) {
	index, sizeUnit, rest := rankCount(m[1]), m[3], m[4]
	if len(p.runs) == 0 || index <= p.lastIndex {
		p.begin(l, sizeUnit == "bytes")
	}
	p.lastIndex = index
	run, figures := &p.runs[len(p.runs)-1], netpipeFigures().FindStringSubmatch(rest)
	switch {
	case containsAny(rest, "fail", "integrity problems") && !strings.HasPrefix(rest, "0 failures"):
		p.skips.add(wrongData, l)
	case figures == nil:
		p.skips.add(unreadableRow, l)
	case sizeUnit == "MB" || sizeUnit == "GB":
		p.skips.add(roundedSize, l)
	default:
		size, _ := number(m[2])
		rate, _ := number(figures[1])
		time, _ := number(figures[3])
		thousand := 1000.0
		if run.bestTrial { // its Mbps are 2^20 bits a second
			thousand = 1024
		}
		if sizeUnit == "KB" {
			size *= 1000
		}
		run.rows = append(run.rows, netpipeFigure{
			line: l, size: int(math.Round(min(size, 1<<40))), mbPerS: rate * prefixScale(figures[2], thousand) / 8e6,
			microseconds: time * map[string]float64{"n": 1e-3, "u": 1, "m": 1e3, "": 1e6}[figures[4]],
		})
	}
}

func (p *netpipe) begin(l line, bestTrial bool) {
	h := p.hints.take(beginsWith("NP"))
	run := netpipeRun{common: h.newTable(l), program: h.command.program, modes: p.modes, bestTrial: bestTrial}
	if first, second := h.firstHosts[0], h.firstHosts[1]; first != "" && second != "" && run.program != "NPtcp" {
		run.common.Hosts = hostPair{from: first, to: second}.hosts()
		run.common.Path = results.PathMPI // only its MPI programs print their hosts
	}
	p.runs, p.modes = append(p.runs, run), nil
}

func (p *netpipe) flush() {
	// Modes go to standard output and rows to standard error, so in a file a run's modes may follow its rows.
	isMode := func(mode string) bool { return mode != overTCP }
	if len(p.runs) > 0 && slices.ContainsFunc(p.modes, isMode) && !slices.ContainsFunc(p.runs[0].modes, isMode) {
		for i := range p.runs[1:] {
			p.runs[i].modes = p.runs[i+1].modes
		}
		p.runs[len(p.runs)-1].modes = append(p.modes, slices.DeleteFunc(slices.Clone(p.runs[0].modes), isMode)...)
	}
	for _, run := range p.runs {
		p.keepNetPIPE(run)
	}
	*p = netpipe{source: p.source}
}

// keepNetPIPE keeps a ping-pong's time, or the rate of any other mode.
func (s *source) keepNetPIPE(run netpipeRun) {
	t := s.describeNetPIPE(run)
	for _, f := range run.rows {
		r := row{size: f.size, value: f.microseconds}
		if t.Unit == results.MBPerSecond {
			r.value = f.mbPerS
		}
		s.add(&t, f.line, r)
	}
	s.keep(t)
}

func (s *source) describeNetPIPE(run netpipeRun) table {
	t := run.common
	t.origin = results.Origin{Tool: "netpipe", Test: "NetPIPE"}
	t.Probe, t.Unit, t.Ranks, t.Memory = "netpipe", results.MBPerSecond, 2, hostMemory
	t.Path, t.Statistic = netpipePath(run, s.file), results.StatisticMean
	if run.bestTrial {
		t.Statistic = "best trial"
	}
	for _, mode := range []string{coldCache, synchronous, preposted, withWorkload} {
		if slices.Contains(run.modes, mode) {
			t.qualify(mode)
		}
	}
	// The rate counts all messages that were under way at once.
	messages := 1
	if len(run.rows) > 0 {
		last := run.rows[len(run.rows)-1]
		messages = int(min(max(math.Round(last.mbPerS*last.microseconds/float64(max(last.size, 1))), 1), MaxRanks/2))
	}
	switch {
	case slices.Contains(run.modes, streaming):
		t.Probe, t.Ranks = "netpipe-stream", 2*messages
	case slices.Contains(run.modes, bothWays) || run.bestTrial && messages == 2:
		t.Probe, t.Ranks = "netpipe-bidirectional", max(messages, 2)
	case messages > 1:
		t.Probe, t.Ranks = "netpipe-pairs", 2*messages
	default:
		t.Probe, t.Unit = "latency", results.Microseconds
	}
	return t
}
