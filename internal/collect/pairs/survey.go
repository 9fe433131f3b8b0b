package pairs

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/mpibench/mpibench/internal/judge/health"
	"github.com/mpibench/mpibench/results"
)

const (
	// A port that has failed this many tests in a row sits out the rest of a pass: each costs a timeout.
	mostFailures = 4
	// mostPairs ends a soak whose result would grow too large to read back.
	mostPairs = 2_000_000
)

// survey passes over all pairs once, and again until a soak is over. Once its time is up it leaves a pass
// unfinished, if every port has been covered.
func (s *scanner) survey(ctx context.Context) {
	var watch *watcher
	if s.result.Scan.Soak > 0 {
		watch = newWatcher(s)
	}
	enough := s.start.Add(max(s.result.Scan.Soak, s.after(surveyEnd).Sub(s.soakEnd)))
	for pass := 0; pass == 0 || time.Now().Before(s.soakEnd); pass++ {
		before := s.round
		if pass > 0 {
			enough = s.soakEnd
		}
		if !s.pass(ctx, enough, watch) || s.round == before {
			return
		}
	}
}

// pass reports whether it reached its end.
func (s *scanner) pass(ctx context.Context, enough time.Time, watch *watcher) bool {
	for _, r := range s.records {
		r.failures = 0
	}
	isWorthTrying := func(l health.Link) bool {
		return max(s.records[l.From].failures, s.records[l.To].failures) < mostFailures && !s.isHopeless(l)
	}
	for matching := range s.matchings() {
		if s.stopped(ctx) || s.isFull() || time.Now().After(enough) && s.isCovered() {
			return false
		}
		for _, round := range [][]health.Link{matching, reversed(matching)} {
			s.done, s.stage = surveyEnd*s.surveyed(enough), "measuring pairs"
			round = slices.DeleteFunc(slices.Clone(round), func(l health.Link) bool { return !isWorthTrying(l) })
			if pairs := s.measure(ctx, round, results.Pair{}, false); watch != nil {
				watch.follow(ctx, pairs)
			}
		}
	}
	return true
}

// matchings yields sets of links that share no host, so that each port is tested alone. It takes the networks
// in turn, and puts together those that have no host in common, as the cables of a ring may.
func (s *scanner) matchings() iter.Seq[[]health.Link] {
	return func(yield func([]health.Link) bool) {
		var nexts []func() ([]pairing, bool)
		for _, n := range s.networks {
			next, stop := iter.Pull(matchings(len(n.ports), n.good))
			defer stop()
			nexts = append(nexts, next)
		}
		for {
			var rounds [][]health.Link
			for i, next := range nexts {
				if matching, more := next(); more {
					rounds = joinRound(rounds, linksOf(matching, s.networks[i].ports))
				}
			}
			for _, round := range rounds {
				if !yield(round) {
					return
				}
			}
			if len(rounds) == 0 {
				return
			}
		}
	}
}

// joinRound adds links to the first round that uses none of their hosts, or else makes them a new round.
func joinRound(rounds [][]health.Link, links []health.Link) [][]health.Link {
	needed := map[string]bool{}
	for _, l := range links {
		needed[l.From.Host], needed[l.To.Host] = true, true
	}
	for i, round := range rounds {
		if !slices.ContainsFunc(round, func(l health.Link) bool { return needed[l.From.Host] || needed[l.To.Host] }) {
			rounds[i] = append(round, links...)
			return rounds
		}
	}
	return append(rounds, links)
}

// surveyWholeHosts streams on all of each host's ports at once, with two peers each way. While no two hosts
// reach what their ports do alone, it goes on with other peers: most hosts may be slow, and a few not.
func (s *scanner) surveyWholeHosts(ctx context.Context) {
	const leastPeers = 2
	if len(s.networks) < 2 || s.stopped(ctx) {
		return
	}
	s.done, s.stage = max(s.done, 0.7), "streaming on all ports at once"
	for _, set := range health.Ask(s.result).WholeHosts() {
		ends := make([]health.Endpoint, len(set.Hosts))
		for i, host := range set.Hosts {
			ends[i].Host = host
		}
		peers, bestMbit := 0, 0.0
		for matching := range roundRobin(len(ends)) {
			if peers >= leastPeers && (bestMbit >= set.AmpleMbit || time.Now().After(s.after(togetherEnd))) {
				break
			}
			links := linksOf(matching, ends)
			for i := range links {
				links[i].Together = true
			}
			there, back := s.measure(ctx, links, results.Pair{}, false), s.measure(ctx, reversed(links),
				results.Pair{}, false)
			peers, bestMbit = peers+1, max(bestMbit, min(mostSent(there), mostSent(back)))
		}
	}
}

// mostSent returns the most that any one host sent in a round, in Mbit/s.
func mostSent(round []results.Pair) (most float64) {
	sent := map[string]float64{}
	for _, p := range round {
		sent[p.From] += 8 * p.BandwidthMBPerS
		most = max(most, sent[p.From])
	}
	return most
}

// spent is the share of all the time allowed that has passed.
func (s *scanner) spent() float64 {
	return float64(time.Since(s.start)) / float64(s.deadline.Sub(s.start))
}

// surveyed is how far the survey is: by its time, or by its pairs if they run out first.
func (s *scanner) surveyed(enough time.Time) float64 {
	pairs, elapsed := 1, float64(time.Since(s.start))
	for _, n := range s.networks {
		if n.good > 0 {
			pairs += 2 * n.good * (len(n.ports) - n.good)
		} else {
			pairs += len(n.ports) * (len(n.ports) - 1)
		}
	}
	byTime, byPairs := elapsed/float64(enough.Sub(s.start)), float64(len(s.result.Pairs))/float64(pairs)
	if soak := s.result.Scan.Soak; soak > 0 {
		byPairs = min(byPairs, elapsed/float64(soak))
	}
	return min(max(byTime, byPairs), 1)
}

func (s *scanner) isCovered() bool {
	for _, n := range s.networks {
		for _, port := range n.ports[:len(n.ports)-n.good] {
			if r := s.records[port]; len(n.ports) > 1 && !s.lost[port.Host] && (!r.sent || !r.received) {
				return false
			}
		}
	}
	return true
}

// isHopeless reports whether a link's ports have both been tried, on a network where many tests failed and none worked.
func (s *scanner) isHopeless(l health.Link) bool {
	from, to := s.records[l.From], s.records[l.To]
	if from.answered || to.answered || !from.sent || !to.received {
		return false
	}
	for _, n := range s.networks {
		if slices.Contains(n.ports, l.From) {
			return len(s.broken) >= 2*len(n.ports) &&
				!slices.ContainsFunc(n.ports, func(port health.Endpoint) bool { return s.records[port].answered })
		}
	}
	return false
}

func (s *scanner) isFull() bool {
	if len(s.result.Pairs) < mostPairs {
		return false
	}
	s.result.Warn(results.Finding{
		Severity: results.SeverityWarn, Code: "scan-limit",
		Message: fmt.Sprintf("The survey ended early, at the %d million tests that one result may hold.",
			mostPairs/1_000_000),
		Advice: "Run several shorter checks.",
	})
	return true
}
