package health

import (
	"math"
	"slices"
)

// Groups are hosts that are nearer to each other than to the rest, such as those of a switch or a site.
type Groups struct {
	// InferredFrom is "latency" or "bandwidth".
	InferredFrom string     `json:"inferred_from"`
	Hosts        [][]string `json:"hosts"`
	// The latencies are those of the median pair within a group, and between two.
	WithinMicroseconds  float64 `json:"within_latency_us,omitempty"`
	BetweenMicroseconds float64 `json:"between_latency_us,omitempty"`
}

// partition gives each host's group, counted from 0 in order of first hosts. Nil has no groups.
type partition []int

const noGroup = -1

func (p partition) of(host int) int {
	if host >= len(p) {
		return noGroup
	}
	return p[host]
}

func (p partition) within(e ends) bool { return p.of(e.from) != noGroup && p.of(e.from) == p.of(e.to) }

func (p partition) across(e ends) bool {
	return p.of(e.from) != noGroup && p.of(e.to) != noGroup && p.of(e.from) != p.of(e.to)
}

func (p partition) members() [][]int {
	var groups [][]int
	for h, g := range p {
		for g >= len(groups) {
			groups = append(groups, nil)
		}
		if g != noGroup {
			groups[g] = append(groups[g], h)
		}
	}
	return groups
}

// renumbered counts groups in order of first hosts, and drops those of one host.
func (p partition) renumbered() partition {
	sizes, numbers := map[int]int{}, map[int]int{}
	for _, g := range p {
		sizes[g]++
	}
	out := make(partition, len(p))
	for h, g := range p {
		if g == noGroup || sizes[g] < 2 {
			out[h] = noGroup
			continue
		}
		if _, seen := numbers[g]; !seen {
			numbers[g] = len(numbers)
		}
		out[h] = numbers[g]
	}
	return out
}

// findGroups joins hosts whose latency is under a threshold, for a ladder of thresholds, and keeps
// the groups that stand furthest apart.
func (m *matrix) findGroups() partition {
	const steps, leastStep = 24, 1.1
	all := m.collect(func(p *path) float64 { return p.latency })
	low, high := quantile(all, 0), quantile(all, 0.98)
	var best partition
	widest := leastStep
	for i := 1; i < steps && high > low*leastStep; i++ {
		threshold := low * math.Pow(high/low, float64(i)/steps)
		groups := m.joinUnder(threshold)
		if step := m.separation(groups, threshold); step > widest {
			best, widest = groups, step
		}
	}
	return best
}

func (m *matrix) joinUnder(threshold float64) partition {
	parent := make(partition, len(m.hosts))
	for h := range parent {
		parent[h] = h
	}
	root := func(h int) int {
		for parent[h] != h {
			parent[h] = parent[parent[h]]
			h = parent[h]
		}
		return h
	}
	for _, p := range m.paths {
		if p.latency > 0 && p.latency < threshold {
			parent[root(p.from)] = root(p.to)
		}
	}
	for h := range parent {
		parent[h] = root(h)
	}
	return parent.renumbered()
}

// separation is latency between groups over latency within them. It is zero unless the groups hold
// most hosts, and nearly every pair within them is under the threshold: chance seldom gives that.
func (m *matrix) separation(groups partition, threshold float64) float64 {
	grouped := len(m.where(func(h int) bool { return groups[h] != noGroup }))
	count := slices.Max(groups) + 1
	if count < 2 || 4*grouped < 3*len(m.hosts) {
		return 0
	}
	within, between := m.latenciesBy(groups)
	if len(within) <= grouped-count || len(between) == 0 || quantile(within, 0.9) >= threshold {
		return 0
	}
	return quantile(between, 0.5) / quantile(within, 0.5)
}

func (m *matrix) latenciesBy(groups partition) (within, between []float64) {
	return m.collect(func(p *path) float64 { return p.latency * passes(groups.within(p.ends)) }),
		m.collect(func(p *path) float64 { return p.latency * passes(groups.across(p.ends)) })
}

// shownGroups prefers what latency shows, which finds any number of groups.
func (m *matrix) shownGroups() partition {
	if m.groups != nil {
		return m.groups
	}
	return m.uplinks.groups
}

func (m *matrix) describeGroups() *Groups {
	groups := m.shownGroups()
	if groups == nil {
		return nil
	}
	within, between := m.latenciesBy(groups)
	described := &Groups{
		InferredFrom: "latency", Hosts: m.groupNames(groups),
		WithinMicroseconds: quantile(within, 0.5), BetweenMicroseconds: quantile(between, 0.5),
	}
	if m.groups == nil {
		described.InferredFrom = "bandwidth"
	}
	return described
}

func (m *matrix) groupNames(groups partition) [][]string {
	var names [][]string
	for _, hosts := range groups.members() {
		names = append(names, m.names(hosts))
	}
	return names
}

// latencyLevels is the latency to expect of a pair, given where its hosts are.
type latencyLevels struct {
	groups  partition
	byGroup map[ends]float64
	other   float64
}

func (l latencyLevels) expected(e ends) float64 {
	if level, ok := l.byGroup[ends{l.groups.of(e.from), l.groups.of(e.to)}]; ok {
		return level
	}
	return l.other
}

// findLatencyLevels takes medians, without the hosts that are far from every peer.
func (m *matrix) findLatencyLevels() latencyLevels {
	nearest := make([]float64, len(m.hosts))
	for _, p := range m.paths {
		for _, h := range []int{p.from, p.to} {
			if p.latency > 0 && (nearest[h] == 0 || p.latency < nearest[h]) {
				nearest[h] = p.latency
			}
		}
	}
	usual := quantile(figures(nearest, func(l float64) float64 { return l }), 0.25)
	byGroup := map[ends][]float64{}
	var other []float64
	for _, p := range m.paths {
		if p.latency == 0 || m.latencyRatio(usual, max(nearest[p.from], nearest[p.to])) < laggard.hostLimit && m.groups == nil {
			continue
		}
		if key := (ends{m.groups.of(p.from), m.groups.of(p.to)}); key.from != noGroup && key.to != noGroup {
			byGroup[key] = append(byGroup[key], p.latency)
		}
		if m.groups == nil || m.groups.across(p.ends) {
			other = append(other, p.latency)
		}
	}
	levels := latencyLevels{groups: m.groups, byGroup: map[ends]float64{}, other: quantile(other, 0.5)}
	for key, latencies := range byGroup {
		if len(latencies) >= 3 || key.from == key.to {
			levels.byGroup[key] = quantile(latencies, 0.5)
		}
	}
	return levels
}
