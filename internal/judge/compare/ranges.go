package compare

import (
	"cmp"
	"math"
	"slices"

	"github.com/mpibench/mpibench/internal/judge/curves"
	"github.com/mpibench/mpibench/results"
)

// summary returns the judged curve, with its sizes gathered into ranges.
func (t *trial) summary() Curve {
	curve := t.curve
	var verdicts []Verdict
	for _, c := range t.cells {
		curve.Points, verdicts = append(curve.Points, c.point()), append(verdicts, c.verdict)
	}
	curve.Verdict = overall(verdicts)
	curve.SlowdownRuledOut = curve.Verdict != Regression && t.slowdownRuledOut()
	alike := func(a, b cell) bool { return a.verdict == b.verdict && a.single() == b.single() }
	for _, run := range curves.Runs(t.cells, alike) {
		parts := [][]cell{run}
		if run[0].verdict == Regression || run[0].verdict == Improvement {
			parts = split(run)
		}
		for _, part := range parts {
			curve.Ranges = append(curve.Ranges, t.rangeOf(part))
		}
	}
	return curve
}

func (c *cell) point() Point {
	p := Point{
		Size: c.size, Verdict: c.verdict, Limit: c.limit, Estimate: Estimate{Change: percent(c.estimate)},
		Old: nineDigits(c.before.figure().Value), New: nineDigits(c.after.figure().Value),
		OldLaunches: len(c.before.ids), NewLaunches: len(c.after.ids),
	}
	if !c.single() {
		p.Low, p.High = new(percent(c.low)), new(percent(c.high))
	}
	return p
}

// nineDigits drops the digits that a logarithm and its inverse have disturbed.
func nineDigits(v float64) float64 {
	scale := math.Pow(10, 9-math.Ceil(math.Log10(v)))
	return math.Round(v*scale) / scale
}

// split cuts a range in two where that explains most variance, if the parts changed by clearly different amounts.
func split(cells []cell) [][]cell {
	const leastGap = 0.15
	var total, noise, left, best, gap float64
	for _, c := range cells {
		total, noise = total+c.estimate, noise+(c.high-c.low)/2/float64(len(cells))
	}
	at, n := 0, float64(len(cells))
	for i, c := range cells[:len(cells)-1] {
		left += c.estimate
		k := float64(i + 1)
		apart := math.Abs(left/k - (total-left)/(n-k))
		if explained := apart * apart * k * (n - k); explained > best && min(k, n-k) > 1 {
			at, best, gap = i+1, explained, apart
		}
	}
	if gap < max(leastGap, noise) {
		return [][]cell{cells}
	}
	return [][]cell{cells[:at], cells[at:]}
}

func (t *trial) rangeOf(cells []cell) Range {
	first, last := cells[0], cells[len(cells)-1]
	r := Range{From: first.size, To: last.size, Verdict: first.verdict, SingleLaunch: first.single()}
	var mean float64
	for _, c := range cells {
		mean += c.estimate / float64(len(cells))
		r.RepeatsNeeded = max(r.RepeatsNeeded, c.repeats)
	}
	r.Change = percent(mean)
	if s, ok := pool(cells); ok {
		estimate, margin := s.estimate(), s.margin(oneSide)
		r.Estimate = Estimate{percent(estimate), new(percent(estimate - margin)), new(percent(estimate + margin))}
	}
	example := t.example(cells)
	r.Example = example.point()
	return r
}

// example picks the size to quote. Of an inconclusive range it is the one that is furthest from being settled.
func (t *trial) example(cells []cell) cell {
	const smallMessage = 8
	small := slices.IndexFunc(cells, func(c cell) bool { return c.size == smallMessage })
	switch {
	case cells[0].verdict == Inconclusive:
		return slices.MaxFunc(cells, func(a, b cell) int {
			return cmp.Or(a.repeats-b.repeats, cmp.Compare(a.high-a.low, b.high-b.low))
		})
	case t.curve.Unit != results.MBPerSecond && small >= 0:
		return cells[small]
	}
	return cells[len(cells)-1]
}
