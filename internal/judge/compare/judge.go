package compare

import (
	"math"
	"slices"

	"github.com/mpibench/mpibench/internal/base/stats"
	"github.com/mpibench/mpibench/internal/judge/curves"
)

// window is neighbouring sizes of one trial that are tested together.
type window struct {
	trial *trial
	cells []cell
}

// judge gives every cell its verdict.
//
// Claims of a change share one error rate, by Bonferroni's inequality: an equal part for single sizes,
// for windows of sizes, and for whole curves. The windows are fixed beforehand, not chosen by the data.
// Claims of no change need no correction, since the verdict needs all of them to hold at once.
func judge(trials []*trial) {
	var sizes, windows, whole []window
	testedAlike := func(a, b cell) bool { return a.testable() == b.testable() && a.limit == b.limit }
	for _, t := range trials {
		for i := range t.cells {
			t.judgeAlone(&t.cells[i])
		}
		for _, run := range curves.Runs(t.cells, testedAlike) {
			if !run[0].testable() {
				continue
			}
			for i := range run {
				sizes = append(sizes, window{t, run[i : i+1]})
			}
			for width := 4; width < len(run); width *= 2 {
				for from := 0; from < len(run)-width/2; from += width / 2 {
					from := min(from, len(run)-width)
					windows = append(windows, window{t, run[from : from+width]})
				}
			}
			if len(run) > 1 {
				whole = append(whole, window{t, run})
			}
		}
	}
	families := slices.DeleteFunc([][]window{sizes, windows, whole}, func(f []window) bool { return len(f) == 0 })
	// The sizes of a curve drift together, so drift is corrected for the curves alone.
	perCurve := oneSide / float64(max(len(trials), 1))
	for _, family := range families {
		for _, w := range family {
			w.test(oneSide/float64(len(families)*len(family)), perCurve)
		}
	}
	adviseRepeats(trials, oneSide/float64(max(len(families)*len(sizes), 1)), perCurve)
}

func (c *cell) testable() bool { return !c.single() && !c.unlike }

// verdictOf names a rise (1) or a fall (-1) of the trial's figure.
func (t *trial) verdictOf(side int) Verdict {
	if (side > 0) == t.curve.Unit.HigherIsBetter() {
		return Improvement
	}
	return Regression
}

// judgeAlone finds a cell's interval, and what can be said without the other cells.
func (t *trial) judgeAlone(c *cell) {
	limit := boundsOf(c.limit)
	c.verdict = Inconclusive
	c.shift = shift{stats.Trim(c.before.logs), stats.Trim(c.after.logs), c.before.rounding + c.after.rounding}
	if !c.single() {
		margin := c.shift.margin(oneSide)
		c.estimate = c.shift.estimate()
		c.low, c.high = c.estimate-margin, c.estimate+margin
		if !c.unlike && limit.contain(c.low, c.high) {
			c.verdict = NoChange
		}
		return
	}
	// One launch is compared with the other side's median, and is a change only outside that median's interval.
	before, after := c.before.figure(), c.after.figure()
	c.estimate = math.Log(after.Value / before.Value)
	c.low, c.high = math.Log(after.Low/before.High)-c.shift.rounding, math.Log(after.High/before.Low)+c.shift.rounding
	switch side := limit.side(c.low, c.high); {
	case c.unlike:
	case side != 0:
		c.verdict = t.verdictOf(side)
	case limit.contain(c.estimate, c.estimate) || len(c.before.ids) == len(c.after.ids):
		// With one launch on each side, only the rounding of a printed figure can have passed the limit.
		c.verdict = NoChange
	}
}

// test claims a change that neither chance nor drift explains, and whose whole 95% interval lies beyond the limit.
// The claim covers the sizes that took part in the change, since a large change at some can carry a whole window.
func (w window) test(alpha, driftAlpha float64) {
	s, ok := pool(w.cells)
	if !ok {
		return
	}
	limit, estimate, margin := boundsOf(w.cells[0].limit), s.estimate(), s.margin(oneSide)
	side := limit.side(estimate-margin, estimate+margin)
	if side == 0 || math.Abs(estimate) <= math.Hypot(s.margin(alpha), s.drift(driftAlpha)) {
		return
	}
	for i := range w.cells {
		c := &w.cells[i]
		if limit.side(c.estimate, c.estimate) == side && (c.low*c.high > 0 || c.estimate/estimate > 0.5) {
			c.verdict = w.trial.verdictOf(side)
		}
	}
}

func (t *trial) slowdownRuledOut() bool {
	return !slices.ContainsFunc(t.cells, func(c cell) bool {
		limit, worst := boundsOf(c.limit), c.high
		if t.curve.Unit.HigherIsBetter() {
			worst = c.low
		}
		side := limit.side(worst, worst)
		return c.verdict == Inconclusive && (c.unlike || side != 0 && t.verdictOf(side) == Regression)
	})
}
