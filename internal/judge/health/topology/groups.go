package topology

import (
	"math"
	"slices"

	"github.com/mpibench/mpibench/internal/base/stats"
	"github.com/mpibench/mpibench/internal/judge/health/matrix"
)

// Groups are hosts that are nearer to each other than to the rest, such as those of a switch or a site.
type Groups struct {
	// InferredFrom is "latency", "bandwidth" or "traces", or for known switches "LLDP", "InfiniBand" or "topology.conf".
	InferredFrom string     `json:"inferred_from"`
	Hosts        [][]string `json:"hosts"`
	// Switches names each group's, where they are known.
	Switches []string `json:"switches,omitempty"`
	// The latencies are those of the median pair within a group, and between two.
	WithinMicroseconds  float64 `json:"within_latency_us,omitempty"`
	BetweenMicroseconds float64 `json:"between_latency_us,omitempty"`
}

// Groups returns the groups that were found, or nil.
func (l *Layout) Groups() *Groups {
	groups := l.groups()
	if groups == nil {
		return nil
	}
	described := &Groups{
		InferredFrom: "latency", Hosts: groups.hosts(l.m),
		WithinMicroseconds: medianLatency(l.m, groups.within), BetweenMicroseconds: medianLatency(l.m, groups.across),
	}
	switch {
	case l.cabled != nil:
		described.InferredFrom = l.m.SwitchesFrom
		for _, ports := range groups.members() {
			described.Switches = append(described.Switches, l.m.Ports[ports[0]].Switch)
		}
	case l.traced != nil:
		described.InferredFrom = "traces"
	case l.nearby == nil:
		described.InferredFrom = "bandwidth"
	}
	return described
}

// findGroups joins ports whose latency is under a threshold, for a ladder of thresholds, and keeps
// the groups that stand furthest apart.
func findGroups(m *matrix.Matrix) partition {
	const steps, leastStep = 24, 1.1
	all := m.Figures(matrix.Path.Latency)
	if len(all) == 0 {
		return nil
	}
	low, high := slices.Min(all), stats.Quantile(all, 0.98)
	var best, weighed partition
	widest := leastStep
	for i := 1; i < steps && high > low*leastStep; i++ {
		threshold := low * math.Pow(high/low, float64(i)/steps)
		groups := joinUnder(m, threshold)
		if slices.Equal(groups, weighed) || !tight(m, groups, threshold) {
			continue
		}
		weighed = groups
		if step := medianLatency(m, groups.across) / medianLatency(m, groups.within); step > widest {
			best, widest = groups, step
		}
	}
	return best
}

func joinUnder(m *matrix.Matrix, threshold float64) partition {
	parent := make(partition, len(m.Ports))
	for port := range parent {
		parent[port] = port
	}
	root := func(port int) int {
		for parent[port] != port {
			parent[port] = parent[parent[port]]
			port = parent[port]
		}
		return port
	}
	for _, r := range m.Readings {
		if r.Latency > 0 && r.Latency < threshold {
			parent[root(int(r.From))] = root(int(r.To))
		}
	}
	for port := range parent {
		parent[port] = root(port)
	}
	return parent.renumbered()
}

// tight reports whether the groups hold most ports, and nearly every pair within them is under the threshold.
// Chance seldom gives that.
func tight(m *matrix.Matrix, groups partition, threshold float64) bool {
	grouped := len(m.Where(func(port matrix.ID) bool { return groups[port] != noGroup }))
	count := slices.Max(groups) + 1
	if count < 2 || 4*grouped < 3*len(m.Ports) {
		return false
	}
	within, over := 0, 0
	for p := range m.Paths() {
		if latency := p.Latency(); latency > 0 && groups.within(p.Ends()) {
			within++
			if latency >= threshold {
				over++
			}
		}
	}
	return within > grouped-count && 10*over <= within
}

func medianLatency(m *matrix.Matrix, counts func(matrix.Ends) bool) float64 {
	return stats.Quantile(m.Figures(func(p matrix.Path) float64 {
		if !counts(p.Ends()) {
			return 0
		}
		return p.Latency()
	}), 0.5)
}
