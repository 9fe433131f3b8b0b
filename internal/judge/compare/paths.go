package compare

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/mpibench/mpibench/internal/base/hostlist"
	"github.com/mpibench/mpibench/internal/base/stats"
	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/internal/judge/health"
	"github.com/mpibench/mpibench/internal/judge/health/matrix"
	"github.com/mpibench/mpibench/results"
)

// scans is two checks or matrices, with each port of the new one matched to its former self.
type scans struct {
	before, after *matrix.Set
	// byHost is set where each host has one port on both sides, so that its name does not matter.
	byHost bool
	former map[string]formerPort
}

type formerPort struct {
	in *matrix.Matrix
	id matrix.ID
}

func newScans(before, after *results.Result) scans {
	s := scans{before: matrix.Of(before), after: matrix.Of(after), former: map[string]formerPort{}}
	s.byHost = len(s.before.Matrices) <= 1 && len(s.after.Matrices) <= 1
	for _, m := range s.before.Matrices {
		for id, port := range m.Ports {
			s.former[s.name(port)] = formerPort{m, matrix.ID(id)}
		}
	}
	return s
}

func (s scans) name(port matrix.Port) string {
	if s.byHost {
		return port.Host
	}
	return health.Port{Host: port.Host, Device: port.Device}.Name()
}

// portsOnlyIn lists the ports that a host has in one set and not in the other, and counts those in both.
func (s scans) portsOnlyIn(set, other *matrix.Set) (hosts, ports []string, shared int) {
	has := map[string]bool{}
	for _, m := range other.Matrices {
		for _, port := range m.Ports {
			has[port.Host], has[s.name(port)] = true, true
		}
	}
	for _, m := range set.Matrices {
		for _, port := range m.Ports {
			if has[s.name(port)] {
				shared++
			} else if has[port.Host] {
				hosts, ports = append(hosts, port.Host), append(ports, s.name(port))
			}
		}
	}
	slices.Sort(hosts)
	return slices.Compact(hosts), ports, shared
}

// pathChange is one direction between two ports, on both sides.
type pathChange struct {
	from, to *matrix.Port
	old, now float64
}

// pathChanges is one figure of all the paths that both sides measured.
type pathChanges struct {
	// probe is "bandwidth" or "latency".
	probe string
	paths []pathChange
	ports int
	// scatter is the standard deviation of the paths' changes, as logarithms. It is infinite if they are too few.
	scatter float64
}

func (s scans) changes(probe string, figure func(matrix.Path) float64) pathChanges {
	const enough = 6
	all := pathChanges{probe: probe, scatter: math.Inf(1)}
	var logs []float64
	for _, m := range s.after.Matrices {
		all.ports += len(m.Ports)
		former := make([]formerPort, len(m.Ports))
		for id, port := range m.Ports {
			former[id] = s.former[s.name(port)]
		}
		for path := range m.Paths() {
			ends := path.Ends()
			from, to := former[ends.From], former[ends.To]
			if from.in == nil || from.in != to.in {
				continue
			}
			old, now := figure(from.in.Path(matrix.Ends{From: from.id, To: to.id})), figure(path)
			if old > 0 && now > 0 {
				all.paths = append(all.paths, pathChange{&m.Ports[ends.From], &m.Ports[ends.To], old, now})
				logs = append(logs, math.Log(now/old))
			}
		}
	}
	if len(logs) >= enough {
		all.scatter = stats.RobustDeviation(logs)
	}
	return all
}

// portMargin is how far chance may move a port's figure, as a logarithm. A port has several paths, but they were
// measured at one time, so it is never less than twice the scatter of one.
func (p pathChanges) portMargin() float64 {
	const quartileCost = 1.4 // a quartile varies so much more than a mean
	pathsEach := max(float64(len(p.paths))/float64(max(p.ports, 1)), 1)
	return p.scatter * max(2, quartileCost*stats.CriticalZ(oneSide/float64(2*max(p.ports, 1)))/math.Sqrt(pathsEach))
}

func (p pathChanges) verdictOf(side int) Verdict {
	if (side > 0) == (p.probe == "bandwidth") {
		return Improvement
	}
	return Regression
}

// comparePaths lists the paths that moved beyond the tolerance and the scatter, by more than their ports did.
// Chance moves paths both ways, so a path is only a suspect unless it moved twice as far as any did the other way.
func (c *Comparison) comparePaths(s scans, p pathChanges, ports []health.Change) {
	ofPort := map[[2]string]float64{}
	for _, change := range ports {
		if probeOf(change) == p.probe {
			ofPort[[2]string{change.Hosts[0], change.What}] = math.Log(change.New / change.Old)
		}
	}
	own := func(path pathChange) float64 {
		return math.Log(path.now/path.old) - slices.MaxFunc([]float64{
			ofPort[[2]string{path.from.Host, "sending"}], ofPort[[2]string{path.to.Host, "receiving"}],
			ofPort[[2]string{path.from.Host, "latency"}], ofPort[[2]string{path.to.Host, "latency"}],
		}, func(a, b float64) int { return cmp.Compare(math.Abs(a), math.Abs(b)) })
	}
	limit, chance := boundsOf(max(c.Tolerance, c.ThresholdOf(p.probe))), 0.0
	if !math.IsInf(p.scatter, 1) {
		chance = p.scatter * stats.CriticalZ(oneSide/float64(len(p.paths)))
	}
	moved, furthest := map[int][]pathChange{}, map[int]float64{}
	for _, path := range p.paths {
		change, whole := own(path), math.Log(path.now/path.old)
		if change*whole <= 0 {
			continue
		}
		direction := int(math.Copysign(1, change))
		furthest[direction] = max(furthest[direction], math.Abs(change))
		if limit.side(change, change) != 0 && limit.side(whole, whole) != 0 && math.Abs(change) > chance {
			moved[direction] = append(moved[direction], path)
		}
	}
	for _, side := range []int{-1, 1} {
		if paths := moved[side]; len(paths) > 0 {
			slices.SortStableFunc(paths, func(a, b pathChange) int {
				return cmp.Compare(math.Abs(own(b)), math.Abs(own(a)))
			})
			verdict := p.verdictOf(side)
			c.SlowdownRuledOut = c.SlowdownRuledOut && verdict != Regression
			if math.Abs(own(paths[0])) < 2*furthest[-side] {
				verdict = Inconclusive
			}
			c.addHosts(s.describe(verdict, p.probe, paths))
		}
	}
}

// describe makes one entry of paths that moved the same way, the furthest first.
func (s scans) describe(verdict Verdict, probe string, paths []pathChange) HostChange {
	var ends []hostPair
	for _, path := range paths {
		ends = append(ends, hostPair{path.from.Host, path.to.Host})
	}
	worst, write := paths[0], units.BitRate
	if probe == "latency" {
		write = func(us float64) string { return units.Number(us) + " us" }
	}
	change := HostChange{verdict, hostsOf(ends...), "pair", fmt.Sprintf("From %s to %s, %s went from %s to %s (%s).",
		s.name(*worst.from), s.name(*worst.to), probe, write(worst.old), write(worst.now),
		Percent(100*(worst.now/worst.old-1)))}
	if len(paths) > 1 {
		change.Message += fmt.Sprintf(" It moved most of %d such paths, among %s.",
			len(paths), hostlist.Compact(change.Hosts))
	}
	return change
}
