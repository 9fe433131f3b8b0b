package compare

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/mpibench/mpibench/internal/base/stats"
	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/internal/judge/curves"
	"github.com/mpibench/mpibench/results"
)

// levelGap is the ratio between two cache-line times that sets them on different levels.
const levelGap = 1.8

// launchFilter holds the IDs of the launches to compare on each side. Its zero value keeps them all.
type launchFilter struct {
	before, after map[int]bool
	// unlike is set where the two sides have too few launches under the same conditions.
	unlike bool
}

// filterByCPUDistance keeps, for a curve within one host, the launches that ran at the same distance between CPUs.
// A hypervisor may put two virtual CPUs on cores that share a cache or on cores that do not, for minutes at a time,
// and local paths follow. The cache-line time shows which it was without passing through the code under test.
func (c *Comparison) filterByCPUDistance(m match, before, after *results.Result) launchFilter {
	olds, news := cacheLineTimes(m.before, before), cacheLineTimes(m.after, after)
	times := slices.AppendSeq(slices.Collect(maps.Values(olds)), maps.Values(news))
	slices.Sort(times)
	levels := curves.Runs(times, func(a, b float64) bool { return b < a*levelGap })
	if len(levels) < 2 || len(olds) == 0 || len(news) == 0 || m.before.Hosts > 1 || m.after.Hosts > 1 {
		return launchFilter{}
	}
	shared := func(level []float64) int { return min(len(onLevel(olds, level)), len(onLevel(news, level))) }
	level := slices.MaxFunc(levels, func(a, b []float64) int { return shared(a) - shared(b) })
	path := pathName(m.after.Path)
	if shared(level) < min(3, len(olds), len(news)) {
		c.warn(results.SeverityWarn, "unlike-placement",
			fmt.Sprintf("On %s the two sides' CPUs were not equally close: a cache line passed in %s, and then in %s. "+
				"That alone changes the figures.", path, medianNanoseconds(olds), medianNanoseconds(news)),
			"On a virtual machine, measure again. On bare metal, check the CPUs that were used, and the BIOS settings.")
		return launchFilter{unlike: true}
	}
	filter := launchFilter{before: onLevel(olds, level), after: onLevel(news, level)}
	c.warn(results.SeverityInfo, "like-placement", fmt.Sprintf(
		"On %s the CPUs were closer in some launches than in others. "+
			"Only those where a cache line passed in about %s ns are compared: %d of %d old, and %d of %d new.",
		path, units.Number(stats.Quantile(level, 0.5)), len(filter.before), len(olds), len(filter.after), len(news)), "")
	return filter
}

// cacheLineTimes returns the time of each of a curve's launches that has one.
// Paths take turns, so a launch that recorded none takes that of the latest launch that did.
func cacheLineTimes(curve results.Curve, r *results.Result) map[int]float64 {
	all, latest := map[int]float64{}, 0.0
	for _, launch := range r.Launches {
		latest = cmp.Or(launch.CacheLineNanoseconds, latest)
		all[launch.ID] = latest
	}
	times := map[int]float64{}
	for _, launch := range launchesOf(curve, r) {
		if all[launch.ID] > 0 {
			times[launch.ID] = all[launch.ID]
		}
	}
	return times
}

func launchesOf(curve results.Curve, r *results.Result) []results.Launch {
	used := map[int]bool{}
	for _, p := range curve.Points {
		for _, s := range p.Samples {
			used[s.Launch] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(r.Launches), func(l results.Launch) bool { return !used[l.ID] })
}

// onLevel returns the launches whose times lie within a sorted level.
func onLevel(times map[int]float64, level []float64) map[int]bool {
	ids := map[int]bool{}
	for id, t := range times {
		if t >= level[0] && t <= level[len(level)-1] {
			ids[id] = true
		}
	}
	return ids
}

func medianNanoseconds(times map[int]float64) string {
	return units.Number(stats.Quantile(slices.Collect(maps.Values(times)), 0.5)) + " ns"
}

// apply drops the cell's other launches, or marks it as unlike if too few would be left.
func (f launchFilter) apply(c *cell) {
	c.unlike = f.unlike
	if f.before == nil {
		return
	}
	before, after := c.before.only(f.before), c.after.only(f.after)
	if len(before.ids) < min(2, len(c.before.ids)) || len(after.ids) < min(2, len(c.after.ids)) {
		c.unlike = true
		return
	}
	c.before, c.after = before, after
}

func (l launches) only(ids map[int]bool) launches {
	kept := launches{rounding: l.rounding}
	for i, id := range l.ids {
		if ids[id] {
			kept.ids, kept.logs = append(kept.ids, id), append(kept.logs, l.logs[i])
		}
	}
	return kept
}
