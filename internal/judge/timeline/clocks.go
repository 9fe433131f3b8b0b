package timeline

import (
	"slices"
	"time"
)

// clock is one that some ranks share, with the best of their comparisons with rank 0's.
type clock struct {
	before, after Offset
	ranks         []int
}

func (o Offset) middle() time.Duration      { return o.Least + o.uncertainty() }
func (o Offset) uncertainty() time.Duration { return (o.Most - o.Least) / 2 }

// agrees allows for drift between two comparisons that were made in turn.
func (o Offset) agrees(other Offset) bool {
	return (o.middle() - other.middle()).Abs() <= o.uncertainty()+other.uncertainty()+time.Millisecond
}

func narrower(a, b Offset) Offset {
	if b.uncertainty() < a.uncertainty() {
		return b
	}
	return a
}

// clocksOf takes the ranks of a host to share a clock, unless their offsets differ, as containers' may.
func clocksOf(tracks []Track) []*clock {
	var all []*clock
	byHost := map[string][]*clock{}
	for rank, track := range tracks {
		own := byHost[track.Host]
		i := slices.IndexFunc(own, func(c *clock) bool { return c.before.agrees(track.Before) })
		if i < 0 {
			i, own = len(own), append(own, &clock{before: track.Before, after: track.After})
			byHost[track.Host], all = own, append(all, own[i])
		}
		c := own[i]
		c.before, c.after = narrower(c.before, track.Before), narrower(c.after, track.After)
		c.ranks = append(c.ranks, rank)
	}
	return all
}

// corrected converts a time to rank 0's clock, taking the drift to be steady.
func (c *clock) corrected(local time.Duration) time.Duration {
	drift := float64(c.after.middle()-c.before.middle()) / float64(max(c.after.At-c.before.At, 1))
	return local - c.before.middle() - time.Duration(drift*float64(local-c.before.At))
}

func (t *Track) convert(to func(time.Duration) time.Duration) {
	t.Began, t.Ended = to(t.Began), to(t.Ended)
	for i := range t.Slices {
		s := &t.Slices[i]
		s.Began, s.Ended = to(s.Began), to(s.Ended)
	}
}

// correctClocks removes each clock's offset and drift, and starts the timeline at zero.
func (t *Timeline) correctClocks() {
	clocks := clocksOf(t.Tracks)
	clockOf := make([]int, len(t.Tracks))
	for i, c := range clocks {
		for _, rank := range c.ranks {
			clockOf[rank] = i
			t.Tracks[rank].convert(c.corrected)
		}
	}
	delays := t.causalDelays(clockOf, len(clocks))
	start := t.Tracks[0].Began + delays[0]
	for rank, track := range t.Tracks {
		start = min(start, track.Began+delays[clockOf[rank]])
	}
	for rank := range t.Tracks {
		t.Tracks[rank].convert(func(at time.Duration) time.Duration { return at + delays[clockOf[rank]] - start })
	}
	s := &t.Summary
	s.Clocks = len(clocks)
	for i, c := range clocks {
		measured := max(c.before.uncertainty(), c.after.uncertainty())
		s.Uncertainty = max(s.Uncertainty, measured+(delays[i]-delays[0]).Abs())
		s.LargestOffset = max(s.LargestOffset, c.before.middle().Abs(), c.after.middle().Abs())
	}
}

// causalDelays returns the least time to add to each clock, so that no message arrives before it was sent. One can
// seem to where it was faster than those that compared the clocks. If no such delays exist, all are zero.
// This is Bellman and Ford's search for longest paths.
func (t *Timeline) causalDelays(clockOf []int, clocks int) []time.Duration {
	type link struct{ from, to int }
	earliest := map[link]time.Duration{}
	for _, a := range t.Arrows {
		l := link{clockOf[a.From.Rank], clockOf[a.To.Rank]}
		if known, seen := earliest[l]; l.from != l.to && (!seen || t.earliness(a) > known) {
			earliest[l] = t.earliness(a)
		}
	}
	const longestChain = 100
	delays := make([]time.Duration, clocks)
	for range min(clocks, longestChain) {
		isSettled := true
		for l, earliness := range earliest {
			if needed := delays[l.from] + earliness; needed > delays[l.to] {
				delays[l.to], isSettled = needed, false
			}
		}
		if isSettled {
			return delays
		}
	}
	return make([]time.Duration, clocks)
}
