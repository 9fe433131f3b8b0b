package health

import (
	"slices"

	"github.com/mpibench/mpibench/internal/judge/health/matrix"
	"github.com/mpibench/mpibench/internal/judge/health/routed"
	"github.com/mpibench/mpibench/results"
)

// The links of a routed network are judged before its ports, by package routed. What a link may have spoilt is then
// withheld from the judgement of ports, so that no host is blamed for a cable between switches.

// judgeRoutes judges the links of each routed network.
func (q *inquiry) judgeRoutes() {
	q.slowedByLinks = map[*results.Pair]bool{}
	for _, n := range q.rails {
		n.measured = n.Matrix
		if traces := q.Traces[n.Matrix]; len(traces) > 0 {
			n.measured = new(*n.Matrix)
			n.routing = routed.Inquire(n.measured, traces, routed.Limits{Loss: lossLimit, EnoughMbit: n.specifiedMbit})
			q.withhold(n)
		}
	}
}

// specifiedMbit returns the bandwidth that the specification asks of two ports, or zero.
func (n *network) specifiedMbit(e matrix.Ends) float64 {
	from, to := n.limits[e.From], n.limits[e.To]
	if from.floorSource != FromSpecification || to.floorSource != FromSpecification {
		return 0
	}
	return min(from.floorMbit, to.floorMbit)
}

// uplinkLimit returns the most that thin uplinks let a reading carry, and false if it crosses none.
// What traces show of the network counts for more than what the readings alone suggest.
func (n *network) uplinkLimit(r matrix.Reading) (mbit float64, isThin bool) {
	if mbit, isThin := n.routing.Limit(r); isThin {
		return mbit, true
	}
	return n.layout.UplinkLimit(r.Ends)
}

// unlimitedPartners returns a port's directions to the partners that no thin route keeps it from doing its best with.
// It returns none on a network that is not routed.
func (plan *retestPlan) unlimitedPartners(s *survey, at portRole) []matrix.Ends {
	if plan.net.routing == nil || len(plan.net.Scan.Against) > 0 {
		return nil
	}
	unmeasured := &results.Pair{}
	isUnlimited := func(peer matrix.ID) bool {
		e := at.role.With(at.port, peer)
		_, isThin := plan.net.routing.Limit(matrix.NewReading(e, unmeasured))
		return !isThin && !s.skipped[e] && !plan.net.accused[at.role.Other()][peer]
	}
	isPartner := func(peer matrix.ID) bool { return isUnlimited(peer) && s.isPartner(peer, at.role.Other()) }
	if partners := plan.withPeers(at, isPartner); len(partners) > 0 {
		return partners
	}
	return plan.withPeers(at, isUnlimited) // two ports under one leaf may have only each other to vouch for them
}

// withhold blanks the bad figures that a link may account for. Their readings stay, so that retests are still counted.
func (q *inquiry) withhold(n *network) {
	taints := n.routing.Taints()
	if len(taints) == 0 && q.Scan.Streams <= 1 {
		return
	}
	n.Readings = slices.Clone(n.Readings)
	for i, r := range n.Readings {
		taint := taints[r.Pair]
		hasOneStream := q.Scan.Streams > 1 && r.Pair.Purpose == results.PurposeRoute
		if taint == (routed.Taint{}) && !hasOneStream {
			continue
		}
		pair := *r.Pair
		isSlow := r.Mbit < slow.clearsFrom*min(n.limits[r.From].barMbit, n.limits[r.To].barMbit)
		if hasOneStream || taint.Stream && isSlow && !pair.HasWrongData() {
			q.slowedByLinks[r.Pair] = true
			pair.BandwidthMBPerS, pair.LatencyMicroseconds, pair.Error = 0, 0, ""
		}
		if taint.Stream {
			pair.Counters = nil
		}
		if d := pair.Datagrams; taint.Datagrams && d != nil && (d.Lost > 0 || d.PathMTU < d.MTU) {
			pair.Datagrams = &results.Datagrams{Damaged: d.Damaged}
		}
		n.Readings[i] = matrix.NewReading(r.Ends, &pair)
	}
	n.Index()
}

// FlowTest is a reading to take for the sake of its route.
type FlowTest struct {
	Link
	// Flow has the ports to keep. It is nil where new ones are wanted.
	Flow   *results.Flow
	Retest bool
}

// FlowRound is tests that may run together.
type FlowRound struct {
	Tests []FlowTest
	// Thorough asks for more packets than a survey sends.
	Thorough bool
}

// Flows returns what the links of routed networks still need: pairs for which to trace a new flow, and rounds to
// measure. Tracing first may give better rounds.
func (a Questions) Flows() (scouts []Link, rounds []FlowRound) {
	for _, n := range a.q.rails {
		if n.routing == nil {
			continue
		}
		plan := n.routing.Plan()
		for _, e := range plan.Scouts {
			scouts = append(scouts, n.link(e))
		}
		for _, planned := range plan.Rounds {
			round := FlowRound{Thorough: planned.Thorough}
			for _, test := range planned.Tests {
				round.Tests = append(round.Tests, FlowTest{n.link(test.Ends), test.Flow, test.Retest})
			}
			rounds = append(rounds, round)
		}
	}
	return scouts, rounds
}
