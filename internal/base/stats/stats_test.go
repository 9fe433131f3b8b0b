package stats

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestKnownValues(t *testing.T) {
	values := []float64{7, 1, 100, 3, 5, 2, 6, 4}
	original := slices.Clone(values)
	low, high := MedianInterval([]float64{9, 1, 2, 3, 4, 5, 6, 7, 8, 10})
	trimmed := Trim(values)
	for name, c := range map[string][2]float64{
		"Mean":             {Mean(values), 16},
		"Median":           {Median(values), 4.5},
		"Quantile 0":       {Quantile(values, 0), 1},
		"Quantile 0.5":     {Quantile(values, 0.5), 5},
		"Quantile 1":       {Quantile(values, 1), 100},
		"interval's low":   {low, 2},
		"interval's high":  {high, 9},
		"StandardError":    {StandardError([]float64{1, 3}), 1},
		"RobustDeviation":  {RobustDeviation(values), 2 * 1.4826},
		"trimmed mean":     {trimmed.Mean, 4.5},
		"trimmed variance": {trimmed.Variance / 8, 1}, // 30 in winsorized squares, over 6 * 5
		"trimmed freedom":  {trimmed.Freedom, 5},
		"CriticalZ":        {CriticalZ(0.025), 1.960},
		"CriticalT":        {CriticalT(0.025, 5), 2.571},
		"TwoSidedP":        {TwoSidedP(-2.571, 5), 0.05},
		"FisherP":          {FisherP(3, 4, 1, 4), 17.0 / 70},
	} {
		if got, want := c[0], c[1]; !(math.Abs(got-want) < 0.001) {
			t.Errorf("%s is %v, want %v", name, got, want)
		}
	}
	if !slices.Equal(values, original) {
		t.Errorf("the values were changed to %v", values)
	}
}

func TestTooFewValuesGiveZero(t *testing.T) {
	low, high := MedianInterval(nil)
	one := []float64{3}
	got := []float64{
		Mean(nil), Median(nil), Quantile([]float64{}, 0.5), low, high,
		StandardError(one), RobustDeviation(nil), Trim(nil).Mean, Trim(one).Variance,
	}
	if slices.ContainsFunc(got, func(v float64) bool { return v != 0 }) {
		t.Errorf("got %v, want only zeros", got)
	}
}

func TestMedianIntervalHoldsTheMedian(t *testing.T) {
	const trials = 1000
	random := rand.New(rand.NewPCG(1, 2))
	for _, n := range []int{6, 10, 25} {
		held := 0
		for range trials {
			values := make([]float64, n)
			for i := range values {
				values[i] = random.ExpFloat64()
			}
			if low, high := MedianInterval(values); low <= math.Ln2 && math.Ln2 <= high {
				held++
			}
		}
		if held < 0.94*trials || held > 0.99*trials {
			t.Errorf("%d values: %d of %d intervals held the median, want a little over 95%%", n, held, trials)
		}
	}
}
