package compare

import (
	"fmt"
	"slices"

	"github.com/mpibench/mpibench/internal/base/stats"
	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/results"
)

// conditions counts what became of the samples of one path.
type conditions struct {
	path results.Path
	// samples and preempted are by side, the old one first.
	samples, preempted [2]int
	// mixed is set where samples were taken on several levels.
	mixed bool
	// tooBusy and apart count the points that have too few like samples: from preemption, and from the CPUs' distance.
	tooBusy, apart int
	// cacheLines holds each side's times at the points that are apart.
	cacheLines [2][]float64
}

func (c *conditions) add(t *trial, s sides) {
	for _, each := range t.cells {
		old, now := s.before.points[each.size], s.after.points[each.size]
		typical := hasTypical(old) && hasTypical(now)
		bySide := [2][]sample{s.before.samples(old, figures, typical), s.after.samples(now, figures, typical)}
		busy := false
		for side, samples := range bySide {
			preempted := 0
			for _, one := range samples {
				if one.preempted > mostPreempted {
					preempted++
				} else if !one.moved {
					c.mixed = c.mixed || s.levelOf(one.cacheLine) > 0
				}
			}
			c.samples[side] += len(samples)
			c.preempted[side] += preempted
			busy = busy || preempted > 0 && len(samples)-preempted < max(2, len(samples)/4)
		}
		switch {
		case !each.unlike():
		case busy || len(s.levels) == 0:
			c.tooBusy++
		default:
			c.apart++
			for side, samples := range bySide {
				for _, one := range samples {
					c.cacheLines[side] = append(c.cacheLines[side], one.cacheLine)
				}
			}
		}
	}
}

// distances says how the CPUs' distance differed: between the sides, or else within them.
func (c *conditions) distances() string {
	before, after := stats.Median(c.cacheLines[0]), stats.Median(c.cacheLines[1])
	if max(before, after) < levelGap*min(before, after) {
		return "their distance changed between samples, or during them"
	}
	return fmt.Sprintf("a cache line passed in %s ns, and then in %s ns", units.Number(before), units.Number(after))
}

// noteConditions says, for each path, which samples were left out, and which points had too few to compare.
func (c *Comparison) noteConditions(all []*conditions) {
	for _, on := range all {
		path := pathName(on.path)
		if on.apart > 0 {
			c.warn(results.SeverityWarn, "unlike-placement", fmt.Sprintf(
				"On %s the two sides' CPUs were seldom equally close at %s: %s. That alone changes the figures.",
				path, units.Count(on.apart, "point"), on.distances()),
				"On a virtual machine, measure again. "+
					"On bare metal, check the CPUs that were used, and the BIOS settings.")
		} else if on.mixed {
			c.warn(results.SeverityInfo, "like-placement", "On "+path+" the CPUs were closer in some samples than in "+
				"others, so each is compared only with those at the same distance.", "")
		}
		message := fmt.Sprintf(
			"On %s, %d of %d old samples and %d of %d new ones were preempted, and count only as stalls.",
			path, on.preempted[0], on.samples[0], on.preempted[1], on.samples[1])
		if on.tooBusy > 0 {
			c.warn(results.SeverityWarn, "preempted",
				message+" That leaves too few at "+units.Count(on.tooBusy, "point")+".",
				"Run on idle hosts, or choose free CPUs with --cpus.")
		} else if slices.Max(on.preempted[:]) > 0 {
			c.warn(results.SeverityInfo, "preempted", message, "")
		}
	}
}
