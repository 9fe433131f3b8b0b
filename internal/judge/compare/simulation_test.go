package compare

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/mpibench/mpibench/results"
)

// machine makes results with the kinds of noise that real ones have. Spreads are standard deviations of logarithms.
type machine struct {
	launches, curves, sizes int
	// run is shared by all launches of a run, launch by all points of a launch, and point by nothing.
	run, launch, point float64
	// switches is the chance that the CPUs move closer or apart between launches, which triples every time.
	// The launches' cache-line times show it unless hidden is set.
	switches float64
	hidden   bool
	// stalls is the chance that a launch takes twice as long.
	stalls float64
}

// measure returns a run in which the time at each curve and size is multiplied by slowdown.
func (m machine) measure(random *rand.Rand, slowdown func(curve, size int) float64) *results.Result {
	r := &results.Result{Kind: results.KindRun, Complete: true}
	for curve := range m.curves {
		for size := range m.sizes {
			r.Points = append(r.Points, results.Point{Series: series(string(rune('a'+curve)), results.PathShm), Size: 8 << size})
		}
	}
	run, far := m.run*random.NormFloat64(), m.switches > 0 && random.IntN(2) == 0
	for id := range m.launches {
		far = far != (random.Float64() < m.switches)
		launch, level := results.Launch{ID: id}, 1.0
		if far {
			level = 3
		}
		if !m.hidden {
			launch.CacheLineNanoseconds = 60 * level * math.Exp(0.1*random.NormFloat64())
		}
		level *= math.Exp(run + m.launch*random.NormFloat64())
		if random.Float64() < m.stalls {
			level *= 2
		}
		r.Launches = append(r.Launches, launch)
		for i := range r.Points {
			value := level * slowdown(i/m.sizes, i%m.sizes) * math.Exp(m.point*random.NormFloat64())
			r.Points[i].Samples = append(r.Points[i].Samples, results.Sample{Launch: id, Reported: value})
		}
	}
	return r
}

func unchanged(int, int) float64 { return 1 }

// shares returns how often each verdict is given, from a fixed seed.
func (m machine) shares(t *testing.T, slowdown func(curve, size int) float64) map[Verdict]float64 {
	t.Helper()
	const trials = 200
	random, shares := rand.New(rand.NewPCG(1, 2)), map[Verdict]float64{}
	for range trials {
		shares[mustCompare(t, m.measure(random, unchanged), m.measure(random, slowdown)).Verdict] += 1.0 / trials
	}
	t.Logf("regression %.3f, improvement %.3f, no-change %.3f", shares[Regression], shares[Improvement], shares[NoChange])
	return shares
}

func TestFalseAlarms(t *testing.T) {
	for name, m := range map[string]machine{
		"noise at each point":      {launches: 10, curves: 4, sizes: 9, point: 0.3},
		"noise in each launch":     {launches: 10, curves: 4, sizes: 9, launch: 0.3, point: 0.02},
		"three launches":           {launches: 3, curves: 4, sizes: 9, launch: 0.3, point: 0.1},
		"two launches":             {launches: 2, curves: 4, sizes: 9, launch: 0.3, point: 0.1},
		"stalls":                   {launches: 10, curves: 4, sizes: 9, launch: 0.02, point: 0.02, stalls: 0.2},
		"drift between runs":       {launches: 10, curves: 4, sizes: 9, run: 0.06, launch: 0.11, point: 0.05},
		"drift and 40 launches":    {launches: 40, curves: 2, sizes: 4, run: 0.06, launch: 0.11, point: 0.05},
		"two levels, lasting":      {launches: 10, curves: 4, sizes: 9, launch: 0.1, point: 0.05, switches: 0.05},
		"two levels, not recorded": {launches: 5, curves: 4, sizes: 9, launch: 0.02, point: 0.02, switches: 0.5, hidden: true},
	} {
		t.Run(name, func(t *testing.T) {
			if shares := m.shares(t, unchanged); shares[Regression]+shares[Improvement] > 0.05 {
				t.Error("too many false alarms")
			}
		})
	}
}

func TestPower(t *testing.T) {
	everywhere := func(factor float64) func(int, int) float64 { return func(int, int) float64 { return factor } }
	atSizes := func(from, to int, factor float64) func(int, int) float64 {
		return func(curve, size int) float64 {
			if curve == 0 && size >= from && size <= to {
				return factor
			}
			return 1
		}
	}
	steady := machine{launches: 10, curves: 4, sizes: 9, launch: 0.01, point: 0.01}
	for name, c := range map[string]struct {
		machine
		slowdown func(int, int) float64
		want     Verdict
	}{
		"steady, unchanged":            {steady, unchanged, NoChange},
		"steady, 1% slower":            {steady, everywhere(1.01), NoChange},
		"steady, 10% slower":           {steady, everywhere(1.1), Regression},
		"steady, 10% faster":           {steady, everywhere(0.9), Improvement},
		"steady, one size 10% slower":  {steady, atSizes(4, 4, 1.1), Regression},
		"three launches, 15% slower":   {machine{launches: 3, curves: 4, sizes: 9, launch: 0.01, point: 0.02}, everywhere(1.15), Regression},
		"noisy, four sizes 30% slower": {machine{launches: 10, curves: 4, sizes: 9, launch: 0.02, point: 0.1}, atSizes(4, 7, 1.3), Regression},
		"noisy launches, 60% slower":   {machine{launches: 10, curves: 4, sizes: 9, launch: 0.1, point: 0.05}, everywhere(1.6), Regression},
		"two levels, 30% slower":       {machine{launches: 20, curves: 4, sizes: 9, launch: 0.03, point: 0.03, switches: 0.3}, everywhere(1.3), Regression},
		"noisy, unchanged":             {machine{launches: 3, curves: 4, sizes: 9, launch: 0.2, point: 0.05}, unchanged, Inconclusive},
	} {
		t.Run(name, func(t *testing.T) {
			if c.shares(t, c.slowdown)[c.want] < 0.9 {
				t.Errorf("too seldom %s", c.want)
			}
		})
	}
}

func TestAChangeAtTheThresholdIsSeldomRuledOut(t *testing.T) {
	m := machine{launches: 10, curves: 1, sizes: 1, launch: 0.01}
	if m.shares(t, func(int, int) float64 { return 1.051 })[NoChange] > 0.05 {
		t.Error("no-change is claimed too often")
	}
}

func TestTheAdvisedRepeatsSettleIt(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	open, settled := 0, 0
	for open < 50 {
		m := machine{launches: 5, curves: 2, sizes: 4, launch: 0.04, point: 0.03}
		c := mustCompare(t, m.measure(random, unchanged), m.measure(random, unchanged))
		if c.Verdict != Inconclusive {
			continue
		}
		open++
		m.launches = c.RepeatsNeeded
		if mustCompare(t, m.measure(random, unchanged), m.measure(random, unchanged)).Verdict == NoChange {
			settled++
		}
	}
	if t.Logf("%d of %d", settled, open); settled < 40 {
		t.Error("the advice settles too few")
	}
}

func TestSwappingTheSidesSwapsTheSign(t *testing.T) {
	random, m := rand.New(rand.NewPCG(5, 6)), machine{launches: 9, curves: 2, sizes: 5, launch: 0.1, point: 0.1}
	a, b := m.measure(random, unchanged), m.measure(random, unchanged)
	forth, back := mustCompare(t, a, b), mustCompare(t, b, a)
	for i, p := range forth.Curves[0].Points {
		q := back.Curves[0].Points[i]
		if product := (1 + *p.Low/100) * (1 + *q.High/100); math.Abs(product-1) > 1e-4 {
			t.Errorf("%s one way, and %s the other", p.Interval(), q.Interval())
		}
	}
}
