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

// The kinds of window. Those of single pairs of hosts follow, in the same order.
const (
	oneSize = iota
	someSizes
	allSizes
	windowKinds
)

// judge gives every cell its verdict, with the error rate alpha on each side.
//
// Claims of a change share that rate, by Bonferroni's inequality: an equal part for each kind of window.
// The windows are fixed beforehand, not chosen by the data.
// Claims of no change need no correction, since the verdict needs all of them to hold at once.
func judge(trials []*trial, alpha float64) {
	families := make([][]window, 2*windowKinds)
	for _, t := range trials {
		t.prepare(alpha)
		if t.whole == nil {
			t.addWindows(families)
		} else {
			t.addWindows(families[windowKinds:])
		}
	}
	families = slices.DeleteFunc(families, func(f []window) bool { return len(f) == 0 })
	strictest := alpha
	for _, family := range families {
		strict := alpha / float64(len(families)*len(family))
		strictest = min(strictest, strict)
		for _, w := range family {
			w.test(strict)
		}
	}
	for _, t := range trials {
		t.dropUnprovenRanges()
		t.cells = slices.DeleteFunc(t.cells, func(c cell) bool { return c.rough && c.verdict == Inconclusive })
	}
	adviseRepeats(trials, alpha, strictest)
}

// prepare finds the curve's usual drift, and judges the cells that no test can.
func (t *trial) prepare(alpha float64) {
	var drifts []float64
	for i := range t.cells {
		c := &t.cells[i]
		c.verdict = Inconclusive
		if !c.testable() {
			t.judgeWithoutInterval(c)
		} else if s, _, ok := t.ownShift(t.cells[i : i+1]); ok {
			drifts = append(drifts, s.drift.variance)
		}
	}
	t.alpha, t.usualDrift = alpha, max(stats.Median(drifts), 0)
	t.shifts, t.usualPairs = map[[2]int]shift{}, map[[2]int]shift{}
}

// judgeWithoutInterval compares one launch with the other side's median. It is a change only outside that
// median's interval.
func (t *trial) judgeWithoutInterval(c *cell) {
	before, after := comparedValues(c.before), comparedValues(c.after)
	c.estimate = math.Log(stats.Median(after) / stats.Median(before))
	if c.unlike() {
		return
	}
	rounding := c.contrasts[slices.IndexFunc(c.contrasts, func(each *contrast) bool { return each != nil })].rounding
	oldLow, oldHigh := stats.MedianInterval(before)
	newLow, newHigh := stats.MedianInterval(after)
	c.low, c.high = math.Log(newLow/oldHigh)-rounding, math.Log(newHigh/oldLow)+rounding
	limit := boundsOf(c.limit)
	if side := limit.side(c.low, c.high); side != 0 {
		c.verdict = t.verdictOf(side)
	} else if limit.contain(c.estimate, c.estimate) || len(before) == len(after) {
		// With one launch on each side, only the rounding of a printed figure can have passed the limit.
		c.verdict = NoChange
	}
}

func testedAlike(a, b cell) bool {
	return a.single == b.single && a.unlike() == b.unlike() && a.limit == b.limit && a.proof == b.proof
}

func (t *trial) addWindows(byKind [][]window) {
	for _, run := range curves.Runs(t.cells, testedAlike) {
		if !run[0].testable() {
			continue
		}
		for i := range run {
			byKind[oneSize] = append(byKind[oneSize], window{t, run[i : i+1]})
		}
		for width := 4; width < len(run); width *= 2 {
			for from := 0; from < len(run)-width/2; from += width / 2 {
				from := min(from, len(run)-width)
				byKind[someSizes] = append(byKind[someSizes], window{t, run[from : from+width]})
			}
		}
		if len(run) > 1 {
			byKind[allSizes] = append(byKind[allSizes], window{t, run})
		}
	}
}

// verdictOf names a rise (1) or a fall (-1) of the trial's figure.
func (t *trial) verdictOf(side int) Verdict {
	if (side > 0) == t.curve.HigherIsBetter() {
		return Improvement
	}
	return Regression
}

// verdictFor returns what an interval says, by a cell's limits.
func (t *trial) verdictFor(c *cell, low, high float64) Verdict {
	if side := boundsOf(c.proof).side(low, high); side != 0 {
		return t.verdictOf(side)
	}
	if boundsOf(c.limit).contain(low, high) {
		return NoChange
	}
	return Inconclusive
}

// test judges one size by its interval. Of several it only claims a change, for the sizes that took part in it,
// since a large change at some can carry a whole window.
func (w window) test(strict float64) {
	s, ok := w.trial.shiftOf(w.cells)
	if !ok {
		return
	}
	low, high := s.interval(w.trial.alpha, strict)
	if c := &w.cells[0]; len(w.cells) == 1 {
		c.shift, c.estimate, c.low, c.high = s, s.estimate, low, high
		c.alone = w.trial.verdictFor(c, low, high)
		c.verdict = c.alone
		return
	}
	proof := boundsOf(w.cells[0].proof)
	side := proof.side(low, high)
	for i := range w.cells {
		c := &w.cells[i]
		stoodOut := math.Abs(c.estimate) > c.shift.margin(w.trial.alpha) || c.estimate/s.estimate > 0.5
		if side != 0 && proof.side(c.estimate, c.estimate) == side && stoodOut {
			c.verdict = w.trial.verdictOf(side)
		}
	}
}

// runs returns the neighbouring cells that have one verdict by the same rules.
func (t *trial) runs() [][]cell {
	return curves.Runs(t.cells, func(a, b cell) bool {
		return a.verdict == b.verdict && (testedAlike(a, b) || a.verdict == NoChange && a.single == b.single)
	})
}

// intervalOf returns the mean change over testable cells, and its interval. It is false unless that interval gives
// the cells' own verdict.
func (t *trial) intervalOf(cells []cell) (estimate, low, high float64, agrees bool) {
	if c := cells[0]; len(cells) == 1 {
		return c.estimate, c.low, c.high, c.verdict == c.alone
	}
	s, ok := t.shiftOf(cells)
	low, high = s.interval(t.alpha, t.alpha)
	return s.estimate, low, high, ok && t.verdictFor(&cells[0], low, high) == cells[0].verdict
}

// dropUnprovenRanges takes back what windows have claimed, where the sizes that took part do not bear it out together.
func (t *trial) dropUnprovenRanges() {
	for _, run := range t.runs() {
		if !run[0].testable() || !run[0].verdict.isChange() {
			continue
		}
		if _, _, _, agrees := t.intervalOf(run); !agrees {
			for i := range run {
				run[i].verdict = run[i].alone
			}
		}
	}
}

// worstSlowdown returns the largest slowdown within a cell's interval, in percent. It is negative for a gain.
func (t *trial) worstSlowdown(c *cell) float64 {
	if t.curve.HigherIsBetter() {
		return -percent(c.low)
	}
	return percent(c.high)
}

// slowdownRuledOut reports whether the trial has neither a regression nor room for one.
func (t *trial) slowdownRuledOut() bool {
	return !slices.ContainsFunc(t.cells, func(c cell) bool {
		return c.verdict == Regression || c.verdict == Inconclusive && (c.unlike() || t.worstSlowdown(&c) > c.limit)
	})
}
