package timeline

import (
	"cmp"
	"slices"
	"time"
)

// crossing is a message from one clock to another. Each of its times is on the clock of that end.
type crossing struct {
	from, to      *clock
	sent, arrived time.Duration
}

// tightestCrossings returns the messages that would be the first to run backwards, whatever the clocks' offsets and
// drifts.
func (t *Timeline) tightestCrossings(clockOf []*clock) []crossing {
	type link struct{ from, to *clock }
	var links []link
	byLink := map[link][]crossing{}
	for _, a := range t.Arrows {
		l := link{clockOf[a.From.Rank], clockOf[a.To.Rank]}
		if l.from == l.to {
			continue
		}
		if byLink[l] == nil {
			links = append(links, l)
		}
		byLink[l] = append(byLink[l], crossing{l.from, l.to, t.At(a.From).Began, t.At(a.To).Arrival()})
	}
	var tightest []crossing
	for _, l := range links {
		tightest = append(tightest, lowerHull(byLink[l])...)
	}
	return tightest
}

// lowerHull keeps the corners of the lower convex hull of arrival against sending. It overwrites its argument.
func lowerHull(all []crossing) []crossing {
	slices.SortFunc(all, func(a, b crossing) int {
		return cmp.Or(cmp.Compare(a.sent, b.sent), cmp.Compare(a.arrived, b.arrived))
	})
	turnsUp := func(a, b, c crossing) bool {
		return float64(b.sent-a.sent)*float64(c.arrived-a.arrived) > float64(b.arrived-a.arrived)*float64(c.sent-a.sent)
	}
	hull := all[:0]
	for _, next := range all {
		for len(hull) >= 2 && !turnsUp(hull[len(hull)-2], hull[len(hull)-1], next) {
			hull = hull[:len(hull)-1]
		}
		hull = append(hull, next)
	}
	return hull
}

// keepCausal moves the clocks within the bounds of their comparisons, until no message arrives before it was sent.
// One can seem to where it was faster than those that compared the clocks. If it finds no such moves, it makes none.
//
// It minimises the sum of the squares of earliness, by accelerated projected descent (Beck and Teboulle, "A fast
// iterative shrinkage-thresholding algorithm", 2009). Plain descent is too slow where all messages come in one burst.
func keepCausal(clocks []*clock, crossings []crossing) {
	// Where no moves would do, only these limits end the search. They allow it a few seconds.
	const mostSteps, mostWork = 200_000, 200_000_000
	for _, c := range crossings {
		c.from.crossings++
		c.to.crossings++
	}
	for step := range min(mostSteps, mostWork/(len(crossings)+len(clocks))) {
		if !pull(crossings) {
			return
		}
		for _, c := range clocks {
			c.descend(float64(step) / float64(step+3))
		}
	}
	for _, c := range clocks {
		c.moves = [2]float64{}
	}
}

// descent is a clock's part in the search for its moves.
type descent struct {
	crossings int
	// pulls are how far its messages ask each move to change. Reached is where the last step led, before momentum.
	pulls, reached [2]float64
}

// pull lets each message that runs backwards, or nearly, pull on its two clocks. It reports whether any does run so.
func pull(crossings []crossing) (anyBackward bool) {
	// Aiming beyond the least that will do ends the search sooner.
	const rounding, aim = 4 * time.Nanosecond, 40 * time.Nanosecond
	for _, c := range crossings {
		earliness := c.from.corrected(c.sent) - c.to.corrected(c.arrived)
		if earliness > -aim {
			c.from.pullAt(c.sent, -earliness-aim)
			c.to.pullAt(c.arrived, earliness+aim)
		}
		anyBackward = anyBackward || earliness > -rounding
	}
	return anyBackward
}

func (c *clock) pullAt(local, by time.Duration) {
	progress := c.progress(local)
	c.pulls[0] += float64(by) * (1 - progress)
	c.pulls[1] += float64(by) * progress
}

// descend follows the pulls by a step that cannot overshoot, and then adds momentum.
func (c *clock) descend(momentum float64) {
	for i, comparison := range [2]Offset{c.before, c.after} {
		bound := float64(max(comparison.uncertainty(), 0))
		reached := min(max(c.moves[i]+c.pulls[i]/float64(max(2*c.crossings, 1)), -bound), bound)
		c.moves[i] = reached + momentum*(reached-c.reached[i])
		c.reached[i], c.pulls[i] = reached, 0
	}
}
