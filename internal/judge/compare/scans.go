package compare

import (
	"fmt"
	"slices"

	"github.com/mpibench/mpibench/internal/base/hostlist"
	"github.com/mpibench/mpibench/internal/base/stats"
	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/internal/judge/curves"
	"github.com/mpibench/mpibench/internal/judge/health"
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

// compareScans lists the hosts that changed between two checks or matrices. A new fault is a regression.
// A scan is a single launch, so a figure that moved past the threshold is listed, but decides only past the tolerance.
func (c *Comparison) compareScans(before, after *results.Result) {
	if len(sharedHosts(before, after)) == 0 {
		if before.HasPairs() || after.HasPairs() {
			c.warn(results.SeverityInfo, "pairs-not-compared",
				"The pairs of hosts are not compared, since the two sides scanned no host in common.", "")
		}
		return
	}
	c.SingleLaunch, c.HostsCompared = true, len(sharedHosts(before, after))
	if was, is := before.Scan.Path, after.Scan.Path; before.Scan.Network() == results.PathRDMA && is != "" && is != was {
		c.VanishedPaths = append(c.VanishedPaths, was)
	}
	var moved []health.Change
	for _, change := range health.Changes(before, after, c.Threshold/100) {
		if change.Unit == "" {
			hosts := append([]string{}, change.Hosts...)
			c.Hosts = append(c.Hosts, HostChange{c.hostVerdict(change), hosts, change.What, change.Message})
			continue
		}
		moved = append(moved, change)
		c.SlowdownRuledOut = c.SlowdownRuledOut && !change.Worse
	}
	kind := func(change health.Change) string { return fmt.Sprint(change.What, c.hostVerdict(change), change.Worse) }
	for _, alike := range curves.Group(moved, kind) {
		c.Hosts = append(c.Hosts, gather(c.hostVerdict(alike[0]), alike)...)
	}
}

func (c *Comparison) hostVerdict(change health.Change) Verdict {
	switch {
	case change.What == "missing" || change.What == "added":
		return ""
	case change.Unit != "" && change.New >= change.Old*(1-c.Tolerance/100) && change.New <= change.Old*(1+c.Tolerance/100):
		return Inconclusive
	case change.Worse:
		return Regression
	}
	return Improvement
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
	message := fmt.Sprintf("On %s, %s changed by %+.0f%% (%+.0f%% to %+.0f%%): %s.", units.Count(len(hosts), "host"), what,
		stats.Median(percents), slices.Min(percents), slices.Max(percents), hostlist.Compact(hosts))
	return []HostChange{{verdict, hosts, what, message}}
}
