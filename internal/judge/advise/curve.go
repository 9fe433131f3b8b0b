package advise

import (
	"slices"

	"github.com/mpibench/mpibench/results"
)

// outlook picks one end of whatever is uncertain.
type outlook int

const (
	best outlook = iota
	expected
	worst
)

var outlooks = []outlook{best, expected, worst}

// span is a value under each outlook.
type span [3]float64

func exactly(v float64) span { return span{v, v, v} }

// curve gives the time for one message or call, by rising size.
type curve []knot

type knot struct {
	bytes   float64
	seconds span
}

// curveOf turns a series' figures, which are times or rates, into times.
func curveOf(from results.Curve) curve {
	var c curve
	for _, p := range from.Points {
		f, ok := p.Figure()
		k := knot{bytes: float64(p.Size)}
		switch {
		case !ok || f.Low <= 0 || len(c) > 0 && c.last().bytes == k.bytes:
			continue
		case p.Unit == results.Microseconds:
			k.seconds = span{f.Low / 1e6, f.Value / 1e6, f.High / 1e6}
		case p.Unit == results.MBPerSecond && p.Size > 0:
			k.seconds = span{k.bytes / 1e6 / f.High, k.bytes / 1e6 / f.Value, k.bytes / 1e6 / f.Low}
		case p.Unit == results.MessagesPerSecond:
			k.seconds = span{1 / f.High, 1 / f.Value, 1 / f.Low}
		default:
			continue
		}
		c = append(c, k)
	}
	return c
}

func (c curve) last() knot { return c[len(c)-1] }

// at is linear between knots, as latency plus bytes over bandwidth is. It is level below the
// first, and keeps the last one's rate above it.
func (c curve) at(bytes float64, o outlook) float64 {
	i := slices.IndexFunc(c, func(k knot) bool { return k.bytes >= bytes })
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
	if slices.Sort(rates); len(rates) == 0 {
		return 0
	}
	return rates[len(rates)/2]
}
