// Package routed judges the links between the routers of one network, from flows whose routes were traced.
//
// A link passes once a flow has crossed it and done well. A flow that does badly is retested with the same ports,
// in turn with another flow between the same hosts. If it stays bad while the other does well, the fault is on its
// route and in neither host, and it is put down to the link that no better flow has crossed.
//
// Like package health, it is a pure function of the readings. docs/routed-networks.md has the method.
package routed

import (
	"slices"

	"github.com/mpibench/mpibench/internal/judge/health/matrix"
	"github.com/mpibench/mpibench/results"
)

// Limits are what package health expects of readings.
type Limits struct {
	// Loss is the share of datagrams that may be lost.
	Loss float64
	// EnoughMbit returns a bandwidth that passes whatever other flows carry, or zero.
	EnoughMbit func(matrix.Ends) float64
}

// Inquiry is all that can be inferred about a network's links.
type Inquiry struct {
	*graph
	limits  Limits
	surveys []*survey
	// claimed marks the links that a suspect may be put down to.
	claimed []bool
	// isSick marks the ports that have a symptom on every route, and so tell nothing about later symptoms.
	isSick []bool
	// works marks the ports that have streamed, in each role.
	works [2][]bool
	// thin holds the limits of leaves whose routes are slower than their hosts, as leafBest does. Others are 0.
	thin    [2][][mostRouters + 1]float64
	hasThin bool
	// hasUnnamed is set once a fault shows that no link accounts for.
	hasUnnamed bool
}

// Inquire judges a network whose flows were traced, given also those that were not measured.
func Inquire(m *matrix.Matrix, traces []matrix.Reading, limits Limits) *Inquiry {
	q := &Inquiry{graph: newGraph(m, traces), limits: limits, isSick: make([]bool, len(m.Ports))}
	q.claimed = make([]bool, len(q.links))
	q.works = [2][]bool{make([]bool, len(m.Ports)), make([]bool, len(m.Ports))}
	for _, r := range m.Readings {
		if r.Mbit > 0 {
			q.works[matrix.Sender][r.From], q.works[matrix.Receiver][r.To] = true, true
		}
	}
	for _, symptom := range symptoms {
		if s := newSurvey(q, symptom); s.readings > 0 || symptom == Slow && q.traced[stream] > 0 {
			s.findSuspects()
			q.surveys = append(q.surveys, s)
			if symptom == Slow && m.Scan.Streams <= 1 {
				q.findThin(s)
			}
		}
	}
	return q
}

// IsRouted reports whether a flow passes two routers or more, and so a link between them.
func IsRouted(f *results.Flow) bool {
	if f == nil {
		return false
	}
	isFar, isNear := false, false
	for _, r := range []*results.Route{f.Stream, f.Replies, f.Datagrams} {
		if r != nil && r.Arrived {
			isFar, isNear = isFar || len(r.Hops) >= 2, isNear || len(r.Hops) < 2
		}
	}
	return isFar && !isNear
}

// IsInformative reports whether any of a flow's routes is known in full.
func IsInformative(f *results.Flow) bool {
	return f != nil && (isWhole(f.Stream) || isWhole(f.Datagrams))
}

// IsCrowded reports whether another stream shared a link with a reading's, or may have. It may be called on nil.
func (q *Inquiry) IsCrowded(r matrix.Reading) bool {
	if q == nil {
		return false
	}
	own := q.sentBy[r.From]
	byRound := func(x *sample, round int) int { return x.Pair.Round - round }
	i, found := slices.BinarySearchFunc(own, r.Pair.Round, byRound)
	return found && own[i].isCrowded
}

// Taint says which parts of a reading a link may have spoilt, so that they say nothing about its hosts.
type Taint struct{ Stream, Datagrams bool }

// Taints returns the readings that have any taint.
func (q *Inquiry) Taints() map[*results.Pair]Taint {
	taints := map[*results.Pair]Taint{}
	hasClaims := slices.Contains(q.claimed, true)
	for i := 0; i < len(q.samples) && (hasClaims || q.hasUnnamed); i++ {
		x := &q.samples[i]
		mayCross := func(k kind) bool {
			unseen := x.isFar && (q.hasUnnamed || !x.trips[k].isWhole) && q.hasAbleEnds(x)
			return unseen || q.crossesClaimed(x, k)
		}
		if taint := (Taint{mayCross(stream), mayCross(datagrams)}); taint != (Taint{}) {
			taints[x.Pair] = taint
		}
	}
	for _, s := range q.surveys {
		for _, suspect := range s.suspects {
			for _, x := range suspect.readings {
				taint := taints[x.Pair]
				taints[x.Pair] = Taint{taint.Stream || s.kind == stream, taint.Datagrams || s.kind == datagrams}
			}
		}
	}
	return taints
}

// hasAbleEnds reports whether both ports of a sample have done well on some route, in every respect.
func (q *Inquiry) hasAbleEnds(x *sample) bool {
	return !slices.ContainsFunc(q.surveys, func(s *survey) bool { return !s.hasAbleEnds(x) })
}

// crossesClaimed looks at a stream's way back too, since it slows down if its acknowledgements are lost or late.
func (q *Inquiry) crossesClaimed(x *sample, k kind) bool {
	return slices.ContainsFunc(x.trips[k].links, q.isClaimed) ||
		k == stream && slices.ContainsFunc(x.trips[replies].links, q.isClaimed)
}

func (q *Inquiry) isClaimed(id linkID) bool { return q.claimed[id] }
