// Package pairs measures pairs of ports in rounds, and retests what package health leaves in doubt.
package pairs

import (
	"context"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/mpibench/mpibench/internal/judge/health"
	"github.com/mpibench/mpibench/results"
)

// Tester measures rounds on some hosts. Its methods return in bounded time, whatever the hosts do.
type Tester interface {
	// Measure runs pairs together and fills in their figures or their errors. Each pair's purpose says what to
	// measure, and a thorough round sends more packets. An error is the coordinator's own, and voids the round.
	Measure(ctx context.Context, round []results.Pair, thorough bool) error
	// Trace finds the routes of the pairs' flows, and gives new ports to a pair that has none. It leaves a pair
	// without a flow if it cannot be traced. Measure keeps to the ports of any flow.
	Trace(ctx context.Context, pairs []results.Pair)
	// Lost returns why a host can no longer be used, or nil.
	Lost(host string) error
	// OwnTrouble is asked when hosts have been lost. It returns why the coordinator may be the cause, or nil.
	OwnTrouble(ctx context.Context) error
	// CountFlaps brings the ports' counts of link flaps up to date.
	CountFlaps(ctx context.Context, ports []results.Port)
}

// Observer is called after each round, with about how much is done, from 0 to 1, and what is being done.
type Observer func(done float64, stage string)

// These are the shares of the budget after which a stage makes way for the next.
const surveyEnd, togetherEnd, splitsEnd = 0.6, 0.75, 0.85

type scanner struct {
	tester   Tester
	observer Observer
	result   *results.Result
	random   *rand.Rand

	// networks holds the ports of each network, with those of known-good hosts last.
	networks []network
	// portsOf holds each host's ports, in the order of the networks.
	portsOf map[string][]results.Port
	records map[health.Endpoint]*record
	lost    map[string]bool
	// broken holds the links whose last test failed.
	broken map[health.Link]bool
	routing

	round int
	// start is when the first round began. The budget runs from soakEnd to deadline.
	start, soakEnd, deadline time.Time
	flapsCounted             time.Time
	done                     float64
	stage                    string
}

type network struct {
	name  string
	ports []health.Endpoint
	good  int
}

// record is what the scanner remembers of a port.
type record struct {
	sent, received, answered bool
	// failures counts the tests in a row that failed with a peer that was doing well.
	failures int
}

// Run carries out result.Scan, and appends to result.Pairs. The budget starts when a soak ends.
// Faults are not errors: an error is that of the context, or a *TroubleError.
func Run(ctx context.Context, tester Tester, result *results.Result, observer Observer) error {
	plan, now := result.Scan, time.Now()
	s := &scanner{
		tester: tester, observer: observer, result: result, random: rand.New(rand.NewPCG(1, 1)),
		portsOf: map[string][]results.Port{}, records: map[health.Endpoint]*record{},
		lost: map[string]bool{}, broken: map[health.Link]bool{},
		start: now, soakEnd: now.Add(plan.Soak), deadline: now.Add(plan.Soak + plan.Budget), flapsCounted: now,
	}
	s.noteLosses(ctx)
	s.enlist()
	s.findRouted(ctx)

	s.survey(ctx)
	s.retest(ctx, health.Questions.PortRetests)
	s.surveyWholeHosts(ctx)
	s.loadSplits(ctx)
	s.retest(ctx, health.Questions.Retests)
	s.measureUnderLoad(ctx)
	if plan.Trouble != "" {
		return &TroubleError{plan.Trouble}
	}
	if ctx.Err() == nil {
		tester.CountFlaps(ctx, plan.Ports)
	}
	return context.Cause(ctx)
}

// TroubleError says that a check ended through a failure of the coordinator's own. The result records it too.
type TroubleError struct{ Cause string }

func (e *TroubleError) Error() string { return e.Cause }

func (s *scanner) enlist() {
	plan := s.result.Scan
	trusted := map[string]bool{}
	for _, name := range plan.Against {
		trusted[name] = true
	}
	for _, good := range []bool{false, true} {
		for _, port := range plan.Ports {
			if port.Missing != "" || s.lost[port.Host] || trusted[port.Host] != good {
				continue
			}
			i := slices.IndexFunc(s.networks, func(n network) bool { return n.name == port.Network })
			if i < 0 {
				i, s.networks = len(s.networks), append(s.networks, network{name: port.Network})
			}
			end := health.Endpoint{Host: port.Host, Device: port.Device}
			s.networks[i].ports = append(s.networks[i].ports, end)
			if good {
				s.networks[i].good++
			}
			s.portsOf[port.Host], s.records[end] = append(s.portsOf[port.Host], port), &record{}
		}
	}
}

// portOn returns a host's port on a network.
func (s *scanner) portOn(host, network string) health.Endpoint {
	i := slices.IndexFunc(s.portsOf[host], func(p results.Port) bool { return p.Network == network })
	return health.Endpoint{Host: host, Device: s.portsOf[host][i].Device}
}

// after returns the time at which a share of the budget has been spent.
func (s *scanner) after(share float64) time.Time {
	return s.soakEnd.Add(time.Duration(share * float64(s.result.Scan.Budget)))
}

func (s *scanner) stopped(ctx context.Context) bool {
	return ctx.Err() != nil || s.result.Scan.Trouble != "" || time.Now().After(s.deadline)
}

// measure runs links as one round of pairs like the given one, and returns the pairs that ran.
func (s *scanner) measure(ctx context.Context, links []health.Link, like results.Pair, thorough bool) []results.Pair {
	return s.measurePairs(ctx, s.pairsOf(links, like), thorough)
}

func (s *scanner) measurePairs(ctx context.Context, pairs []results.Pair, thorough bool) []results.Pair {
	if len(pairs) == 0 || s.stopped(ctx) {
		return nil
	}
	s.traceRound(ctx, pairs)
	s.round++
	started := time.Now().UTC().Truncate(time.Millisecond)
	for i := range pairs {
		pairs[i].Path, pairs[i].Started = s.result.Scan.Path, started
		pairs[i].Round, pairs[i].AtOnce = s.round, len(pairs)
	}
	if err := s.tester.Measure(ctx, pairs, thorough); err != nil && ctx.Err() == nil {
		s.result.Scan.Trouble = err.Error()
	}
	s.noteLosses(ctx)
	if ctx.Err() != nil || s.result.Scan.Trouble != "" {
		return nil // the round's errors are not the hosts'
	}
	for i := range pairs {
		s.note(linkOf(&pairs[i]), pairs[i].Error == "")
	}
	s.result.Pairs = append(s.result.Pairs, pairs...)
	if time.Since(s.flapsCounted) > flapsInterval {
		s.tester.CountFlaps(ctx, s.result.Scan.Ports)
		s.flapsCounted = time.Now()
	}
	s.observer(s.done, s.stage)
	return pairs
}

// flapsInterval is how much of a check that is interrupted may go without a count of its link flaps.
const flapsInterval = 5 * time.Second

// pairsOf returns a pair for each link whose hosts still answer, or one for each rail where it asks for all at once.
func (s *scanner) pairsOf(links []health.Link, like results.Pair) []results.Pair {
	var pairs []results.Pair
	for _, l := range links {
		pair := like
		pair.From, pair.FromPort, pair.To, pair.ToPort = l.From.Host, l.From.Device, l.To.Host, l.To.Device
		switch {
		case s.lost[pair.From] || s.lost[pair.To]:
		case l.Together:
			for _, port := range s.portsOf[pair.From] {
				pair.Purpose, pair.FromPort, pair.ToPort = results.PurposeTogether, port.Device, s.portOn(pair.To,
					port.Network).Device
				pairs = append(pairs, pair)
			}
		default:
			pairs = append(pairs, pair)
		}
	}
	return pairs
}

func linkOf(p *results.Pair) health.Link {
	return health.Link{From: health.Endpoint{Host: p.From, Device: p.FromPort},
		To: health.Endpoint{Host: p.To, Device: p.ToPort}}
}

// noteLosses records the hosts that have been lost, unless the coordinator itself may be the cause.
func (s *scanner) noteLosses(ctx context.Context) {
	plan := s.result.Scan
	var losses []results.LostHost
	for _, host := range plan.Hosts {
		if err := s.tester.Lost(host); err != nil && !s.lost[host] {
			losses = append(losses, results.LostHost{Host: host, Round: s.round, Error: err.Error()})
		}
	}
	if len(losses) == 0 || plan.Trouble != "" {
		return
	}
	trouble := s.tester.OwnTrouble(ctx)
	switch {
	case ctx.Err() != nil: // whatever ended the check may have ended them
	case trouble != nil:
		plan.Trouble = trouble.Error()
	default:
		plan.Lost = append(plan.Lost, losses...)
		for _, loss := range losses {
			s.lost[loss.Host] = true
		}
	}
}

func (s *scanner) note(l health.Link, worked bool) {
	from, to := s.records[l.From], s.records[l.To]
	from.sent, to.received = true, true
	for _, ends := range [][2]*record{{from, to}, {to, from}} {
		switch own, peer := ends[0], ends[1]; {
		case worked:
			own.answered, own.failures = true, 0
		case peer.answered && peer.failures <= own.failures+1:
			own.failures++
		}
	}
	delete(s.broken, l)
	if !worked {
		s.broken[l] = true
	}
}
