package topology

import (
	"slices"

	"github.com/mpibench/mpibench/internal/judge/health/matrix"
	"github.com/mpibench/mpibench/results"
)

// mostSplits bounds the search for a thin uplink on one network.
const mostSplits = 4

// splitsOf returns the numbers of a network's splits, which count from 1 into those of the scan.
func splitsOf(m *matrix.Matrix) []int {
	var numbers []int
	for i, split := range m.Scan.Splits {
		if split.Network == m.Network {
			numbers = append(numbers, i+1)
		}
	}
	return numbers
}

// NextSplit returns groups of the sound ports whose links to each other are worth loading: those of the
// switches, those that latency shows, those that best explain the slow pairs so far, or at first the two halves.
func (l *Layout) NextSplit(sound []matrix.ID, ceiling Ceiling) (results.Split, bool) {
	m, earlier := l.m, splitsOf(l.m)
	if len(sound) < 2 || len(earlier) >= mostSplits || m.Ports[sound[0]].NormalMbit == 0 {
		return results.Split{}, false
	}
	cut := fitCut(m, ceiling)
	cabled, nearby, fitted, halves := ungrouped(m), ungrouped(m), ungrouped(m), ungrouped(m)
	for i, port := range sound {
		cabled[port] = l.cabled.of(port)
		nearby[port], fitted[port], halves[port] = l.nearby.of(port), cut.of(port), 2*i/len(sound)
	}
	candidates := []partition{cabled.renumbered(), nearby.renumbered(), fitted.renumbered()}
	if len(earlier) == 0 {
		candidates = append(candidates, halves)
	}
	for _, groups := range candidates {
		tried := func(split int) bool { return slices.Equal(partitionOf(m, m.Scan.Splits[split-1]), groups) }
		if slices.Max(groups) > 0 && !slices.ContainsFunc(earlier, tried) {
			return results.Split{Groups: groups.hosts(m), Network: m.Network}, true
		}
	}
	return results.Split{}, false
}

// MayBeThin reports whether a split's rounds so far leave an uplink in doubt.
func MayBeThin(m *matrix.Matrix, split int) bool { return weighSplit(m, split, 1).found() }

// Bisection is the bandwidth from one half of the hosts to the other, with all pairs at once.
type Bisection struct {
	Mbit  float64 `json:"bandwidth_mbit_per_s"`
	Pairs int     `json:"pairs"`
	// Share is that over what as many sound pairs carry.
	Share float64 `json:"share_of_full"`
	// Split counts from 1 into the scan's splits.
	Split int `json:"-"`
}

// Bisection returns the weaker direction across the thin uplink if there is one, or else across the split that
// the most pairs crossed. It returns nil if no split was loaded.
func (l *Layout) Bisection() *Bisection {
	var widest *Bisection
	for _, split := range splitsOf(l.m) {
		groups := partitionOf(l.m, l.m.Scan.Splits[split-1])
		ways := rounds(l.m, split, results.PurposeAcross, func(e matrix.Ends) int {
			if groups[e.From] > groups[e.To] {
				return 1
			}
			return 0
		})
		var weaker *Bisection
		for way := range 2 {
			if _, s := ranked(ways[way]); s.flows > 0 && (weaker == nil || s.share() < weaker.Share) {
				weaker = &Bisection{Mbit: s.mbit, Pairs: s.flows, Share: s.share(), Split: split}
			}
		}
		if slices.Equal(groups, l.uplinks.groups) {
			return weaker
		}
		if weaker != nil && (widest == nil || weaker.Pairs > widest.Pairs) {
			widest = weaker
		}
	}
	return widest
}
