package topology

import (
	"cmp"
	"slices"

	"github.com/mpibench/mpibench/internal/base/stats"
	"github.com/mpibench/mpibench/internal/judge/health/matrix"
	"github.com/mpibench/mpibench/results"
)

const (
	// thinShare is the share of normal under which streams that cross together show a thin uplink.
	thinShare = 0.8
	// SplitTurns is how many rounds each way, and within the groups, show that an uplink is thin.
	SplitTurns = 3
)

// stream sums the flows of one round that have something in common.
type stream struct {
	// full is what as many sound pairs carry.
	mbit, full float64
	flows      int
}

func (s stream) share() float64 { return s.mbit / s.full }

// uplinks is a split that was loaded, and the groups in it whose uplink is thin.
type uplinks struct {
	groups partition
	// thin holds the median round out of a group, and into it.
	thin [2]map[int]stream
	// within is the share of normal that pairs get while as many stay within their groups.
	within float64
}

func newUplinks(groups partition) uplinks {
	return uplinks{groups: groups, thin: [2]map[int]stream{{}, {}}, within: 1}
}

func (u uplinks) found() bool { return len(u.thin[matrix.Sender])+len(u.thin[matrix.Receiver]) > 0 }

func (u uplinks) limit(e matrix.Ends) (mbit float64, thin bool) {
	if !u.groups.across(e) {
		return 0, false
	}
	for _, role := range matrix.Roles {
		if s, ok := u.thin[role][u.groups[e.End(role)]]; ok && (!thin || s.mbit < mbit) {
			mbit, thin = s.mbit, true
		}
	}
	return mbit, thin
}

// rounds sums a split's readings of one purpose by round, for each key.
func rounds(m *matrix.Matrix, split int, purpose results.Purpose, key func(matrix.Ends) int) map[int][]stream {
	streams, lastRound := map[int][]stream{}, map[int]int{}
	for _, r := range m.Readings {
		if r.Pair.Split != split || r.Pair.Purpose != purpose || r.Mbit <= 0 || m.NormalMbit(r.Ends) <= 0 {
			continue
		}
		k := key(r.Ends)
		if len(streams[k]) == 0 || lastRound[k] != r.Pair.Round {
			streams[k], lastRound[k] = append(streams[k], stream{}), r.Pair.Round
		}
		s := &streams[k][len(streams[k])-1]
		s.mbit += r.Mbit
		s.full += m.NormalMbit(r.Ends)
		s.flows++
	}
	return streams
}

// ranked returns the best of some rounds, which decides, and the median one, which is quoted.
func ranked(streams []stream) (best, middle stream) {
	if len(streams) == 0 {
		return best, middle
	}
	slices.SortFunc(streams, func(a, b stream) int { return cmp.Compare(a.share(), b.share()) })
	return streams[len(streams)-1], streams[len(streams)/2]
}

// weighSplit finds the groups that were slow in every one of at least so many rounds. Once there
// are rounds within the groups, those set the bar: they load the hosts as much, and no uplink.
func weighSplit(m *matrix.Matrix, split, turns int) uplinks {
	u := newUplinks(partitionOf(m, m.Scan.Splits[split-1]))
	within := rounds(m, split, results.PurposeWithin, func(matrix.Ends) int { return 0 })[0]
	if _, middle := ranked(within); len(within) > 0 {
		u.within = min(u.within, middle.share())
	}
	if turns == SplitTurns && len(within) < SplitTurns {
		return u
	}
	for _, role := range matrix.Roles {
		groupOf := func(e matrix.Ends) int { return u.groups[e.End(role)] }
		for g, streams := range rounds(m, split, results.PurposeAcross, groupOf) {
			best, middle := ranked(streams)
			if g != noGroup && len(streams) >= turns && best.share() < thinShare*u.within {
				u.thin[role][g] = middle
			}
		}
	}
	return u
}

// findUplinks returns the split with a thin uplink. A split that is only nearly right shows one
// too, so of several it takes the one that explains the slow pairs best.
func findUplinks(m *matrix.Matrix, nearby partition) uplinks {
	if m.Imported {
		return importedUplinks(m, nearby)
	}
	var best uplinks
	least := 0.0
	for _, split := range splitsOf(m) {
		u := weighSplit(m, split, SplitTurns)
		if !u.found() {
			continue
		}
		inSplit := func(e matrix.Ends) float64 {
			if u.groups.within(e) || u.groups.across(e) {
				return 1
			}
			return 0
		}
		if left := misfit(crowdsOf(m, inSplit), u.groups); !best.found() || left < least {
			best, least = u, left
		}
	}
	return best
}

// importedUplinks can see only an uplink that is slower than one pair. Each group must do well within itself:
// otherwise its ports are slow, and not its uplink.
func importedUplinks(m *matrix.Matrix, groups partition) uplinks {
	if groups == nil {
		groups = fitCut(m, func(matrix.Ends) float64 { return 1 })
	}
	bestAcross, inside := map[int]stream{}, map[int][]float64{}
	for p := range m.Paths() {
		e := p.Ends()
		g, s := groups.of(e.From), stream{p.Mbit(), m.NormalMbit(e), 1}
		switch {
		case s.mbit <= 0 || s.full <= 0:
		case groups.within(e):
			inside[g] = append(inside[g], s.share())
		case groups.across(e) && s.mbit > bestAcross[g].mbit:
			bestAcross[g] = s
		}
	}
	u := newUplinks(groups)
	for g := range groups.members() {
		if stats.Median(inside[g]) < fullShare {
			return uplinks{}
		}
		if s, crossed := bestAcross[g]; crossed && s.share() < fullShare {
			u.thin[matrix.Sender][g] = s
		}
	}
	if !u.found() {
		return uplinks{}
	}
	return u
}

// ThinUplink is a link between groups that carries less than the ports behind it can send.
type ThinUplink struct {
	// Groups are all those of the split, and Thin are the ones whose uplink is thin.
	Groups, Thin [][]matrix.ID
	// Mbit is what the thinnest carries for so many Pairs at once. WithinMbit is what one pair gets within a group.
	Mbit, WithinMbit float64
	Pairs            int
}

// ThinUplink returns the thin uplink that was found, or nil.
func (l *Layout) ThinUplink() *ThinUplink {
	u := l.uplinks
	if !u.found() {
		return nil
	}
	found := &ThinUplink{Groups: u.groups.members()}
	var worst stream
	for g, ports := range found.Groups {
		isThin := false
		for _, role := range matrix.Roles {
			s, thin := u.thin[role][g]
			isThin = isThin || thin
			if thin && (worst.flows == 0 || s.share() < worst.share()) {
				worst = s
			}
		}
		if isThin {
			found.Thin = append(found.Thin, ports)
		}
	}
	found.Mbit, found.Pairs, found.WithinMbit = worst.mbit, worst.flows, u.within*worst.full/float64(worst.flows)
	return found
}
