package health

import (
	"slices"

	"github.com/mpibench/mpibench/results"
)

// mostSplits bounds the search for a thin uplink.
const mostSplits = 4

// soundHosts returns the hosts that are alive and not suspects.
func (m *matrix) soundHosts() []int {
	return m.where(func(h int) bool { return !m.lost[h] && !m.suspected[h] })
}

// NextSplit returns groups of sound hosts whose links to each other are worth loading: those that
// latency shows, those that best explain the slow pairs so far, or at first the two halves.
func NextSplit(r *results.Result) (results.Split, bool) {
	m := newMatrix(r)
	hosts := m.soundHosts()
	if len(hosts) < 2 || len(m.scan.Splits) >= mostSplits || m.normalMbit == 0 {
		return results.Split{}, false
	}
	nearby := slices.Repeat(partition{noGroup}, len(m.hosts))
	halves := slices.Clone(nearby)
	for i, h := range hosts {
		nearby[h], halves[h] = m.groups.of(h), 2*i/len(hosts)
	}
	fitted := m.fitCut(m.where(func(h int) bool { return !m.lost[h] }))
	for h := range fitted {
		if m.suspected[h] {
			fitted[h] = noGroup
		}
	}
	candidates := []partition{nearby.renumbered(), fitted.renumbered()}
	if len(m.scan.Splits) == 0 {
		candidates = append(candidates, halves)
	}
	for _, groups := range candidates {
		tried := func(s results.Split) bool { return slices.Equal(m.partitionOf(s), groups) }
		if len(groups) > 0 && slices.Max(groups) > 0 && !slices.ContainsFunc(m.scan.Splits, tried) {
			return results.Split{Groups: m.groupNames(groups)}, true
		}
	}
	return results.Split{}, false
}

// MayBeThin reports whether the newest split's rounds so far leave an uplink in doubt.
func MayBeThin(r *results.Result) bool {
	m := indexPairs(r)
	m.normalMbit = m.findNormalMbit()
	return m.weighSplit(len(m.scan.Splits), 1).found()
}

// narrowest returns the split and the round across it that stand for the cluster's bisection:
// the thin uplink if there is one, or else the split that the most pairs crossed.
func (m *matrix) narrowest() (split int, across stream) {
	for i, s := range m.scan.Splits {
		groups := m.partitionOf(s)
		var weaker stream
		ways := m.rounds(i+1, results.PurposeAcross, func(r reading) int { return int(passes(groups[r.from] > groups[r.to])) })
		for way := range 2 {
			if _, s := ranked(ways[way]); s.flows > 0 && (weaker.flows == 0 || s.each() < weaker.each()) {
				weaker = s
			}
		}
		if slices.Equal(groups, m.uplinks.groups) {
			return i + 1, weaker
		}
		if weaker.flows > across.flows {
			split, across = i+1, weaker
		}
	}
	return split, across
}

// Narrowest returns the split to load while latency is measured across it, counted from 1, or else 0.
func Narrowest(r *results.Result) int {
	split, _ := newMatrix(r).narrowest()
	return split
}

func (m *matrix) bisection() *Bisection {
	_, across := m.narrowest()
	if across.flows == 0 || m.normalMbit == 0 {
		return nil
	}
	return &Bisection{Mbit: across.mbit, Pairs: across.flows, Share: across.each() / m.normalMbit}
}

// Load is one pair's latency on an idle network, and while other pairs stream beside it.
type Load struct {
	From    string `json:"from"`
	To      string `json:"to"`
	Streams int    `json:"streams"`
	// OwnStream is set where there was no other pair, so that the load was on this pair's own links.
	OwnStream bool `json:"own_stream"`

	IdleMicroseconds      float64 `json:"idle_mean_us"`
	LoadedMicroseconds    float64 `json:"loaded_mean_us"`
	IdleP99Microseconds   float64 `json:"idle_p99_us,omitempty"`
	LoadedP99Microseconds float64 `json:"loaded_p99_us,omitempty"`
}

func (m *matrix) load() *Load {
	var idle reading
	for _, r := range m.readings {
		switch {
		case r.MeanMicroseconds == 0:
		case r.Purpose == results.PurposeIdle:
			idle = r
		case r.Purpose == results.PurposeLoaded && idle.Pair != nil && idle.ends == r.ends:
			own := slices.ContainsFunc(m.readings, func(x reading) bool { return x.Round == r.Round && x.ends == r.ends && x.Pair != r.Pair })
			return &Load{
				From: r.From, To: r.To, Streams: r.AtOnce - 1, OwnStream: own,
				IdleMicroseconds: idle.MeanMicroseconds, LoadedMicroseconds: r.MeanMicroseconds,
				IdleP99Microseconds: idle.P99Microseconds, LoadedP99Microseconds: r.P99Microseconds,
			}
		}
	}
	return nil
}
