package pairs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/mpibench/mpibench/internal/judge/health"
	"github.com/mpibench/mpibench/results"
)

const (
	simulatedMBPerS = 120
	simulatedRound  = 700 * time.Millisecond
	// simulatedTimeout is how long a round takes in which a pair fails.
	simulatedTimeout = 5 * time.Second
)

// fault changes the figures of a round.
type fault func(round []results.Pair)

// simulated is a cluster on a fake clock. Its noise, like a busy machine's, only makes figures worse.
type simulated struct {
	random *rand.Rand
	// rails is how many ports each host has: eth0, eth1 and so on. It is 1 unless it is set.
	rails int
	// noise is how often a reading is spoilt, by up to half.
	noise  float64
	faults []fault
	// deaths are the rounds in which hosts are lost. At 0 a host never starts.
	deaths map[string]int
	// flaps is how often the links of some ports go down, by HOST:PORT.
	flaps   map[string]int
	trouble error
	// routers, if it is set, joins the hosts by a routed network.
	routers     *routers
	cannotTrace bool
	// streams is how many each pair of the plan has.
	streams int
	round   int
}

func (s *simulated) Lost(host string) error {
	if round, dies := s.deaths[host]; dies && s.round >= round {
		return errors.New("connection closed")
	}
	return nil
}

func (s *simulated) OwnTrouble(context.Context) error { return s.trouble }

func (s *simulated) CountFlaps(_ context.Context, ports []results.Port) {
	for i, port := range ports {
		if len(s.flaps) > 0 {
			ports[i].Flaps = s.flaps[port.Host+":"+port.Device]
		}
	}
}

func (s *simulated) Measure(_ context.Context, round []results.Pair, thorough bool) error {
	s.round = round[0].Round
	busy := map[string]bool{}
	for i := range round {
		p := &round[i]
		if (busy[p.From] || busy[p.To]) && p.Purpose != results.PurposeTogether && p.Purpose != results.PurposeLoaded {
			return fmt.Errorf("round %d uses %s or %s twice", s.round, p.From, p.To)
		}
		busy[p.From], busy[p.To] = true, true
		p.BandwidthMBPerS, p.LatencyMicroseconds = simulatedMBPerS*(1-s.random.Float64()/50), 20+s.random.Float64()
		p.Datagrams = &results.Datagrams{Sent: 1000, MTU: 9000, PathMTU: 9000}
		if thorough {
			p.Datagrams.Sent = 8000
		}
	}
	if s.routers != nil {
		s.routers.carry(round)
	}
	for _, f := range s.faults {
		f(round)
	}
	took := simulatedRound
	for i := range round {
		p := &round[i]
		if s.random.Float64() < s.noise {
			p.BandwidthMBPerS *= 1 - s.random.Float64()/2
			p.LatencyMicroseconds *= 1 + s.random.Float64()
		}
		p.MeanMicroseconds = p.LatencyMicroseconds
		if s.Lost(p.From) != nil || s.Lost(p.To) != nil {
			p.Error = "connection reset"
		}
		if p.Error != "" {
			p.BandwidthMBPerS, p.LatencyMicroseconds, p.MeanMicroseconds, p.Datagrams = 0, 0, 0, nil
			took = simulatedTimeout
		}
		if p.Purpose != "" && p.Purpose != results.PurposeControl && p.Purpose != results.PurposeRoute {
			p.Datagrams = nil
		}
	}
	time.Sleep(took)
	return nil
}

func hostNames(n int) []string {
	names := make([]string, n)
	for i := range names {
		names[i] = fmt.Sprint("n", i+1)
	}
	return names
}

func railName(rail int) string { return fmt.Sprint("eth", rail) }

// portsOf gives each host that starts a port on each rail.
func (s *simulated) portsOf(hosts []string) []results.Port {
	var ports []results.Port
	for rail := range max(s.rails, 1) {
		for _, host := range hosts {
			if s.Lost(host) == nil {
				ports = append(ports, results.Port{Host: host, Device: railName(rail),
					Network: fmt.Sprint("rail ", rail)})
			}
		}
	}
	return ports
}

// check scans the cluster. A plan without a budget gets an hour.
func (s *simulated) check(t *testing.T, plan results.Scan) (*results.Result, health.Verdict) {
	t.Helper()
	return s.checkWith(t, &results.Result{Scan: &plan})
}

func (s *simulated) checkWith(t *testing.T, result *results.Result) (*results.Result, health.Verdict) {
	t.Helper()
	plan := result.Scan
	s.streams = plan.Streams
	s.random = cmp.Or(s.random, rand.New(rand.NewPCG(1, 1)))
	plan.Budget, plan.Path, result.Kind = cmp.Or(plan.Budget, time.Hour), results.PathTCP, results.KindCheck
	if plan.Ports == nil {
		plan.Ports = s.portsOf(plan.Hosts)
	}
	synctest.Test(t, func(t *testing.T) {
		err := Run(t.Context(), s, result, func(float64, string) {})
		if result.Complete = err == nil; err != nil && s.trouble == nil {
			t.Fatal(err)
		}
	})
	return result, health.Judge(result)
}

// selector picks the pairs that a fault touches.
type selector func(*results.Pair) bool

func from(host string) selector { return func(p *results.Pair) bool { return p.From == host } }
func to(host string) selector   { return func(p *results.Pair) bool { return p.To == host } }
func at(host string) selector {
	return func(p *results.Pair) bool { return p.From == host || p.To == host }
}
func path(a, b string) selector {
	return func(p *results.Pair) bool { return p.From == a && p.To == b }
}
func anywhere(*results.Pair) bool { return true }
func crossing(group []string) selector {
	return func(p *results.Pair) bool { return slices.Contains(group, p.From) != slices.Contains(group, p.To) }
}

// on narrows a selector to one rail.
func (s selector) on(rail int) selector {
	name := railName(rail)
	return func(p *results.Pair) bool { return p.FromPort == name && s(p) }
}

// sometimes narrows a selector to a share of the rounds.
func (s selector) sometimes(random *rand.Rand, share float64) selector {
	return func(p *results.Pair) bool { return s(p) && random.Float64() < share }
}

// together narrows a selector to the rounds in which all of a host's ports stream.
func (s selector) together() selector {
	return func(p *results.Pair) bool { return s(p) && p.Purpose == results.PurposeTogether }
}

func among(hosts []string, role func(string) selector) selector {
	return func(p *results.Pair) bool {
		return slices.ContainsFunc(hosts, func(host string) bool { return role(host)(p) })
	}
}

// during narrows a selector to some rounds.
func (s selector) during(first, last int) selector {
	return func(p *results.Pair) bool { return s(p) && p.Round >= first && p.Round <= last }
}

func (s selector) has(change func(*results.Pair)) fault {
	return func(round []results.Pair) {
		for i := range round {
			if s(&round[i]) {
				change(&round[i])
			}
		}
	}
}

func (s selector) slowedTo(share float64) fault {
	return s.has(func(p *results.Pair) { p.BandwidthMBPerS = min(p.BandwidthMBPerS, share*simulatedMBPerS) })
}

func (s selector) delayed(microseconds float64) fault {
	return s.has(func(p *results.Pair) { p.LatencyMicroseconds += microseconds })
}

func (s selector) lossy() fault {
	return s.has(func(p *results.Pair) {
		p.Datagrams.Lost, p.BandwidthMBPerS = p.Datagrams.Sent/100, p.BandwidthMBPerS*0.7
	})
}

// hits returns how many of a pair's datagrams something touches that touches 1 in 1,000.
func hits(random *rand.Rand, p *results.Pair) int {
	n := 0
	for at := random.ExpFloat64(); at < float64(p.Datagrams.Sent)/1000; at += random.ExpFloat64() {
		n++
	}
	return n
}

func (s selector) slightlyLossy(random *rand.Rand) fault {
	return s.has(func(p *results.Pair) { p.Datagrams.Lost += hits(random, p) })
}

func (s selector) corrupting(random *rand.Rand) fault {
	return s.has(func(p *results.Pair) { p.Datagrams.Damaged += hits(random, p) })
}

func (s selector) blackHole() fault {
	return s.has(func(p *results.Pair) { p.Datagrams.PathMTU = 1500 })
}
func (s selector) cut() fault { return s.has(func(p *results.Pair) { p.Error = "timed out" }) }

// uplink caps what leaves a group on the first rail, and what enters it, at so many pairs' worth. Flows share
// it unevenly.
func uplink(group []string, pairs float64) fault {
	return func(round []results.Pair) {
		for _, outward := range []bool{true, false} {
			var flows []*results.Pair
			for i := range round {
				if round[i].FromPort == railName(0) && crossing(group)(&round[i]) &&
					slices.Contains(group, round[i].From) == outward {
					flows = append(flows, &round[i])
				}
			}
			n := float64(len(flows))
			for i, p := range flows {
				if n > pairs {
					p.BandwidthMBPerS = min(p.BandwidthMBPerS, simulatedMBPerS*pairs*(float64(i)+n)/(n*(3*n-1)/2))
				}
			}
		}
	}
}

// blamed lists a verdict's failures and warnings as "code [host host]".
func blamed(v health.Verdict) []string {
	var lines []string
	for _, f := range v.Findings {
		if f.Severity != results.SeverityInfo {
			lines = append(lines, line(f.Code, f.Hosts...))
		}
	}
	slices.Sort(lines)
	return lines
}

func line(code string, hosts ...string) string {
	return fmt.Sprint(code, slices.Sorted(slices.Values(hosts)))
}

func wantBlamed(t *testing.T, v health.Verdict, want ...string) {
	t.Helper()
	if slices.Sort(want); !slices.Equal(blamed(v), want) {
		t.Errorf("blamed %v, want %v\n%+v", blamed(v), want, v.Findings)
	}
}
