package pairs

import (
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
	simulatedRound  = 500 * time.Millisecond
)

// fault changes the figures of a round.
type fault func(round []results.Pair)

// simulated is a cluster on a fake clock. Its noise, like a busy machine's, only makes figures worse.
type simulated struct {
	random *rand.Rand
	// noise is how often a reading is spoilt, by up to half.
	noise  float64
	faults []fault
	// deaths are the rounds in which hosts are lost. At 0 a host never starts.
	deaths map[string]int
	round  int
}

func (s *simulated) Lost(host string) error {
	if round, dies := s.deaths[host]; dies && s.round >= round {
		return errors.New("connection closed")
	}
	return nil
}

func (s *simulated) Measure(_ context.Context, round []results.Pair, forLoss bool) {
	time.Sleep(simulatedRound)
	s.round = round[0].Round
	for i := range round {
		p := &round[i]
		p.BandwidthMBPerS, p.LatencyMicroseconds = simulatedMBPerS*(1-s.random.Float64()/50), 20+s.random.Float64()
		p.Datagrams = &results.Datagrams{Sent: 1000, MTU: 9000, PathMTU: 9000}
		if forLoss {
			p.Datagrams.Sent = 5000
		}
	}
	for _, f := range s.faults {
		f(round)
	}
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
		}
	}
}

func hostNames(n int) []string {
	names := make([]string, n)
	for i := range names {
		names[i] = fmt.Sprint("n", i+1)
	}
	return names
}

// check scans the cluster. A plan without a budget gets an hour.
func (s *simulated) check(t *testing.T, plan results.Scan) (*results.Result, health.Verdict) {
	t.Helper()
	if s.random == nil {
		s.random = rand.New(rand.NewPCG(1, 1))
	}
	if plan.Budget == 0 {
		plan.Budget = time.Hour
	}
	plan.Path = results.PathTCP
	result := &results.Result{Kind: results.KindCheck, Complete: true, Scan: &plan}
	synctest.Test(t, func(t *testing.T) {
		if err := Run(t.Context(), s, result, func(float64, string) error { return nil }); err != nil {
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

func (s selector) blackHole() fault {
	return s.has(func(p *results.Pair) { p.Datagrams.PathMTU = 1500 })
}
func (s selector) cut() fault { return s.has(func(p *results.Pair) { p.Error = "timed out" }) }

// uplink caps what leaves a group, and what enters it, at so many pairs' worth. Flows share it unevenly.
func uplink(group []string, pairs float64) fault {
	return func(round []results.Pair) {
		for _, outward := range []bool{true, false} {
			var flows []*results.Pair
			for i := range round {
				if crossing(group)(&round[i]) && slices.Contains(group, round[i].From) == outward {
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

// blamed lists a verdict's failures and warnings as "code host host".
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
