package sweep

import (
	"slices"
	"time"

	"github.com/mpibench/mpibench/internal/job"
	"github.com/mpibench/mpibench/internal/rank/worker"
	"github.com/mpibench/mpibench/results"
)

// item is one point of a group, over all of its launches.
type item struct {
	// The window and volume, the bytes of an iteration, are fixed by the first launch that measures it.
	worker.Point
	volume int64
	// headline is set for the point that gives a path's peak bandwidth, which the budget serves first.
	headline bool
	// left counts the launches that have yet to measure it.
	left int
	// settled is set while a comparison needs no more of it.
	settled bool
	// iteration and overhead are forecasts until the point has been measured.
	iteration, overhead time.Duration
	// index is its place in the result, from its group's first launch on.
	index int
	// carriers has an entry for each launch that measured it.
	carriers []results.Carrier
}

func (it *item) measured() bool { return len(it.carriers) > 0 }

// demand counts two iterations as the floor: one to warm up, and one to time.
func (it *item) demand() demand {
	return demand{
		launches: it.left, floor: 2 * it.iteration, overhead: it.overhead, promised: it.measured() || it.headline,
	}
}

func (g *Group) demands() []demand {
	demands := make([]demand, 0, len(g.items))
	for _, it := range g.items {
		if it.left > 0 {
			demands = append(demands, it.demand())
		}
	}
	return demands
}

// forecast chooses the window, and guesses the cost, of each point that has not been measured.
func (g *Group) forecast(speed job.Speed, share time.Duration, fixedWindow bool) {
	for _, it := range g.items {
		if it.measured() {
			continue
		}
		it.Window = g.FullWindow(it.Point)
		if it.Window > 0 && !fixedWindow {
			it.Window = speed.Window(it.Window, it.Size*g.Point(it.Point).Streams, share)
		}
		it.volume = g.Volume(it.Point)
		it.iteration = speed.RoundTrip + speed.Transfer(it.volume)
		it.overhead = it.iteration
	}
}

// chooseHeadline marks the largest point of a one-way bandwidth curve that fits in the time. Left to the budget,
// it would be the first to go, and the curve would have no peak.
func (g *Group) chooseHeadline(left time.Duration) {
	if slices.ContainsFunc(g.items, func(it *item) bool { return it.headline }) {
		return
	}
	curve := slices.DeleteFunc(slices.Clone(g.items), func(it *item) bool {
		probe := it.Definition()
		return probe.Unit != results.MBPerSecond || probe.BothWays || it.Buffers != g.items[0].Buffers
	})
	for i, it := range slices.Backward(curve) {
		if i > 0 && it.Probe == curve[0].Probe && it.demand().cost() <= max(left, headlineOverrun) {
			it.headline = true
			return
		}
	}
}

// learn notes what a point cost, and raises the forecasts for the probe's larger sizes to match.
func (g *Group) learn(it *item, m job.Measurement, overhead time.Duration) {
	const telling = 256 << 10 // below this, an iteration's time says little about larger ones
	it.iteration, it.overhead = m.Iteration, overhead
	for _, later := range g.items[slices.Index(g.items, it)+1:] {
		if later.Probe == it.Probe && !later.measured() && it.volume >= telling {
			later.iteration = time.Duration(float64(m.Iteration) * float64(later.volume) / float64(it.volume))
			later.overhead = later.iteration
		}
	}
}
