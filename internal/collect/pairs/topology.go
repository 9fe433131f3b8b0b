package pairs

import (
	"context"
	"slices"

	"github.com/mpibench/mpibench/internal/judge/health"
	"github.com/mpibench/mpibench/results"
)

func (s *scanner) groupsOf(split int) [][]int {
	var groups [][]int
	for _, names := range s.result.Scan.Splits[split-1].Groups {
		hosts := make([]int, len(names))
		for i, name := range names {
			hosts[i] = s.index[name]
		}
		groups = append(groups, hosts)
	}
	return groups
}

// usable drops the links that would only time out.
func (s *scanner) usable(round []link) []link {
	return slices.DeleteFunc(round, func(l link) bool { return s.broken[l] || s.broken[link{l.to, l.from}] })
}

// loadSplits streams across each split that is worth trying. For as long as that looks slow it
// goes on with other partners, and with as many streams that cross nothing.
func (s *scanner) loadSplits(ctx context.Context) {
	for plan := s.result.Scan; !s.stopped(ctx); {
		next, ok := health.NextSplit(s.result)
		if !ok {
			return
		}
		s.done, s.stage = 0.85, "measuring bisection bandwidth"
		plan.Splits = append(plan.Splits, next)
		split := len(plan.Splits)
		groups := s.groupsOf(split)
		for turn := range health.SplitTurns {
			crossing := s.usable(across(groups, turn, health.SplitTurns))
			for _, round := range [][]link{crossing, reversed(crossing)} {
				s.measure(ctx, round, results.Pair{Purpose: results.PurposeAcross, Split: split}, false)
			}
			inside := s.usable(within(groups, turn, len(crossing)))
			if len(inside) == 0 || !health.MayBeThin(s.result) {
				break
			}
			s.measure(ctx, inside, results.Pair{Purpose: results.PurposeWithin, Split: split}, false)
		}
	}
}

// measureUnderLoad times one pair across the narrowest split, alone and then while the other pairs
// stream across it. Where there is no other pair, its own hosts stream.
func (s *scanner) measureUnderLoad(ctx context.Context) {
	split := health.Narrowest(s.result)
	if split == 0 || s.stopped(ctx) {
		return
	}
	round := slices.DeleteFunc(s.usable(across(s.groupsOf(split), 0, 1)), func(l link) bool {
		return s.records[l.from].lost || s.records[l.to].lost
	})
	if len(round) == 0 {
		return
	}
	if len(round) == 1 {
		round = append(round, round[0])
	}
	s.done, s.stage = 0.95, "measuring latency under load"
	if idle := s.measure(ctx, round[:1], results.Pair{Purpose: results.PurposeIdle}, false); len(idle) > 0 && idle[0].Error == "" {
		s.measure(ctx, round, results.Pair{Purpose: results.PurposeLoaded, Split: split}, false)
	}
}
