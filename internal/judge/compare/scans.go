package compare

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/mpibench/mpibench/internal/base/hostlist"
	"github.com/mpibench/mpibench/internal/base/stats"
	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/internal/judge/curves"
	"github.com/mpibench/mpibench/internal/judge/health"
	"github.com/mpibench/mpibench/internal/judge/health/matrix"
	"github.com/mpibench/mpibench/results"
)

func scannedHosts(r *results.Result) []string {
	if r.Scan == nil {
		return nil
	}
	return r.Scan.Hosts
}

func sharedHosts(before, after *results.Result) []string {
	old := map[string]bool{}
	for _, host := range scannedHosts(before) {
		old[host] = true
	}
	return slices.DeleteFunc(slices.Clone(scannedHosts(after)), func(host string) bool { return !old[host] })
}

// compareScans lists the ports and the paths that changed between two checks or matrices. A new fault is a regression.
func (c *Comparison) compareScans(before, after *results.Result) {
	if len(sharedHosts(before, after)) == 0 {
		if before.HasPairs() || after.HasPairs() {
			c.warn(results.SeverityInfo, "pairs-not-compared",
				"The pairs of hosts are not compared, since the two sides scanned no host in common.", "")
		}
		return
	}
	c.SingleLaunch, c.HostsCompared = true, len(sharedHosts(before, after))
	was, is := before.Scan.Path, after.Scan.Path
	if before.Scan.Network() == results.PathRDMA && is != "" && is != was {
		c.VanishedPaths = append(c.VanishedPaths, was)
	}
	var moved []health.Change
	least := min(c.ThresholdOf("bandwidth"), c.ThresholdOf("latency"))
	for _, change := range health.Changes(before, after, least/100) {
		if change.Unit == "" {
			hosts := append([]string{}, change.Hosts...)
			c.addHosts(HostChange{faultVerdict(change), hosts, change.What, change.Message})
		} else {
			moved = append(moved, change)
		}
	}
	s := newScans(before, after)
	c.listUnmatchedPorts(s)
	if c.includes("bandwidth") {
		paths := s.changes("bandwidth", matrix.Path.Mbit)
		c.comparePorts(paths, moved)
		c.comparePaths(s, paths, moved)
	}
	if c.includes("latency") {
		paths := s.changes("latency", matrix.Path.Latency)
		c.comparePorts(paths, moved)
		// A check times a path's latency once, beside other pairs. Where that is high, it retests and has a finding.
		if before.Kind != results.KindCheck && after.Kind != results.KindCheck {
			c.comparePaths(s, paths, moved)
		}
	}
}

func faultVerdict(change health.Change) Verdict {
	switch {
	case change.What == "missing" || change.What == "added":
		return ""
	case change.Worse:
		return Regression
	}
	return Improvement
}

// probeOf returns the probe whose figure a port's change is of.
func probeOf(change health.Change) string {
	if change.What == "latency" {
		return "latency"
	}
	return "bandwidth"
}

// listUnmatchedPorts lists the ports that only one side tested. One that the new side lacks may have
// died, so it leaves the verdict open. With no port in common, no figure is compared.
func (c *Comparison) listUnmatchedPorts(s scans) {
	const most = 4
	list := func(set, other *matrix.Set, verdict Verdict, code, side string) int {
		hosts, ports, shared := s.portsOnlyIn(set, other)
		if len(ports) > most {
			ports = append(ports[:most], fmt.Sprintf("%d more ports", len(ports)-most))
		}
		if len(ports) > 0 {
			c.SlowdownRuledOut = c.SlowdownRuledOut && verdict == ""
			c.addHosts(HostChange{verdict, hosts, code,
				"Only the " + side + " result has " + strings.Join(ports, ", ") + "."})
		}
		return shared
	}
	list(s.before, s.after, Inconclusive, "missing", "old")
	if list(s.after, s.before, "", "added", "new") == 0 {
		c.addHosts(HostChange{Inconclusive, []string{}, "not-covered", "The two sides tested no port in common."})
		c.SlowdownRuledOut = false
	}
}

// comparePorts judges the ports whose figure moved past the threshold. A port has changed if it did so by more
// than the paths' scatter explains, or if it passed the tolerance.
func (c *Comparison) comparePorts(paths pathChanges, all []health.Change) {
	threshold, margin := boundsOf(c.ThresholdOf(paths.probe)), paths.portMargin()
	sideOf := func(limit bounds, change health.Change, margin float64) int {
		moved := math.Log(change.New / change.Old)
		return limit.side(moved-margin, moved+margin)
	}
	verdict := func(change health.Change) Verdict {
		if side := cmp.Or(sideOf(threshold, change, margin), sideOf(boundsOf(c.Tolerance), change, 0)); side != 0 {
			return paths.verdictOf(side)
		}
		return Inconclusive
	}
	moved := slices.DeleteFunc(slices.Clone(all), func(change health.Change) bool {
		return probeOf(change) != paths.probe || sideOf(threshold, change, 0) == 0
	})
	kind := func(change health.Change) string { return fmt.Sprint(change.What, verdict(change), change.Worse) }
	for _, alike := range curves.Group(moved, kind) {
		c.SlowdownRuledOut = c.SlowdownRuledOut && !alike[0].Worse
		c.Hosts = append(c.Hosts, gather(verdict(alike[0]), alike)...)
	}
}

// gather makes one entry of a figure that moved alike on many hosts.
func gather(verdict Verdict, changes []health.Change) []HostChange {
	const few = 3
	var entries []HostChange
	var hosts []string
	var percents []float64
	for _, change := range changes {
		entries = append(entries, HostChange{verdict, change.Hosts, change.What, change.Message})
		hosts, percents = append(hosts, change.Hosts...), append(percents, 100*(change.New/change.Old-1))
	}
	if len(entries) <= few {
		return entries
	}
	what := changes[0].What
	message := fmt.Sprintf("On %s, %s changed by %+.0f%% (lowest %+.0f%%, highest %+.0f%%): %s.",
		units.Count(len(hosts), "host"), what, stats.Median(percents), slices.Min(percents), slices.Max(percents),
		hostlist.Compact(hosts))
	return []HostChange{{verdict, hosts, what, message}}
}
