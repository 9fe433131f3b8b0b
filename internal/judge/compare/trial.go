package compare

import (
	"math"
	"slices"

	"github.com/mpibench/mpibench/internal/base/stats"
	"github.com/mpibench/mpibench/results"
)

// tailQuantile is the tail of latency that is compared.
const tailQuantile = 0.99

// trial is the statistical test of one curve: its figures, or their tails.
type trial struct {
	curve Curve
	cells []cell
}

// cell holds the old and new launches of a trial at one size.
type cell struct {
	size          int
	before, after launches
	limit         float64
	// unlike is set where the two sides ran under different conditions, so that no verdict is safe.
	unlike bool

	// These are set by judge. The interval is the estimate itself where there is only one launch on a side.
	shift               shift
	estimate, low, high float64
	verdict             Verdict
	repeats             int
}

func (c *cell) single() bool { return len(c.before.ids) < 2 || len(c.after.ids) < 2 }

// launches holds the logarithm of each launch's figure.
type launches struct {
	ids  []int
	logs []float64
	// rounding is the error in printed figures, as a share of them.
	rounding float64
}

// figure returns the median launch and its interval.
func (l launches) figure() results.Figure {
	values := make([]float64, len(l.logs))
	for i, log := range l.logs {
		values[i] = math.Exp(log)
	}
	low, high := stats.MedianInterval(values)
	return results.Figure{Value: stats.Median(values), Low: low, High: high}
}

// trials makes a trial of a match's figures, and another of its tails where both sides have them.
func (c *Comparison) trials(m match, before, after *results.Result) []*trial {
	figures := &trial{curve: Curve{Name: m.name, Series: m.after.Series}}
	tails := &trial{curve: Curve{Name: m.name + " p99", Series: m.after.Series, Tail: true}}
	if m.before.Ranks != m.after.Ranks {
		c.warn(results.SeverityWarn, "ranks-unknown",
			"Only one side gives the rank count of "+m.after.Probe+". It was taken to be the same.",
			"Supply it with import --ranks.")
	}
	filter := c.filterByCPUDistance(m, before, after)
	for _, both := range common(m) {
		old, now := both[0], both[1]
		for t, value := range map[*trial]figureOf{figures: (*results.Point).Value, tails: tail} {
			next := cell{size: old.Size, before: collect(old, value), after: collect(now, value), limit: c.Threshold}
			// Only the quickest launches may have timed enough round trips for a tail, and one of many proves nothing.
			least := 1
			if t.curve.Tail {
				least = min(2, max(len(old.Samples), len(now.Samples)))
			}
			if min(len(next.before.ids), len(next.after.ids)) < least {
				continue
			}
			if next.single() {
				next.limit = max(c.Tolerance, c.Threshold)
			}
			if t.curve.Tail {
				next.limit = max(c.TailThreshold, next.limit)
			}
			filter.apply(&next)
			t.cells = append(t.cells, next)
			t.curve.SoftwareRDMA = t.curve.SoftwareRDMA || old.Carrier.Software || now.Carrier.Software
		}
	}
	return slices.DeleteFunc([]*trial{figures, tails}, func(t *trial) bool { return len(t.cells) == 0 })
}

// figureOf returns a figure of one launch, or false if the launch lacks it.
type figureOf func(*results.Point, results.Sample) (float64, bool)

// tail returns one launch's 99th percentile, in microseconds.
func tail(p *results.Point, s results.Sample) (float64, bool) {
	launch := *p
	launch.Samples = []results.Sample{s}
	return launch.TailMicroseconds(tailQuantile)
}

func collect(p results.Point, value figureOf) launches {
	const smallest, largest = 1e-12, 1e18
	var l launches
	for _, s := range p.Samples {
		if v, ok := value(&p, s); ok && v > smallest && v < largest {
			l.ids, l.logs = append(l.ids, s.Launch), append(l.logs, math.Log(v))
		}
	}
	if step := printedStep(p); step > 0 && len(l.ids) > 0 {
		l.rounding = step / 2 / l.figure().Value
	}
	return l
}

// printedStep returns the last digit that another tool printed, or 0.
// Launches that all read 0.19 us have no spread, yet 0.20 us may be the same speed.
func printedStep(p results.Point) float64 {
	steps := []float64{0.01}
	if p.Origin.Tool == "perftest" && p.Unit == results.MBPerSecond {
		steps = []float64{1.25, 0.01048576} // hundredths of Gbit/s and of MiB/s
	}
	for _, step := range steps {
		if !slices.ContainsFunc(p.Samples, func(s results.Sample) bool {
			return s.Reported == 0 || math.Abs(math.Remainder(s.Reported, step)) > step*1e-4
		}) {
			return step
		}
	}
	return 0
}

// pool gives each launch one figure for a range of sizes: the mean of its logarithms.
// Only launches that reached every size count.
func pool(cells []cell) (s shift, ok bool) {
	var olds, news []launches
	for _, c := range cells {
		olds, news = append(olds, c.before), append(news, c.after)
		s.rounding += (c.before.rounding + c.after.rounding) / float64(len(cells))
	}
	s.before, s.after = stats.Trim(meansOverSizes(olds)), stats.Trim(meansOverSizes(news))
	return s, min(s.before.N, s.after.N) >= 2
}

func meansOverSizes(sizes []launches) []float64 {
	logs := map[int][]float64{}
	for _, l := range sizes {
		for i, id := range l.ids {
			logs[id] = append(logs[id], l.logs[i])
		}
	}
	var means []float64
	for _, id := range sizes[0].ids {
		if len(logs[id]) == len(sizes) {
			means = append(means, stats.Mean(logs[id]))
		}
	}
	return means
}
