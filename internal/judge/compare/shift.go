package compare

import (
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// oneSide is the error rate on each side of a 95% interval.
const oneSide = 0.025

// summary is the centre and the spread of one side's launches, which are logarithms.
type summary struct {
	mean float64
	// variance is scaled so that, divided by the number of launches, it is the variance of the mean.
	variance float64
	launches int
	freedom  float64
}

// summarise trims one launch in eight from each end, as in Yuen's test, so that one stalled launch
// neither moves the centre nor hides a change. With fewer than eight the test is Welch's.
func summarise(logs []float64) summary {
	sorted := slices.Sorted(slices.Values(logs))
	n, trimmed := len(sorted), len(sorted)/8
	s := summary{mean: stat.Mean(sorted[trimmed:n-trimmed], nil), launches: n, freedom: float64(n - 2*trimmed - 1)}
	if n < 2 {
		return s
	}
	for i := range trimmed {
		sorted[i], sorted[n-1-i] = sorted[trimmed], sorted[n-1-trimmed]
	}
	s.variance = stat.Variance(sorted, nil) * float64(n-1) * float64(n) / (s.freedom * (s.freedom + 1))
	return s
}

// shift is the change from old to new launches, as the logarithm of a ratio.
type shift struct {
	before, after summary
	// slack is error that more launches would not remove: the rounding of a printed figure.
	slack float64
}

func (s shift) estimate() float64 { return s.after.mean - s.before.mean }

// margin is how far the truth may lie to one side of the estimate, at an error rate.
func (s shift) margin(alpha float64) float64 {
	a, b := s.before.variance/float64(s.before.launches), s.after.variance/float64(s.after.launches)
	return s.slack + s.spread(alpha, a, b)
}

// driftShare is the variance of whole runs, as a share of the variance of the launches within one.
// What disturbs launches also lasts, so two runs differ by more than their launches predict.
// This much was measured on a shared virtual machine. On a steady system both variances are small.
const driftShare = 0.3

// drift is how far apart two runs of an unchanged system may lie, however many launches they have.
func (s shift) drift(alpha float64) float64 {
	return s.spread(alpha, driftShare*s.before.variance, driftShare*s.after.variance)
}

// spread turns a variance from each side into a margin, with Welch's degrees of freedom.
func (s shift) spread(alpha, a, b float64) float64 {
	if a+b < 1e-24 {
		return 0
	}
	freedom := (a + b) * (a + b) / (a*a/s.before.freedom + b*b/s.after.freedom)
	return quantile(alpha, freedom) * math.Sqrt(a+b)
}

// quantiles remembers values of Student's t, since finding one costs more than the rest of a test.
var quantiles sync.Map

// quantile returns the t that is exceeded at the rate alpha. It rounds the freedom down, which errs on the safe side.
func quantile(alpha, freedom float64) float64 {
	fraction, exponent := math.Frexp(freedom + 1e-9)
	key := [2]float64{alpha, math.Ldexp(math.Floor(fraction*64)/64, exponent)}
	known, _ := quantiles.Load(key)
	t, ok := known.(float64)
	if !ok {
		t = -distuv.StudentsT{Sigma: 1, Nu: key[1]}.Quantile(alpha)
		quantiles.Store(key, t)
	}
	return t
}

// bounds are the logarithms of a fall and of a rise by some percentage.
type bounds struct{ low, high float64 }

func boundsOf(percent float64) bounds {
	return bounds{math.Log1p(-percent / 100), math.Log1p(percent / 100)}
}

// side is 1 for an interval wholly above the bounds, -1 for one wholly below, and otherwise 0.
func (b bounds) side(low, high float64) int {
	const rounding = 1e-12
	switch {
	case low > b.high+rounding:
		return 1
	case high < b.low-rounding:
		return -1
	}
	return 0
}

func (b bounds) hold(low, high float64) bool { return b.side(low, low) == 0 && b.side(high, high) == 0 }

// percent turns a logarithm into a change. It is capped, since two launches can give an interval that JSON cannot hold.
func percent(log float64) float64 { return math.Round(math.Expm1(min(log, 20))*1e6) / 1e4 }
