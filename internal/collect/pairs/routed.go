package pairs

import (
	"context"
	"slices"

	"github.com/mpibench/mpibench/internal/judge/health"
	"github.com/mpibench/mpibench/internal/judge/health/routed"
	"github.com/mpibench/mpibench/results"
)

const (
	// mostScoutings bounds the times that flows are traced without being measured, to find links or ways across them.
	mostScoutings = 32
	// mostRepeats ends the retests of a flow that cannot be measured as it is asked for.
	mostRepeats = 16
	// routesEnd is the share of the budget after which ports no longer wait for the links between them to be settled.
	routesEnd = 0.7
)

// routing is what the scanner remembers of routed networks.
type routing struct {
	// isRouted marks the ports of the networks in which some pair has two routers or more between it.
	isRouted  map[health.Endpoint]bool
	scoutings int
	steering  steering
	// repeats counts the times that each flow was asked for, or new flows between two ports.
	repeats map[flowKey]int
}

type flowKey struct {
	health.Link
	stream, datagrams uint16
}

// findRouted traces from each port to the next, which crosses every boundary between leaves. A network that shows no
// link between routers is not traced again.
func (s *scanner) findRouted(ctx context.Context) {
	s.isRouted, s.repeats = map[health.Endpoint]bool{}, map[flowKey]int{}
	var ring []health.Link
	for _, n := range s.networks {
		for i := 0; i < len(n.ports) && len(n.ports) > 1; i++ {
			ring = append(ring, health.Link{From: n.ports[i], To: n.ports[(i+1)%len(n.ports)]})
		}
	}
	traced := s.trace(ctx, ring)
	crosses := map[health.Endpoint]bool{}
	for i := range traced {
		crosses[linkOf(&traced[i]).From] = routed.IsRouted(traced[i].Flow)
	}
	for _, n := range s.networks {
		if slices.ContainsFunc(n.ports, func(port health.Endpoint) bool { return crosses[port] }) {
			for _, port := range n.ports {
				s.isRouted[port] = true
			}
		}
	}
	s.keepTraces(traced, func(p results.Pair) bool { return p.Flow != nil && s.isRouted[linkOf(&p).From] })
}

func (s *scanner) trace(ctx context.Context, links []health.Link) []results.Pair {
	pairs := s.pairsOf(links, results.Pair{Purpose: results.PurposeRoute})
	s.tester.Trace(ctx, pairs)
	return pairs
}

func (s *scanner) keepTraces(traced []results.Pair, keep func(results.Pair) bool) {
	for _, pair := range traced {
		if keep(pair) {
			s.result.Scan.Traces = append(s.result.Scan.Traces, pair)
		}
	}
}

// traceRound gives the pairs of a round that are on routed networks their flows, and traces those.
func (s *scanner) traceRound(ctx context.Context, round []results.Pair) {
	purpose := round[0].Purpose
	if len(s.isRouted) == 0 || purpose == results.PurposeIdle || purpose == results.PurposeLoaded {
		return
	}
	var own []results.Pair
	var places []int
	for i := range round {
		if s.isRouted[linkOf(&round[i]).From] {
			own, places = append(own, round[i]), append(places, i)
		}
	}
	if !round[0].Retest && purpose == "" && len(own) <= mostSteered && s.steering.isWorthIt() {
		s.steer(ctx, own)
	} else {
		s.tester.Trace(ctx, own)
	}
	for i, place := range places {
		round[place].Flow = own[i].Flow
	}
}

// testRoutes takes the next step for the links between routers, and reports whether there was one.
func (s *scanner) testRoutes(ctx context.Context, questions health.Questions) bool {
	scouts, rounds := questions.Flows()
	if len(scouts)+len(rounds) > 0 {
		s.stage = "testing the links between switches"
	}
	if len(scouts) > 0 && s.scoutings < mostScoutings {
		s.scoutings++
		s.keepTraces(s.trace(ctx, scouts), func(p results.Pair) bool { return routed.IsInformative(p.Flow) })
		return true
	}
	before := s.round
	for _, round := range rounds {
		var pairs []results.Pair
		for _, test := range round.Tests {
			if s.mayRepeat(test) {
				like := results.Pair{Purpose: results.PurposeRoute, Retest: test.Retest, Flow: test.Flow}
				pairs = append(pairs, s.pairsOf([]health.Link{test.Link}, like)...)
			}
		}
		s.done = max(s.done, s.spent())
		s.measurePairs(ctx, pairs, round.Thorough)
	}
	return s.round > before
}

func (s *scanner) mayRepeat(test health.FlowTest) bool {
	key, most := flowKey{Link: test.Link}, mostRepeats
	switch {
	case test.Flow == nil:
		most *= 3
	case test.Flow.Stream != nil:
		key.stream = test.Flow.Stream.SourcePort
	case test.Flow.Datagrams != nil:
		key.datagrams = test.Flow.Datagrams.SourcePort
	}
	s.repeats[key]++
	return s.repeats[key] <= most
}
