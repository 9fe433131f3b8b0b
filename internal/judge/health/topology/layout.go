// Package topology infers from readings, and from any known switches, how the ports of one network are joined: which are near each other,
// what latency to expect between them, and which share a thin uplink.
package topology

import (
	"cmp"
	"slices"

	"github.com/mpibench/mpibench/internal/judge/health/matrix"
)

// Layout is what a network's readings show of its shape.
type Layout struct {
	m *matrix.Matrix
	// nearby holds the groups that latency shows, and cabled those of the switches that the ports are known to be on.
	nearby, cabled partition
	latencies      latencyLevels
	uplinks        uplinks
	// traced holds the leaves that traces show, where they replace the two sides that bandwidth suggests.
	traced partition
}

// Infer finds the layout of a matrix whose ports have their Class and NormalMbit.
func Infer(m *matrix.Matrix) *Layout {
	nearby := findGroups(m)
	return &Layout{
		m: m, nearby: nearby, cabled: bySwitch(m, nearby),
		latencies: findLatencyLevels(m, nearby), uplinks: findUplinks(m, nearby),
	}
}

// SetTraced gives the ports of each leaf, or nil. Bandwidth alone finds two sides, however many leaves there are.
func (l *Layout) SetTraced(leaves [][]matrix.ID) {
	if len(leaves) < 2 || !l.uplinks.found() {
		return
	}
	l.traced = ungrouped(l.m)
	for g, ports := range leaves {
		for _, port := range ports {
			l.traced[port] = g
		}
	}
}

// ExpectedLatency returns the latency of like pairs in microseconds, or zero if none was measured.
func (l *Layout) ExpectedLatency(e matrix.Ends) float64 { return l.latencies.expected(e) }

// UplinkLimit returns the most that a thin uplink lets a pair carry, and false if the pair crosses none.
// An uplink that carries less than its cables are rated for is no excuse.
func (l *Layout) UplinkLimit(e matrix.Ends) (mbit float64, thin bool) {
	mbit, thin = l.uplinks.limit(e)
	return max(mbit, l.m.RatedMbit), thin
}

// Apart reports whether two ports are known to be in different groups.
func (l *Layout) Apart(e matrix.Ends) bool {
	return l.cabled.across(e) || l.nearby.across(e) || l.uplinks.groups.across(e)
}

// groups prefers known switches, then traced ones, and then what latency shows, which finds any number of groups.
func (l *Layout) groups() partition {
	if l.cabled != nil {
		return l.cabled
	}
	if l.traced != nil {
		return l.traced
	}
	if l.nearby != nil {
		return l.nearby
	}
	return l.uplinks.groups
}

// Order returns the ports with those of each group side by side, and those of no group last.
func (l *Layout) Order() []matrix.ID {
	order, groups := l.m.Where(func(matrix.ID) bool { return true }), l.groups()
	slices.SortStableFunc(order, func(a, b matrix.ID) int {
		return cmp.Compare(uint(groups.of(a)),
			uint(groups.of(b)))
	})
	return order
}
