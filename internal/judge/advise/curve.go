package advise

import (
	"slices"

	"github.com/mpibench/mpibench/internal/base/stats"
	"github.com/mpibench/mpibench/internal/judge/curves"
)

// outlook chooses the optimistic, central or pessimistic estimate of every uncertain input.
type outlook int

const (
	best outlook = iota
	expected
	worst
)

var outlooks = []outlook{best, expected, worst}

// span holds the three estimates of one value, indexed by outlook.
type span [3]float64

func exactly(v float64) span { return span{v, v, v} }

// curve gives the time for one message or call, by rising size.
type curve []curvePoint

type curvePoint struct {
	bytes   float64
	seconds span
}

// curveOf turns a series' figures, which are times or rates, into times.
func curveOf(from curves.Curve) curve {
	var c curve
	for _, p := range from.Points {
		seconds := []float64{p.Time(p.Low) / 1e6, p.Microseconds() / 1e6, p.Time(p.High) / 1e6}
		slices.Sort(seconds) // the lowest rate is the longest time
		if seconds[0] > 0 && (len(c) == 0 || c.last().bytes != float64(p.Size)) {
			c = append(c, curvePoint{float64(p.Size), span(seconds)})
		}
	}
	return c
}

func (c curve) last() curvePoint { return c[len(c)-1] }

// at interpolates linearly, as suits latency plus bytes over bandwidth. Below the first point
// it keeps that point's time, and above the last point its rate.
func (c curve) at(bytes float64, o outlook) float64 {
	i := slices.IndexFunc(c, func(k curvePoint) bool { return k.bytes >= bytes })
	switch i {
	case 0:
		return c[0].seconds[o]
	case -1:
		return c.last().seconds[o] * bytes / max(c.last().bytes, 1)
	}
	below, above := c[i-1], c[i]
	part := (bytes - below.bytes) / (above.bytes - below.bytes)
	return below.seconds[o] + part*(above.seconds[o]-below.seconds[o])
}

const (
	// Up to latencySize a message's time is nearly all latency, and from bandwidthSize mostly bandwidth.
	latencySize   = 64
	bandwidthSize = 32 << 10
)

// covers reports whether a size was measured, or lies between two that were.
func (c curve) covers(bytes float64) bool {
	return len(c) > 0 && max(bytes, latencySize) >= c[0].bytes && bytes <= max(c.last().bytes, latencySize)
}

// rate is the bytes a second of large messages: the median of the last three, or zero if there are none.
func (c curve) rate() float64 {
	var rates []float64
	for _, k := range c[max(len(c)-3, 0):] {
		if k.bytes >= bandwidthSize {
			rates = append(rates, k.bytes/k.seconds[expected])
		}
	}
	return stats.Quantile(rates, 0.5)
}
