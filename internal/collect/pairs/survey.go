package pairs

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/mpibench/mpibench/results"
)

const (
	// A host that has failed this many tests in a row sits out the rest of a pass: each costs a timeout.
	mostFailures = 4
	// mostPairs ends a soak whose result would grow too large to read back.
	mostPairs = 2_000_000
)

// survey passes over all pairs once, and again until a soak is over. At `enough` it leaves a pass
// unfinished, if every host has been covered.
func (s *scanner) survey(ctx context.Context, soakEnd, enough time.Time) {
	if s.good == len(s.hosts) {
		return
	}
	var watch *watcher
	if s.result.Scan.Soak > 0 {
		watch = newWatcher(s)
	}
	for pass := 0; pass == 0 || time.Now().Before(soakEnd); pass++ {
		before := s.round
		if pass > 0 {
			enough = soakEnd
		}
		if !s.pass(ctx, enough, watch) || s.round == before {
			return
		}
	}
}

// pass reports whether it reached its end.
func (s *scanner) pass(ctx context.Context, enough time.Time, watch *watcher) bool {
	for i := range s.records {
		s.records[i].failures = 0
	}
	for matching := range matchings(len(s.hosts), s.good) {
		if s.stopped(ctx) || s.hopeless() || s.full() || time.Now().After(enough) && s.covered() {
			return false
		}
		s.done, s.stage = 0.8*s.surveyed(enough), "measuring pairs"
		for _, round := range [][]link{matching, reversed(matching)} {
			round = slices.DeleteFunc(slices.Clone(round), func(l link) bool {
				return max(s.records[l.from].failures, s.records[l.to].failures) >= mostFailures
			})
			if pairs := s.measure(ctx, round, results.Pair{}, false); watch != nil {
				watch.follow(ctx, pairs)
			}
		}
	}
	return true
}

// surveyed is how far the survey is: by its time, or by its pairs if they run out first.
func (s *scanner) surveyed(enough time.Time) float64 {
	n, plan := len(s.hosts), s.result.Scan
	pairs := n * (n - 1)
	if s.good > 0 {
		pairs = 2 * s.good * (n - s.good)
	}
	began := s.deadline.Add(-plan.Soak - plan.Budget)
	byTime, byPairs := float64(time.Since(began))/float64(enough.Sub(began)), float64(len(s.result.Pairs))/float64(pairs)
	if plan.Soak > 0 {
		byPairs = min(byPairs, float64(time.Since(began))/float64(plan.Soak))
	}
	return min(max(byTime, byPairs), 1)
}

func (s *scanner) covered() bool {
	return !slices.ContainsFunc(s.records[:len(s.hosts)-s.good], func(r record) bool { return !r.lost && (!r.sent || !r.received) })
}

// hopeless reports whether several rounds have passed without one pair that worked.
func (s *scanner) hopeless() bool {
	return s.round >= mostFailures && s.covered() && !slices.ContainsFunc(s.records, func(r record) bool { return r.answered })
}

func (s *scanner) full() bool {
	if len(s.result.Pairs) < mostPairs {
		return false
	}
	s.result.Warn(results.Finding{
		Severity: results.SeverityWarn, Code: "scan-limit",
		Message: fmt.Sprintf("The survey ended early, at the %d million tests that one result may hold.", mostPairs/1_000_000),
		Advice:  "Run several shorter checks.",
	})
	return true
}
