package compare

import (
	"math"

	"github.com/mpibench/mpibench/internal/base/stats"
)

// oneSide is the error rate on each side of a 95% interval.
const oneSide = 0.025

// spread is an estimated variance, and its degrees of freedom.
type spread struct{ variance, freedom float64 }

// plus adds two independent variances, with the degrees of freedom of Welch and Satterthwaite.
func (s spread) plus(other spread) spread {
	const negligible = 1e-24
	switch {
	case other.variance < negligible:
		return s
	case s.variance < negligible:
		return other
	}
	sum := s.variance + other.variance
	return spread{sum, sum * sum / (s.variance*s.variance/s.freedom + other.variance*other.variance/other.freedom)}
}

// shift is the change from old to new, as the logarithm of a ratio, and all that makes it uncertain.
type shift struct {
	estimate, rounding float64
	// noise is from the launches, and more of them would shrink it. drift is from one run to the next.
	noise, drift spread
	// chanceDrift is how much of the drift's variance the noise may have caused.
	chanceDrift float64
	// launches is the most that a side has.
	launches int
}

// margin is how far the truth may lie to one side of the estimate, at an error rate.
func (s shift) margin(alpha float64) float64 {
	total := s.noise.plus(s.drift)
	if total.variance <= 0 {
		return s.rounding
	}
	return s.rounding + stats.CriticalT(alpha, max(total.freedom, 1))*math.Sqrt(total.variance)
}

// interval bounds the change at the error rate alpha on each side, with the drift that chance cannot explain.
// The end that would prove a change goes further, as far as zero. It counts all drift, and has the rate strict,
// which is this test's share among all of a comparison's.
func (s shift) interval(alpha, strict float64) (low, high float64) {
	wide := s.margin(strict)
	s.drift.variance = max(s.drift.variance-s.chanceDrift, 0)
	usual := s.margin(alpha)
	return min(s.estimate-usual, max(s.estimate-wide, 0)), max(s.estimate+usual, min(s.estimate+wide, 0))
}

// shift returns the change between two runs. Its drift may be negative.
func (c *contrast) shift(interleaved bool) shift {
	s := shift{estimate: c.estimate, rounding: c.rounding, launches: max(len(c.before.parts), len(c.after.parts))}
	if interleaved {
		s.noise = c.paired()
		return s
	}
	before, after := c.before.drift(), c.after.drift()
	s.noise = c.before.spread().plus(c.after.spread())
	s.drift = spread{before.variance + after.variance, before.freedom + after.freedom}
	s.chanceDrift = c.before.chanceDrift() + c.after.chanceDrift()
	return s
}

// betweenRuns returns the change against several earlier results, and the drift that their scatter shows:
// that of one more run about their mean.
func betweenRuns(contrasts []*contrast) (s shift, scatter spread) {
	var estimates []float64
	var old spread // of one result
	n, oldLaunches := float64(len(contrasts)), 0.0
	for _, c := range contrasts {
		own := c.shift(false)
		estimates = append(estimates, c.estimate)
		s.rounding += c.rounding / n
		s.drift.variance += own.drift.variance / n
		s.drift.freedom, s.launches = max(s.drift.freedom, own.drift.freedom), max(s.launches, own.launches)
		old.variance += c.before.spread().variance / n
		old.freedom += c.before.freedom
		oldLaunches += float64(len(c.before.parts)) / n
	}
	now := contrasts[0].after.spread()
	if now.freedom == 0 { // one launch is as noisy as one of the old
		now = spread{old.variance * oldLaunches, old.freedom}
	}
	results := stats.Trim(estimates)
	s.estimate, s.noise = results.Mean, now.plus(spread{old.variance / n, old.freedom})
	return s, spread{(results.Variance - old.variance) * (1 + 1/n), results.Freedom}
}

// bounds are the logarithms of a fall and of a rise by some percentage.
type bounds struct{ low, high float64 }

func boundsOf(percent float64) bounds {
	return bounds{math.Log1p(-percent / 100), math.Log1p(percent / 100)}
}

// side is 1 for an interval wholly above the bounds, -1 for one wholly below, and otherwise 0.
func (b bounds) side(low, high float64) int {
	const epsilon = 1e-12
	switch {
	case low > b.high+epsilon:
		return 1
	case high < b.low-epsilon:
		return -1
	}
	return 0
}

func (b bounds) contain(low, high float64) bool {
	return b.side(low, low) == 0 && b.side(high, high) == 0
}

// percent turns a logarithm into a change. It is capped, since two launches can give a bound too large for JSON.
func percent(log float64) float64 { return math.Round(math.Expm1(min(log, 20))*1e6) / 1e4 }
