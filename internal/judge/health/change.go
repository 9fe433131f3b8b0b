package health

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mpibench/mpibench/internal/base/hostlist"
	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/internal/judge/health/matrix"
	"github.com/mpibench/mpibench/results"
)

// Change is one way in which hosts differ between two checks.
type Change struct {
	Hosts []string `json:"hosts"`
	// What is "sending", "receiving", "latency", "missing", "added", or the code of a fault.
	What  string `json:"what"`
	Worse bool   `json:"worse"`
	// Old and New are set for the first three, in Unit.
	Old     float64 `json:"old,omitempty"`
	New     float64 `json:"new,omitempty"`
	Unit    string  `json:"unit,omitempty"`
	Message string  `json:"message"`
}

// Changes says which hosts and ports differ between two checks or imported matrices, the worse first.
// A port's figure is what it does with its better peers, so one bad port does not move the rest.
// The threshold is a share such as 0.05. A check's latency, which is timed beside other pairs, must also
// move by a quarter.
func Changes(before, after *results.Result, threshold float64) []Change {
	old, current := Judge(before), Judge(after)
	changes := slices.Concat(faultChanges(old, current), hostChanges(old, current))
	oldRows := map[string][]Port{}
	for _, row := range old.Ports {
		oldRows[row.Host] = append(oldRows[row.Host], row)
	}
	onePortEach := len(old.Ports) == len(old.Hosts) && len(current.Ports) == len(current.Hosts)
	clock := &matrix.Matrix{Scan: cmp.Or(after.Scan, &results.Scan{})}
	latencyThreshold := threshold
	if before.Kind == results.KindCheck || after.Kind == results.KindCheck {
		latencyThreshold = max(threshold, 0.2)
	}
	for _, row := range current.Ports {
		for _, was := range oldRows[row.Host] {
			name := row.Name()
			if onePortEach {
				name = row.Host
			} else if was.Device != row.Device {
				continue
			}
			for _, c := range figureChanges(was, row, threshold, latencyThreshold, clock.LatencyRatio) {
				c.Hosts, c.Message = []string{row.Host}, name+"'s "+c.Message
				changes = append(changes, c)
			}
		}
	}
	slices.SortStableFunc(changes, func(a, b Change) int { return int(passes(b.Worse) - passes(a.Worse)) })
	return changes
}

func figureChanges(
	was, is Port, threshold, latencyThreshold float64, latencyRatio func(a, b float64) float64,
) []Change {
	var changes []Change
	for _, c := range []Change{
		{What: "sending", Old: was.SendMbit, New: is.SendMbit, Unit: "Mbit/s"},
		{What: "receiving", Old: was.ReceiveMbit, New: is.ReceiveMbit, Unit: "Mbit/s"},
		{What: "latency", Old: was.LatencyMicroseconds, New: is.LatencyMicroseconds, Unit: "us"},
	} {
		ratio, least, from, to := c.New/c.Old, threshold, units.BitRate(c.Old), units.BitRate(c.New)
		if c.Unit == "us" {
			ratio, least = latencyRatio(c.Old, c.New), latencyThreshold
			from, to = units.Number(c.Old)+" us", units.Number(c.New)+" us"
		}
		if c.Old > 0 && c.New > 0 && min(ratio, 1/ratio) < 1-least {
			c.Worse = ratio < 1
			c.Message = fmt.Sprintf("%s went from %s to %s (%+.0f%%).", c.What, from, to, 100*(c.New/c.Old-1))
			changes = append(changes, c)
		}
	}
	return changes
}

func hostChanges(old, current Verdict) []Change {
	var changes []Change
	only := func(in, notIn Verdict, what, message string) {
		others := map[string]bool{}
		for _, host := range notIn.Hosts {
			others[host] = true
		}
		if hosts := slices.DeleteFunc(slices.Clone(in.Hosts),
			func(host string) bool { return others[host] }); len(hosts) > 0 {
			changes = append(changes, Change{Hosts: hosts, What: what,
				Message: fmt.Sprintf(message, hostlist.Compact(hosts))})
		}
	}
	only(old, current, "missing", "Only the old result has %s.")
	only(current, old, "added", "Only the new result has %s.")
	return changes
}

// faultChanges lists the faults that only one of two verdicts has, with the hosts that have them in only that one.
func faultChanges(old, current Verdict) []Change {
	type key struct{ code, host string }
	isFault := func(f results.Finding) bool { return f.Severity == results.SeverityFail || f.Code == Oversubscribed }
	var changes []Change
	// A fault has gone only if the new result covers what had it.
	isCovered := map[string]bool{}
	for _, port := range current.Ports {
		if port.State != PortUndecided {
			isCovered[port.Host], isCovered[port.Name()] = true, true
		}
	}
	wasLookedAt := func(f results.Finding, host string) bool {
		return isCovered[host] && (!slices.Contains(Codes, f.Code) || !slices.ContainsFunc(f.Ports, func(port string) bool {
			return strings.HasPrefix(port, host+":") && !isCovered[port]
		}))
	}
	only := func(in, notIn Verdict, worse bool, prefix string) {
		others := map[key]bool{}
		for _, f := range notIn.Findings {
			for _, host := range f.Hosts {
				others[key{f.Code, host}] = others[key{f.Code, host}] || isFault(f)
			}
		}
		for _, f := range in.Findings {
			hosts := slices.DeleteFunc(slices.Clone(f.Hosts), func(host string) bool {
				return others[key{f.Code, host}] || !worse && !wasLookedAt(f, host)
			})
			if isFault(f) && len(hosts) > 0 {
				changes = append(changes, Change{Hosts: hosts, What: f.Code, Worse: worse, Message: prefix + f.Message})
			}
		}
	}
	only(current, old, true, "New: ")
	only(old, current, false, "No longer seen: ")
	return changes
}
