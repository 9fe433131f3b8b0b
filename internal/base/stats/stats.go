// Package stats holds all of mpibench's statistics, over montanaflynn/stats and gonum's distributions.
// No function changes its arguments, and each returns 0 where there are too few values.
package stats

import (
	"cmp"
	"math"
	"slices"

	"github.com/montanaflynn/stats"
	"gonum.org/v1/gonum/stat/distuv"
)

// orZero drops the library's error, which for these calls means too few values.
func orZero(value float64, err error) float64 {
	if err != nil {
		return 0
	}
	return value
}

// Mean returns the arithmetic mean.
func Mean(values []float64) float64 { return orZero(stats.Mean(values)) }

// Median returns the middle value, or the mean of the two middle ones.
func Median(values []float64) float64 { return orZero(stats.Median(values)) }

// InterquartileMean returns the mean of the middle half. Outliers leave it alone, as they do the median,
// but where values lie on two levels it does not jump from one to the other.
func InterquartileMean(values []float64) float64 { return orZero(stats.TrimmedMean(values, 0.25)) }

// Quantile returns the value whose rank is nearest to q, from 0 for the least to 1 for the greatest.
// Unlike Median, it always returns one of the values: at 0.5, the higher of two middle ones.
func Quantile[T cmp.Ordered](values []T, q float64) T {
	if len(values) == 0 {
		var zero T
		return zero
	}
	sorted := slices.Clone(values)
	slices.Sort(sorted)
	return sorted[int(q*float64(len(values)-1)+0.5)]
}

// MedianInterval returns the sign test's 95% confidence interval for the median.
// Fewer than six values give no such interval, and it then returns the least and the greatest.
func MedianInterval(values []float64) (low, high float64) {
	if len(values) == 0 {
		return 0, 0
	}
	coin := distuv.Binomial{N: float64(len(values)), P: 0.5}
	outside := 0
	for coin.CDF(float64(outside+1)) <= 0.025 {
		outside++
	}
	sorted := slices.Sorted(slices.Values(values))
	return sorted[outside], sorted[len(sorted)-1-outside]
}

// StandardError returns the standard error of the mean.
func StandardError(values []float64) float64 { return orZero(stats.SEM(values)) }

// RobustDeviation estimates the standard deviation of normal values from their median absolute
// deviation, so that a few outliers do not inflate it.
func RobustDeviation(values []float64) float64 {
	const deviationsPerMAD = 1.4826
	return deviationsPerMAD * orZero(stats.MedianAbsoluteDeviation(values))
}

// Trimmed summarises one sample for Yuen's t-test.
type Trimmed struct {
	Mean float64
	// Variance is scaled so that Variance/N is the variance of Mean.
	Variance float64
	// N counts the values before trimming.
	N int
	// Freedom is the degrees of freedom of Variance.
	Freedom float64
	// Errors holds each value's part in the error of Mean. Their squares add up to Variance/N.
	Errors []float64
}

// Trim leaves out one value in eight at each end, so that a rare outlier neither moves the mean nor
// inflates the variance. With fewer than eight values nothing is left out, and the test is Welch's.
func Trim(values []float64) Trimmed {
	const share = 1.0 / 8
	n := float64(len(values))
	kept := n - 2*float64(int(n*share))
	t := Trimmed{Mean: orZero(stats.TrimmedMean(values, share)), N: len(values), Freedom: kept - 1}
	t.Errors = make([]float64, len(values))
	if len(values) >= 2 {
		winsorized, _ := stats.Winsorize(values, share) // fails only for no values
		t.Variance = orZero(stats.SampleVariance(winsorized)) * n * (n - 1) / (kept * (kept - 1))
		centre := Mean(winsorized)
		for i, v := range winsorized {
			t.Errors[i] = (v - centre) / math.Sqrt(kept*(kept-1))
		}
	}
	return t
}
