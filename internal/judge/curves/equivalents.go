package curves

import (
	"slices"

	"github.com/mpibench/mpibench/internal/schedule"
	"github.com/mpibench/mpibench/probes"
	"github.com/mpibench/mpibench/results"
)

// equivalents gives another name for an imported test whose figure has the same definition under it.
// A saved import keeps its own names, and is restated only to be compared.
var equivalents = map[string]string{
	"ib_write_bw":                     "write-bandwidth",
	"ib_read_bw":                      "read-bandwidth",
	"ib_write_lat":                    "write-latency",
	"ib_write_lat-avg":                "write-latency",
	"ib_read_lat":                     "read-latency",
	"ib_read_lat-avg":                 "read-latency",
	"ib_atomic_lat-fetch-and-add":     "fetch-add-latency",
	"ib_atomic_lat-fetch-and-add-avg": "fetch-add-latency",
	"ib_atomic_lat-cmp-and-swap":      "compare-swap-latency",
	"ib_atomic_lat-cmp-and-swap-avg":  "compare-swap-latency",
	"osu_mbw_mr":                      "message-rate",
	"osu_put_latency":                 "write-latency",
	"osu_get_latency":                 "read-latency",
	"osu_put_bw":                      "write-bandwidth",
	"osu_get_bw":                      "read-bandwidth",

	// Saved imports may have these names, from when there was no such probe.
	"osu_gather": "gather", "osu_scatter": "scatter", "osu_alltoallv": "alltoallv", "osu_multi_lat": "multi-latency",
	"osu_ibarrier": "ibarrier", "osu_ibcast": "ibroadcast", "osu_iallreduce": "iallreduce", "osu_ialltoall": "ialltoall",
	"Gather": "gather", "Scatter": "scatter", "Alltoallv": "alltoallv",

	// Saved imports may have these names, which came from the wording of OSU's titles.
	"osu_one_sided_mpi_put":                          "osu_put_latency",
	"osu_one_sided_mpi_get":                          "osu_get_latency",
	"osu_one_sided_mpi_accumulate":                   "osu_acc_latency",
	"osu_one_sided_mpi_put_bandwidth":                "osu_put_bw",
	"osu_one_sided_mpi_get_bandwidth":                "osu_get_bw",
	"osu_one_sided_mpi_put_bi_directional_bandwidth": "osu_put_bibw",
	"osu_accumulate":                                 "osu_acc_latency",
	"osu_get_accumulate":                             "osu_get_acc_latency",
	"osu_fetch_and_op":                               "osu_fop_latency",
	"osu_compare_and_swap":                           "osu_cas_latency",
}

// The statistics of perftest's latencies. Its trimmed mean leaves out the slowest round trips, and a run has none.
const (
	median      results.Statistic = "median"
	trimmedMean results.Statistic = "trimmed mean"
)

// listedPosts is the largest message that the rdma path posts in lists, where perftest posts one at a time.
const listedPosts = 8 << 10

// LineUp returns copies of two results in which figures of one definition have one name and one statistic.
func LineUp(a, b *results.Result) (*results.Result, *results.Result) {
	a, b = renamed(a, onlyUnderNewName(b)), renamed(b, onlyUnderNewName(a))
	return withComputing(withMedians(a, b), b), withComputing(withMedians(b, a), a)
}

// AsProbes returns a copy of an import in which each test that a run can repeat is the series that the run would save.
func AsProbes(r *results.Result) *results.Result {
	r = renamed(r, func(string, string) bool { return true })
	for i, p := range r.Points {
		if _, ours := probes.Describe(p.Probe); ours && (p.Statistic == median || p.Statistic == results.StatisticWithComputing) {
			r.Points[i].Statistic = results.StatisticMean
		}
	}
	return r
}

func onlyUnderNewName(r *results.Result) func(oldName, newName string) bool {
	has := map[string]bool{}
	for _, p := range r.Points {
		has[p.Probe] = true
	}
	return func(oldName, newName string) bool { return has[newName] && !has[oldName] }
}

// renamed returns a copy of the result in which the wanted tests have their equivalent names.
func renamed(r *results.Result, wanted func(oldName, newName string) bool) *results.Result {
	taken := map[results.Series]bool{}
	for _, p := range r.Points {
		taken[p.Series] = true
	}
	restated := *r
	restated.Points, restated.Warnings = slices.Clone(r.Points), slices.Clone(r.Warnings)
	for i, p := range r.Points {
		name := ""
		for next := equivalents[p.Probe]; next != ""; next = equivalents[next] {
			if wanted(p.Probe, next) {
				name = next
			}
		}
		// perftest's queue pairs share a thread, where each of a run's streams has its own.
		if name == "" || p.Streams > 1 || p.Statistic == trimmedMean {
			continue
		}
		if p = asProbe(p, name); taken[p.Series] {
			continue
		}
		restated.Points[i] = p
		if _, ours := probes.Describe(name); ours && p.Conditions["window creation"] == "MPI_Win_allocate" {
			restated.Warn(results.Finding{
				Severity: results.SeverityWarn, Code: "window-creation",
				Message: "OSU had MPI allocate its window, which can be much faster within a host than one over the " +
					"program's own memory, as mpibench's is.",
				Advice: "Give OSU -w create.",
			})
		}
		if p.Origin.Tool == "perftest" && p.Unit == results.MBPerSecond && p.Size <= listedPosts {
			restated.Warn(results.Finding{
				Severity: results.SeverityWarn, Code: "small-posts",
				Message: "up to 8 KiB, perftest posts one request at a time and mpibench posts lists, which can be faster.",
			})
		}
	}
	return &restated
}

// asProbe gives a point another name, and the size and the unit that go with it.
func asProbe(p results.Point, name string) results.Point {
	p.Probe = name
	probe, ours := probes.Describe(name)
	if built, _ := schedule.Find(name); ours && built.NonBlocking && p.Statistic == results.StatisticMean {
		p.Statistic = results.StatisticWithComputing // the figure was always OSU's first column
	}
	if ours && probe.SizeStep == 0 {
		p.Size = 0
	}
	if probe.Unit == results.MessagesPerSecond && p.Unit == results.MBPerSecond && p.Size > 0 {
		p.Unit, p.Samples = probe.Unit, slices.Clone(p.Samples)
		for i := range p.Samples {
			p.Samples[i].Reported *= 1e6 / float64(p.Size)
		}
	}
	return p
}

// withMedians gives a run the median of each launch's round trips in place of their mean, for the probes of which
// the other result has only medians. It changes r's own list of points.
func withMedians(r, other *results.Result) *results.Result {
	hasMedian, hasMean := map[string]bool{}, map[string]bool{}
	for _, p := range other.Points {
		hasMedian[p.Probe] = hasMedian[p.Probe] || p.Statistic == median
		hasMean[p.Probe] = hasMean[p.Probe] || p.Statistic == results.StatisticMean
	}
	for i, p := range r.Points {
		if r.Kind != results.KindRun || !hasMedian[p.Probe] || hasMean[p.Probe] {
			continue
		}
		var medians []results.Sample
		for _, s := range p.Samples {
			launch := results.Point{Messages: p.Messages, Samples: []results.Sample{s}}
			if value, ok := launch.TailMicroseconds(0.5); ok {
				medians = append(medians, results.Sample{Launch: s.Launch, Reported: value})
			}
		}
		if p.Status == results.StatusOK && medians == nil {
			p.Status, p.Reason = results.StatusSkipped, "no round trip was timed alone, so there is no median"
		}
		p.Statistic, p.Samples = median, medians
		r.Points[i] = p
	}
	return r
}

// withComputing gives a run's non-blocking collectives their time with computing, where that is the other result's
// figure. It changes r's own list of points.
func withComputing(r, other *results.Result) *results.Result {
	isWanted := map[string]bool{}
	for _, p := range other.Points {
		isWanted[p.Probe] = isWanted[p.Probe] || p.Statistic == results.StatisticWithComputing
	}
	for i, p := range r.Points {
		if p.Statistic != results.StatisticMean || !isWanted[p.Probe] {
			continue
		}
		var overall []results.Sample
		for _, s := range p.Samples {
			if s.Overlap != nil {
				overall = append(overall, results.Sample{Launch: s.Launch, Reported: s.Overlap.OverallMicroseconds})
			}
		}
		r.Points[i].Statistic, r.Points[i].Samples = results.StatisticWithComputing, overall
	}
	return r
}
