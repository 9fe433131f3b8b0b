package compare

import (
	"math"
	"slices"

	"github.com/montanaflynn/stats"

	"github.com/mpibench/mpibench/results"
)

// tailQuantile is the tail of latency that is compared.
const tailQuantile = 0.99

// trial is one curve under test.
type trial struct {
	curve Curve
	cells []cell
}

// cell is one size of a trial.
type cell struct {
	size          int
	before, after launches
	limit         float64
	// unlike is set where the two sides ran under different conditions, so that no verdict is safe.
	unlike bool

	// These are set by judge. The interval is the estimate itself where there is no spread to go by.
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
	// slack is the rounding of printed figures, as a share of them.
	slack float64
}

func (l launches) median() float64 {
	values := make([]float64, len(l.logs))
	for i, log := range l.logs {
		values[i] = math.Exp(log)
	}
	median, _ := stats.Median(values)
	return median
}

// trials makes a trial of a match's figures, and another of its tails where both sides have them.
func (c *Comparison) trials(m match, before, after *results.Result) []*trial {
	figures := &trial{curve: Curve{Name: m.name, Series: m.after.Series}}
	tails := &trial{curve: Curve{Name: m.name + " p99", Series: m.after.Series, Tail: true}}
	if m.before.Ranks != m.after.Ranks {
		c.warn(results.SeverityWarn, "ranks-unknown", "Only one side gives the rank count of "+m.after.Probe+". It was taken to be the same.",
			"Supply it with import --ranks.")
	}
	points := common(m)
	like := c.likeLaunches(m, before, after)
	for _, both := range points {
		software := both[0].Carrier.Software || both[1].Carrier.Software
		for t, value := range map[*trial]func(*results.Point, results.Sample) (float64, bool){figures: (*results.Point).Value, tails: tail} {
			next := cell{size: both[0].Size, before: collect(both[0], value), after: collect(both[1], value), limit: c.Threshold}
			// Only the quickest launches may have timed enough round trips for a tail, and one of many proves nothing.
			least := 1
			if t.curve.Tail {
				least = min(2, max(len(both[0].Samples), len(both[1].Samples)))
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
			like.restrict(&next)
			t.cells, t.curve.SoftwareRDMA = append(t.cells, next), t.curve.SoftwareRDMA || software
		}
	}
	return slices.DeleteFunc([]*trial{figures, tails}, func(t *trial) bool { return len(t.cells) == 0 })
}

// tail returns one launch's 99th percentile, in microseconds.
func tail(p *results.Point, s results.Sample) (float64, bool) {
	launch := *p
	launch.Samples = []results.Sample{s}
	return launch.TailMicroseconds(tailQuantile)
}

func collect(p results.Point, value func(*results.Point, results.Sample) (float64, bool)) launches {
	const smallest, largest = 1e-12, 1e18
	var l launches
	for _, s := range p.Samples {
		if v, ok := value(&p, s); ok && v > smallest && v < largest {
			l.ids, l.logs = append(l.ids, s.Launch), append(l.logs, math.Log(v))
		}
	}
	if step := printedStep(p); step > 0 && len(l.ids) > 0 {
		l.slack = step / 2 / l.median()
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
	var sides [2][]float64
	for i, side := range []func(cell) launches{func(c cell) launches { return c.before }, func(c cell) launches { return c.after }} {
		first := side(cells[0])
		sums, counts := map[int]float64{}, map[int]int{}
		for _, c := range cells {
			l := side(c)
			for j, id := range l.ids {
				sums[id] += l.logs[j]
				counts[id]++
			}
			s.slack += l.slack / float64(len(cells))
		}
		for _, id := range first.ids {
			if counts[id] == len(cells) {
				sides[i] = append(sides[i], sums[id]/float64(len(cells)))
			}
		}
		if len(sides[i]) < 2 {
			return s, false
		}
	}
	s.before, s.after = summarise(sides[0]), summarise(sides[1])
	return s, true
}
