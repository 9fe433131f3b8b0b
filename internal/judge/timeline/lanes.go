package timeline

import (
	"math"
	"time"

	"github.com/mpibench/mpibench/internal/read/profile"
)

// A picture has room for so many lanes.
const mostLanes = 32

// lanes cuts the timeline down to what a picture shows.
func (t *Timeline) lanes(waits [][]wait) []profile.Lane {
	var lanes []profile.Lane
	each, step := (len(t.Tracks)+mostLanes-1)/mostLanes, float64(max(t.Summary.Span, 1))/profile.LaneSteps
	for first := 0; first < len(t.Tracks); first += each {
		tracks := t.Tracks[first:min(first+each, len(t.Tracks))]
		var inMPI, waiting shares
		until := t.Summary.Span
		for k, track := range tracks {
			until = min(until, track.recordedUntil())
			for i, s := range track.Slices {
				inMPI.add(s.Began, s.Ended, step)
				waiting.add(s.Began, waits[first+k][i].until, step)
			}
		}
		steps := int(math.Round(float64(until) / step))
		lanes = append(lanes, profile.Lane{
			FirstRank: first, Ranks: len(tracks),
			MPI: inMPI.percent(steps, len(tracks)), Waiting: waiting.percent(steps, len(tracks)),
		})
	}
	return lanes
}

// shares holds how much of each step some spans of time cover.
type shares [profile.LaneSteps]float64

func (s *shares) add(from, to time.Duration, step float64) {
	first, last := float64(from)/step, float64(to)/step
	for i := max(int(first), 0); i < profile.LaneSteps && float64(i) < last && first < last; i++ {
		s[i] += min(last, float64(i+1)) - max(first, float64(i))
	}
}

func (s *shares) percent(steps, ranks int) []uint8 {
	percent := make([]uint8, min(steps, profile.LaneSteps))
	for i := range percent {
		percent[i] = uint8(math.Round(100 * min(s[i]/float64(ranks), 1)))
	}
	return percent
}
