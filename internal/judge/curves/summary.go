package curves

import (
	"slices"

	"github.com/mpibench/mpibench/internal/schedule"
	"github.com/mpibench/mpibench/probes"
	"github.com/mpibench/mpibench/results"
)

// The functions in this file return 0 for a figure that is not known.

// HasSize is false for a probe with no payload, such as a barrier. Another tool's test has one unless the size is 0.
func HasSize(probe string, size int) bool {
	info, _ := probes.Describe(probe)
	return size > 0 || info.SizeStep > 0
}

// Collective reports whether the curve's figure is the time of a call in which every rank takes part.
func (c Curve) Collective() bool {
	info, _ := probes.Describe(c.Probe)
	return info.Collective && c.Unit == results.Microseconds
}

// At returns the point of a size.
func (c Curve) At(size int) (Point, bool) {
	i, found := slices.BinarySearchFunc(c.Points, size, func(p Point, size int) int { return p.Size - size })
	if !found {
		return Point{}, false
	}
	return c.Points[i], true
}

// Small returns the point that stands for small messages: that of 8 bytes, or else the smallest.
func (c Curve) Small() Point {
	if p, ok := c.At(8); ok {
		return p
	}
	return c.Points[0]
}

// Peak is the top of a curve's bandwidth.
type Peak struct {
	Point
	MBPerS float64
	// HalfSize is the smallest size that reached half of it. It is 0 where the curve cannot
	// tell: it was cut short, its smallest size was there already, or the size before is over 4 times smaller.
	HalfSize int
}

// Peak returns the point with the most bandwidth.
func (c Curve) Peak() Peak {
	var peak Peak
	for _, p := range c.Points {
		if rate := p.MBPerS(); rate > peak.MBPerS {
			peak.Point, peak.MBPerS = p, rate
		}
	}
	i := slices.IndexFunc(c.Points, func(p Point) bool { return p.MBPerS() >= peak.MBPerS/2 })
	if i > 0 && !c.CutShort && c.Points[i].Size <= 4*c.Points[i-1].Size {
		peak.HalfSize = c.Points[i].Size
	}
	return peak
}

// MBPerS is the bandwidth that the figure implies: for a collective, its bus bandwidth.
func (p Point) MBPerS() float64 {
	info, known := probes.Describe(p.Probe)
	switch {
	case p.Unit == results.MBPerSecond:
		return p.Value()
	case p.Unit == results.MessagesPerSecond:
		return p.Value() * float64(p.Size) / 1e6
	case info.Collective:
		bus, _ := p.BusBandwidth()
		return bus
	case known:
		return float64(p.Size) / p.Value()
	}
	return 0
}

// Microseconds is the figure as a time: for a stream, the time from one message to the next.
func (p Point) Microseconds() float64 { return p.Time(p.Value()) }

// Time converts a value in the point's unit to microseconds.
func (p Point) Time(value float64) float64 {
	switch p.Unit {
	case results.MBPerSecond:
		return float64(p.Size) / value
	case results.MessagesPerSecond:
		return 1e6 / value
	}
	return value
}

// Value is the headline figure.
func (p Point) Value() float64 { return p.Figure.Value }

// Tail is a quantile of latency, in microseconds.
func (p Point) Tail(quantile float64) float64 {
	if tail, ok := p.TailMicroseconds(quantile); ok {
		return tail
	}
	return 0
}

// CPUSecondsPerGB is all ranks' processor time for each 10^9 bytes. It is known only for streams
// whose ranks block, since a rank that polls is always busy.
func (p Point) CPUSecondsPerGB() float64 {
	cpu, ok := p.CPUMicroseconds()
	if !ok || p.Wait != results.WaitBlock || p.Size == 0 || p.Unit == results.Microseconds {
		return 0
	}
	return cpu / float64(p.Size) * 1e3
}

// LineRate is the most that the link could give the curve, in MB/s. It is known for streams between
// one pair of ranks, on a real device.
func (c Curve) LineRate() float64 {
	probe, known := schedule.Find(c.Probe)
	if !known || c.Unit != results.MBPerSecond || c.Software || c.Ranks > 2 {
		return 0
	}
	if probe.BothWays {
		return float64(c.Carrier.LineRateMbit) / 4
	}
	return float64(c.Carrier.LineRateMbit) / 8
}
