package compare

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mpibench/mpibench/results"
)

const (
	noOneCurve     = "no one curve with these ranks, hosts and conditions"
	keepOneVariant = "Save the tables of one variant in a file of their own, and give that"
)

// addMissing lists the sizes at which a curve has a figure and the other side's points have none.
// cut is set where that side is a run that stopped early.
func (c *Comparison) addMissing(from, name string, curve results.Curve, others []results.Point, why string, cut bool) {
	bySize := map[int]results.Point{}
	for _, p := range others {
		bySize[p.Size] = p
	}
	first := len(c.Missing)
	for _, p := range curve.Points {
		other, listed := bySize[p.Size]
		if !measured(p) || listed && measured(other) {
			continue
		}
		m := Missing{Name: name, Series: curve.Series, From: from, Reason: cmp.Or(why, "not measured")}
		if listed {
			m.Reason, m.Planned = "skipped: "+cmp.Or(other.Reason, "no reason given"), from == "new"
		} else if cut && why == "" {
			m.Reason, m.Planned = "the run stopped early", true
		}
		m.MaySlow = m.Planned || from == "new" && !leavesOut(c.newPlan, p)
		last := len(c.Missing) - 1
		if last < first || c.Missing[last].Reason != m.Reason || c.Missing[last].MaySlow != m.MaySlow {
			c.Missing = append(c.Missing, m)
		}
		entry := &c.Missing[len(c.Missing)-1]
		entry.Sizes = append(entry.Sizes, p.Size)
	}
}

// leavesOut reports whether a plan does not ask for a point's probe at its size. A log has no plan.
func leavesOut(plan *results.Plan, p results.Point) bool {
	return plan != nil && !slices.ContainsFunc(plan.Probes, func(s results.Sweep) bool {
		sizes := s.Sizes
		if p.Buffers == results.BuffersRewritten && plan.Buffers != results.BuffersRewritten {
			sizes = s.Rewritten
		}
		return s.Probe == p.Probe && slices.Contains(sizes, p.Size)
	})
}

// Lacking counts the points at which a slowdown is possible because the new side has no figure.
func (c *Comparison) Lacking() int { return c.countMissing(func(m Missing) bool { return m.MaySlow }) }

// missingFromNew counts the points that only the old side has, even those that the new plan leaves out.
func (c *Comparison) missingFromNew() int {
	return c.countMissing(func(m Missing) bool { return m.From == "new" })
}

func (c *Comparison) countMissing(counts func(Missing) bool) (points int) {
	for _, m := range c.Missing {
		if counts(m) {
			points += len(m.Sizes)
		}
	}
	return points
}

func whyUnmatched(curve results.Curve, others []results.Curve) string {
	if len(others) == 0 {
		return ""
	}
	if slices.ContainsFunc(others, func(other results.Curve) bool { return difference(curve, other) == "" }) {
		if curve.Variant != "" || others[0].Variant != "" {
			return noOneCurve
		}
		return "no curve with this many ranks and hosts"
	}
	return "another definition: " + difference(curve, others[0])
}

// findVanished lists the paths that have no figure any more, except those that only another tool could measure.
func (c *Comparison) findVanished(before, after *results.Result, oldPath func(results.Path) results.Path) {
	news := measuredPaths(after, anyPoint)
	repeatable := func(p results.Point) bool { return after.Kind != results.KindRun || isOurs(p.Series) }
	for _, path := range measuredPaths(before, repeatable) {
		if !slices.Contains(news, oldPath(path)) {
			c.VanishedPaths = append(c.VanishedPaths, path)
		}
	}
}

func plans(r *results.Result, t test) bool {
	return r.Plan != nil && slices.ContainsFunc(r.Plan.Probes, func(s results.Sweep) bool { return s.Probe == t.probe })
}

func (c *Comparison) nothingInCommon(before, after *results.Result) error {
	text := fmt.Sprintf("they have no figure in common. %s has %s; %s has %s",
		before.Name, contents(before), after.Name, contents(after))
	for _, m := range c.Missing {
		if strings.HasPrefix(m.Reason, "another definition") {
			return fmt.Errorf("%s. Their %s has %s", text, m.Probe, m.Reason)
		}
	}
	if slices.ContainsFunc(c.Missing, func(m Missing) bool { return m.Reason == noOneCurve }) {
		return errors.New(text + ". " + keepOneVariant)
	}
	sharesProbe := slices.ContainsFunc(before.Curves(), func(old results.Curve) bool {
		onOtherPath := func(p results.Point) bool { return p.Probe == old.Probe && p.Path != old.Path }
		return slices.ContainsFunc(after.Points, onOtherPath)
	})
	if sharesProbe && (before.Kind == results.KindImport || after.Kind == results.KindImport) {
		text += ". If a log was measured on another path, say so with import --path"
	}
	return errors.New(text)
}
