// Package trend follows figures over dated results, and finds where they shifted.
//
// Each result is one sample. Its launches ran on the same day, so they understate the noise between days.
package trend

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/mpibench/mpibench/internal/base/stats"
	"github.com/mpibench/mpibench/internal/judge/curves"
	"github.com/mpibench/mpibench/results"
)

// Trend is a history of results.
type Trend struct {
	// Results are oldest first, and Names are theirs.
	Results   []*results.Result
	Names     []string
	Histories []History
	// Shifts are oldest first.
	Shifts []Shift
	// HostSets counts the different sets of hosts. With several, a shift may be a change of hosts.
	HostSets int
	// Incomplete names the results that were cut short, and Vanished the curves that most have but the newest lacks.
	Incomplete, Vanished []string
}

// History is one curve over all the results that have it.
type History struct {
	// Curve is the newest. Its Label tells it from the other histories of its probe.
	curves.Curve
	// Tracks rise by size.
	Tracks []Track
}

// Track is one point over time.
type Track struct {
	Size     int
	Readings []Reading
}

// Median is the usual figure.
func (t Track) Median() float64 {
	var values []float64
	for _, r := range t.Readings {
		values = append(values, r.Value())
	}
	return stats.Median(values)
}

// Reading is a point of the result with this index.
type Reading struct {
	curves.Point
	Source int
}

// Shift is a lasting change in a curve, at one or more sizes.
type Shift struct {
	// History and Source are indexes: of the curve, and of the first result at the new level.
	History int `json:"-"`
	Source  int `json:"-"`

	results.Series
	Note   string    `json:"note,omitempty"`
	Result string    `json:"result"`
	Since  time.Time `json:"since_utc"`
	Worse  bool      `json:"worse"`
	Steps  []Step    `json:"steps"`
}

// Step is a shift at one size: the medians of the results before and after, in the series' unit.
type Step struct {
	Size   int     `json:"size_bytes"`
	Before float64 `json:"before"`
	After  float64 `json:"after"`
}

// Change is the step as a share of the level before.
func (s Step) Change() float64 { return s.After/s.Before - 1 }

// Largest returns the step of the greatest change.
func (s Shift) Largest() Step {
	size := func(s Step) float64 { return math.Abs(math.Log(s.After / s.Before)) }
	return slices.MaxFunc(s.Steps, func(a, b Step) int { return cmp.Compare(size(a), size(b)) })
}

// Of orders results by when they started, and finds their shifts.
func Of(rs []*results.Result) Trend {
	rs = slices.SortedStableFunc(slices.Values(rs), func(a, b *results.Result) int { return a.Started.Compare(b.Started) })
	t := Trend{Results: rs, Names: curves.Names(rs), Histories: histories(rs)}
	tested := t.Testable()
	for i := range t.Histories {
		t.Shifts = append(t.Shifts, t.shifts(i, tested)...)
	}
	slices.SortStableFunc(t.Shifts, func(a, b Shift) int { return a.Source - b.Source })
	t.HostSets = len(curves.Group(rs, curves.Hosts))
	for i, r := range rs {
		if !r.Complete {
			t.Incomplete = append(t.Incomplete, t.Names[i])
		}
	}
	for _, h := range t.Histories {
		if h.Source < len(rs)-1 && len(h.Tracks[0].Readings) > len(rs)/2 {
			t.Vanished = append(t.Vanished, h.Probe+" on "+h.Label)
		}
	}
	return t
}

// Testable counts the tracks that have enough readings to show a shift.
func (t Trend) Testable() int {
	n := 0
	for _, h := range t.Histories {
		for _, track := range h.Tracks {
			if len(track.Readings) >= 2*MinRun {
				n++
			}
		}
	}
	return n
}

func histories(rs []*results.Result) []History {
	type key struct {
		results.Series
		software bool
	}
	var all []History
	var newest []curves.Curve
	for _, same := range curves.Group(curves.Of(rs...), func(c curves.Curve) key { return key{c.Series, c.Software} }) {
		readings := map[int][]Reading{}
		for _, c := range same {
			sameSize := func(a, b curves.Point) bool { return a.Size == b.Size }
			for _, p := range slices.CompactFunc(slices.Clone(c.Points), sameSize) {
				readings[p.Size] = append(readings[p.Size], Reading{p, c.Source})
			}
		}
		h := History{Curve: same[len(same)-1]}
		for _, size := range slices.Sorted(maps.Keys(readings)) {
			h.Tracks = append(h.Tracks, Track{size, readings[size]})
		}
		h.Result = "" // so that labels tell apart the histories of different results too
		all, newest = append(all, h), append(newest, h.Curve)
	}
	i := 0
	for _, group := range curves.ByProbe(newest) {
		for _, label := range curves.Labels(group, false) {
			all[i].Label = label
			i++
		}
	}
	return all
}

// shifts joins the steps that one history's sizes took together.
func (t Trend) shifts(history, tested int) []Shift {
	h := t.Histories[history]
	var all []Shift
	for _, track := range h.Tracks {
		l := newLevels(track.Readings, max(tested, 1))
		bounds := l.bounds()
		level := func(i int) float64 { return track.Readings[0].Value() * math.Exp(l.median(bounds[i], bounds[i+1])) }
		for i := 1; i < len(bounds)-1; i++ {
			step, source := Step{track.Size, level(i - 1), level(i)}, track.Readings[bounds[i]].Source
			worse := (step.After < step.Before) == h.Unit.HigherIsBetter()
			at := slices.IndexFunc(all, func(s Shift) bool { return s.Source == source && s.Worse == worse })
			if at < 0 {
				at = len(all)
				all = append(all, Shift{
					History: history, Source: source, Series: h.Series, Note: h.Caveats(),
					Result: t.Names[source], Since: t.Results[source].Started.UTC(), Worse: worse,
				})
			}
			all[at].Steps = append(all[at].Steps, step)
		}
	}
	return all
}
