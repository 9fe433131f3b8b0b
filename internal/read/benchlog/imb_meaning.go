package benchlog

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mpibench/mpibench/probes"
	"github.com/mpibench/mpibench/results"
)

// imbProbes names the benchmarks whose figures have the definition of one of our probes.
var imbProbes = map[string]string{
	"PingPong": "latency", "Barrier": "barrier", "Bcast": "broadcast", "Reduce": "reduce", "Allreduce": "allreduce",
	"Allgather": "allgather", "Reduce_scatter": "reduce-scatter", "Alltoall": "alltoall",
	"Gather": "gather", "Scatter": "scatter", "Alltoallv": "alltoallv",
}

var (
	imbWindow    = lazy(` -window_size (\d+)`)
	imbUnsynced  = lazy(` -sync (?:0|off|no|disable)\b`)
	imbRootShift = lazy(` -root_shift (?:1|on|yes|enable)\b`)
	imbDevice    = lazy(`IMB-\w+-GPU| -mem_alloc_type (?:device|shared)`)
)

var imbOptions = toolOptions{values: map[string]string{
	"map": "-map", "data type": "-data_type", "contiguous type": "-contig_type",
}}

const imbUnnamed = "imb_unnamed"

// imbColumns gives a column that each of the common benchmarks prints, and that tells it from those of other kinds.
var imbColumns = map[string]string{
	"PingPong": "t[usec]", "PingPing": "t[usec]", "Uniband": "Msg/sec", "Biband": "Msg/sec",
	"Sendrecv": "t_avg[usec]", "Exchange": "t_avg[usec]", "Barrier": "t_avg[usec]", "Bcast": "t_avg[usec]",
	"Reduce": "t_avg[usec]", "Allreduce": "t_avg[usec]", "Reduce_scatter": "t_avg[usec]",
	"Reduce_scatter_block": "t_avg[usec]", "Allgather": "t_avg[usec]", "Allgatherv": "t_avg[usec]",
	"Alltoall": "t_avg[usec]", "Alltoallv": "t_avg[usec]", "Gather": "t_avg[usec]", "Gatherv": "t_avg[usec]",
	"Scatter": "t_avg[usec]", "Scatterv": "t_avg[usec]",
}

var imbName = lazy(`[a-z]+(?:_scatter(?:_block)?)?`)

// untitledName returns the one benchmark with these columns that the command names, or else the file's name.
func (p *imb) untitledName(columns []string) string {
	for _, text := range []string{p.launch.command, filepath.Base(p.file)} {
		words := imbName().FindAllString(strings.ReplaceAll(strings.ToLower(text), "ping-pong", "pingpong"), -1)
		var named []string
		for name, column := range imbColumns {
			if slices.Contains(words, strings.ToLower(name)) && slices.Contains(columns, column) {
				named = append(named, name)
			}
		}
		if len(named) == 1 {
			return named[0]
		}
	}
	return imbUnnamed
}

// describe says what a table's figures are.
func (p *imb) describe(test *imbTest) table {
	t := p.launch.common.sibling()
	t.header, t.launch, t.origin.Tool, t.origin.Test = test.header, p.launch.key, "imb", test.name
	if test.ranks == 0 && (test.name == "PingPong" || test.name == "PingPing") {
		test.ranks = 2
	}
	t.Series = results.Series{
		Probe: cmp.Or(imbProbes[test.name], test.name), Path: results.PathMPI, Ranks: test.ranks,
		Unit: results.Microseconds, Statistic: results.StatisticMean, Memory: hostMemory,
	}
	if slices.Contains(test.columns, "Msg/sec") && !slices.Contains(test.columns, "t[usec]") {
		t.Unit, t.window = results.MBPerSecond, 64
		if m := imbWindow().FindStringSubmatch(p.launch.command); m != nil {
			t.window = rankCount(m[1])
		}
		switch ranks := p.ranksOf(t); {
		case ranks == 0: // which test it is depends on the count
		case test.name == "Uniband" && ranks == 2:
			t.Probe = "bandwidth"
		case test.name == "Uniband":
			t.Probe, t.Unit = "message-rate", results.MessagesPerSecond
		case test.name == "Biband" && ranks == 2:
			t.Probe = "bibandwidth"
		}
	}
	if test.groups > 0 {
		t.Probe, t.Ranks = fmt.Sprintf("%s-%dx%d", test.name, test.groups, test.ranks), test.groups*test.ranks
	}
	if test.mode != "" {
		t.Probe += "-" + test.mode
	}
	t.ranksStated = t.Ranks > 2
	if t.Ranks == 2 && t.hinted.ranks == 0 && t.hinted.hosts > 1 { // the two may be the first of many on one host
		t.hinted = placement{}
	}
	imbOptions.note(&t, strings.Fields(p.launch.command))
	p.applyOptions(&t)
	return t
}

// applyOptions marks the figures whose definition the command line or the version has changed.
func (p *imb) applyOptions(t *table) {
	command, rooted := p.launch.command, t.Probe == "broadcast" || t.Probe == "reduce"
	probe, _ := probes.Describe(t.Probe)
	if probe.Collective && probe.SizeStep > 0 && (imbUnsynced().MatchString(command) || p.before("4.1")) {
		t.Statistic = statisticBackToBack
	}
	if rooted && imbRootShift().MatchString(command) {
		t.qualify("moving root")
	}
	if strings.Contains(command, " -off_cache") && !strings.HasSuffix(t.origin.Test, "Barrier") {
		t.qualify("cold cache")
	}
	if imbDevice().MatchString(command) {
		t.Memory = gpuMemory
	}
	if isReduction(t.Probe) {
		t.datatype = p.launch.datatype
	}
}

// before reports whether the version is known, and earlier. Versions ran up to 4.1, and then by year from 2017.
func (p *imb) before(version string) bool {
	order := func(v string) string {
		if strings.HasPrefix(v, "20") {
			return "9" + v
		}
		return v
	}
	own := p.launch.common.origin.Version
	return own != "" && order(own) < order(version)
}

// megabyte returns the table's Mbyte in MB. It was 2^20 bytes in early versions,
// which the message rate beside it shows even where the banner is lost.
func (p *imb) megabyte(t *imbTest) float64 {
	for _, values := range t.rows {
		printed, rate := t.get(values, "Mbytes/sec"), t.get(values, "Msg/sec")
		if printed < 2 || rate < 200 {
			continue // too few digits to tell
		}
		if rate*t.get(values, "#bytes")/1e6/printed > (1+mebibyte)/2 {
			return mebibyte
		}
		return 1
	}
	if p.before("2017") {
		return mebibyte
	}
	return 1
}
