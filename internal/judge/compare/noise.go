package compare

import (
	"math"
	"slices"

	"github.com/mpibench/mpibench/internal/base/stats"
)

// shiftOf returns the mean change over neighbouring testable sizes, or false if no old result has them all.
func (t *trial) shiftOf(cells []cell) (shift, bool) {
	key := [2]int{cells[0].size, cells[len(cells)-1].size}
	if s, found := t.shifts[key]; found {
		return s, true
	}
	s, scatter, ok := t.ownShift(cells)
	if !ok {
		return s, false
	}
	// One size's stretches give a rough figure, and the sizes of a curve mostly drift together.
	s.drift.variance = max((s.drift.variance+t.usualDrift)/2, 0)
	if s.drift.freedom == 0 {
		s.drift.variance = 0
	}
	if scatter.variance > s.drift.variance {
		s.drift = scatter
	}
	if t.whole != nil {
		t.borrow(&s, key)
	}
	t.shifts[key] = s
	return s, true
}

// ownShift returns what some sizes show by themselves, and the scatter between old results if there are several.
func (t *trial) ownShift(cells []cell) (s shift, scatter spread, ok bool) {
	var contrasts []*contrast
	for i := range cells[0].contrasts {
		var sizes []*contrast
		for _, c := range cells {
			sizes = append(sizes, c.contrasts[i])
		}
		if !slices.Contains(sizes, nil) {
			contrasts = append(contrasts, average(sizes))
		}
	}
	switch {
	case len(contrasts) == 0 || len(contrasts) < leastHistory && contrasts[0].single():
		return s, scatter, false
	case len(contrasts) == 1:
		return contrasts[0].shift(t.interleaved), scatter, true
	}
	s, scatter = betweenRuns(contrasts)
	return s, scatter, true
}

// borrow gives one pair of hosts, which has few launches, at least the noise and the drift of the usual pair.
func (t *trial) borrow(s *shift, sizes [2]int) {
	usual, found := t.whole.usualPairs[sizes]
	if !found {
		usual = t.whole.usualPair(sizes)
		t.whole.usualPairs[sizes] = usual
	}
	s.noise = usual.noise.plus(spread{s.noise.variance - usual.noise.variance, s.noise.freedom})
	s.launches = max(s.launches, usual.launches)
	if usual.drift.variance > s.drift.variance {
		s.drift = usual.drift
	}
}

// usualPair returns the uncertainty of the median pair of hosts over some sizes. A pair has too few launches to trim,
// so in a mean over pairs, one odd launch would blur them all.
func (t *trial) usualPair(sizes [2]int) shift {
	within := func(of *trial) []cell {
		return slices.DeleteFunc(slices.Clone(of.cells), func(c cell) bool { return c.size < sizes[0] || c.size > sizes[1] })
	}
	usual, ok := t.shiftOf(within(t))
	if !ok || usual.noise.variance == 0 {
		return usual
	}
	var variances []float64
	for _, pair := range t.pairs {
		if cells := within(pair); len(cells) > 0 {
			own, _, _ := pair.ownShift(cells)
			variances = append(variances, own.noise.variance)
		}
	}
	// The median of estimated variances lies below their mean, by Wilson and Hilferty's factor, and is half as precise.
	pairs := float64(len(t.pairs))
	median := stats.Median(variances) / math.Pow(1-2/(9*max(usual.noise.freedom/pairs, 1)), 3)
	usual.noise.variance *= pairs
	if share := median / usual.noise.variance; share < 1 {
		usual.noise = spread{median, usual.noise.freedom / 2}
		usual.drift.variance *= share
	}
	return usual
}
