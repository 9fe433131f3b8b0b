package trend

import (
	"math"
	"slices"

	"github.com/mpibench/mpibench/internal/base/stats"
)

const (
	// MinRun is the fewest results on each side of a shift. Fewer can be one bad night.
	MinRun = 3
	// MinChange is the least shift that is reported.
	MinChange = 0.05
	// falseAlarms is the chance of any false shift in a whole trend, under normal noise.
	falseAlarms = 0.02
)

// levels is a series of logarithms, to be cut into runs of one level each.
type levels struct {
	values []float64
	// These are prefix sums: of the values, of their squares, and of each value's launchVariance.
	sums, squares, variances []float64
	// alpha is this series' share of falseAlarms.
	alpha float64
}

// emptyLevels starts one of so many series.
func emptyLevels(series int) levels {
	return levels{sums: []float64{0}, squares: []float64{0}, variances: []float64{0}, alpha: falseAlarms / float64(series)}
}

// add appends a figure, as a ratio to the first, with the variance of its logarithm where that is known.
func (l *levels) add(ratio, variance float64) {
	i, v := len(l.values), math.Log(ratio)
	l.values = append(l.values, v)
	l.sums, l.squares = append(l.sums, l.sums[i]+v), append(l.squares, l.squares[i]+v*v)
	l.variances = append(l.variances, l.variances[i]+variance)
}

func newLevels(readings []Reading, series int) levels {
	l := emptyLevels(series)
	for _, r := range readings {
		l.add(r.Value()/readings[0].Value(), launchVariance(r.Values()))
	}
	return l
}

// launchVariance is the variance of a result's level, from its launches alone. It is 0 for one launch.
func launchVariance(launches []float64) float64 {
	for i, v := range launches {
		launches[i] = math.Log(v)
	}
	// Robust, since the level is a median, which one stalled launch does not move.
	deviation := stats.RobustDeviation(launches)
	return deviation * deviation / float64(len(launches))
}

// bounds returns the index at which each level begins, followed by the length of the series.
// It splits the series as far as it can, and then merges at the weakest cut until all that remain are significant.
// Splitting only while a cut is significant would miss a dip that later recovered.
func (l levels) bounds() []int {
	bounds := append(l.cut([]int{0}, 0, len(l.values)), len(l.values))
	weaknesses := make([]float64, len(bounds)) // 0 at both ends
	weigh := func(i int) {
		if i > 0 && i < len(bounds)-1 {
			weaknesses[i] = l.weakness(bounds[i-1], bounds[i], bounds[i+1])
		}
	}
	for i := range bounds {
		weigh(i)
	}
	for slices.Max(weaknesses) > 1 {
		i := slices.Index(weaknesses, slices.Max(weaknesses))
		bounds, weaknesses = slices.Delete(bounds, i, i+1), slices.Delete(weaknesses, i, i+1)
		for _, neighbour := range []int{i - 1, i} { // it may now fit better elsewhere
			if neighbour > 0 && neighbour < len(bounds)-1 {
				bounds[neighbour] = l.bestCut(bounds[neighbour-1], bounds[neighbour+1])
			}
		}
		for j := i - 2; j <= i+1; j++ {
			weigh(j)
		}
	}
	return bounds
}

func (l levels) cut(bounds []int, from, to int) []int {
	if to-from < 2*MinRun {
		return bounds
	}
	at := l.bestCut(from, to)
	return l.cut(append(l.cut(bounds, from, at), at), at, to)
}

func (l levels) bestCut(from, to int) int {
	residual := func(at int) float64 { return l.sumOfSquares(from, at) + l.sumOfSquares(at, to) }
	best := from + MinRun
	for at := best + 1; at <= to-MinRun; at++ {
		if residual(at) < residual(best) {
			best = at
		}
	}
	return best
}

func (l levels) mean(from, to int) float64 { return (l.sums[to] - l.sums[from]) / float64(to-from) }

// sumOfSquares is the sum of squares about the mean.
func (l levels) sumOfSquares(from, to int) float64 {
	return max(l.squares[to]-l.squares[from]-l.mean(from, to)*(l.sums[to]-l.sums[from]), 0)
}

// weakness is above 1 for a cut that is not significant, or smaller than MinChange. It is the p-value of a t-test
// between the two sides, divided by the level after Bonferroni's correction for every possible place of the cut.
func (l levels) weakness(from, at, to int) float64 {
	before, after := float64(at-from), float64(to-at)
	step := math.Abs(l.mean(at, to) - l.mean(from, at))
	// A few results can agree by luck. They cannot be steadier than their own launches allow.
	pooled := (l.sumOfSquares(from, at) + l.sumOfSquares(at, to)) / (before + after - 2)
	variance := max(pooled, (l.variances[to]-l.variances[from])/(before+after), 1e-12)
	t := step / math.Sqrt(variance*(1/before+1/after))
	p := stats.TwoSidedP(t, before+after-2)
	weakness := p * float64(len(l.values)-2*MinRun+1) / l.alpha
	if weakness > 1 {
		return 1 + weakness
	}
	if change := math.Abs(math.Expm1(l.median(at, to) - l.median(from, at))); change < MinChange {
		return 2 - change
	}
	return weakness
}

func (l levels) median(from, to int) float64 { return stats.Median(l.values[from:to]) }
