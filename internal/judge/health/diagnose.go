// Package health turns measured pairs of hosts into a verdict: who is at fault, and why.
//
// Everything here is a pure function of a result. A scan asks the same code what to measure next,
// so a saved result is judged again exactly as it was on the day.
package health

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mpibench/mpibench/internal/judge/setup"
	"github.com/mpibench/mpibench/results"
)

// Judge gives the verdict on a result's pairs, in time and memory that grow with their number.
// It merges in doctor's findings and the result's warnings, except those that say again what it found.
func Judge(r *results.Result) Verdict {
	others := setup.Judge(r)
	if r.Scan != nil && r.Scan.Path == results.PathTCP && len(r.Pairs) > 0 {
		// The scan made the same connections as doctor, and retested those that failed.
		others = slices.DeleteFunc(others, func(f results.Finding) bool {
			unexamined := func(u results.Failure) bool { return slices.Contains(f.Hosts, u.Host) }
			return f.Code == Unreachable && !slices.ContainsFunc(r.Doctor.Unreached, unexamined)
		})
	}
	others = append(others, r.Warnings...)
	m := newMatrix(r)
	v := Verdict{
		Findings: []results.Finding{}, Failing: []string{},
		Coverage: m.coverage(), Groups: m.describeGroups(), Bisection: m.bisection(), Load: m.load(),
		BandwidthMbit:       median(m.collect(func(p *path) float64 { return p.mbit })),
		LatencyMicroseconds: median(m.collect(func(p *path) float64 { return p.latency })),
		NotTested:           m.notTested(),
	}
	v.Hosts, v.Cells = m.cells()

	blames := slices.Concat(m.blameLost(), m.blameSuspects(), m.blameEpisodes(), m.blameUplinks(), m.blameLineRate())
	blames = slices.Concat(blames, m.blameCounters(blames), m.blameCoverage())
	blames = append(blames, m.adopt(others, blames)...)
	rank := func(b blame) int {
		return slices.Index([]results.Severity{results.SeverityFail, results.SeverityWarn, results.SeverityInfo}, b.severity)
	}
	slices.SortStableFunc(blames, func(a, b blame) int { return cmp.Compare(rank(a), rank(b)) })
	var failing []int
	for _, b := range blames {
		v.Findings = append(v.Findings, results.Finding{
			Severity: b.severity, Code: b.code, Hosts: m.names(b.hosts), Message: sentences(b.message...), Advice: b.advice,
		})
		if b.severity == results.SeverityFail && b.hostsAtFault {
			failing = append(failing, b.hosts...)
		}
	}
	v.Failing = m.names(distinct(failing))
	m.conclude(&v, r)
	return v
}

// conclude gives the verdict its outcome, and a row for each port.
func (m *matrix) conclude(v *Verdict, r *results.Result) {
	v.Outcome, v.Passed, v.Undecided, v.Ports = Healthy, []string{}, []string{}, []Port{}
	if !r.Complete && !m.imported {
		v.Outcome = Undecided
	}
	codes := map[string][]string{}
	for _, f := range v.Findings {
		fails := f.Severity == results.SeverityFail
		if !fails && (f.Severity != results.SeverityWarn || f.Code != Unconfirmed && f.Code != NotCovered) {
			continue
		}
		if fails {
			v.Outcome = Faulty
		} else if v.Outcome == Healthy {
			v.Outcome = Undecided
		}
		for _, host := range f.Hosts {
			codes[host] = append(codes[host], f.Code)
		}
	}
	for h, level := range m.levels() {
		row := Port{
			Host: m.hosts[h], Device: m.ports[h].Device, State: PortPassed, Codes: codes[m.hosts[h]],
			SendMbit: level[0], ReceiveMbit: level[1], LatencyMicroseconds: level[2],
			Expected: Expectation{LeastMbit: slow.hostLimit * m.normalMbit, Source: FromBestPorts},
		}
		switch {
		case slices.Contains(v.Failing, row.Host):
			row.State = PortFailed
		case len(row.Codes) > 0:
			row.State = PortUndecided
			v.Undecided = append(v.Undecided, row.Host)
		default:
			v.Passed = append(v.Passed, row.Host)
		}
		v.Ports = append(v.Ports, row)
	}
}

// blame is a finding in the making.
type blame struct {
	severity     results.Severity
	code         string
	hosts        []int
	hostsAtFault bool
	message      []string
	advice       string
}

// adopt turns findings into blames. One that names at most half of the hosts holds them at fault.
func (m *matrix) adopt(findings []results.Finding, own []blame) []blame {
	type key struct {
		code string
		host int
	}
	said := map[key]bool{}
	for _, b := range own {
		for _, h := range b.hosts {
			said[key{b.code, h}] = true
		}
	}
	var blames []blame
	for _, f := range findings {
		b := blame{severity: f.Severity, code: f.Code, message: []string{f.Message}, advice: f.Advice}
		for _, name := range f.Hosts {
			if h, known := m.index[name]; known {
				b.hosts = append(b.hosts, h)
			}
		}
		b.hostsAtFault = 2*len(b.hosts) <= len(m.hosts) && f.Code != Unreachable
		if len(b.hosts) == 0 || slices.ContainsFunc(b.hosts, func(h int) bool { return !said[key{f.Code, h}] }) {
			blames = append(blames, b)
		}
	}
	return blames
}

func sentences(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), " ")
}

func distinct(hosts []int) []int { return slices.Compact(slices.Sorted(slices.Values(hosts))) }

// median is for figures that are quoted. It is zero if there are no values.
func median(values []float64) float64 {
	if len(values) == 0 {
		return 0
	}
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}

// quantile sorts values and returns the one nearest to q, or zero if there are none.
func quantile(values []float64, q float64) float64 {
	if len(values) == 0 {
		return 0
	}
	slices.Sort(values)
	return values[int(q*float64(len(values)-1)+0.5)]
}
