//go:build linux

package planted

import (
	"fmt"
	"slices"

	"github.com/mpibench/mpibench/internal/judge/health"
	"github.com/mpibench/mpibench/results"
)

// Outcome returns the verdict that some faults call for. A thin uplink may be by design, so it is only a warning.
func Outcome(faults []Fault) health.Outcome {
	outcome := health.Healthy
	for _, f := range faults {
		if f.Codes[0] == health.OwnTrouble {
			return health.Undecided
		}
		if f.Codes[0] != health.Oversubscribed {
			outcome = health.Faulty
		}
	}
	return outcome
}

// Mistakes lists all that is wrong with a verdict: its outcome, the hosts that it drains, the faults that it misses,
// and the findings that blame what was not planted. Other warnings, such as doctor's about the machine that the lab
// runs on, blame nothing.
func Mistakes(faults []Fault, v health.Verdict) []string {
	var mistakes, drained []string
	if want := Outcome(faults); v.Outcome != want {
		mistakes = append(mistakes, fmt.Sprintf("the verdict is %s, not %s", v.Outcome, want))
	}
	for _, f := range faults {
		if f.Drains {
			drained = append(drained, f.Hosts...)
		}
		if !slices.ContainsFunc(v.Findings, f.isFoundBy) {
			mistakes = append(mistakes, fmt.Sprintf("it misses %s on %v", f.Kind, f.Hosts))
		}
	}
	slices.Sort(drained)
	if failing := slices.Sorted(slices.Values(v.Failing)); !slices.Equal(failing, drained) {
		mistakes = append(mistakes, fmt.Sprintf("it drains %v, not %v", failing, drained))
	}
	for _, found := range v.Findings {
		isPlanted := func(host string) bool {
			return slices.ContainsFunc(faults, func(f Fault) bool { return f.accountsFor(found.Code, host) })
		}
		blames := found.Severity == results.SeverityFail || found.Code == health.Oversubscribed
		if blames && slices.ContainsFunc(found.Hosts, func(host string) bool { return !isPlanted(host) }) {
			mistakes = append(mistakes, "it wrongly finds: "+found.Message)
		}
	}
	return mistakes
}

// accountsFor accepts either side of a thin uplink, and any hosts for a fault of the whole cluster.
func (f Fault) accountsFor(code, host string) bool {
	return slices.Contains(f.Codes, code) && (f.Hosts == nil || code == health.Oversubscribed ||
		slices.Contains(f.Hosts, host))
}

func (f Fault) isFoundBy(found results.Finding) bool {
	if !slices.Contains(f.Codes, found.Code) {
		return false
	}
	if f.Cable != nil {
		return f.isNamedBy(found) && found.Severity == results.SeverityFail
	}
	named := 0
	for _, host := range f.Hosts {
		isPort := f.Interface == "" || found.Ports == nil || slices.Contains(found.Ports, host+":"+f.Interface)
		if slices.Contains(found.Hosts, host) && isPort {
			named++
		}
	}
	if found.Code == health.Oversubscribed {
		return len(found.Hosts) == len(f.Hosts) && (named == 0 || named == len(f.Hosts))
	}
	return named == len(f.Hosts) && (found.Severity == results.SeverityFail || found.Code == health.OwnTrouble)
}
