package compare

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mpibench/mpibench/results"
)

func perftestPoint(test string, unit results.Unit, statistic results.Statistic, size int, v float64) results.Point {
	s := results.Series{Probe: test, Path: results.PathRDMA, Ranks: 2, Unit: unit, Statistic: statistic, Memory: "host"}
	p := steady(s, size, v)
	p.Origin.Tool = "perftest"
	return p
}

func onAdapter(device string, named bool, v float64) results.Point {
	p := perftestPoint("ib_write_bw", results.MBPerSecond, results.StatisticMean, 65536, v)
	p.Conditions = map[string]string{"device": device, "MTU": "4096"}
	if named {
		p.Variant = "device " + device
	}
	return p
}

// firstFigures lists each compared curve with its first old and new figure.
func firstFigures(c *Comparison) []string {
	var all []string
	for _, curve := range c.Curves {
		all = append(all, fmt.Sprintf("%s %.3g %.3g", curve.Name, curve.Points[0].Old, curve.Points[0].New))
	}
	return all
}

func TestVariantsMeetTheirOwnKind(t *testing.T) {
	both := imported(onAdapter("mlx5_0", true, 400), onAdapter("mlx5_2", true, 100))
	ours := perftestPoint("write-bandwidth", results.MBPerSecond, results.StatisticMean, 65536, 300)
	ours.Carrier.Device = "mlx5_2:1"
	for name, c := range map[string]struct {
		before, after *results.Result
		want          []string
	}{
		"in another order": {both, imported(onAdapter("mlx5_2", true, 200), onAdapter("mlx5_0", true, 500)), []string{
			"RDMA ib_write_bw (device mlx5_0) 400 500", "RDMA ib_write_bw (device mlx5_2) 100 200",
		}},
		"one of several": {both, imported(onAdapter("mlx5_2", false, 200)), []string{
			"RDMA ib_write_bw (device mlx5_2) 100 200",
		}},
		"a run on one of them": {both, run(ours), []string{"RDMA write-bandwidth (device mlx5_2) 100 300"}},
		"one on each side": {imported(onAdapter("mlx5_0", false, 400)), imported(onAdapter("mlx5_2", false, 100)),
			[]string{"RDMA ib_write_bw 400 100"}},
	} {
		if got := firstFigures(mustCompare(t, c.before, c.after)); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
	_, err := Results(both, imported(onAdapter("mlx5_7", false, 200)), DefaultLimits())
	if err == nil || !strings.Contains(err.Error(), "device mlx5_0 against device mlx5_7") {
		t.Errorf("an adapter that the baseline lacks gave %v", err)
	}
}

func TestPerftestsMedianMeetsARunsMedian(t *testing.T) {
	// One stall makes the run's mean 9 us, and leaves its median at 2 us.
	timed := func(probe string, size int) results.Point {
		p := perftestPoint(probe, results.Microseconds, results.StatisticMean, size, 9)
		p.Origin.Tool, p.Messages = "mpibench", 1
		for i := range p.Samples {
			p.Samples[i].Tail = results.Histogram{{Time: 2 * time.Microsecond, Count: 999}, {Time: 7e6, Count: 1}}
		}
		return p
	}
	log := imported(
		perftestPoint("ib_read_lat", results.Microseconds, "median", 8, 2),
		perftestPoint("ib_read_lat-avg", results.Microseconds, "trimmed mean", 8, 2.1),
		perftestPoint("ib_atomic_lat-fetch-and-add", results.Microseconds, "median", 8, 2),
		perftestPoint("ib_write_lat-avg", results.Microseconds, results.StatisticMean, 8, 9),
	)
	ours := run(timed("read-latency", 8), timed("fetch-add-latency", 0), timed("write-latency", 8))
	want := []string{"RDMA read-latency (median) 2 2", "RDMA fetch-add-latency (median) 2 2", "RDMA write-latency 9 9"}
	if got := firstFigures(mustCompare(t, log, ours)); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if log.Points[0].Probe != "ib_read_lat" || ours.Points[0].Statistic != results.StatisticMean {
		t.Error("comparing changed the results")
	}
	plan, err := PlanFor(log, results.Plan{})
	if err != nil || len(plan.Probes) != 3 || !slices.Equal(plan.Paths, []results.Path{results.PathRDMA}) {
		t.Errorf("got the plan %+v, %v; want the three probes on rdma", plan, err)
	}
}
