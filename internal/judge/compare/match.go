package compare

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/internal/judge/curves"
	"github.com/mpibench/mpibench/probes"
	"github.com/mpibench/mpibench/results"
)

// match is a curve of the old result and its counterpart in the new.
type match struct {
	name          string
	before, after results.Curve
}

// test is what two curves must share to be candidates for a match.
type test struct {
	probe string
	path  results.Path
}

// match pairs the curves, and lists what one side lacks.
func (c *Comparison) match(before, after *results.Result) ([]match, error) {
	olds, news := before.Curves(), after.Curves()
	oldPath := c.pathMapping(before, after)
	oldByTest, newByTest := map[test][]results.Curve{}, map[test][]results.Curve{}
	for _, curve := range news {
		key := test{curve.Probe, curve.Path}
		newByTest[key] = append(newByTest[key], curve)
	}
	for _, old := range olds {
		key := test{old.Probe, oldPath(old.Path)}
		oldByTest[key] = append(oldByTest[key], old)
	}
	name := namer(olds, news)
	taken := map[results.Series]bool{}
	var matches []match
	for _, old := range olds {
		key := test{old.Probe, oldPath(old.Path)}
		others := newByTest[key]
		if err := checkRanks(oldByTest[key], others); err != nil {
			return nil, err
		}
		i := counterpart(old, oldByTest[key], others)
		if i < 0 || taken[others[i].Series] {
			c.addMissing("new", name(old.Series), old, nil, whyUnmatched(old, others), !after.Complete && plans(after, key))
			continue
		}
		series := others[i].Series
		taken[series] = true
		series.Variant = cmp.Or(series.Variant, old.Variant)
		if old.Path != series.Path {
			series.Path = "" // neither path names both sides
		}
		m := match{name(series), old, others[i]}
		c.addMissing("new", m.name, m.before, m.after.Points, "", !after.Complete)
		c.addMissing("old", m.name, m.after, m.before.Points, "", false)
		if len(common(m)) > 0 {
			matches = append(matches, m)
		}
	}
	for _, curve := range news {
		if !taken[curve.Series] {
			why := whyUnmatched(curve, oldByTest[test{curve.Probe, curve.Path}])
			c.addMissing("old", name(curve.Series), curve, nil, why, false)
		}
	}
	if len(matches) == 0 && len(sharedHosts(before, after)) == 0 {
		return nil, c.nothingInCommon(before, after)
	}
	c.findVanished(before, after, oldPath)
	return matches, nil
}

// measuredPaths lists the paths of the points that have a figure and pass the filter.
func measuredPaths(r *results.Result, keep func(results.Point) bool) []results.Path {
	var paths []results.Path
	for _, p := range r.Points {
		if !slices.Contains(paths, p.Path) && measured(p) && keep(p) {
			paths = append(paths, p.Path)
		}
	}
	return paths
}

func anyPoint(results.Point) bool { return true }

func measured(p results.Point) bool {
	return slices.ContainsFunc(p.Samples, func(s results.Sample) bool { _, ok := p.Value(s); return ok })
}

// pathMapping gives the new result's name for an old path. An import's path is only a label,
// so where each side has one path and either was imported, the two are compared whatever they are called.
// So are those of two runs that were interleaved in order to compare them.
func (c *Comparison) pathMapping(before, after *results.Result) func(results.Path) results.Path {
	olds, news := measuredPaths(before, anyPoint), measuredPaths(after, anyPoint)
	anyPath := c.Interleaved || before.Kind == results.KindImport || after.Kind == results.KindImport
	if len(olds) == 1 && len(news) == 1 && anyPath {
		return func(results.Path) results.Path { return news[0] }
	}
	return func(path results.Path) results.Path { return path }
}

// isOurs reports whether a run can measure a series.
func isOurs(s results.Series) bool {
	info, ok := probes.Describe(s.Probe)
	measurable := s.Statistic == results.StatisticMean || s.Statistic == s.OSUStatistic()
	return ok && measurable && info.Unit == s.Unit && s.Memory == "host"
}

// checkRanks refuses a test that both sides ran, but never with the same number of ranks.
func checkRanks(olds, news []results.Curve) error {
	if len(news) == 0 {
		return nil
	}
	for _, old := range olds {
		for _, other := range news {
			if old.Ranks == other.Ranks || old.Ranks == 0 || other.Ranks == 0 {
				return nil
			}
		}
	}
	return fmt.Errorf("%s ran on %s in the one and on %s in the other; "+
		"measure with the same rank count, as run --baseline does",
		olds[0].Probe, units.Count(olds[0].Ranks, "rank"), units.Count(news[0].Ranks, "rank"))
}

// counterpart returns the index of the curve to compare old with, or -1.
// It tries ever looser matches, and accepts the first that is unique on both sides.
func counterpart(old results.Curve, siblings, others []results.Curve) int {
	for _, alike := range []func(a, b results.Curve) bool{
		func(a, b results.Curve) bool {
			return a.Ranks == b.Ranks && a.Hosts == b.Hosts && a.Variant == b.Variant
		},
		func(a, b results.Curve) bool { return a.Ranks == b.Ranks && a.Hosts == b.Hosts && a.Wait == b.Wait },
		func(a, b results.Curve) bool { return a.Ranks == b.Ranks && a.Hosts == b.Hosts },
		func(a, b results.Curve) bool { return a.Ranks == b.Ranks },
		func(a, b results.Curve) bool { return a.Ranks == b.Ranks || a.Ranks == 0 || b.Ranks == 0 },
	} {
		only := func(curves []results.Curve, to results.Curve) int {
			fits := func(c results.Curve) bool { return alike(c, to) && difference(c, to) == "" }
			i := slices.IndexFunc(curves, fits)
			if i >= 0 && slices.ContainsFunc(curves[i+1:], fits) {
				return -1
			}
			return i
		}
		if i := only(others, old); i >= 0 && only(siblings, others[i]) >= 0 {
			return i
		}
	}
	return -1
}

// difference says how the definitions of two curves of one probe differ, if they do.
func difference(a, b results.Curve) string {
	typeA, typeB := a.Points[0].Datatype, b.Points[0].Datatype
	switch {
	case a.Memory != b.Memory:
		return fmt.Sprintf("%s memory against %s memory", a.Memory, b.Memory)
	case a.Buffers != b.Buffers:
		return fmt.Sprintf("%v buffers against %v buffers", a.Buffers, b.Buffers)
	case a.Statistic != b.Statistic:
		return fmt.Sprintf("%q against %q", a.Statistic, b.Statistic)
	case a.Unit != b.Unit:
		return fmt.Sprintf("%s against %s", a.Unit, b.Unit)
	case max(a.Streams, 1) != max(b.Streams, 1):
		return units.Count(max(a.Streams, 1), "stream") + " against " + units.Count(max(b.Streams, 1), "stream")
	case typeA != typeB && typeA != "" && typeB != "" && strings.Contains(strings.ToLower(a.Probe), "reduce"):
		return "sums of " + typeA + " against sums of " + typeB
	}
	return curves.VariantConflict(a, b)
}

// common returns the old and the new point at each size where both have a figure.
func common(m match) [][2]results.Point {
	var both [][2]results.Point
	for i, old := range m.before.Points {
		j, found := slices.BinarySearchFunc(m.after.Points, old, func(a, b results.Point) int { return a.Size - b.Size })
		if found && measured(old) && measured(m.after.Points[j]) && (i == 0 || m.before.Points[i-1].Size != old.Size) {
			both = append(both, [2]results.Point{old, m.after.Points[j]})
		}
	}
	return both
}
