package benchlog

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mpibench/mpibench/probes"
	"github.com/mpibench/mpibench/results"
)

// imbProbes names the benchmarks whose figures have the definition of one of our probes.
var imbProbes = map[string]string{
	"PingPong": "latency", "Barrier": "barrier", "Bcast": "broadcast", "Reduce": "reduce", "Allreduce": "allreduce",
	"Allgather": "allgather", "Reduce_scatter": "reduce-scatter", "Alltoall": "alltoall",
}

var (
	imbWindow    = lazy(` -window_size (\d+)`)
	imbUnsynced  = lazy(` -sync (?:0|off|no|disable)\b`)
	imbRootShift = lazy(` -root_shift (?:1|on|yes|enable)\b`)
	imbDevice    = lazy(`IMB-\w+-GPU| -mem_alloc_type (?:device|shared)`)
)

// describe says what a table's figures are.
func (p *imb) describe(test *imbTest) table {
	t := table{header: test.header, launch: p.launch.key}
	t.origin = results.Origin{Tool: "imb", Version: p.launch.version, Test: test.name}
	t.Series = results.Series{
		Probe: cmp.Or(imbProbes[test.name], test.name), Path: results.PathMPI, Ranks: test.ranks,
		Unit: results.Microseconds, Statistic: results.StatisticMean, Memory: hostMemory,
	}
	if slices.Contains(test.columns, "Msg/sec") && !slices.Contains(test.columns, "t[usec]") {
		t.Unit, t.window = results.MBPerSecond, 64
		if m := imbWindow().FindStringSubmatch(p.launch.command); m != nil {
			t.window = rankCount(m[1])
		}
		switch {
		case test.name == "Uniband" && test.ranks == 2:
			t.Probe = "bandwidth"
		case test.name == "Uniband":
			t.Probe, t.Unit = "message-rate", results.MessagesPerSecond
		case test.name == "Biband" && test.ranks == 2:
			t.Probe = "bibandwidth"
		}
	}
	if test.groups > 0 {
		t.Probe, t.Ranks = fmt.Sprintf("%s-%dx%d", test.name, test.groups, test.ranks), test.groups*test.ranks
	}
	if test.mode != "" {
		t.Probe += "-" + test.mode
	}
	if t.Ranks == p.launch.placement.ranks {
		t.Hosts = p.launch.placement.hosts
	}
	t.ranksStated = t.Ranks != 2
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
	return p.launch.version != "" && order(p.launch.version) < order(version)
}

// megabyte returns the table's Mbyte in MB. It was 2^20 bytes in early versions,
// which the message rate beside it shows even where the banner is lost.
func (p *imb) megabyte(t *imbTest) float64 {
	const mebibyte = 1.048576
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
