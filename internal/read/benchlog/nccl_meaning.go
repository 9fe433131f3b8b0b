package benchlog

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/mpibench/mpibench/results"
)

// ncclProbes gives our name for each collective. The series' memory and statistic keep it apart from ours.
var ncclProbes = map[string]string{
	"all_reduce_perf": "allreduce", "all_gather_perf": "allgather", "reduce_scatter_perf": "reduce-scatter",
	"alltoall_perf": "alltoall", "broadcast_perf": "broadcast", "reduce_perf": "reduce",
}

var ncclOptions = toolOptions{values: map[string]string{"registration": "-R --local_register", "root": "-r --root"}}

// ncclRun is one launch of nccl-tests, from its text or its JSON.
type ncclRun struct {
	common           table
	command          command
	version, program string
	// groups holds the ranks of each communicator. The figures are those of firstGroup, which has rank 0.
	groups     map[int]*roster
	firstGroup int
	// gpus holds the models in the list of devices.
	gpus map[string]bool
	// graphLaunches and aggregated are the options -G and -m.
	graphLaunches, aggregated                   int
	blocking, cpuTime, inPlace, printsOperation bool
	rows                                        []ncclRow
	// failure is the summary's line, if that counts wrong values.
	failure line
}

type ncclRow struct {
	line                            line
	size, elements                  int
	datatype, operation             string
	rooted, wrong, inPlaceUnchecked bool
	time, bandwidth, busBandwidth   float64
}

func (run *ncclRun) place(group int, host, gpu string, ranks int) {
	if run.groups == nil {
		run.groups, run.firstGroup, run.gpus = map[int]*roster{}, group, map[string]bool{}
	}
	if model := strings.Join(strings.Fields(gpu), " "); model != "" {
		run.gpus[model] = true
	}
	if run.groups[group] == nil {
		run.groups[group] = &roster{}
	}
	run.groups[group].add(host, ranks)
}

func (run *ncclRun) set(setting string, value int) {
	if setting == "graph" {
		run.graphLaunches = value
	} else {
		run.aggregated = value
	}
}

// keepNCCL makes a table of each run of rows with one datatype and operation.
func (s *source) keepNCCL(run ncclRun) {
	if run.failure.text != "" && !slices.ContainsFunc(run.rows, func(r ncclRow) bool { return r.wrong }) {
		s.skipTable(wrongData, run.failure) // no row says that it was the one
		return
	}
	rows := s.usableRows(run.rows)
	if len(rows) == 0 {
		s.skipTable(emptyTable, run.common.header)
		return
	}
	common, blocks := s.describeNCCL(run, slices.MaxFunc(rows, func(a, b ncclRow) int { return a.size - b.size }))
	var tables []table
	index := map[[2]string]int{}
	for _, r := range rows {
		kind := [2]string{r.datatype, r.operation}
		if _, seen := index[kind]; !seen {
			index[kind] = len(tables)
			t := common.sibling()
			t.datatype = r.datatype
			if r.operation != "sum" && r.operation != "none" {
				t.qualify(r.operation)
			}
			tables = append(tables, t)
		}
		s.add(&tables[index[kind]], r.line, row{size: r.size / blocks, value: r.time})
	}
	for _, t := range tables {
		s.keep(t)
	}
}

func (s *source) usableRows(rows []ncclRow) []ncclRow {
	var usable []ncclRow
	for _, r := range rows {
		switch {
		case r.wrong:
			s.skips.add(wrongData, r.line)
		case r.size == 0 || r.elements == 0:
			s.skips.add(zeroRow, r.line)
		case r.time == 0:
			s.skips.add(unreadableRow, r.line)
		default:
			usable = append(usable, r)
		}
	}
	return usable
}

// describeNCCL returns what a run's tables share, and the number that divides their sizes into ours.
func (s *source) describeNCCL(run ncclRun, largest ncclRow) (t table, blocks int) {
	program := strings.TrimSuffix(cmp.Or(run.program, run.command.program), "_mpi")
	if program == "" {
		program = s.identifyNCCL(run, largest)
	}
	t = run.common
	t.launch = fmt.Sprint("nccl ", len(s.result.Launches))
	t.origin = results.Origin{Tool: "nccl-tests", Version: run.version, Test: program}
	t.Series = results.Series{
		Probe: cmp.Or(ncclProbes[program], program), Path: "nccl", Unit: results.Microseconds,
		Statistic: run.statistic(), Memory: gpuMemory,
	}
	ncclOptions.note(&t, run.command.args)
	t.note("GPU model", strings.Join(slices.Sorted(maps.Keys(run.gpus)), " and "))
	if run.graphLaunches > 0 {
		t.note("graph launches", strconv.Itoa(run.graphLaunches))
	}
	if run.aggregated > 1 {
		t.note("aggregated calls", strconv.Itoa(run.aggregated))
	}
	t.hinted = run.hinted()
	if own := run.groups[run.firstGroup]; own != nil {
		t.Ranks, t.Hosts = own.ranks, len(own.hosts)
	}
	// The count of elements is one rank's block. It holds even where the list of ranks is cut, or shows no groups.
	if n := largest.blocks(); n > 1 && n != t.Ranks {
		t.Ranks, t.Hosts = n, 0
	}
	t.ranksStated = t.Ranks > 0
	// Its size is always the whole buffer, where ours is one rank's block for these two.
	if t.Probe != "allgather" && t.Probe != "alltoall" {
		return t, 1
	}
	if s.ranksOf(t) == 0 {
		t.Probe = program
	}
	return t, max(s.ranksOf(t), 1)
}

// hinted returns the counts that the command suggests. Each process drives several GPUs, and they may be split.
func (run *ncclRun) hinted() placement {
	for name := range run.common.conditions {
		if strings.HasPrefix(name, "NCCL_TESTS_SPLIT") {
			return placement{}
		}
	}
	p := run.command.placement
	for _, spellings := range []string{"-g --ngpus", "-t --nthreads"} {
		p.ranks = min(p.ranks*max(countOption(run.command.args, spellings), 1), MaxRanks)
	}
	return p
}

// statistic names the definition of the time, which the options -z, -a and -C change, and so does a split.
func (run *ncclRun) statistic() results.Statistic {
	var t table
	t.Statistic = statisticBackToBack
	if run.blocking {
		t.Statistic = "blocking mean"
	}
	average, _ := option(run.command.args, "-a --average")
	if rank := map[string]string{"0": "rank 0", "2": "fastest rank", "3": "slowest rank"}[average]; rank != "" {
		t.qualify(rank)
	}
	if run.cpuTime {
		t.qualify("CPU time")
	}
	if run.inPlace {
		t.qualify("in place")
	}
	if len(run.groups) > 1 {
		t.qualify(fmt.Sprintf("%d groups at once", len(run.groups)))
	}
	return t.Statistic
}
