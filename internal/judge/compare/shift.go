package compare

import (
	"math"

	"github.com/mpibench/mpibench/internal/base/stats"
)

// oneSide is the error rate on each side of a 95% interval.
const oneSide = 0.025

// shift is the change from old to new launches, as the logarithm of a ratio.
type shift struct {
	before, after stats.Trimmed
	// rounding is the error in another tool's printed figures, which more launches would not remove.
	rounding float64
}

func (s shift) estimate() float64 { return s.after.Mean - s.before.Mean }

// margin is how far the truth may lie to one side of the estimate, at an error rate.
func (s shift) margin(alpha float64) float64 {
	a, b := s.before.Variance/float64(s.before.N), s.after.Variance/float64(s.after.N)
	return s.rounding + s.welchMargin(alpha, a, b)
}

// driftShare is the variance between whole runs, as a share of the variance between the launches of one.
// Disturbances outlast a launch, so two runs differ by more than their launches predict.
// The value was measured on a shared virtual machine. On a steady system both variances are small.
const driftShare = 0.3

// drift is how far apart two runs of an unchanged system may lie, however many launches they have.
func (s shift) drift(alpha float64) float64 {
	return s.welchMargin(alpha, driftShare*s.before.Variance, driftShare*s.after.Variance)
}

// welchMargin turns a variance from each side into a margin, with Welch's degrees of freedom.
func (s shift) welchMargin(alpha, a, b float64) float64 {
	if a+b < 1e-24 {
		return 0
	}
	freedom := (a + b) * (a + b) / (a*a/s.before.Freedom + b*b/s.after.Freedom)
	return stats.CriticalT(alpha, freedom) * math.Sqrt(a+b)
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
