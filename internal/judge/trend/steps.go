package trend

import (
	"math"
	"slices"

	"github.com/montanaflynn/stats"
	"gonum.org/v1/gonum/stat/distuv"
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
	// Running totals, from 0: of the values, their squares, and each value's variance as its own launches put it.
	sums, squares, variances []float64
	// alpha is this series' share of falseAlarms.
	alpha float64
}

func newLevels(readings []Reading, series int) levels {
	l := levels{sums: []float64{0}, squares: []float64{0}, variances: []float64{0}, alpha: falseAlarms / float64(series)}
	for i, r := range readings {
		v := math.Log(r.Value() / readings[0].Value())
		l.values = append(l.values, v)
		l.sums, l.squares = append(l.sums, l.sums[i]+v), append(l.squares, l.squares[i]+v*v)
		l.variances = append(l.variances, l.variances[i]+launchVariance(r.Values()))
	}
	return l
}

// launchVariance is the variance of a result's level, from its launches alone. It is 0 for one launch.
func launchVariance(launches []float64) float64 {
	if len(launches) < 2 {
		return 0
	}
	for i, v := range launches {
		launches[i] = math.Log(v)
	}
	// Robust, since the level is a median, which one stalled launch does not move.
	deviation, _ := stats.MedianAbsoluteDeviation(launches)
	const toSigma = 1.4826
	return toSigma * deviation * toSigma * deviation / float64(len(launches))
}

// bounds returns where each level begins, and then the length. It cuts wherever it can, and then
// takes back the weakest cut until all that remain hold. Unlike cutting only while a cut holds,
// that finds a dip which later recovered.
func (l levels) bounds() []int {
	bounds := append(l.cut([]int{0}, 0, len(l.values)), len(l.values))
	doubts := make([]float64, len(bounds)) // 0 at both ends
	weigh := func(i int) {
		if i > 0 && i < len(bounds)-1 {
			doubts[i] = l.doubt(bounds[i-1], bounds[i], bounds[i+1])
		}
	}
	for i := range bounds {
		weigh(i)
	}
	for slices.Max(doubts) > 1 {
		i := slices.Index(doubts, slices.Max(doubts))
		bounds, doubts = slices.Delete(bounds, i, i+1), slices.Delete(doubts, i, i+1)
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
	best := from + MinRun
	for at := best + 1; at <= to-MinRun; at++ {
		if l.scatter(from, at)+l.scatter(at, to) < l.scatter(from, best)+l.scatter(best, to) {
			best = at
		}
	}
	return best
}

func (l levels) mean(from, to int) float64 { return (l.sums[to] - l.sums[from]) / float64(to-from) }

// scatter is the sum of squares about the mean.
func (l levels) scatter(from, to int) float64 {
	return max(l.squares[to]-l.squares[from]-l.mean(from, to)*(l.sums[to]-l.sums[from]), 0)
}

// doubt is above 1 for a cut that does not hold. It is the p-value of a t-test between the two sides,
// over what is allowed once every place that the cut could have taken is counted.
func (l levels) doubt(from, at, to int) float64 {
	before, after := float64(at-from), float64(to-at)
	step := math.Abs(l.mean(at, to) - l.mean(from, at))
	// A few results can agree by luck. They cannot be steadier than their own launches allow.
	variance := max((l.scatter(from, at)+l.scatter(at, to))/(before+after-2), (l.variances[to]-l.variances[from])/(before+after), 1e-12)
	t := step / math.Sqrt(variance*(1/before+1/after))
	p := 2 * distuv.StudentsT{Sigma: 1, Nu: before + after - 2}.Survival(t)
	doubt := p * float64(len(l.values)-2*MinRun+1) / l.alpha
	if doubt > 1 {
		return 1 + doubt
	}
	if change := math.Abs(math.Expm1(l.median(at, to) - l.median(from, at))); change < MinChange {
		return 2 - change
	}
	return doubt
}

func (l levels) median(from, to int) float64 {
	median, _ := stats.Median(l.values[from:to])
	return median
}
