package worker

import (
	"cmp"
	"time"

	"github.com/mpibench/mpibench/internal/schedule"
	"github.com/mpibench/mpibench/results"
)

// Describe returns a point as a result holds it, with no samples.
func (s Shape) Describe(p Point, wait results.Wait) results.Point {
	probe := p.Definition()
	ranks := probe.Participants(s.Hosts)
	hosts := map[int]bool{}
	for _, rank := range ranks {
		hosts[s.Hosts[rank]] = true
	}
	window, streams := min(p.Window, s.FullWindow(p)), s.StreamsFor(p)
	point := results.Point{
		Series: results.Series{
			Probe: probe.Name, Path: s.Path, Ranks: len(ranks), Hosts: len(hosts), Streams: streams,
			Wait: wait, Unit: probe.Unit, Statistic: results.StatisticMean, Memory: "host", Buffers: p.Buffers,
		},
		Size: p.Size, Status: results.StatusOK, Origin: results.Origin{Tool: "mpibench"},
		Window: window, Datatype: probe.Datatype, Messages: probe.Messages(len(ranks), window) * streams,
	}
	if probe.BusFactor != nil {
		point.BusFactor = probe.BusFactor(len(ranks))
	}
	if len(ranks) < len(s.Hosts) {
		point.Participants = ranks
	}
	return point
}

// Combine makes one sample of the timings of a probe's participants. A collective takes the mean over ranks.
// Pairs take the slowest of the ranks that see a transfer from its start to its end,
// or their mean where the figure is one pair's.
func Combine(probe *schedule.Probe, ranks []int, timings []*Timing) results.Sample {
	leader := timings[0]
	s := results.Sample{
		Iterations: leader.Iterations, Protocol: leader.Protocol, Tail: leader.Tail, CPUsMoved: leader.CPUsMoved,
	}
	slowest := 0
	for i, t := range timings {
		s.CPU += time.Duration(float64(t.CPU) * float64(t.Elapsed) / float64(cmp.Or(t.Wall, 1)))
		seesWhole := probe.Party == schedule.Everyone || i < len(timings)/2 || probe.BothWays && probe.Window > 0
		if seesWhole && t.Elapsed > timings[slowest].Elapsed {
			slowest = i
		}
	}
	s.Elapsed = timings[slowest].Elapsed
	if senders := timings[:len(timings)/2]; probe.Party == schedule.AllPairs && !probe.PerPair && len(senders) > 1 {
		s.MeanElapsed = meanElapsed(senders)
	}
	if senders := timings[:len(timings)/2]; probe.PerPair {
		s.TypicalRatio, s.PreemptedShare = summarizeSlices(senders, timings)
		s.Elapsed = meanElapsed(senders)
		return s
	}
	if probe.Party != schedule.Everyone {
		s.TypicalRatio, s.PreemptedShare = summarizeSlices(timings[slowest:slowest+1], timings)
		return s
	}
	s.TypicalRatio, s.PreemptedShare = summarizeSlices(timings, timings)
	if probe.Window == 0 { // an iteration is one call
		perCall := s.Elapsed.Seconds() * 1e6 / float64(s.Iterations)
		s.Slowest = &results.Slowest{Rank: &ranks[slowest], Microseconds: perCall}
	}
	s.Elapsed, s.Overlap = meanElapsed(timings), meanOverlap(timings)
	return s
}

func meanElapsed(timings []*Timing) time.Duration {
	var total time.Duration
	for _, t := range timings {
		total += t.Elapsed
	}
	return total / time.Duration(len(timings))
}
