package compare

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/results"
)

// levelGap is the ratio between two cache-line times that sets them on different levels.
const levelGap = 1.8

// likeness says which launches of two curves ran under the same conditions.
// Its zero value takes all launches to be alike.
type likeness struct {
	before, after map[int]bool
	// none is set where the two sides have too few such launches.
	none bool
}

// likeLaunches holds like against like on one host. A hypervisor may put two virtual CPUs on cores
// that share a cache or on cores that do not, for minutes at a time, and local paths follow.
// The cache-line time shows which it was without passing through the code under test.
func (c *Comparison) likeLaunches(m match, before, after *results.Result) likeness {
	olds, news := cacheLineTimes(m.before, before), cacheLineTimes(m.after, after)
	if len(olds) == 0 || len(news) == 0 || m.before.Hosts > 1 || m.after.Hosts > 1 {
		return likeness{}
	}
	times := slices.AppendSeq(slices.Collect(maps.Values(olds)), maps.Values(news))
	slices.Sort(times)
	var best likeness
	var level float64
	for start, i := 0, 1; i <= len(times); i++ {
		if i < len(times) && times[i] < times[i-1]*levelGap {
			continue
		}
		if start == 0 && i == len(times) {
			return likeness{}
		}
		if like := (likeness{before: within(olds, times[start], times[i-1]), after: within(news, times[start], times[i-1])}); like.fewer() > best.fewer() {
			best, level = like, times[(start+i)/2]
		}
		start = i
	}
	path := pathName(m.after.Path)
	if best.fewer() < min(3, len(olds), len(news)) {
		c.warn(results.SeverityWarn, "unlike-placement",
			fmt.Sprintf("On %s the two sides' CPUs were not equally close: a cache line passed in %s, and then in %s. That alone changes the figures.",
				path, nanoseconds(olds), nanoseconds(news)),
			"On a virtual machine, measure again. On bare metal, check the CPUs that were used, and the BIOS settings.")
		return likeness{none: true}
	}
	c.warn(results.SeverityInfo, "like-placement",
		fmt.Sprintf("On %s the CPUs were closer in some launches than in others. Only those where a cache line passed in about %s ns are compared: %d of %d old, and %d of %d new.",
			path, units.Number(level), len(best.before), len(olds), len(best.after), len(news)), "")
	return best
}

func (l likeness) fewer() int { return min(len(l.before), len(l.after)) }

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
	var launches []results.Launch
	for _, launch := range r.Launches {
		if used[launch.ID] {
			launches = append(launches, launch)
		}
	}
	return launches
}

func within(times map[int]float64, low, high float64) map[int]bool {
	ids := map[int]bool{}
	for id, t := range times {
		if t >= low && t <= high {
			ids[id] = true
		}
	}
	return ids
}

func nanoseconds(times map[int]float64) string {
	sorted := slices.Sorted(maps.Values(times))
	return units.Number(sorted[len(sorted)/2]) + " ns"
}

// restrict drops the cell's launches that have no like on the other side.
func (l likeness) restrict(c *cell) {
	if c.unlike = l.none; l.before == nil {
		return
	}
	before, after := c.before.only(l.before), c.after.only(l.after)
	if len(before.ids) < min(2, len(c.before.ids)) || len(after.ids) < min(2, len(c.after.ids)) {
		c.unlike = true
		return
	}
	c.before, c.after = before, after
}

func (l launches) only(ids map[int]bool) launches {
	kept := launches{slack: l.slack}
	for i, id := range l.ids {
		if ids[id] {
			kept.ids, kept.logs = append(kept.ids, id), append(kept.logs, l.logs[i])
		}
	}
	return kept
}
