package topology

import (
	"slices"

	"github.com/mpibench/mpibench/internal/judge/health/matrix"
	"github.com/mpibench/mpibench/results"
)

// Load is one pair's latency on an idle network, and while other pairs stream beside it.
type Load struct {
	From    string `json:"from"`
	To      string `json:"to"`
	Streams int    `json:"streams"`
	// OwnStream is set where there was no other pair, so that the load was on this pair's own links.
	OwnStream bool `json:"own_stream"`

	IdleMicroseconds      float64 `json:"idle_mean_us"`
	LoadedMicroseconds    float64 `json:"loaded_mean_us"`
	IdleP99Microseconds   float64 `json:"idle_p99_us,omitempty"`
	LoadedP99Microseconds float64 `json:"loaded_p99_us,omitempty"`
}

// Load returns the latency under load, or nil if it was not measured on this network.
func (l *Layout) Load() *Load {
	var idle matrix.Reading
	for _, r := range l.m.Readings {
		switch pair := r.Pair; {
		case pair.MeanMicroseconds == 0:
		case pair.Purpose == results.PurposeIdle:
			idle = r
		case pair.Purpose == results.PurposeLoaded && idle.Pair != nil && idle.Ends == r.Ends:
			ownStream := func(other matrix.Reading) bool {
				return other.Pair.Round == pair.Round && other.Ends == r.Ends && other.Pair != pair
			}
			return &Load{
				From: pair.From, To: pair.To, Streams: pair.AtOnce - 1,
				OwnStream:        slices.ContainsFunc(l.m.Readings, ownStream),
				IdleMicroseconds: idle.Pair.MeanMicroseconds, LoadedMicroseconds: pair.MeanMicroseconds,
				IdleP99Microseconds: idle.Pair.P99Microseconds, LoadedP99Microseconds: pair.P99Microseconds,
			}
		}
	}
	return nil
}
