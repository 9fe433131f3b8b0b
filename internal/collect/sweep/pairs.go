package sweep

import (
	"slices"

	"github.com/mpibench/mpibench/internal/cluster"
	"github.com/mpibench/mpibench/internal/rank/worker"
	"github.com/mpibench/mpibench/internal/schedule"
	"github.com/mpibench/mpibench/internal/transport/paths"
	"github.com/mpibench/mpibench/results"
)

// leastLaps is how often each pair of a ring is launched, whatever the budget. One launch would show no noise.
const leastLaps = 2

// addGroups adds a path's launches on one placement. If the plan asks for every host, the two-rank probes
// get launches of their own, on the widest placement.
func (r *Run) addGroups(path results.Path, nodes []*cluster.Node, widest bool) error {
	sweeps := r.sweepsFor(path, nodes)
	if len(sweeps) == 0 {
		r.note(results.SeverityInfo, "path-not-measured",
			string(path)+" was not measured: it can run none of the probes.", "")
		return nil
	}
	onOnePair := func(s results.Sweep) bool {
		return worker.Point{Probe: s.Probe}.Definition().Party == schedule.OnePair
	}
	if !r.plan.EveryHost || len(cluster.Hosts(nodes)) < 2 || !slices.ContainsFunc(sweeps, onOnePair) {
		return r.addGroup(path, sweeps, nodes)
	}
	if r.cluster.Outer && paths.Find(path).NeedsOwnAgents() {
		r.note(results.SeverityInfo, "first-pair-only",
			"MPI starts only once under a launcher, so its two-rank probes use only the first two hosts.",
			"To cover every host, run mpibench without the launcher, and it will call it.")
		return r.addGroup(path, sweeps, nodes)
	}
	if widest {
		ofPairs := slices.DeleteFunc(slices.Clone(sweeps), func(s results.Sweep) bool { return !onOnePair(s) })
		if err := r.addGroup(path, ofPairs, ring(nodes, len(r.plan.Network.Devices))...); err != nil {
			return err
		}
	}
	if others := slices.DeleteFunc(sweeps, onOnePair); len(others) > 0 {
		return r.addGroup(path, others, nodes)
	}
	return nil
}

// ring returns placements in which each host sends to the next, and then each to the one before. Every host thus
// sends to two peers and receives from two, which tells a slow host from its neighbours.
// A host has one rank in a placement, or one for each device where the user named several.
func ring(nodes []*cluster.Node, devices int) (placements [][]*cluster.Node) {
	var hosts [][]*cluster.Node
	index := map[string]int{}
	for _, n := range nodes {
		i, seen := index[n.HostID()]
		if !seen {
			i, index[n.HostID()], hosts = len(hosts), len(hosts), append(hosts, nil)
		}
		if len(hosts[i]) < max(devices, 1) {
			hosts[i] = append(hosts[i], n)
		}
	}
	for _, step := range slices.Compact([]int{1, len(hosts) - 1}) {
		for i, from := range hosts {
			placements = append(placements, slices.Concat(from, hosts[(i+step)%len(hosts)]))
		}
	}
	return placements
}

// inLaps rounds a number of launches up, so that each of the group's placements gets as many as the others.
func (g *Group) inLaps(launches int) int {
	lap := len(g.placements)
	if lap == 1 {
		return launches
	}
	return max((launches+lap-1)/lap, leastLaps) * lap
}
