// Package curves prepares results for display: their curves in order, with figures, labels and summaries.
package curves

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mpibench/mpibench/internal/base/hostlist"
	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/internal/judge/carrier"
	"github.com/mpibench/mpibench/probes"
	"github.com/mpibench/mpibench/results"
)

// SoftwareLabel goes wherever a figure of emulated RDMA does.
const SoftwareLabel = "software RDMA"

// Curve is one series of one result. It has one point at least.
type Curve struct {
	results.Series
	// Result is the name of the result, from Names, and Source its place among the results.
	Result string
	Source int
	// Label tells the curve from the others of its probe.
	Label string
	// Points have figures, and rise by size.
	Points  []Point
	Carrier results.Carrier
	// Software is set if emulated RDMA carried any point.
	Software bool
	// CutShort is set where the largest size has no figure, so that the peak may not have been reached.
	CutShort bool
}

// Point is a point with its figure.
type Point struct {
	*results.Point
	results.Figure
}

// HasInterval reports whether Low and High mean anything.
func (p Point) HasInterval() bool { return p.Launches > 1 }

// Names returns a name for each result, no two alike.
func Names(rs []*results.Result) []string {
	names := make([]string, len(rs))
	taken := map[string]bool{}
	for i, r := range rs {
		name := cmp.Or(r.Name, string(r.Kind))
		names[i] = name
		for n := 2; taken[names[i]]; n++ {
			names[i] = fmt.Sprintf("%s (%d)", name, n)
		}
		taken[names[i]] = true
	}
	return names
}

// Hosts returns a result's hosts as a compact list.
func Hosts(r *results.Result) string {
	var names []string
	for _, h := range r.Hosts {
		names = append(names, h.Name)
	}
	return hostlist.Compact(names)
}

// Of returns the curves of all the results, by probe in the order of probes.Names. Other tools' tests come last.
func Of(rs ...*results.Result) []Curve {
	var all []Curve
	for i, name := range Names(rs) {
		emulated := emulatedLaunches(rs[i])
		for _, saved := range rs[i].Curves() {
			if c := measured(saved, emulated); len(c.Points) > 0 {
				c.Result, c.Source = name, i
				all = append(all, c)
			}
		}
	}
	place := map[string]int{}
	for i, name := range probes.Names() {
		place[name] = i - len(probes.Names())
	}
	slices.SortStableFunc(all, func(a, b Curve) int {
		return cmp.Or(place[a.Probe]-place[b.Probe], cmp.Compare(a.Probe, b.Probe), cmp.Compare(a.Unit, b.Unit))
	})
	for _, group := range ByProbe(all) {
		for i, label := range Labels(group, len(rs) > 1) {
			group[i].Label = label
		}
	}
	return all
}

// ByProbe cuts what Of returned into runs of one probe and unit.
func ByProbe(all []Curve) [][]Curve {
	return Runs(all, func(a, b Curve) bool { return a.Probe == b.Probe && a.Unit == b.Unit })
}

// Runs splits a slice where two neighbours are not alike. The parts share its memory.
func Runs[T any](items []T, alike func(a, b T) bool) [][]T {
	var parts [][]T
	for start, i := 0, 1; i <= len(items); i++ {
		if i == len(items) || !alike(items[i-1], items[i]) {
			parts, start = append(parts, items[start:i]), i
		}
	}
	return parts
}

// Group gathers the items that have the same key, in the order that keys first appear.
func Group[T any, K comparable](items []T, key func(T) K) [][]T {
	var groups [][]T
	index := map[K]int{}
	for _, item := range items {
		i, seen := index[key(item)]
		if !seen {
			i, index[key(item)] = len(groups), len(groups)
			groups = append(groups, nil)
		}
		groups[i] = append(groups[i], item)
	}
	return groups
}

func emulatedLaunches(r *results.Result) map[int]bool {
	emulated := map[int]bool{}
	for _, launch := range r.Launches {
		emulated[launch.ID] = slices.ContainsFunc(launch.Ranks, func(p results.Placement) bool {
			return p.RDMA != nil && p.RDMA.Software
		})
	}
	return emulated
}

func measured(saved results.Curve, emulated map[int]bool) Curve {
	c := Curve{Series: saved.Series}
	var carriers []results.Carrier
	for i := range saved.Points {
		p := &saved.Points[i]
		figure, ok := p.Figure()
		c.CutShort = !ok
		if !ok {
			continue
		}
		c.Points, carriers = append(c.Points, Point{p, figure}), append(carriers, p.Carrier)
		overRDMA := p.Carrier.Network == "" || p.Carrier.Network == results.PathRDMA
		c.Software = c.Software || p.Carrier.Software || overRDMA && emulated[p.Samples[0].Launch]
	}
	c.Carrier = carrier.Agree(carriers...)
	return c
}

// Labels names each curve by its path, by what sets it apart from the others, and by its Caveats.
// With named, a label begins with the result.
func Labels(group []Curve, named bool) []string {
	traits := []func(Curve) string{
		func(c Curve) string { return counted(c.Hosts, "host") },
		func(c Curve) string { return counted(c.Ranks, "rank") },
		func(c Curve) string { return counted(c.Streams, "stream") },
		func(c Curve) string { return string(c.Wait) },
	}
	labels := make([]string, len(group))
	for i, c := range group {
		labels[i] = string(c.Path)
		if named {
			labels[i] = c.Result + ": " + labels[i]
		}
	}
	kinds := Group(group, func(c Curve) string { return c.Result + "\x00" + string(c.Path) })
	for t, trait := range traits {
		// One rank to a host needs no count of ranks, and a trait that differs only between paths needs no mention.
		perHost := t == 1 && !slices.ContainsFunc(group, func(c Curve) bool { return c.Ranks != c.Hosts })
		if perHost || !slices.ContainsFunc(kinds, func(kind []Curve) bool { return len(Group(kind, trait)) > 1 }) {
			continue
		}
		for i, c := range group {
			if text := trait(c); text != "" {
				labels[i] += ", " + text
			}
		}
	}
	for i, c := range group {
		if caveats := c.Caveats(); caveats != "" {
			labels[i] += " (" + caveats + ")"
		}
	}
	return labels
}

// Caveats says what makes the figures unlike a run's on real hardware, and which variant of an import they are.
// It is usually empty.
func (c Curve) Caveats() string {
	var all []string
	if c.Variant != "" {
		all = append(all, c.Variant)
	}
	if c.Software {
		all = append(all, SoftwareLabel)
	}
	// libfabric is taken for RDMA unless it is labelled otherwise.
	if network := c.Carrier.Network; c.Path == results.PathOFI && network != "" && network != results.PathRDMA {
		all = append(all, "over "+string(network))
	}
	if c.Memory == "gpu" {
		all = append(all, "GPU memory")
	}
	if c.Buffers == results.BuffersRewritten {
		all = append(all, "rewritten buffers")
	}
	if c.Statistic != results.StatisticMean && c.Statistic != "" {
		all = append(all, string(c.Statistic))
	}
	return strings.Join(all, ", ")
}

// Party says who took part, such as "4 ranks on 2 hosts". It is empty where that is not known.
func (c Curve) Party() string {
	party := counted(c.Ranks, "rank")
	if party != "" && c.Hosts > 0 {
		party += " on " + counted(c.Hosts, "host")
	}
	if party != "" && c.Streams > 1 {
		party += ", " + counted(c.Streams, "stream")
	}
	return party
}

func counted(n int, noun string) string {
	if n == 0 {
		return ""
	}
	return units.Count(n, noun)
}
