package stats

import (
	"math"
	"sync"

	"gonum.org/v1/gonum/stat/distuv"
)

// CriticalZ returns the value that a standard normal variable exceeds with probability alpha.
func CriticalZ(alpha float64) float64 { return -distuv.UnitNormal.Quantile(alpha) }

// criticalTs caches CriticalT, since finding one value costs more than the rest of a t-test.
var criticalTs sync.Map

// CriticalT returns the value that Student's t exceeds with probability alpha.
// It rounds the degrees of freedom down by at most 3%, which errs on the safe side.
func CriticalT(alpha, freedom float64) float64 {
	fraction, exponent := math.Frexp(freedom + 1e-9)
	freedom = math.Ldexp(math.Floor(fraction*64)/64, exponent)
	key := [2]float64{alpha, freedom}
	cached, _ := criticalTs.Load(key)
	t, found := cached.(float64)
	if !found {
		t = -distuv.StudentsT{Sigma: 1, Nu: freedom}.Quantile(alpha)
		criticalTs.Store(key, t)
	}
	return t
}

// TwoSidedP returns the probability that Student's t lies further from 0 than t does.
func TwoSidedP(t, freedom float64) float64 {
	return 2 * distuv.StudentsT{Sigma: 1, Nu: freedom}.Survival(math.Abs(t))
}
