// Package health turns measured pairs of hosts into a verdict: who is at fault, and why.
//
// Everything here is a pure function of a result. A scan asks the same code what to measure next,
// so a saved result is judged again exactly as it was on the day.
package health

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mpibench/mpibench/results"
)

// The codes of findings.
const (
	SlowSender     = "slow-sender"
	SlowReceiver   = "slow-receiver"
	SlowPair       = "slow-pair"
	HighLatency    = "high-latency"
	PacketLoss     = "packet-loss"
	PathMTU        = "path-mtu"
	Unreachable    = "unreachable"
	Oversubscribed = "oversubscribed"
	BelowExpected  = "below-expected"
	LinkErrors     = "link-errors"
	Unconfirmed    = "unconfirmed"
	NotCovered     = "not-covered"
)

// Verdict is all that a result's pairs show.
type Verdict struct {
	// Findings come worst first.
	Findings []results.Finding `json:"findings"`
	// Failing are the hosts that are themselves at fault. The ends of a bad path are not.
	Failing  []string `json:"failing_hosts"`
	Coverage Coverage `json:"coverage"`
	// BandwidthMbit and LatencyMicroseconds are those of the median pair.
	BandwidthMbit       float64    `json:"median_bandwidth_mbit_per_s,omitempty"`
	LatencyMicroseconds float64    `json:"median_latency_us,omitempty"`
	Groups              *Groups    `json:"groups,omitempty"`
	Bisection           *Bisection `json:"bisection,omitempty"`
	Load                *Load      `json:"latency_under_load,omitempty"`
	NotTested           []string   `json:"not_tested"`

	// Hosts and Cells are the matrix, with each group's hosts side by side.
	Hosts []string `json:"-"`
	Cells []Cell   `json:"-"`
}

// Cell is the best that one direction of a pair did. A figure that was not measured is zero.
type Cell struct {
	From, To            int
	BandwidthMbit       float64
	LatencyMicroseconds float64
	Failed              bool
}

// Judge gives the verdict on a result's pairs, in time and memory that grow with their number.
// It merges in others' findings, such as doctor's, except those that say again what it found.
func Judge(r *results.Result, others ...results.Finding) Verdict {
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
	return v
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
