package compare

import (
	"slices"

	"github.com/mpibench/mpibench/internal/base/stats"
)

// contrast is the difference between one old result and the new, as the logarithm of a ratio. It keeps each launch's
// part in its error, so that contrasts can be averaged over sizes, and launches gathered in pairs or in time.
type contrast struct {
	// old names the old result, in the contrast of one size.
	old      string
	estimate float64
	// rounding is the error in another tool's printed figures, which more launches would not remove.
	rounding      float64
	before, after influence
}

// influence is how one side's launches bear on a mean.
type influence struct {
	parts   []part // by rising turn
	freedom float64
}

// part is one launch's weight in a mean, and its part in that mean's error.
type part struct {
	turn          int
	weight, error float64
}

// contrastOf takes the difference of trimmed means in each stratum, and their weighted mean. With one stratum
// that is Yuen's test. It returns nil for no strata.
func contrastOf(strata []stratum, rounding float64) *contrast {
	if len(strata) == 0 {
		return nil
	}
	c, total := &contrast{rounding: rounding}, 0.0
	for _, s := range strata {
		total += s.weight()
	}
	for _, s := range strata {
		share := s.weight() / total
		c.estimate += share * (c.after.add(s.after, share) - c.before.add(s.before, share))
	}
	c.before.parts, c.after.parts = byTurn(c.before.parts), byTurn(c.after.parts)
	return c
}

// add gives a share of the weight to a stratum's samples, and returns their trimmed mean.
func (f *influence) add(samples []sample, share float64) float64 {
	logs := make([]float64, len(samples))
	for i, s := range samples {
		logs[i] = s.log
	}
	trimmed := stats.Trim(logs)
	for i, s := range samples {
		f.parts = append(f.parts, part{s.turn, share / float64(len(samples)), share * trimmed.Errors[i]})
	}
	f.freedom += trimmed.Freedom
	return trimmed.Mean
}

// byTurn sorts parts, and adds up those of one launch.
func byTurn(parts []part) []part {
	slices.SortStableFunc(parts, func(a, b part) int { return a.turn - b.turn })
	merged := parts[:0]
	for _, p := range parts {
		if last := len(merged) - 1; last >= 0 && merged[last].turn == p.turn {
			merged[last].weight += p.weight
			merged[last].error += p.error
		} else {
			merged = append(merged, p)
		}
	}
	return merged
}

// average returns the mean of contrasts at several sizes. Noise that moves a launch's points together counts once.
func average(contrasts []*contrast) *contrast {
	if len(contrasts) == 1 {
		return contrasts[0]
	}
	mean, share := new(contrast), 1/float64(len(contrasts))
	for _, c := range contrasts {
		mean.estimate += share * c.estimate
		mean.rounding += share * c.rounding
		mean.before.blend(c.before, share)
		mean.after.blend(c.after, share)
	}
	mean.before.parts, mean.after.parts = byTurn(mean.before.parts), byTurn(mean.after.parts)
	return mean
}

func (f *influence) blend(other influence, share float64) {
	for _, p := range other.parts {
		f.parts = append(f.parts, part{p.turn, share * p.weight, share * p.error})
	}
	f.freedom += share * other.freedom
}

// single reports whether a side has only one launch, and so shows no noise.
func (c *contrast) single() bool { return c.before.freedom == 0 || c.after.freedom == 0 }

// spread is the variance of a mean that independent launches would give.
func (f influence) spread() spread {
	s := spread{freedom: f.freedom}
	for _, p := range f.parts {
		s.variance += p.error * p.error
	}
	return s
}

// paired is the variance of a contrast whose launches took turns. Whatever moved both of a turn cancels.
func (c *contrast) paired() spread {
	var difference influence
	difference.blend(c.before, -1)
	difference.blend(c.after, 1)
	return influence{byTurn(difference.parts), min(c.before.freedom, c.after.freedom)}.spread()
}

// A run is cut into stretches to show its drift. It takes two launches for each of the fewest, and four for each more.
const fewestStretches, mostStretches = 4, 8

// stretches returns how many a run is cut into, or 0 if it is too short to show drift.
func (f influence) stretches() int {
	if len(f.parts) < 2*fewestStretches || f.freedom == 0 {
		return 0
	}
	return min(max(len(f.parts)/4, fewestStretches), mostStretches)
}

// chanceDrift is about the drift that a steady run shows once in twenty times: the variance of one stretch's mean.
func (f influence) chanceDrift() float64 { return float64(f.stretches()) * f.spread().variance }

// drift is the variance between a run's stretches, beyond what its launches explain. By chance it may be negative.
// A whole run is taken to lie as far from the next as its stretches do from each other, so it is not scaled down.
func (f influence) drift() spread {
	n, stretches := len(f.parts), f.stretches()
	if stretches == 0 {
		return spread{}
	}
	var between, concentration float64
	for i := range stretches {
		var stretch part
		for _, p := range f.parts[i*n/stretches : (i+1)*n/stretches] {
			stretch.weight += p.weight
			stretch.error += p.error
		}
		between += stretch.error * stretch.error / stretch.weight
		concentration += stretch.weight * stretch.weight
	}
	freedom := float64(stretches - 1)
	return spread{(between - freedom*f.spread().variance) / (1 - concentration), freedom}
}
