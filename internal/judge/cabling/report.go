package cabling

import (
	"cmp"
	"maps"
	"slices"

	"github.com/mpibench/mpibench/results"
)

// Summary is a subnet in figures.
type Summary struct {
	Source   string `json:"source"`
	Switches int    `json:"switches"`
	Adapters int    `json:"adapters"`
	// Rates count the cables by what they trained to, the fastest first.
	Rates []RateCount `json:"rates"`
}

// RateCount is how many cables have one width and speed. Rate is empty for those of which that is not known.
type RateCount struct {
	Rate            string `json:"rate,omitempty"`
	Mbit            int    `json:"mbit_per_s,omitempty"`
	ToHosts         int    `json:"to_hosts"`
	BetweenSwitches int    `json:"between_switches"`
}

// Summary counts the subnet's parts.
func (s *Subnet) Summary() Summary {
	counts := map[string]RateCount{}
	for _, c := range s.Cables() {
		count := counts[c.Rate()]
		count.Rate, count.Mbit = c.Rate(), c.Mbit()
		if c.JoinsSwitches() {
			count.BetweenSwitches++
		} else {
			count.ToHosts++
		}
		counts[c.Rate()] = count
	}
	rates := slices.SortedFunc(maps.Values(counts), func(a, b RateCount) int {
		return cmp.Or(b.Mbit-a.Mbit, cmp.Compare(a.Rate, b.Rate))
	})
	return Summary{s.Source, s.count(results.NodeSwitch), s.count(results.NodeAdapter), rates}
}

func (s *Subnet) count(kind string) int {
	count := 0
	for _, n := range s.order {
		if n.Kind == kind {
			count++
		}
	}
	return count
}

// Findings returns all that is wrong with the site's cabling, for where nothing is measured: in whole subnets, and in
// the interfaces of one host.
func (s *Site) Findings(host results.Host) []results.Finding {
	findings := s.SlurmNotes()
	for _, subnet := range s.Subnets {
		for _, fault := range subnet.Faults() {
			findings = append(findings, fault.Finding)
		}
		for _, network := range subnet.Placements() {
			findings = append(findings, s.Miscabled(network)...)
		}
	}
	for _, f := range host.Interfaces {
		if f.SwitchPort != (results.SwitchPort{}) {
			findings = append(findings, s.Miscabled([]Placement{{host.Name, f.Name, s.Plug(host.Name, f.Name)}})...)
		}
	}
	return findings
}
