package topology

import (
	"slices"

	"github.com/mpibench/mpibench/internal/base/stats"
	"github.com/mpibench/mpibench/internal/judge/health/matrix"
)

const (
	// A port whose nearest peer is this many times as far as is usual sets no level.
	outlyingFactor = 2
	// Where the best ports are this many times nearer than most, they are what is usual.
	bestTierFactor = 4
)

// likeness is what the latency of a pair depends on: the hardware of its ends, and their groups.
type likeness struct{ fromClass, toClass, fromGroup, toGroup int }

// latencyLevels is the median latency of each kind of pair.
type latencyLevels struct {
	m      *matrix.Matrix
	groups partition
	levels map[likeness]float64
}

// likenesses returns a pair's own kind, and then wider ones for where too few of that kind were measured.
func (l latencyLevels) likenesses(e matrix.Ends) [3]likeness {
	const anyClass = -1
	from, to := l.m.Ports[e.From].Class, l.m.Ports[e.To].Class
	return [3]likeness{
		{from, to, l.groups.of(e.From), l.groups.of(e.To)},
		{from, to, noGroup, noGroup},
		{anyClass, anyClass, noGroup, noGroup},
	}
}

func (l latencyLevels) expected(e matrix.Ends) float64 {
	for _, kind := range l.likenesses(e) {
		if level, known := l.levels[kind]; known {
			return level
		}
	}
	return 0
}

// ScaleLatency multiplies the latency that is expected of every pair, for a network that is late as a whole.
func (l *Layout) ScaleLatency(share float64) {
	for kind := range l.latencies.levels {
		l.latencies.levels[kind] *= share
	}
}

func findLatencyLevels(m *matrix.Matrix, groups partition) latencyLevels {
	const fewest = 3
	l := latencyLevels{m: m, groups: groups, levels: map[likeness]float64{}}
	outlying := make([]bool, len(m.Ports))
	if groups == nil {
		outlying = findOutlying(m)
	}
	samples := map[likeness][]float64{}
	for p := range m.Paths() {
		e, latency := p.Ends(), p.Latency()
		if latency == 0 || outlying[e.From] || outlying[e.To] {
			continue
		}
		kinds := l.likenesses(e)
		if groups.within(e) || groups.across(e) {
			samples[kinds[0]] = append(samples[kinds[0]], latency)
		}
		if groups == nil || groups.across(e) {
			samples[kinds[1]] = append(samples[kinds[1]], latency)
		}
	}
	farthest := 0.0
	for kind, latencies := range samples {
		if len(latencies) >= fewest || kind.fromGroup == kind.toGroup {
			l.levels[kind] = stats.Quantile(latencies, 0.5)
			farthest = max(farthest, l.levels[kind])
		}
	}
	if farthest > 0 {
		l.levels[l.likenesses(matrix.Ends{})[2]] = farthest
	}
	return l
}

// findOutlying marks the ports that are far from every peer, beside others of their hardware.
func findOutlying(m *matrix.Matrix) []bool {
	nearest := make([]float64, len(m.Ports))
	for _, r := range m.Readings {
		for _, port := range [2]matrix.ID{r.From, r.To} {
			if r.Latency > 0 && (nearest[port] == 0 || r.Latency < nearest[port]) {
				nearest[port] = r.Latency
			}
		}
	}
	byClass := map[int][]float64{}
	for i, port := range m.Ports {
		if nearest[i] > 0 {
			byClass[port.Class] = append(byClass[port.Class], nearest[i])
		}
	}
	usual := map[int]float64{}
	for class, latencies := range byClass {
		usual[class] = stats.Quantile(latencies, 0.25)
		if best := slices.Min(latencies); m.LatencyRatio(usual[class], best) > bestTierFactor {
			usual[class] = best
		}
	}
	outlying := make([]bool, len(m.Ports))
	for i, port := range m.Ports {
		outlying[i] = nearest[i] > 0 && m.LatencyRatio(nearest[i], usual[port.Class]) > outlyingFactor
	}
	return outlying
}
