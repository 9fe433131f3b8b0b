package trend

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/mpibench/mpibench/internal/base/hostlist"
	"github.com/mpibench/mpibench/internal/judge/health"
	"github.com/mpibench/mpibench/results"
)

// The codes of the findings of a trend over checks.
const (
	StillFailing  = "still-failing"
	RepeatFailure = "repeat-failure"
	PortDeclined  = "port-declined"
)

// recentChecks is how many of a host's own checks count towards RepeatFailure.
const recentChecks = 10

// Check is what a trend keeps of one check, which is far smaller than its result.
type Check struct {
	Name    string         `json:"result"`
	Started time.Time      `json:"started_utc"`
	Outcome health.Outcome `json:"verdict"`
	Failing []string       `json:"failing_hosts"`
	// MedianMbit is the bandwidth of the median pair.
	MedianMbit float64 `json:"median_bandwidth_mbit_per_s,omitempty"`

	Passed []string      `json:"-"`
	Ports  []health.Port `json:"-"`
	// method tells apart checks whose figures cannot be compared.
	method method
}

type method struct {
	path     results.Path
	provider string
	wait     results.Wait
	streams  int
}

// Summarize judges a check, and keeps what a trend needs of it.
func Summarize(r *results.Result) Check {
	v := health.Judge(r)
	c := Check{
		Name: r.Name, Started: r.Started.UTC(), Outcome: v.Outcome, Failing: v.Failing, Passed: v.Passed,
		MedianMbit: v.BandwidthMbit, Ports: v.Ports,
	}
	if r.Scan != nil {
		c.method = method{r.Scan.Path, r.Scan.Provider(), r.Scan.Wait, r.Scan.Streams}
	}
	return c
}

// Checks is the verdict on a history of checks, which need not all have the same hosts.
type Checks struct {
	// Outcome is undecided if nothing fails, but the newest check is undecided or no port has enough readings.
	Outcome  health.Outcome    `json:"verdict"`
	Findings []results.Finding `json:"findings"`
	// Checks are oldest first.
	Checks []Check `json:"results"`
	// Tested counts the ports' figures that have enough readings to show a decline.
	Tested   int       `json:"figures_tested"`
	Declines []Decline `json:"declines"`
}

// OfChecks finds hosts that keep failing, and ports that have become worse though they may still pass.
// It needs one check at least.
func OfChecks(checks []Check) Checks {
	byStart := func(a, b Check) int { return a.Started.Compare(b.Started) }
	t := Checks{Checks: slices.SortedStableFunc(slices.Values(checks), byStart)}
	t.Declines, t.Tested = findDeclines(t.Checks)
	t.Findings = append([]results.Finding{}, slices.Concat(t.failures(), t.declineFindings())...)
	switch newest := t.Checks[len(t.Checks)-1]; {
	case len(t.Findings) > 0:
		t.Outcome = health.Faulty
	case t.Tested == 0 || newest.Outcome != health.Healthy:
		t.Outcome = health.Undecided
	default:
		t.Outcome = health.Healthy
	}
	return t
}

// failures names the hosts that failed their last check, and those that passed it but have failed on and off.
// A host that failed several checks in a row and has passed since is taken to be mended.
func (t Checks) failures() []results.Finding {
	failedIn := map[string][]bool{}
	for _, c := range t.Checks {
		for _, host := range c.Failing {
			failedIn[host] = append(failedIn[host], true)
		}
		for _, host := range c.Passed {
			failedIn[host] = append(failedIn[host], false)
		}
	}
	var failing, relapsed []string
	for _, host := range slices.Sorted(maps.Keys(failedIn)) {
		recent := failedIn[host][max(0, len(failedIn[host])-recentChecks):]
		spells := slices.Compact(slices.Clone(recent))
		if recent[len(recent)-1] {
			failing = append(failing, host)
		} else if len(spells) >= 4 { // it failed, passed, failed and passed
			relapsed = append(relapsed, host)
		}
	}
	var findings []results.Finding
	add := func(code string, hosts []string, message, advice string) {
		findings = append(findings, results.Finding{
			Severity: results.SeverityFail, Code: code, Hosts: append([]string{}, hosts...), Message: message,
			Advice: advice,
		})
	}
	if newest := t.Checks[len(t.Checks)-1]; newest.Outcome == health.Faulty && len(newest.Failing) == 0 {
		add(StillFailing, nil, "The newest check found a fault that no one host explains.",
			"'mpibench report' on "+newest.Name+" shows it.")
	}
	if len(failing) > 0 {
		add(StillFailing, failing, hostlist.Compact(failing)+" failed when last checked.",
			"'mpibench report' on that check gives the cause, "+
				"and 'mpibench check --retest' clears a host once it is mended.")
	}
	if len(relapsed) > 0 {
		add(RepeatFailure, relapsed,
			fmt.Sprintf("%s passed when last checked, but failed on and off in the last %d checks.",
				hostlist.Compact(relapsed), recentChecks),
			"Look for a fault that comes and goes with 'mpibench check --soak 1h'.")
	}
	return findings
}
