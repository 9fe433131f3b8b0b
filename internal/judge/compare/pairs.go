package compare

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/mpibench/mpibench/internal/base/hostlist"
	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/internal/schedule"
	"github.com/mpibench/mpibench/results"
)

// everyHost is the code of a change that all pairs of hosts show.
const everyHost = "every-host"

// hostPair is the hosts of a two-rank launch: the sender, and the receiver.
type hostPair struct{ from, to string }

// pairOf returns the pair that a launch's two-rank probes ran on: its first host, and the next.
func pairOf(launch results.Launch, rename map[string]string) hostPair {
	for _, rank := range launch.Ranks {
		if first := launch.Ranks[0].Host; rank.Host != first {
			return hostPair{cmp.Or(rename[first], first), cmp.Or(rename[rank.Host], rank.Host)}
		}
	}
	return hostPair{}
}

// successors maps each host that only the old result has to one that only the new has, in their order.
func successors(before, after *results.Result) map[string]string {
	gone, added := hostsOnlyIn(before, after), hostsOnlyIn(after, before)
	next := map[string]string{}
	for i := range min(len(gone), len(added)) {
		next[gone[i]] = added[i]
	}
	return next
}

func hostsOnlyIn(r, other *results.Result) (names []string) {
	shared := map[string]bool{}
	for _, host := range other.Hosts {
		shared[host.Name] = true
	}
	for _, host := range r.Hosts {
		if !shared[host.Name] {
			names = append(names, host.Name)
		}
	}
	return names
}

func (s source) pairs() map[hostPair]bool {
	pairs := map[hostPair]bool{}
	for _, launch := range s.launches {
		if launch.pair != (hostPair{}) {
			pairs[launch.pair] = true
		}
	}
	return pairs
}

// hostsOf returns the hosts of some pairs, sorted.
func hostsOf(pairs ...hostPair) []string {
	var hosts []string
	for _, p := range pairs {
		hosts = append(hosts, p.from, p.to)
	}
	slices.Sort(hosts)
	return slices.Compact(hosts)
}

// mustSettle reports whether a trial keeps a comparison open. One pair's few launches can show a change in its tails
// or stalls, but could seldom rule one out.
func (t *trial) mustSettle() bool { return t.whole == nil || t.aspect == figures }

// checkCoverage says which hosts a two-rank curve was not compared on. That leaves the verdict open
// if the old result has them, and the new one set out to measure every host.
func (c *Comparison) checkCoverage(t *trial, s sides, after *results.Result) {
	if everyRank(t.curve.Probe) {
		return
	}
	covered, old := map[string]bool{}, hostsOf(slices.Collect(maps.Keys(s.before.pairs()))...)
	for _, each := range t.cells {
		for _, sample := range each.after {
			covered[sample.pair.from], covered[sample.pair.to] = true, true
		}
	}
	var lost, untested []string
	for _, host := range after.Hosts {
		_, wasMeasured := slices.BinarySearch(old, host.Name)
		switch {
		case covered[host.Name] || covered[""]:
		case wasMeasured && after.Plan != nil && after.Plan.EveryHost:
			lost = append(lost, host.Name)
		default:
			untested = append(untested, host.Name)
		}
	}
	if len(lost) > 0 {
		c.addHosts(HostChange{Inconclusive, lost, "not-covered", fmt.Sprintf(
			"%s has too few launches on %s with the same peers on both sides.",
			t.curve.Title(), hostlist.Compact(lost))})
		c.SlowdownRuledOut = false
		for _, each := range t.cells {
			c.keepOpen(t, each.size)
		}
	}
	if len(untested) > 0 {
		c.warn(results.SeverityInfo, "hosts-not-covered",
			"The two-rank probes are not compared on "+hostlist.Compact(untested)+".",
			"Measure both sides with --pairs ring, as the regression scenario does.")
	}
}

func (c *Comparison) addHosts(change HostChange) { c.Hosts = append(c.Hosts, change) }

// judgedPair is one pair's curve.
type judgedPair struct {
	hostPair
	Curve
}

// leans reports whether the pair has a verdict, or an open change beyond the limit in the same direction.
func (p judgedPair) leans(verdict Verdict) bool {
	return slices.ContainsFunc(p.Points, func(at Point) bool {
		worse := (at.Change < 0) == p.HigherIsBetter()
		beyond := at.Verdict == Inconclusive && max(at.Change, -at.Change) > at.Limit
		return at.Verdict == verdict || beyond && worse == (verdict == Regression)
	})
}

// suspect is a host in one role, and the pairs in which it has that role.
type suspect struct {
	host, role string
	pairs      []judgedPair
}

// nameHosts lists the hosts, or else the pairs, on which a curve changed or is still open.
func (c *Comparison) nameHosts(t *trial, whole Verdict) {
	var pairs []judgedPair
	for _, each := range t.pairs {
		pairs = append(pairs, judgedPair{each.pair, each.summary()})
	}
	listed := map[hostPair]bool{}
	for _, verdict := range []Verdict{Regression, Improvement} {
		changed := withVerdict(pairs, verdict)
		everywhere := !slices.ContainsFunc(pairs, func(p judgedPair) bool { return !p.leans(verdict) })
		if len(pairs) > 0 && everywhere && whole == verdict {
			hosts := hostsIn(pairs)
			c.addHosts(HostChange{verdict, hosts, everyHost,
				fmt.Sprintf("On all of %s: %s", hostlist.Compact(hosts), t.summary().weightiest(verdict).sentence)})
			continue
		}
		explained := map[hostPair]bool{}
		for _, s := range culprits(pairs, verdict, t.curve) {
			example := withVerdict(s.pairs, verdict)[0]
			for _, p := range s.pairs {
				explained[p.hostPair], listed[p.hostPair] = true, true
			}
			c.addHosts(HostChange{verdict, []string{s.host}, s.role,
				s.describe() + ": " + example.weightiest(verdict).sentence})
		}
		for _, p := range changed {
			if !explained[p.hostPair] {
				c.addHosts(HostChange{verdict, hostsOf(p.hostPair), "pair",
					fmt.Sprintf("From %s to %s: %s", p.from, p.to, p.weightiest(verdict).sentence)})
			}
		}
	}
	open := slices.DeleteFunc(withVerdict(pairs, Inconclusive), func(p judgedPair) bool { return listed[p.hostPair] })
	if len(open) > 0 && t.aspect == figures && whole != Inconclusive {
		p := open[0]
		c.addHosts(HostChange{Inconclusive, hostsIn(open), "pair", fmt.Sprintf("Open on %d of %s, as from %s to %s: %s",
			len(open), units.Count(len(pairs), "pair"), p.from, p.to, p.weightiest(Inconclusive).sentence)})
	}
}

// withVerdict returns the pairs that have a verdict at some size.
func withVerdict(pairs []judgedPair, verdict Verdict) []judgedPair {
	return slices.DeleteFunc(slices.Clone(pairs), func(p judgedPair) bool {
		return !slices.ContainsFunc(p.Points, func(at Point) bool { return at.Verdict == verdict })
	})
}

func hostsIn(pairs []judgedPair) []string {
	var ends []hostPair
	for _, p := range pairs {
		ends = append(ends, p.hostPair)
	}
	return hostsOf(ends...)
}

func (s suspect) peers() []string {
	return slices.DeleteFunc(hostsIn(s.pairs), func(host string) bool { return host == s.host })
}

func (s suspect) describe() string {
	how := cmp.Or(map[string]string{"sending": "sending to", "receiving": "receiving from"}[s.role], "with")
	return fmt.Sprintf("%s, %s %s", s.host, how, hostlist.Compact(s.peers()))
}

// culprits returns the hosts that changed with each of two peers or more, unless other such hosts explain that.
func culprits(pairs []judgedPair, verdict Verdict, curve Curve) []suspect {
	roles := [2]string{"sending", "receiving"}
	if probe, known := schedule.Find(curve.Probe); known && probe.BothWays {
		roles = [2]string{probe.Name, probe.Name}
	}
	var all []suspect
	index := map[[2]string]int{}
	for _, p := range pairs {
		for i, host := range []string{p.from, p.to} {
			key := [2]string{host, roles[i]}
			if _, seen := index[key]; !seen {
				index[key], all = len(all), append(all, suspect{host: host, role: roles[i]})
			}
			all[index[key]].pairs = append(all[index[key]].pairs, p)
		}
	}
	all = slices.DeleteFunc(all, func(s suspect) bool {
		cleared := slices.ContainsFunc(s.pairs, func(p judgedPair) bool { return !p.leans(verdict) })
		return cleared || len(s.peers()) < 2 || len(withVerdict(s.pairs, verdict)) == 0
	})
	explanations := map[hostPair]int{}
	for _, s := range all {
		for _, p := range s.pairs {
			explanations[p.hostPair]++
		}
	}
	return slices.DeleteFunc(all, func(s suspect) bool {
		return !slices.ContainsFunc(s.pairs, func(p judgedPair) bool { return explanations[p.hostPair] == 1 })
	})
}
