package cabling

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/results"
)

// The codes of findings.
const (
	BadLink      = "bad-link"
	SilentSwitch = "silent-switch"
	LinkErrors   = "link-errors"
	CounterStuck = "counter-stuck"
	Miscabled    = "miscabled"
	// Unread is for what was asked of the switches, and could not be learnt.
	Unread = "switches-unread"
)

// Fault is a finding about a subnet.
type Fault struct {
	results.Finding
	// Cable is set where the finding is about just one, and HasErrors where its error counters rose.
	Cable     *Cable
	HasErrors bool
	// IsElsewhere is set where it is about the cable of a host that is not among the site's.
	IsElsewhere bool
}

// CableAdvice is the next step for a bad cable.
const CableAdvice = "Reseat the cable at both ends, and replace it if that does not help."

// Faults returns what is wrong with a subnet, the worst first.
func (s *Subnet) Faults() []Fault {
	faults, all := s.silences(), s.census()
	for _, c := range s.Cables() {
		if fault, found := s.faultOf(c, all.shortfallOf(c)); found {
			faults = append(faults, fault)
		}
	}
	for _, f := range slices.Concat(s.unevenSwitches(all), s.oldErrors(), s.gaps()) {
		faults = append(faults, Fault{Finding: f})
	}
	for i := range faults {
		faults[i].Hosts = append([]string{}, faults[i].Hosts...)
		if s.FromFile {
			faults[i].Message += fmt.Sprintf(" That is as of when %s was saved.", s.Source)
		}
	}
	slices.SortStableFunc(faults, func(a, b Fault) int {
		return cmp.Or(weight(b.Severity)-weight(a.Severity), cmp.Compare(a.Message, b.Message))
	})
	return faults
}

func weight(s results.Severity) int {
	return slices.Index([]results.Severity{results.SeverityInfo, results.SeverityWarn, results.SeverityFail}, s)
}

func (s *Subnet) faultOf(c *Cable, short shortfall) (Fault, bool) {
	f := Fault{Finding: results.Finding{Severity: short.severity, Code: BadLink, Advice: CableAdvice}, Cable: c}
	var seen []string
	if short.seen != "" {
		seen = append(seen, short.seen)
	}
	if severity := s.severityOfRises(c); severity != "" {
		rises := c.counts(func(e *End) map[string]uint64 { return e.Rises }, "+")
		seen = append(seen, fmt.Sprintf("counted errors in %v: %s", s.Watched.Round(100*time.Millisecond), rises))
		f.HasErrors = true
		if weight(severity) > weight(f.Severity) {
			f.Severity = severity
		}
	}
	switch {
	case len(seen) == 0:
		return Fault{}, false
	case f.Severity == results.SeverityWarn && f.HasErrors:
		f.Advice = "That is too little to prove a fault. Watch it for longer, under load, as check --switches --soak does."
	case f.Severity == results.SeverityWarn:
		f.Advice = "That may be by design. If it is not, reseat the cable at both ends, or replace it."
	}
	f.Message = fmt.Sprintf("The cable %s %s.", c, strings.Join(seen, ". It also "))
	f.setCable(c)
	return f, true
}

// setCable names a cable, and the host that it belongs to.
func (f *Fault) setCable(c *Cable) {
	f.Links = append(f.Links, c.Link())
	if host := c.ends[1]; !c.JoinsSwitches() {
		f.IsElsewhere = !host.node.isOurs
		if host.node.isNamed {
			f.Hosts, f.Ports = []string{host.node.name}, []string{host.linkEnd().Label}
		}
	}
}

// severityOfRises weighs the errors that a cable counted while it was watched. It is empty if there were none.
func (s *Subnet) severityOfRises(c *Cable) results.Severity {
	// A sound link may have a stray error. This many, and this many an hour, are more than strays.
	const fewest, perHour = 10, 120
	var damage, breaks float64
	for _, e := range c.ends {
		for name, rise := range e.Rises {
			isReboot := name == "link_downed" && !c.JoinsSwitches() && !c.ends[1].node.isOurs
			if (name == "link_downed" || name == "link_error_recovery") && !isReboot {
				breaks += float64(rise)
			} else {
				damage += float64(rise)
			}
		}
	}
	switch {
	case breaks > 0 || damage >= max(fewest, perHour*s.Watched.Hours()):
		return results.SeverityFail
	case damage > 0:
		return results.SeverityWarn
	}
	return ""
}

// counts words some counters of both ends, as in "leaf2:5 symbol_error +900".
func (c *Cable) counts(of func(*End) map[string]uint64, sign string) string {
	var parts []string
	for _, e := range c.ends {
		counts := of(e)
		for _, name := range slices.Sorted(maps.Keys(counts)) {
			parts = append(parts, fmt.Sprintf("%s %s %s%d", e.linkEnd().Label, name, sign, counts[name]))
		}
	}
	return strings.Join(parts, ", ")
}

// counterLimits are the values at which the counters of the PortCounters attribute stop.
var counterLimits = map[string]uint64{
	"symbol_error": 1<<16 - 1, "port_rcv_errors": 1<<16 - 1, "link_error_recovery": 1<<8 - 1, "link_downed": 1<<8 - 1,
	"local_link_integrity_errors": 1<<4 - 1, "excessive_buffer_overrun_errors": 1<<4 - 1,
}

// oldErrors reports the counts that did not rise. Their age is not known, so they fail nothing.
func (s *Subnet) oldErrors() []results.Finding {
	where := func(keep func(name string, count uint64) bool) func(*End) map[string]uint64 {
		return func(e *End) map[string]uint64 {
			counts := maps.Clone(e.Errors)
			maps.DeleteFunc(counts, func(name string, count uint64) bool { return !keep(name, count) })
			return counts
		}
	}
	full := where(func(name string, count uint64) bool { return count == counterLimits[name] })
	damage := where(func(name string, _ uint64) bool { return name != "link_downed" }) // every reboot counts there
	stuck := results.Finding{
		Severity: results.SeverityWarn, Code: CounterStuck,
		Advice: "mpibench resets no counter. Clear them with perfquery -R, and run again.",
	}
	old := results.Finding{Severity: results.SeverityInfo, Code: LinkErrors}
	var stuckCounts, oldCounts []string
	for _, c := range s.Cables() {
		if len(c.ends[0].Errors)+len(c.ends[1].Errors) == 0 || s.severityOfRises(c) != "" {
			continue
		}
		if text := c.counts(full, ""); text != "" {
			stuck.Links, stuckCounts = append(stuck.Links, c.Link()), append(stuckCounts, text)
		} else if text := c.counts(damage, ""); text != "" {
			old.Links, oldCounts = append(old.Links, c.Link()), append(oldCounts, text)
		}
	}
	stuck.Message = fmt.Sprintf("Error counters on %s are full, so new errors cannot show there: %s.",
		units.Count(len(stuck.Links), "cable"), brief(stuckCounts))
	old.Message = fmt.Sprintf("Errors were counted on %s at some earlier time, and none while mpibench watched: %s.",
		units.Count(len(old.Links), "cable"), brief(oldCounts))
	return slices.DeleteFunc([]results.Finding{stuck, old}, func(f results.Finding) bool { return len(f.Links) == 0 })
}

// gaps reports the cables that could not be judged.
func (s *Subnet) gaps() []results.Finding {
	var findings []results.Finding
	add := func(names []string, format, noun, advice string) {
		if len(names) > 0 {
			findings = append(findings, results.Finding{
				Severity: results.SeverityWarn, Code: Unread, Advice: advice,
				Message: fmt.Sprintf(format, units.Count(len(names), noun), brief(names)),
			})
		}
	}
	answered := s.answered()
	var uncounted, unrated []string
	for _, n := range s.order {
		if n.Uncounted && n.isSwitch() && answered(n) {
			uncounted = append(uncounted, n.name)
		}
	}
	for _, c := range s.Cables() {
		if c.Mbit() == 0 && answered(c.ends[0].node) && answered(c.ends[1].node) {
			unrated = append(unrated, c.String())
		}
	}
	add(uncounted, "The error counters of %s could not be read: %s.", "switch",
		"Check that the subnet manager runs, and try perfquery on each.")
	add(unrated, "The width and speed of %s are not known: %s.", "cable",
		"Use an ibnetdiscover that is as new as the hardware.")
	return findings
}

// brief lists the first few of some texts.
func brief(texts []string) string {
	const most = 6
	if len(texts) <= most {
		return strings.Join(texts, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(texts[:most], ", "), len(texts)-most)
}
