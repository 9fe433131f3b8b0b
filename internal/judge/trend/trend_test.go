package trend

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/mpibench/mpibench/results"
)

// noise returns a logarithm's departure for one night, and for each of that night's launches.
type noise func(*rand.Rand) (night float64, launch func() float64)

func normal(nights, launches float64) noise {
	return func(r *rand.Rand) (float64, func() float64) {
		return nights * r.NormFloat64(), func() float64 { return launches * r.NormFloat64() }
	}
}

// twofold halves a share of the launches, or of the nights.
func twofold(nights, launches float64) noise {
	return func(r *rand.Rand) (float64, func() float64) {
		draw := func(share float64) float64 {
			if r.Float64() < share {
				return -math.Ln2
			}
			return 0.01 * r.NormFloat64()
		}
		return draw(nights), func() float64 { return draw(launches) }
	}
}

// nightly makes a bandwidth result of 10 sizes and 5 launches for each night. A night's noise is
// shared by its sizes if together is set.
func nightly(r *rand.Rand, nights int, n noise, together bool, level func(night, size int) float64) []*results.Result {
	var rs []*results.Result
	for night := range nights {
		result := &results.Result{Kind: results.KindRun, Started: time.Date(2025, 1, 1+night, 0, 0, 0, 0, time.UTC)}
		seed := r.Uint64()
		for size := 1; size <= 10; size++ {
			if !together {
				seed = r.Uint64()
			}
			offset, launch := n(rand.New(rand.NewPCG(seed, 0)))
			p := results.Point{Series: results.Series{Probe: "bandwidth", Path: "tcp", Unit: results.MBPerSecond}, Size: size}
			for range 5 {
				p.Samples = append(p.Samples, results.Sample{Reported: level(night, size) * math.Exp(offset+launch())})
			}
			result.Points = append(result.Points, p)
		}
		rs = append(rs, result)
	}
	return rs
}

func TestNoiseIsNotAShift(t *testing.T) {
	const trials = 100
	for name, n := range map[string]noise{
		"none": normal(0, 0), "quiet": normal(0.01, 0.01), "noisy nights": normal(0.2, 0.01), "noisy launches": normal(0, 0.3),
		"twofold launches": twofold(0, 0.3), "bad nights": twofold(0.1, 0),
	} {
		r := rand.New(rand.NewPCG(1, 2))
		alarms := 0
		for i := range trials {
			rs := nightly(r, 6+i%25, n, name == "twofold launches" || name == "bad nights", func(int, int) float64 { return 100 })
			alarms += min(len(Of(rs).Shifts), 1)
		}
		t.Logf("%s: %d of %d", name, alarms, trials)
		if alarms > trials/20 {
			t.Errorf("%s: %d of %d unchanged histories show a shift", name, alarms, trials)
		}
	}
}

func TestShiftsAreFoundWhereTheyHappened(t *testing.T) {
	const trials = 100
	for name, c := range map[string]struct {
		levels []float64 // each lasts 7 nights
		want   []int
	}{
		"step":       {[]float64{100, 90}, []int{7}},
		"dip":        {[]float64{100, 80, 100}, []int{7, 14}},
		"stairs":     {[]float64{100, 100, 80, 60}, []int{14, 21}},
		"negligible": {[]float64{100, 98}, nil},
	} {
		r := rand.New(rand.NewPCG(3, 4))
		right := 0
		for range trials {
			rs := nightly(r, 7*len(c.levels), normal(0.01, 0.01), false, func(night, _ int) float64 { return c.levels[night/7] })
			slices.Reverse(rs)
			var got []int
			for _, s := range Of(rs).Shifts {
				got = append(got, s.Source)
			}
			if slices.Equal(got, c.want) {
				right++
			}
		}
		t.Logf("%s: %d of %d", name, right, trials)
		if right < trials*9/10 {
			t.Errorf("%s: right in only %d of %d", name, right, trials)
		}
	}
}

func TestShiftNamesItsSizesAndItsDirection(t *testing.T) {
	rs := nightly(rand.New(rand.NewPCG(5, 6)), 6, normal(0, 0), false, func(night, size int) float64 {
		if night >= 3 && size >= 9 {
			return 75
		}
		return 100
	})
	shifts := Of(rs).Shifts
	if len(shifts) != 1 || len(shifts[0].Steps) != 2 {
		t.Fatalf("got %+v, want one shift at two sizes", shifts)
	}
	if s := shifts[0]; !s.Worse || s.Steps[0].Size != 9 || s.Since.Day() != 4 || math.Abs(s.Largest().Change()+0.25) > 1e-9 {
		t.Errorf("got %+v", s)
	}
	if short := Of(rs[:5]); short.Testable() != 0 || short.Shifts != nil {
		t.Errorf("five results gave %+v", short.Shifts)
	}
}
