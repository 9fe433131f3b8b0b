package compare

import (
	"math"

	"gonum.org/v1/gonum/stat/distuv"
)

// adviseRepeats finds for each inconclusive cell the launches that would settle it, with a risk of one in five
// that any stays open. It supposes no change where chance or drift allows that, and otherwise the change that was seen.
func adviseRepeats(trials []*trial, alarm, driftAlpha float64) {
	const usualRepeats = 10
	var open []*cell
	for _, t := range trials {
		for i := range t.cells {
			if t.cells[i].verdict == Inconclusive {
				open = append(open, &t.cells[i])
			}
		}
	}
	risk := 0.1 / float64(max(len(open), 1)) // on each side
	for _, c := range open {
		limit := boundsOf(c.limit)
		beyond := math.Max(c.estimate-limit.high, limit.low-c.estimate)
		gap := max(math.Abs(beyond), limit.high/2) // a change at the limit itself is never settled
		switch {
		case !c.testable():
			c.repeats = max(usualRepeats, 2*min(len(c.before.ids), len(c.after.ids)))
		case c.low*c.high <= 0 || beyond > 0 && math.Abs(c.estimate) <= c.shift.drift(driftAlpha):
			c.repeats = c.shift.repeatsFor(limit.high, oneSide, risk)
		case beyond > 0:
			drift := c.shift.drift(driftAlpha)
			beyondDrift := math.Sqrt(c.estimate*c.estimate - drift*drift)
			c.repeats = max(c.shift.repeatsFor(gap, oneSide, risk), c.shift.repeatsFor(max(beyondDrift, gap), alarm, risk))
		default:
			c.repeats = c.shift.repeatsFor(gap, oneSide, risk)
		}
	}
}

// mostRepeats bounds the advice, as it does run --repeats. A need beyond it is given as mostRepeats.
const mostRepeats = 1000

// repeatsFor returns the launches a side at which a test at the rate alpha clears a gap, but for a risk.
func (s shift) repeatsFor(gap, alpha, risk float64) int {
	spread, lucky := math.Sqrt(s.before.variance+s.after.variance), -distuv.UnitNormal.Quantile(risk)
	n := max(s.before.launches, s.after.launches) + 1
	for ; n < mostRepeats; n += 1 + n/10 {
		if s.slack+(quantile(alpha, float64(2*n-2))+lucky)*spread/math.Sqrt(float64(n)) < gap {
			break
		}
	}
	step := int(math.Pow(10, math.Floor(math.Log10(float64(n)))-1)) // two digits are as many as are known
	if step > 1 {
		n = (n + step - 1) / step * step
	}
	return min(n, mostRepeats)
}

// settlingThreshold returns the smallest whole threshold that would leave no figure inconclusive, or 0 if there is none.
func settlingThreshold(trials []*trial, limits Limits) float64 {
	var widest float64
	for _, t := range trials {
		for _, c := range t.cells {
			if c.verdict != Inconclusive {
				continue
			}
			if !c.testable() {
				return 0
			}
			widest = max(widest, -percent(c.low), percent(c.high))
		}
	}
	if widest = math.Ceil(widest); widest >= 100 || widest <= limits.Threshold {
		return 0
	}
	return widest
}
