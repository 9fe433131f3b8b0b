package benchlog

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mpibench/mpibench/results"
)

// perftestFigure is a column to keep. It is saved under perftest's name, and compare lines it up with our probes.
type perftestFigure struct {
	suffix    string
	statistic results.Statistic
	unit      results.Unit
	scale     float64
}

var perftestFigures = map[string]perftestFigure{
	"BW average[MB/sec]":   {"", results.StatisticMean, results.MBPerSecond, mebibyte}, // it means MiB
	"BW average[MiB/sec]":  {"", results.StatisticMean, results.MBPerSecond, mebibyte},
	"BW average[Gb/sec]":   {"", results.StatisticMean, results.MBPerSecond, 125},
	"t_typical[usec]":      {"", statisticMedian, results.Microseconds, 1},
	"t_avg[usec]":          {"-avg", "trimmed mean", results.Microseconds, 1},
	"t_min[usec]":          {"-min", "minimum", results.Microseconds, 1},
	"99% percentile[usec]": {"-p99", "99th percentile", results.Microseconds, 1},
}

// perftestConditions names the settings that keep runs apart. CQ Moderation is none, since it follows the size.
var perftestConditions = map[string]string{
	"mtu": "MTU", "link type": "link", "gid index": "GID index", "max inline data": "inline size",
	"outstand reads": "outstanding reads", "pcie relax order": "relaxed ordering", "using srq": "SRQ",
	"rdma cm qps": "rdma_cm", "post list": "post list", "tos": "TOS", "cuda device": "GPU",
}

var perftestOptions = toolOptions{
	values: map[string]string{
		"port": "-i --ib-port", "service level": "-S --sl", "traffic class": "--tclass", "rate limit": "--rate_limit",
		"GPU": perftestAccelerators,
	},
	switches: map[string]string{"huge pages": "--use_hugepages", "on-demand paging": "--odp", "reversed": "--reversed"},
}

const perftestAccelerators = "--use_cuda --use_cuda_bus_id --use_rocm --use_neuron --use_hl --use_mlu --use_opencl"

// describe returns a table for each column that is kept, by its index.
func (p *perftest) describe(header line, columns []string, h hints) map[int]*table {
	common := p.describeRun(header, h)
	tables := map[int]*table{}
	for i, column := range columns {
		figure, kept := perftestFigures[column]
		if !kept {
			continue
		}
		t := common.sibling()
		t.Probe, t.Unit, t.Statistic = t.Probe+figure.suffix, figure.unit, figure.statistic
		if slices.Contains(columns, "tps average") { // a timed run trims nothing
			t.Statistic = results.StatisticMean
		}
		if figure.unit == results.MBPerSecond {
			t.window = rankCount(p.settings["tx depth"])
		}
		tables[i] = &t
	}
	return tables
}

// describeRun returns what the columns of a table share.
func (p *perftest) describeRun(header line, h hints) table {
	t := h.newTable(header)
	t.Series = results.Series{Probe: p.program, Path: results.PathRDMA, Ranks: 2, Memory: hostMemory}
	t.hinted, t.mpi = placement{}, nil // no launcher starts its two ends together
	t.origin = results.Origin{Tool: "perftest", Test: cmp.Or(p.title.text, p.program)}
	device, _ := option(h.command.args, "-d --ib-dev")
	device = cmp.Or(p.settings["device"], device)
	t.carrier = results.Carrier{
		Network: results.PathRDMA, Device: device,
		Software: strings.HasPrefix(device, "rxe") || strings.HasPrefix(device, "siw"),
	}
	if connection := p.settings["connection type"]; connection != "" && connection != "RC" {
		t.Probe += "-" + strings.ToLower(connection)
	}
	if p.settings["dual port"] == "ON" {
		t.Probe += "-dual-port"
	}
	if queuePairs := rankCount(p.settings["number of qps"]); queuePairs > 1 {
		t.Streams = queuePairs
	}
	if p.settings["test with events"] != "" {
		t.Wait = results.WaitBlock
	}
	perftestOptions.note(&t, h.command.args)
	delete(t.conditions, "MPI library")
	if t.conditions["port"] == "1" { // the default
		delete(t.conditions, "port")
	}
	t.note("GPU", h.gpuID)
	for setting, name := range perftestConditions {
		t.note(name, strings.TrimSuffix(p.settings[setting], "[B]"))
	}
	if h.gpu || t.conditions["GPU"] != "" || p.settings["use rocm memory"] == "ON" {
		t.Memory = gpuMemory
	}
	if len(p.addresses) > 1 {
		t.note(addressCondition, slices.Min(p.addresses)+" and "+slices.Max(p.addresses))
	}
	return t
}
