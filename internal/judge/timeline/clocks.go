package timeline

import (
	"slices"
	"time"
)

// clock is one that some ranks share, with the best of their comparisons with rank 0's.
type clock struct {
	before, after Offset
	// moves are how many nanoseconds to add to its time at the two comparisons, once their middles are taken off.
	moves [2]float64
	ranks []int
	descent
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

// progress is 0 at the first comparison and 1 at the second.
func (c *clock) progress(local time.Duration) float64 {
	return float64(local-c.before.At) / float64(max(c.after.At-c.before.At, 1))
}

// corrected converts a time to rank 0's clock, taking the drift to be steady.
func (c *clock) corrected(local time.Duration) time.Duration {
	change := float64(c.before.middle()-c.after.middle()) + c.moves[1] - c.moves[0]
	return local - c.before.middle() + time.Duration(c.moves[0]+change*c.progress(local))
}

// uncertainty is the most by which a corrected time can be off.
func (c *clock) uncertainty() time.Duration {
	return max(c.before.uncertainty()+time.Duration(c.moves[0]).Abs(), c.after.uncertainty()+time.Duration(c.moves[1]).Abs())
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
	clockOf := make([]*clock, len(t.Tracks))
	for _, c := range clocks {
		for _, rank := range c.ranks {
			clockOf[rank] = c
		}
	}
	keepCausal(clocks, t.tightestCrossings(clockOf))
	start := clockOf[0].corrected(t.Tracks[0].Began)
	for rank, track := range t.Tracks {
		start = min(start, clockOf[rank].corrected(track.Began))
	}
	for rank, c := range clockOf {
		t.Tracks[rank].convert(func(local time.Duration) time.Duration { return c.corrected(local) - start })
	}
	s := &t.Summary
	s.Clocks = len(clocks)
	for _, c := range clocks {
		s.Uncertainty = max(s.Uncertainty, c.uncertainty())
		s.LargestOffset = max(s.LargestOffset, c.before.middle().Abs(), c.after.middle().Abs())
	}
}
