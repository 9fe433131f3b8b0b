package pairs

import (
	"context"
	"slices"
	"time"

	"github.com/mpibench/mpibench/internal/judge/health"
	"github.com/mpibench/mpibench/internal/judge/health/topology"
	"github.com/mpibench/mpibench/results"
)

// sides is a split's ports, and its groups as indexes into them.
type sides struct {
	ports  []health.Endpoint
	groups [][]int
}

func (s *scanner) sidesOf(split results.Split) sides {
	var all sides
	for _, hosts := range split.Groups {
		group := make([]int, len(hosts))
		for i, host := range hosts {
			group[i] = len(all.ports)
			all.ports = append(all.ports, s.portOn(host, split.Network))
		}
		all.groups = append(all.groups, group)
	}
	return all
}

// usable returns the links of a round, without those that would only time out.
func (s *scanner) usable(round []pairing, ports []health.Endpoint) []health.Link {
	return slices.DeleteFunc(linksOf(round, ports), func(l health.Link) bool {
		return s.broken[l] || s.broken[health.Link{From: l.To, To: l.From}] || s.lost[l.From.Host] || s.lost[l.To.Host]
	})
}

// loadSplits streams across each split that is worth trying, for as long as that leaves time for the last retests.
func (s *scanner) loadSplits(ctx context.Context) {
	hasTime := func() bool { return !s.stopped(ctx) && time.Now().Before(s.after(splitsEnd)) }
	for hasTime() {
		splits := health.Ask(s.result).Splits()
		if len(splits) == 0 {
			return
		}
		s.done, s.stage = max(s.done, 0.8), "measuring bisection bandwidth"
		for _, split := range splits {
			if hasTime() {
				s.loadSplit(ctx, split)
			}
		}
	}
}

// loadSplit goes on for as long as the split looks slow: with other partners, and with as many streams that
// cross nothing.
func (s *scanner) loadSplit(ctx context.Context, split results.Split) {
	plan, sides := s.result.Scan, s.sidesOf(split)
	plan.Splits = append(plan.Splits, split)
	number := len(plan.Splits)
	for turn := range topology.SplitTurns {
		crossing := s.usable(across(sides.groups, turn, topology.SplitTurns), sides.ports)
		for _, round := range [][]health.Link{crossing, reversed(crossing)} {
			s.measure(ctx, round, results.Pair{Purpose: results.PurposeAcross, Split: number}, false)
		}
		inside := s.usable(within(sides.groups, turn, len(crossing)), sides.ports)
		if len(inside) == 0 || !health.MayBeThin(s.result, number) {
			return
		}
		s.measure(ctx, inside, results.Pair{Purpose: results.PurposeWithin, Split: number}, false)
	}
}

// measureUnderLoad times one pair across the narrowest split, alone and then while the other pairs
// stream across it. Where there is no other pair, its own hosts stream.
func (s *scanner) measureUnderLoad(ctx context.Context) {
	if s.stopped(ctx) {
		return
	}
	number := health.Ask(s.result).Narrowest()
	if number == 0 {
		return
	}
	sides := s.sidesOf(s.result.Scan.Splits[number-1])
	round := s.usable(across(sides.groups, 0, 1), sides.ports)
	if len(round) == 0 {
		return
	}
	if len(round) == 1 {
		round = append(round, round[0])
	}
	s.done, s.stage = max(s.done, 0.95), "measuring latency under load"
	idle := s.measure(ctx, round[:1], results.Pair{Purpose: results.PurposeIdle}, false)
	if len(idle) > 0 && idle[0].Error == "" {
		s.measure(ctx, round, results.Pair{Purpose: results.PurposeLoaded, Split: number}, false)
	}
	s.retest(ctx, health.Questions.Retests) // these rounds can raise a doubt too
}
