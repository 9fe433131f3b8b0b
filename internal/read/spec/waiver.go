package spec

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mpibench/mpibench/internal/base/hostlist"
	"github.com/mpibench/mpibench/results"
)

// Waiver accepts a known fault, so that it fails no host.
type Waiver struct {
	// Code is that of the finding.
	Code string
	// Hosts and Ports narrow the waiver. Where one is empty, the waiver holds for all.
	Hosts  Hosts
	Ports  []string
	Reason string
	// Until is the last day on which the waiver holds, in UTC. Without one, it holds for ever.
	Until time.Time
}

// WaiverFor returns the waiver that accepts a finding about a host's port, in a check made at the given time.
// The port is empty for a finding about the whole host, which only a waiver without ports accepts.
func (s *Spec) WaiverFor(code string, host results.Host, port string, at time.Time) (Waiver, bool) {
	if s == nil {
		return Waiver{}, false
	}
	for _, w := range s.Waivers {
		coversHost := len(w.Hosts) == 0 || w.Hosts.Contains(host)
		coversPort := len(w.Ports) == 0 || namesPort(w.Ports, port)
		if w.Code == code && coversHost && coversPort && !w.Expired(at) {
			return w, true
		}
	}
	return Waiver{}, false
}

// Expired reports whether the waiver's last day was over at the given time.
func (w Waiver) Expired(at time.Time) bool {
	return !w.Until.IsZero() && !at.Before(w.Until.AddDate(0, 0, 1))
}

// Waive applies the waivers to a result's findings. A finding loses the hosts and ports that are waived,
// and one that is waived for all of them becomes a note. Either way, its message gives the reason.
func (s *Spec) Waive(findings []results.Finding, r *results.Result) []results.Finding {
	if s == nil || len(s.Waivers) == 0 || len(findings) == 0 {
		return findings
	}
	inventory := map[string]results.Host{}
	for _, h := range r.Hosts {
		inventory[h.Name] = h
	}
	findings = slices.Clone(findings)
	for i, f := range findings {
		if f.Severity != results.SeverityInfo {
			findings[i] = s.waive(f, inventory, r.Started)
		}
	}
	return findings
}

func (s *Spec) waive(f results.Finding, inventory map[string]results.Host, at time.Time) results.Finding {
	var reasons, waivedHosts, keptHosts, keptPorts []string
	for _, subject := range SubjectsOf(f) {
		host := inventory[subject.Host]
		host.Name = subject.Host
		if w, waived := s.WaiverFor(f.Code, host, subject.Port, at); waived {
			waivedHosts = append(waivedHosts, subject.String())
			if reason := strings.TrimSuffix(w.Reason, "."); !slices.Contains(reasons, reason) {
				reasons = append(reasons, reason)
			}
			continue
		}
		keptHosts = append(keptHosts, subject.Host)
		if subject.Port != "" {
			keptPorts = append(keptPorts, subject.String())
		}
	}
	switch why := strings.Join(reasons, "; "); {
	case len(reasons) == 0:
	case len(keptHosts) == 0:
		f.Severity, f.Advice = results.SeverityInfo, ""
		f.Message += fmt.Sprintf(" This is waived: %s.", why)
	default:
		f.Hosts, f.Ports = slices.Compact(keptHosts), keptPorts
		f.Message += fmt.Sprintf(" This is waived for %s: %s.", hostlist.Compact(waivedHosts), why)
	}
	return f
}

// Subject is a host or one of its ports. A finding about no host in particular has one subject, which is empty.
type Subject struct{ Host, Port string }

func (s Subject) String() string { return strings.TrimSuffix(s.Host+":"+s.Port, ":") }

// SubjectsOf returns what a finding is about, in the order of its hosts.
func SubjectsOf(f results.Finding) []Subject {
	if len(f.Hosts) == 0 {
		return []Subject{{}}
	}
	ports := slices.Sorted(slices.Values(f.Ports))
	var subjects []Subject
	for _, host := range f.Hosts {
		prefix := host + ":"
		first, _ := slices.BinarySearch(ports, prefix)
		next := first
		for ; next < len(ports) && strings.HasPrefix(ports[next], prefix); next++ {
			subjects = append(subjects, Subject{host, ports[next][len(prefix):]})
		}
		if next == first {
			subjects = append(subjects, Subject{Host: host})
		}
	}
	return subjects
}
