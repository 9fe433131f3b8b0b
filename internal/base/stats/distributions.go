package stats

import (
	"math"
	"sync"

	"gonum.org/v1/gonum/stat/combin"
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

// FisherP is the one-sided p-value of Fisher's exact test: the chance that a sample of n has this many hits or more,
// if the hits of both samples fall at random.
func FisherP(hits, n, otherHits, otherN int) (p float64) {
	ways := func(n, k int) float64 { return combin.LogGeneralizedBinomial(float64(n), float64(k)) }
	all := hits + otherHits
	for k := hits; k <= min(all, n); k++ {
		p += math.Exp(ways(n, k) + ways(otherN, all-k) - ways(n+otherN, all))
	}
	return p
}
