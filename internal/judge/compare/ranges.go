package compare

import (
	"cmp"
	"math"
	"slices"

	"github.com/mpibench/mpibench/results"
)

// summary returns the judged curve, with its sizes gathered into ranges.
func (t *trial) summary() Curve {
	curve := t.curve
	var verdicts []Verdict
	for _, c := range t.cells {
		curve.Points, verdicts = append(curve.Points, c.point()), append(verdicts, c.verdict)
	}
	curve.Verdict, curve.SlowdownRuledOut = overall(verdicts), t.slowdownRuledOut()
	for _, run := range t.runs() {
		for _, part := range t.split(run) {
			curve.Ranges = append(curve.Ranges, t.rangeOf(part))
		}
	}
	return curve
}

func (c *cell) point() Point {
	p := Point{
		Size: c.size, Verdict: c.verdict, Limit: c.limit, Estimate: Estimate{Change: percent(c.estimate)},
		OldLaunches: len(c.before), NewLaunches: len(c.after), Unlike: c.unlike(),
	}
	old, oldTypical := medianOf(c.before)
	now, newTypical := medianOf(c.after)
	p.Old, p.New = nineDigits(old), nineDigits(now)
	if c.typical {
		p.OldTypical, p.NewTypical = nineDigits(oldTypical), nineDigits(newTypical)
	}
	if c.verdict.isChange() {
		p.Limit = c.proof
	}
	if c.testable() {
		p.Low, p.High = new(percent(c.low)), new(percent(c.high))
	}
	return p
}

// nineDigits drops the digits that a logarithm and its inverse have disturbed.
func nineDigits(v float64) float64 {
	scale := math.Pow(10, 9-math.Ceil(math.Log10(v)))
	return math.Round(v*scale) / scale
}

// split cuts a change in two where that explains most variance, if the parts changed by clearly different amounts
// and each is proven.
func (t *trial) split(cells []cell) [][]cell {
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
	unproven := func(part []cell) bool {
		_, _, _, agrees := t.intervalOf(part)
		return !agrees && !part[0].single
	}
	parts := [][]cell{cells[:at], cells[at:]}
	if !cells[0].verdict.isChange() || gap < max(leastGap, noise) || slices.ContainsFunc(parts, unproven) {
		return [][]cell{cells}
	}
	return parts
}

// rangeOf sums up cells that have one verdict. Its interval always gives that verdict: it is that of their mean,
// or else the span of their own.
func (t *trial) rangeOf(cells []cell) Range {
	first, last := cells[0], cells[len(cells)-1]
	r := Range{From: first.size, To: last.size, Verdict: first.verdict, SingleLaunch: first.single}
	mean, low, high := 0.0, first.low, first.high
	for _, c := range cells {
		mean += c.estimate / float64(len(cells))
		low, high = min(low, c.low), max(high, c.high)
		r.RepeatsNeeded = max(r.RepeatsNeeded, c.repeats)
	}
	r.Change = percent(mean)
	if first.testable() {
		if estimate, pooledLow, pooledHigh, agrees := t.intervalOf(cells); agrees {
			mean, low, high = estimate, pooledLow, pooledHigh
		}
		r.Estimate = Estimate{percent(mean), new(percent(low)), new(percent(high))}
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
