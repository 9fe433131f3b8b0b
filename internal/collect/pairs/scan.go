// Package pairs measures pairs of hosts in rounds, and follows up on what package diagnose suspects.
package pairs

import (
	"context"
	"slices"
	"time"

	"github.com/mpibench/mpibench/internal/judge/health"
	"github.com/mpibench/mpibench/results"
)

// Network measures rounds.
type Network interface {
	// Measure runs pairs together and fills in their figures or their errors. Each pair's purpose
	// says what to measure. It returns in bounded time, whatever the hosts do.
	Measure(ctx context.Context, round []results.Pair, forLoss bool)
	// Lost returns why a host can no longer be used, or nil.
	Lost(host string) error
}

// Observer is called after each round, with about how much is done, from 0 to 1. Its error ends the scan.
type Observer func(done float64, stage string) error

// surveyShare is the part of the budget after which a survey that has covered every host makes way for retests.
const surveyShare = 0.6

type scanner struct {
	network  Network
	observer Observer
	result   *results.Result
	// hosts are those that started, with the known-good ones last.
	hosts   []string
	good    int
	index   map[string]int
	records []record
	// broken holds the links whose last test failed.
	broken   map[link]bool
	round    int
	deadline time.Time
	done     float64
	stage    string
	err      error
}

// record is what the scanner remembers of a host.
type record struct {
	lost, sent, received, answered bool
	// failures counts the tests in a row that failed with a peer that was doing well.
	failures int
}

// Run carries out result.Scan, and appends to result.Pairs. The budget starts when a soak ends.
// The error is that of the context or of the observer: faults are not errors.
func Run(ctx context.Context, network Network, result *results.Result, observer Observer) error {
	s := &scanner{network: network, observer: observer, result: result, index: map[string]int{}, broken: map[link]bool{}}
	s.enlist()
	start, plan := time.Now(), result.Scan
	s.deadline = start.Add(plan.Soak + plan.Budget)

	s.survey(ctx, start.Add(plan.Soak), start.Add(max(plan.Soak, time.Duration(surveyShare*float64(plan.Budget)))))
	s.retest(ctx, false)
	s.loadSplits(ctx)
	s.measureUnderLoad(ctx)
	s.retest(ctx, true)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return s.err
}

func (s *scanner) enlist() {
	plan := s.result.Scan
	trusted := map[string]bool{}
	for _, name := range plan.Against {
		trusted[name] = true
	}
	var good []string
	for _, name := range plan.Hosts {
		switch err := s.network.Lost(name); {
		case err != nil:
			plan.Lost = append(plan.Lost, results.LostHost{Host: name, Error: err.Error()})
		case trusted[name]:
			good = append(good, name)
		default:
			s.hosts = append(s.hosts, name)
		}
	}
	s.hosts, s.good = append(s.hosts, good...), len(good)
	s.records = make([]record, len(s.hosts))
	for i, name := range s.hosts {
		s.index[name] = i
	}
}

func (s *scanner) stopped(ctx context.Context) bool {
	return ctx.Err() != nil || s.err != nil || time.Now().After(s.deadline)
}

// measure runs links as one round of pairs like the given one, and returns those that ran.
func (s *scanner) measure(ctx context.Context, links []link, like results.Pair, forLoss bool) []results.Pair {
	links = slices.DeleteFunc(slices.Clone(links), func(l link) bool { return s.records[l.from].lost || s.records[l.to].lost })
	if len(links) == 0 || s.stopped(ctx) {
		return nil
	}
	s.round++
	like.Path, like.Round, like.AtOnce, like.Started = s.result.Scan.Path, s.round, len(links), time.Now().UTC().Truncate(time.Millisecond)
	pairs := make([]results.Pair, len(links))
	for i, l := range links {
		pairs[i] = like
		pairs[i].From, pairs[i].To = s.hosts[l.from], s.hosts[l.to]
	}
	s.network.Measure(ctx, pairs, forLoss)
	if ctx.Err() != nil {
		return nil // its errors are the interruption's, not the hosts'
	}
	for i, l := range links {
		s.note(l, pairs[i].Error == "")
	}
	s.result.Pairs = append(s.result.Pairs, pairs...)
	s.err = s.observer(s.done, s.stage)
	return pairs
}

func (s *scanner) note(l link, worked bool) {
	from, to := &s.records[l.from], &s.records[l.to]
	from.sent, to.received = true, true
	for _, h := range []int{l.from, l.to} {
		own, peer := &s.records[h], s.records[l.from+l.to-h]
		switch err := s.network.Lost(s.hosts[h]); {
		case err != nil && !own.lost:
			own.lost = true
			s.result.Scan.Lost = append(s.result.Scan.Lost, results.LostHost{Host: s.hosts[h], Round: s.round, Error: err.Error()})
		case worked:
			own.answered, own.failures = true, 0
		case peer.answered && peer.failures <= own.failures+1:
			own.failures++
		}
	}
	if delete(s.broken, l); !worked {
		s.broken[l] = true
	}
}

func (s *scanner) linkOf(d health.Direction) link { return link{s.index[d.From], s.index[d.To]} }

// alone measures one pair with nothing beside it, and reports whether it did so.
func (s *scanner) alone(ctx context.Context, l link, purpose results.Purpose, forLoss bool) (results.Pair, bool) {
	pairs := s.measure(ctx, []link{l}, results.Pair{Retest: true, Purpose: purpose}, forLoss)
	if len(pairs) == 0 {
		return results.Pair{}, false
	}
	return pairs[0], true
}

// retest measures suspects alone until each is confirmed or cleared.
func (s *scanner) retest(ctx context.Context, pairsToo bool) {
	for before := -1; before != s.round && !s.stopped(ctx); {
		wave := health.Retests(s.result, pairsToo)
		before, s.stage = s.round, "retesting suspects alone"
		for _, r := range wave {
			for _, step := range r.Steps {
				if pair, ok := s.alone(ctx, s.linkOf(step.Direction), "", r.ForLoss); !ok || !r.Bad(pair) {
					break
				}
				if step.Control != nil {
					s.alone(ctx, s.linkOf(*step.Control), results.PurposeControl, false)
				}
			}
		}
	}
}
