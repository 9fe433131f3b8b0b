package compare

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/mpibench/mpibench/internal/base/stats"
	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/internal/judge/curves"
	"github.com/mpibench/mpibench/results"
)

// A cause is a pattern that widens an interval as noise does, but may be a real slowdown.
type cause struct {
	// find returns how large the pattern is in a cell, or 0 if it is absent, and words it.
	find                  func(t *trial, c *cell) (size float64, detail string)
	code, summary, advice string
}

var causes = []cause{
	{
		find: splitHistory, code: "history-split", summary: "The earlier results lie on two levels",
		advice: "If that is a change which you accept, move the results from before it out of the folder. " +
			"Otherwise compare with one of those.",
	},
	{
		find: slowLaunches, code: "slow-launches", summary: "Slow launches have become more common",
		advice: "Measure again on idle hosts. If it recurs, the system has become slow some of the time.",
	},
}

// explainOpen warns of each cause that the inconclusive figures show, with its largest example.
func (c *Comparison) explainOpen(trials []*trial) {
	for _, each := range causes {
		points, largest, example := 0, 0.0, ""
		for _, t := range trials {
			for i := range t.cells {
				at := &t.cells[i]
				if t.aspect != figures || t.whole != nil || at.verdict != Inconclusive || !at.testable() {
					continue
				}
				size, detail := each.find(t, at)
				if size > 0 {
					points++
				}
				if size > largest {
					largest, example = size, t.nameOf(at)+": "+detail
				}
			}
		}
		if points > 0 {
			c.explained = true
			message := fmt.Sprintf("%s, at %s. %s.", each.summary, units.Count(points, "inconclusive point"), example)
			c.warn(results.SeverityWarn, each.code, message, each.advice)
		}
	}
}

func (t *trial) nameOf(c *cell) string {
	if !curves.HasSize(t.curve.Probe, c.size) {
		return t.curve.Title()
	}
	return t.curve.Title() + ", " + units.Bytes(c.size)
}

// splitHistory finds earlier results that fall in two groups. The gap between them must pass the limit, the noise of
// one comparison, and twice the span of either group.
func splitHistory(t *trial, c *cell) (gap float64, detail string) {
	newestFirst := slices.DeleteFunc(slices.Clone(c.contrasts), func(each *contrast) bool { return each == nil })
	sorted := slices.SortedFunc(slices.Values(newestFirst), func(a, b *contrast) int {
		return cmp.Compare(a.estimate, b.estimate)
	})
	span := func(group []*contrast) float64 { return group[len(group)-1].estimate - group[0].estimate }
	at := 0
	for i := 1; i < len(sorted); i++ {
		if step := span(sorted[i-1 : i+1]); step > gap {
			at, gap = i, step
		}
	}
	if at == 0 {
		return 0, ""
	}
	groups := [2][]*contrast{sorted[:at], sorted[at:]}
	noise := max(sorted[at-1].shift(false).margin(t.alpha), sorted[at].shift(false).margin(t.alpha))
	if gap <= max(boundsOf(c.limit).high, noise, 2*span(groups[0]), 2*span(groups[1])) {
		return 0, ""
	}
	against := func(group []*contrast) string {
		inGroup := func(each *contrast) bool { return slices.Contains(group, each) }
		newest := newestFirst[slices.IndexFunc(newestFirst, inGroup)]
		change := Percent(percent(group[len(group)/2].estimate))
		if len(group) == 1 {
			return change + " against " + newest.old
		}
		return fmt.Sprintf("%s against %s and %s", change, newest.old, units.Count(len(group)-1, "older result"))
	}
	return gap, against(groups[0]) + ", but " + against(groups[1])
}

// slowLaunches finds that significantly more new launches than old ones take a quarter longer than the old median under
// like conditions, while others do not. It is no regression by itself, since a spell of other work looks the same.
func slowLaunches(t *trial, c *cell) (excess float64, detail string) {
	const muchSlower, significant = 1.25, 0.01
	worse := 1.0
	if t.curve.HigherIsBetter() {
		worse = -1
	}
	var slowdowns [2][]float64 // the old side's, and then the new side's
	var launches [2]int
	for _, s := range c.strata {
		usual := math.Log(stats.Median(comparedValues(s.before)))
		for side, samples := range [2][]sample{s.before, s.after} {
			launches[side] += len(samples)
			for _, one := range samples {
				if slowdown := worse * (one.log - usual); slowdown > math.Log(muchSlower) {
					slowdowns[side] = append(slowdowns[side], slowdown)
				}
			}
		}
	}
	old, now := len(slowdowns[0]), len(slowdowns[1])
	if 8*now > 7*launches[1] || stats.FisherP(now, launches[1], old, launches[0]) > significant {
		return 0, ""
	}
	median := stats.Median(slowdowns[1])
	return float64(now) * median, fmt.Sprintf("%d of %d new launches took about %s times as long as usual, "+
		"where %d of %d old ones were slow", now, launches[1], units.Digits(math.Exp(median), 2), old, launches[0])
}
