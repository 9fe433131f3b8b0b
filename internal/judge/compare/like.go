package compare

import (
	"cmp"
	"slices"

	"github.com/mpibench/mpibench/internal/judge/curves"
	"github.com/mpibench/mpibench/results"
)

// levelGap is the ratio between two cache-line times that sets them on different levels.
const levelGap = 1.8

// sides are the two curves of a match, and the conditions that tell their samples apart.
//
// A hypervisor may put two virtual CPUs on cores that share a cache or on cores that do not, and every path within
// a host follows. The cache-line time shows which it was without passing through the code under test.
type sides struct {
	// old names the old result.
	old           string
	before, after source
	// levels holds the least cache-line time of each level, the commonest first. It is empty if a side has none.
	levels []float64
	// byPair is set where the launches ran between several pairs of hosts, and both sides have some of those.
	byPair bool
}

func newSides(m match, before, after *results.Result) sides {
	s := sides{before: newSource(m.before, before, successors(before, after)), after: newSource(m.after, after, nil)}
	s.old = before.Name
	if olds, news := s.before.cacheLines(), s.after.cacheLines(); len(olds) > 0 && len(news) > 0 {
		s.levels = findLevels(append(olds, news...))
	}
	olds, news := s.before.pairs(), s.after.pairs()
	for pair := range news {
		s.byPair = s.byPair || olds[pair] && max(len(olds), len(news)) > 1
	}
	return s
}

func (s source) cacheLines() (times []float64) {
	for _, p := range s.points {
		for _, each := range s.samples(p, figures, hasTypical(p)) {
			if each.cacheLine > 0 && !each.moved {
				times = append(times, each.cacheLine)
			}
		}
	}
	return times
}

// findLevels takes the span of one levelGap that holds most times, and then the same of those that are left.
// Looking for gaps would not do, since a few times between two levels would join them.
func findLevels(times []float64) (levels []float64) {
	const most = 4
	slices.Sort(times)
	for len(times) > 0 && len(levels) < most {
		first, held := 0, 0
		for i, t := range times {
			if end, _ := slices.BinarySearch(times, t*levelGap); end-i > held {
				first, held = i, end-i
			}
		}
		levels = append(levels, times[first])
		times = slices.Delete(times, first, first+max(held, 1))
	}
	return levels
}

// levelOf returns the index of a cache-line time's level, or -1.
func (s sides) levelOf(cacheLine float64) int {
	return slices.IndexFunc(s.levels, func(least float64) bool {
		return cacheLine >= least && cacheLine < least*levelGap
	})
}

// stratum is the samples of both sides that were taken under the same conditions.
type stratum struct {
	pair          hostPair
	before, after []sample
}

// weight is in proportion to how much the stratum says of a difference.
func (s stratum) weight() float64 {
	return float64(len(s.before)*len(s.after)) / float64(len(s.before)+len(s.after))
}

// strata sorts the samples of one size by their conditions. It leaves out those that were disturbed, and those that
// have too few fellows on the other side.
//
// A launch picks its protocol by a short trial, and sometimes picks a slow one, so that is a condition too.
// But if one side's usual protocol is rare on the other, that may be the very change, and protocols are mixed.
func (s sides) strata(before, after []sample, of aspect) []stratum {
	mixed := s.sort(before, after, of, false)
	if of == stalls || len(mixed) == 0 {
		return mixed
	}
	// The best protocol depends on the level, so the sides are held to it on one level.
	most := slices.MaxFunc(mixed, func(a, b stratum) int { return cmp.Compare(a.weight(), b.weight()) })
	if hasUsualProtocolOf(most.before, most.after) && hasUsualProtocolOf(most.after, most.before) {
		if all := s.sort(before, after, of, true); len(all) > 0 {
			return all
		}
	}
	return mixed
}

// hasUsualProtocolOf reports whether a quarter of the samples have the protocol that is commonest among the others.
func hasUsualProtocolOf(samples, others []sample) bool {
	usual := slices.MaxFunc(curves.Group(others, func(s sample) string { return s.protocol }),
		func(a, b []sample) int { return len(a) - len(b) })[0].protocol
	return 4*count(samples, func(s sample) bool { return s.protocol == usual }) >= len(samples)
}

func count(samples []sample, is func(sample) bool) (n int) {
	for _, s := range samples {
		if is(s) {
			n++
		}
	}
	return n
}

func undisturbed(s sample) bool { return s.preempted == 0 }

// mostPreemptedOf returns the share of a sample's slices that may have been preempted. Stalls are compared among
// samples with none, and are then the path's own. Where a side has mostly others, all count, whatever the cause.
func mostPreemptedOf(before, after []sample, of aspect) float64 {
	switch {
	case of != stalls:
		return mostPreempted
	case 2*count(before, undisturbed) > len(before) && 2*count(after, undisturbed) > len(after):
		return 0
	}
	return 1
}

func (s sides) sort(before, after []sample, of aspect, byProtocol bool) []stratum {
	type conditions struct {
		level    int
		pair     hostPair
		protocol string
	}
	limit := mostPreemptedOf(before, after, of)
	var all []stratum
	index := map[conditions]int{}
	for i, each := range slices.Concat(before, after) {
		if each.moved || each.preempted > limit {
			continue
		}
		var key conditions
		if of != stalls { // a ratio of two times is the same on any level
			key.level = s.levelOf(each.cacheLine)
		}
		if s.byPair {
			key.pair = each.pair
		}
		if byProtocol {
			key.protocol = each.protocol
		}
		if _, seen := index[key]; !seen {
			index[key] = len(all)
			all = append(all, stratum{pair: key.pair})
		}
		if in := &all[index[key]]; i < len(before) {
			in.before = append(in.before, each)
		} else {
			in.after = append(in.after, each)
		}
	}
	all = slices.DeleteFunc(all, func(in stratum) bool {
		return len(in.before) < min(2, len(before)) || len(in.after) < min(2, len(after))
	})
	if s.byPair {
		return all
	}
	// A rare condition is more likely a few odd readings, and too small to be trimmed.
	heaviest := 0.0
	for _, in := range all {
		heaviest = max(heaviest, in.weight())
	}
	return slices.DeleteFunc(all, func(in stratum) bool { return in.weight() < heaviest/4 })
}
