package pairs

import (
	"context"
	"maps"
	"math/bits"
	"slices"
	"time"

	"github.com/mpibench/mpibench/internal/judge/health"
	"github.com/mpibench/mpibench/results"
)

// retest takes one more reading for each open question, and asks again, until none is left.
// The links between routers come first, since a bad one makes sound ports look bad.
func (s *scanner) retest(ctx context.Context, open func(health.Questions) []health.Retest) {
	for before := -1; before != s.round+s.scoutings && !s.stopped(ctx); {
		before = s.round + s.scoutings
		questions := health.Ask(s.result)
		if s.testRoutes(ctx, questions) && time.Now().Before(s.after(routesEnd)) {
			continue
		}
		wave := open(questions)
		if len(wave) == 0 {
			continue
		}
		s.stage = "retesting suspects"
		controls := questions.Controls()
		// Suspects that are listed side by side may share a switch, so they must not always run together.
		s.random.Shuffle(len(wave), func(i, j int) { wave[i], wave[j] = wave[j], wave[i] })
		for _, r := range packRetests(wave) {
			s.done = max(s.done, s.spent())
			s.measure(ctx, r.links, results.Pair{Retest: true}, r.thorough)
			if r.controlled && len(controls) > 0 {
				s.control(ctx, controls[s.random.IntN(len(controls))])
			}
		}
	}
}

// control measures a sound pair alone, to show whether other load could have spoilt the round before.
func (s *scanner) control(ctx context.Context, l health.Link) {
	s.measure(ctx, []health.Link{l}, results.Pair{Retest: true, Purpose: results.PurposeControl}, false)
}

// retestRound is retests that share no host.
type retestRound struct {
	links                []health.Link
	thorough, controlled bool
}

// packRetests puts retests into few rounds. Only those that allow about the same crowd run together.
func packRetests(wave []health.Retest) []retestRound {
	// A kind is a power of two that the crowd may reach, or 0 for any crowd. It is negative for whole hosts.
	byKind := map[int][]health.Retest{}
	for _, r := range wave {
		kind := 0
		if r.MostAtOnce > 0 {
			kind = 1 << (bits.Len(uint(r.MostAtOnce)) - 1)
		}
		if r.Links[0].Together {
			kind = ^kind
		}
		byKind[kind] = append(byKind[kind], r)
	}
	var rounds []retestRound
	for _, kind := range slices.Sorted(maps.Keys(byKind)) {
		for left := byKind[kind]; len(left) > 0; {
			var round retestRound
			round, left = fillRound(left, max(kind, ^kind))
			rounds = append(rounds, round)
		}
	}
	return rounds
}

// fillRound takes retests whose hosts are free, up to a number unless that is 0, and returns the rest.
func fillRound(retests []health.Retest, most int) (round retestRound, rest []health.Retest) {
	busy := map[string]bool{}
	for i, r := range retests {
		if most > 0 && len(round.links) == most {
			return round, append(rest, retests[i:]...)
		}
		free := slices.IndexFunc(r.Links, func(l health.Link) bool { return !busy[l.From.Host] && !busy[l.To.Host] })
		if free < 0 {
			rest = append(rest, r)
			continue
		}
		l := r.Links[free]
		busy[l.From.Host], busy[l.To.Host] = true, true
		round.links = append(round.links, l)
		round.thorough = round.thorough || r.Thorough
		round.controlled = round.controlled || r.Controlled
	}
	return round, rest
}
