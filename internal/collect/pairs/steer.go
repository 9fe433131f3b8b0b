package pairs

import (
	"context"
	"slices"

	"github.com/mpibench/mpibench/internal/judge/health/routed"
	"github.com/mpibench/mpibench/results"
)

// A trace costs milliseconds and a round a second. So the first rounds of a survey take the best of a few flows, which
// leaves fewer links for rounds of their own. That only saves time: the judge decides what has been covered.

// steeringDraws is how many flows are traced for a pair. Linux answers six traces from one host at once.
const steeringDraws = 3

// mostSteered is the largest round to steer. With more hosts, the survey crosses every link many times by chance.
const mostSteered = 32

// steering is what the survey's flows have crossed so far, by the routers' addresses.
type steering struct {
	seen, byStreams, byDatagrams map[string]bool
	flows                        int
	// hasGaps is set once routers have failed to answer, as they do when they are asked too often.
	hasGaps bool
}

// isWorthIt is false once so many flows have run that chance would have covered most links.
func (s *steering) isWorthIt() bool { return !s.hasGaps && s.flows <= 2*len(s.seen)+steeringDraws }

// steer gives each pair the stream and the datagrams that cross most links for the first time.
func (s *scanner) steer(ctx context.Context, pairs []results.Pair) {
	if s.steering.seen == nil {
		s.steering = steering{seen: map[string]bool{}, byStreams: map[string]bool{}, byDatagrams: map[string]bool{}}
	}
	drawn := slices.Repeat(pairs, steeringDraws)
	s.tester.Trace(ctx, drawn)
	inRound := map[string]bool{}
	for i := range pairs {
		var flows []*results.Flow
		for draw := i; draw < len(drawn); draw += len(pairs) {
			if drawn[draw].Flow != nil {
				flows = append(flows, drawn[draw].Flow)
			}
		}
		if len(flows) > 0 {
			pairs[i].Flow = s.steering.choose(flows, inRound)
		}
	}
	s.keepTraces(drawn, func(p results.Pair) bool { return routed.IsInformative(p.Flow) })
}

func (s *steering) choose(flows []*results.Flow, inRound map[string]bool) *results.Flow {
	stream := s.best(flows, func(f *results.Flow) *results.Route { return f.Stream }, s.byStreams, inRound)
	ofDatagrams := func(f *results.Flow) *results.Route { return f.Datagrams }
	datagrams := s.best(flows, ofDatagrams, s.byDatagrams, map[string]bool{})
	if routed.IsRouted(stream) {
		s.flows++
	}
	return &results.Flow{Stream: stream.Stream, Replies: stream.Replies, Datagrams: datagrams.Datagrams}
}

// best returns the flow whose route has most addresses that are not crossed yet, and none that is busy. It marks those.
func (s *steering) best(
	flows []*results.Flow, routeOf func(*results.Flow) *results.Route, crossed, busy map[string]bool,
) *results.Flow {
	const collision = 4
	hopsOf := func(f *results.Flow) []string {
		if route := routeOf(f); route != nil && len(route.Hops) > 0 {
			return route.Hops[1:]
		}
		return nil
	}
	best, bestGain := flows[0], 0
	for i, f := range flows {
		gain := 0
		for _, hop := range hopsOf(f) {
			s.seen[hop], s.hasGaps = true, s.hasGaps || hop == ""
			if busy[hop] {
				gain -= collision
			} else if !crossed[hop] {
				gain++
			}
		}
		if i == 0 || gain > bestGain {
			best, bestGain = f, gain
		}
	}
	for _, hop := range hopsOf(best) {
		crossed[hop], busy[hop] = true, true
	}
	return best
}
