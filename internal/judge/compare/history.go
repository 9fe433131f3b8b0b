package compare

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mpibench/mpibench/internal/base/hostlist"
	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/internal/judge/curves"
	"github.com/mpibench/mpibench/results"
)

// baseline is one old result, lined up with the new.
type baseline struct {
	*Comparison
	before, after *results.Result
	matches       []match
}

// lineUp matches two results' curves. Its comparison lists what either side lacks, and has judged nothing.
func lineUp(before, after *results.Result, limits Limits) (baseline, error) {
	before, after = curves.LineUp(before, after)
	if hasMeanOverPairs(before) || hasMeanOverPairs(after) {
		before, after = before.AsOSU(), after.AsOSU()
	}
	limits, err := limits.resolveFor(before, after)
	if err != nil {
		return baseline{}, err
	}
	b := baseline{before: limits.narrow(before), after: limits.narrow(after), Comparison: &Comparison{
		FormatVersion: formatVersion, Kind: "comparison", Limits: limits, Old: sideOf(before), New: sideOf(after),
		Interleaved:      before.Interleaving != "" && before.Interleaving == after.Interleaving,
		SlowdownRuledOut: true, VanishedPaths: []results.Path{},
		Curves: []Curve{}, Missing: []Missing{}, Warnings: []results.Finding{}, open: map[pointKey]bool{},
	}}
	b.newPlan = after.Plan
	if b.Interleaved {
		adoptStreams(b.before.Points, b.after.Points)
	}
	b.matches, err = b.match(b.before, b.after)
	if err != nil && limits.Sizes != nil {
		err = fmt.Errorf("at these --sizes, %w", err)
	}
	return b, err
}

// hasMeanOverPairs reports whether a result holds rates by OSU's definition, which a run can give too.
func hasMeanOverPairs(r *results.Result) bool {
	return slices.ContainsFunc(r.Points, func(p results.Point) bool {
		return p.Statistic == results.StatisticMeanOverPairs
	})
}

// adoptStreams lets points match whatever their streams, which are then the very thing that is compared.
func adoptStreams(points, others []results.Point) {
	for i, p := range points {
		same := func(other results.Point) bool { return other.Probe == p.Probe && other.Buffers == p.Buffers }
		exact := func(other results.Point) bool { return same(other) && other.Path == p.Path }
		if j := slices.IndexFunc(others, exact); j >= 0 {
			points[i].Streams = others[j].Streams
		} else if j := slices.IndexFunc(others, same); j >= 0 {
			points[i].Streams = others[j].Streams
		}
	}
}

func (b baseline) points() (n int) {
	for _, m := range b.matches {
		n += len(common(m))
	}
	return n
}

// lineUpAll returns the old results that can serve together: the newest of those that have most points in common with
// the new one, and the others that ran on its hosts. The first is the one that shows most of what the new one lacks,
// so that a test which dies on a second night is still missed.
func lineUpAll(olds []*results.Result, after *results.Result, limits Limits) ([]baseline, error) {
	var all []baseline
	var firstErr error
	for _, old := range olds {
		b, err := lineUp(old, after, limits)
		if err == nil {
			all = append(all, b)
		} else if firstErr == nil {
			firstErr = fmt.Errorf("cannot compare %s with %s: %w", old.Name, after.Name, err)
		}
	}
	if len(all) == 0 {
		return nil, firstErr
	}
	byPoints := func(a, b baseline) int { return a.points() - b.points() }
	hosts := slices.MaxFunc(all, byPoints).Old.Hosts
	all = slices.DeleteFunc(all, func(b baseline) bool { return b.Old.Hosts != hosts })
	first := slices.MaxFunc(all, func(a, b baseline) int {
		return cmp.Or(byPoints(a, b), a.Lacking()-b.Lacking(), a.missingFromNew()-b.missingFromNew())
	})
	all = slices.Insert(slices.DeleteFunc(all, func(b baseline) bool { return b.Comparison == first.Comparison }), 0, first)
	if unused := len(olds) - len(all); unused > 0 {
		first.warn(results.SeverityInfo, "history-left-out", fmt.Sprintf(
			"The baseline leaves out %s with other hosts, ranks or probes.", units.Count(unused, "result")), "")
	}
	if len(all) > 1 {
		first.Interleaved, first.Old.Results, first.Old.Since = false, len(all), first.Old.Started
		for _, b := range all {
			if b.Old.Started.Before(first.Old.Since) {
				first.Old.Since = b.Old.Started
			}
			if b.Old.Started.After(first.Old.Started) {
				first.Old.Started = b.Old.Started
			}
		}
	}
	return all, nil
}

// sidesOf returns the sides of the first baseline's match, and then those of each other that has the same new curve.
func sidesOf(m match, all []baseline) []sides {
	var olds []sides
	for _, b := range all {
		i := slices.IndexFunc(b.matches, func(other match) bool { return other.after.Series == m.after.Series })
		if i >= 0 {
			olds = append(olds, newSides(b.matches[i], b.before, b.after))
		}
	}
	return olds
}

func sideOf(r *results.Result) Side {
	side := Side{Name: r.Name, Kind: r.Kind, Started: r.Started, Complete: r.Complete, Hosts: curves.Hosts(r)}
	if side.Hosts == "" {
		side.Hosts = hostlist.Compact(scannedHosts(r))
	}
	add := func(name, version string) {
		if text := name + " " + version; version != "" && !slices.Contains(side.Versions, text) {
			side.Versions = append(side.Versions, text)
		}
	}
	if r.Kind != results.KindImport {
		add("mpibench", r.Tool.Version)
	}
	for _, p := range r.Points {
		add(p.Origin.Tool, p.Origin.Version)
	}
	for _, host := range r.Hosts {
		add("kernel", host.Kernel)
	}
	for _, launch := range r.Launches {
		if launch.MPI != nil {
			firstLine, _, _ := strings.Cut(launch.MPI.Version, "\n")
			add("MPI", strings.Join(strings.Fields(firstLine), " "))
		}
	}
	return side
}
