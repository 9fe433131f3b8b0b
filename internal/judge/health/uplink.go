package health

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/results"
)

const (
	// thinShare is the share of normal under which streams that cross together show a thin uplink.
	thinShare = 0.8
	// SplitTurns is how many rounds each way, and within the groups, show that an uplink is thin.
	SplitTurns = 3
)

// Bisection is the bandwidth from one half of the hosts to the other, with all pairs at once.
type Bisection struct {
	Mbit  float64 `json:"bandwidth_mbit_per_s"`
	Pairs int     `json:"pairs"`
	// Share is that over what as many sound pairs carry.
	Share float64 `json:"share_of_full"`
}

// stream sums the flows of one round that have something in common.
type stream struct {
	mbit  float64
	flows int
}

func (s stream) each() float64 { return s.mbit / float64(max(s.flows, 1)) }

// uplinks is a split that was loaded, and the groups in it whose uplink is thin.
type uplinks struct {
	groups partition
	// thin holds the median round out of a group, and into it.
	thin [2]map[int]stream
	// within is the rate of a pair while as many stay within their groups.
	within float64
}

// limit returns the most that a thin uplink lets a pair carry.
func (u uplinks) limit(e ends) (mbit float64, thin bool) {
	if !u.groups.across(e) {
		return 0, false
	}
	for _, r := range []role{sender, receiver} {
		if s, ok := u.thin[r][u.groups[e.end(r)]]; ok && (!thin || s.mbit < mbit) {
			mbit, thin = s.mbit, true
		}
	}
	return mbit, thin
}

func (m *matrix) partitionOf(split results.Split) partition {
	groups := slices.Repeat(partition{noGroup}, len(m.hosts))
	for g, names := range split.Groups {
		for _, name := range names {
			if h, ok := m.index[name]; ok {
				groups[h] = g
			}
		}
	}
	return groups
}

// rounds sums a split's readings of one purpose by round, for each key.
func (m *matrix) rounds(split int, purpose results.Purpose, key func(reading) int) map[int][]stream {
	streams, last := map[int][]stream{}, map[int]int{}
	for _, r := range m.readings {
		if r.Split != split || r.Purpose != purpose || r.mbit() == 0 {
			continue
		}
		k := key(r)
		if len(streams[k]) == 0 || last[k] != r.Round {
			streams[k], last[k] = append(streams[k], stream{}), r.Round
		}
		s := &streams[k][len(streams[k])-1]
		s.mbit, s.flows = s.mbit+r.mbit(), s.flows+1
	}
	return streams
}

// ranked returns the best of some rounds, which decides, and the median one, which is quoted.
func ranked(streams []stream) (best, middle stream) {
	if len(streams) == 0 {
		return best, middle
	}
	slices.SortFunc(streams, func(a, b stream) int { return cmp.Compare(a.each(), b.each()) })
	return streams[len(streams)-1], streams[len(streams)/2]
}

// weighSplit finds the groups that were slow in every one of at least so many rounds. Once there
// are rounds within the groups, those set the bar: they load the hosts as much, and no uplink.
func (m *matrix) weighSplit(split, turns int) uplinks {
	u := uplinks{groups: m.partitionOf(m.scan.Splits[split-1]), thin: [2]map[int]stream{{}, {}}, within: m.normalMbit}
	within := figures(m.rounds(split, results.PurposeWithin, func(reading) int { return 0 })[0], stream.each)
	if len(within) > 0 {
		u.within = min(u.within, quantile(within, 0.5))
	}
	if turns == SplitTurns && len(within) < SplitTurns {
		return u
	}
	for _, r := range []role{sender, receiver} {
		for g, streams := range m.rounds(split, results.PurposeAcross, func(x reading) int { return u.groups[x.end(r)] }) {
			if best, middle := ranked(streams); g != noGroup && len(streams) >= turns && best.each() < thinShare*u.within {
				u.thin[r][g] = middle
			}
		}
	}
	return u
}

func (u uplinks) found() bool { return len(u.thin[sender])+len(u.thin[receiver]) > 0 }

// findUplinks returns the split with a thin uplink. A split that is only nearly right shows one
// too, so of several it takes the one whose crossing pairs are slowest.
func (m *matrix) findUplinks() uplinks {
	if m.imported {
		return m.importedUplinks()
	}
	var best uplinks
	least := 0.0
	for i := range m.scan.Splits {
		u := m.weighSplit(i+1, SplitTurns)
		if !u.found() {
			continue
		}
		left := misfit(m.crowds(m.where(func(h int) bool { return u.groups[h] != noGroup })), u.groups)
		if !best.found() || left < least {
			best, least = u, left
		}
	}
	return best
}

// importedUplinks can see only an uplink that is slower than one pair.
func (m *matrix) importedUplinks() uplinks {
	groups := m.groups
	if groups == nil && m.normalMbit > 0 {
		groups = m.fitCut(m.where(func(int) bool { return true }))
	}
	u := uplinks{groups: groups, thin: [2]map[int]stream{{}, {}}, within: m.normalMbit}
	best := map[int]float64{}
	for _, p := range m.paths {
		if groups.across(p.ends) && p.mbit > 0 {
			best[groups[p.from]] = max(best[groups[p.from]], p.mbit)
		}
	}
	for g, mbit := range best {
		if mbit < slow.hostLimit*m.normalMbit {
			u.thin[sender][g] = stream{mbit, 1}
		}
	}
	if !u.found() {
		return uplinks{}
	}
	return u
}

func (m *matrix) blameUplinks() []blame {
	u := m.uplinks
	members := u.groups.members()
	var hosts []int
	var worst stream
	var thinGroups []int
	for g := range members {
		for _, r := range []role{sender, receiver} {
			if s, thin := u.thin[r][g]; thin {
				thinGroups, hosts = append(thinGroups, g), append(hosts, members[g]...)
				if worst.flows == 0 || s.each() < worst.each() {
					worst = s
				}
			}
		}
	}
	if hosts == nil {
		return nil
	}
	link := "The uplink of " + m.list(hosts)
	if count := len(distinct(thinGroups)); len(members) == 2 {
		if hosts = members[1]; len(members[0]) < len(hosts) {
			hosts = members[0]
		}
		link = fmt.Sprintf("The link between %s and %s", m.list(members[0]), m.list(members[1]))
	} else if count > 1 {
		link = fmt.Sprintf("The thinnest uplink of %d groups (%s)", count, m.list(hosts))
	}
	seen := fmt.Sprintf("%s carries %s for %s at once, where a pair within a group gets %s: %.1f to 1.",
		link, units.BitRate(worst.mbit), units.Count(worst.flows, "pair"), units.BitRate(u.within), u.within/worst.each())
	return []blame{{
		severity: results.SeverityWarn, code: Oversubscribed, hosts: distinct(hosts),
		message: []string{seen, "No host is at fault."},
		advice:  "If the network was not designed so, look for a failed or slow link between the switches. Otherwise keep each job within a group.",
	}}
}
