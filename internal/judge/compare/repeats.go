package compare

import (
	"math"

	"github.com/mpibench/mpibench/internal/base/stats"
)

// adviseRepeats works out how many launches would settle each inconclusive cell, with 80% power for all together.
// It assumes no change where the interval holds zero, and otherwise the change that was seen.
func adviseRepeats(trials []*trial, alpha, strict float64) {
	const usualRepeats = 10
	var open []*cell
	for _, t := range trials {
		for i := range t.cells {
			if t.cells[i].verdict == Inconclusive && t.mustSettle() {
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
			c.repeats = min(max(usualRepeats, 2*min(len(c.before), len(c.after))), mostRepeats)
		case math.Abs(c.estimate) <= c.shift.margin(alpha):
			c.repeats = c.shift.repeatsFor(limit.high, alpha, risk)
		case beyond > 0:
			c.repeats = c.shift.repeatsFor(gap, strict, risk)
		default:
			c.repeats = c.shift.repeatsFor(gap, alpha, risk)
		}
	}
}

// mostRepeats bounds the advice, as it does run --repeats. A need beyond it is given as mostRepeats.
const mostRepeats = 1000

// repeatsFor returns the launches that each side needs for a test at level alpha to detect a gap with power 1-risk.
func (s shift) repeatsFor(gap, alpha, risk float64) int {
	// Noise alone makes stretches seem to drift: by about its own variance, and once in a hundred times by seven.
	const usualExcess, rareExcess = 1, 7
	lasting := 0.0
	if s.drift.variance > rareExcess*s.noise.variance {
		lasting = s.drift.variance
	}
	ofOne, z := (1+usualExcess)*s.noise.variance*float64(s.launches), stats.CriticalZ(risk)
	n := s.launches + 1
	for ; n < mostRepeats; n += 1 + n/10 {
		if s.rounding+(stats.CriticalT(alpha, float64(2*n-2))+z)*math.Sqrt(ofOne/float64(n)+lasting) < gap {
			break
		}
	}
	step := int(math.Pow(10, math.Floor(math.Log10(float64(n)))-1)) // round up to two significant digits
	if step > 1 {
		n = (n + step - 1) / step * step
	}
	return min(n, mostRepeats)
}

// settlingThreshold returns the smallest whole threshold that would leave no figure inconclusive, or 0.
func settlingThreshold(trials []*trial, limits Limits) float64 {
	var widest float64
	for _, t := range trials {
		for _, c := range t.cells {
			if c.verdict != Inconclusive || !t.mustSettle() {
				continue
			}
			if !c.testable() {
				return 0
			}
			widest = max(widest, -percent(c.low), percent(c.high))
		}
	}
	widest = math.Ceil(widest)
	if widest >= 100 || widest <= limits.Threshold {
		return 0
	}
	return widest
}
