package health

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/internal/judge/setup"
	"github.com/mpibench/mpibench/internal/read/spec"
	"github.com/mpibench/mpibench/results"
)

// This file has the findings that need no readings: about hosts that were lost, ports that are missing,
// the coordinator itself, and what doctor saw.

var digits = regexp.MustCompile(`\d+`)

func chargeLost(q *inquiry) []charge {
	var charges []charge
	for _, lost := range q.Scan.Lost {
		what := "could not be reached"
		if lost.Round > 0 {
			what = fmt.Sprintf("was lost in round %d", lost.Round)
		}
		seen := fmt.Sprintf("%s %s: %s.", lost.Host, what, strings.TrimSuffix(lost.Error, "."))
		charges = append(charges, charge{
			severity: results.SeverityFail, code: Unreachable, effect: failsPorts,
			subjects: []Endpoint{{Host: lost.Host}}, name: lost.Host, seen: seen,
			cause:  digits.ReplaceAllString(strings.ReplaceAll(seen, lost.Host, ""), ""),
			advice: "Check that PORT is up, that its link is, and that the launcher can start a program on it.",
		})
	}
	return charges
}

func chargeMissing(q *inquiry) []charge {
	var charges []charge
	for _, port := range missingPorts(q) {
		advice := "Check that the adapter is in lspci, that its driver is loaded, and that it has a link and an address."
		if facts, found := setup.FindPort(q.host(port.Host), port.Device); found && !facts.IsUp() {
			advice = "Check that PORT is switched on, and then its cable, its transceivers and the switch port."
		} else if found {
			advice = "Compare PORT's address and settings with its fellows'; 'mpibench fabric' shows them."
		}
		charges = append(charges, charge{
			severity: results.SeverityFail, code: MissingPort, effect: failsPorts,
			subjects: []Endpoint{{port.Host, port.Device}}, name: port.Host + ":" + port.Device,
			seen: fmt.Sprintf("%s lacks the %s that its fellows have on %s: %s.", port.Host, port.Device,
				port.Network, port.Missing),
			cause: digits.ReplaceAllString(strings.ReplaceAll(port.Missing, port.Host, ""), ""), advice: advice,
		})
	}
	return charges
}

// ownTrouble says why the coordinator itself may be what failed, or returns "".
func ownTrouble(q *inquiry) string {
	if q.Scan.Trouble != "" {
		return q.Scan.Trouble
	}
	started, lostLater := len(q.Hosts), 0
	for _, lost := range q.Scan.Lost {
		switch {
		case strings.Contains(strings.ToLower(lost.Error), "too many open files"):
			return "it ran out of file descriptors; raise ulimit -n"
		case lost.Round > 0:
			lostLater++
		default:
			started--
		}
	}
	if 2*lostLater > started {
		return fmt.Sprintf("it lost %d of %s while it ran, as when it is paused, "+
			"its own network fails or its allocation ends",
			lostLater, units.Count(started, "host"))
	}
	return ""
}

// underTrouble adds the coordinator's trouble to the findings, and lets none of them fail a host.
func underTrouble(q *inquiry, trouble string, blames []blame) []blame {
	kept := []blame{{
		Finding: results.Finding{
			Severity: results.SeverityWarn, Code: OwnTrouble, Hosts: q.Hosts,
			Message: fmt.Sprintf("The check had trouble of its own, so it blames no host: %s.",
				strings.TrimSuffix(trouble, ".")),
			Advice: "Mend that, and run again.",
		},
		effect: leavesOpen, subjects: wholeHosts(q.Hosts),
	}}
	for _, b := range blames {
		if b.Severity == results.SeverityFail {
			b.Severity, b.effect = results.SeverityWarn, leavesOpen
		}
		if b.Code != NotCovered && b.Code != setup.NotExamined {
			kept = append(kept, b)
		}
	}
	return kept
}

// doctorCodes maps doctor's codes to those of the findings here that say the same.
var doctorCodes = map[string]string{"port-down": MissingPort, "port-missing": MissingPort, "no-address": MissingPort}

// adopted returns doctor's findings and the result's warnings, without those that say again what was found.
func adopted(q *inquiry, own []blame) []blame {
	type key struct{ code, host string }
	said := map[key]bool{}
	for _, b := range own {
		for _, host := range b.Hosts {
			said[key{b.Code, host}] = true
		}
	}
	for _, lost := range q.Scan.Lost {
		said[key{Unreachable, lost.Host}] = true
	}
	var blames []blame
	for _, f := range append(setup.Judge(q.result), q.result.Warnings...) {
		isNew := func(host string) bool { return !said[key{f.Code, host}] && !said[key{doctorCodes[f.Code], host}] }
		if len(f.Hosts) > 0 && !slices.ContainsFunc(f.Hosts, isNew) || isRetested(q, f) {
			continue
		}
		b := blame{Finding: f, subjects: subjectsOf(f)}
		b.Hosts = append([]string{}, f.Hosts...)
		switch {
		case f.Severity == results.SeverityFail && f.Code != Unreachable &&
			(len(f.Ports) > 0 || 2*len(f.Hosts) <= len(q.Hosts)):
			b.effect = failsPorts
		case f.Severity == results.SeverityFail || setup.LeavesOpen(f):
			b.effect = leavesOpen
		case f.Severity == results.SeverityInfo && len(f.Ports) > 0: // doctor has waived a port's fault
			subject := spec.SubjectsOf(f)[0]
			if _, waived := q.spec.WaiverFor(f.Code, q.host(subject.Host), subject.Port, q.result.Started); waived {
				b.effect = isWaived
			}
		}
		if len(f.Hosts) == 0 && b.effect != informs {
			b.effect, b.subjects = leavesOpen, wholeHosts(q.Hosts)
		}
		blames = append(blames, b)
	}
	return blames
}

// isRetested reports whether a finding of doctor's is about connections that the check has made again itself.
func isRetested(q *inquiry, f results.Finding) bool {
	overInterface := func(p results.Port) bool { return p.Device == p.Interface }
	if q.result.Doctor == nil || len(q.result.Pairs) == 0 || !slices.ContainsFunc(q.Scan.Ports, overInterface) {
		return false
	}
	unexamined := func(u results.Failure) bool { return slices.Contains(f.Hosts, u.Host) }
	return f.Code == "no-network" || f.Code == Unreachable &&
		!slices.ContainsFunc(q.result.Doctor.Unreached, unexamined)
}

// subjectsOf reads a finding's ports. A host's name may hold colons, as an IPv6 address does.
func subjectsOf(f results.Finding) []Endpoint {
	isHost := map[string]bool{}
	for _, host := range f.Hosts {
		isHost[host] = true
	}
	var subjects []Endpoint
	for _, name := range f.Ports {
		for i := range name {
			if name[i] == ':' && isHost[name[:i]] {
				subjects = append(subjects, Endpoint{name[:i], name[i+1:]})
			}
		}
	}
	if len(subjects) == 0 {
		return wholeHosts(f.Hosts)
	}
	return subjects
}
