package results

import (
	"cmp"
	"time"

	"github.com/mpibench/mpibench/internal/base/stats"
)

// Figure is a point's headline: the median launch, in the point's unit.
type Figure struct {
	Value float64
	// Low and High bound the median with 95% confidence from 6 launches up. With fewer they are
	// the extreme launches, and with one they equal Value and are no interval at all.
	Low, High float64
	Launches  int
}

// Figure returns the headline, or false for a point without one.
func (p *Point) Figure() (Figure, bool) {
	values := p.Values()
	low, high := stats.MedianInterval(values)
	return Figure{Value: stats.Median(values), Low: low, High: high, Launches: len(values)}, len(values) > 0
}

// Values returns each launch's figure, in launch order.
func (p *Point) Values() []float64 {
	values := make([]float64, 0, len(p.Samples))
	for _, s := range p.Samples {
		if v, ok := p.Value(s); ok {
			values = append(values, v)
		}
	}
	return values
}

// Value returns one launch's figure, or false for a sample that holds none.
func (p *Point) Value(s Sample) (float64, bool) {
	messages := float64(s.Iterations) * float64(p.Messages)
	if messages <= 0 || s.Elapsed <= 0 {
		return s.Reported, s.Reported > 0
	}
	switch p.Unit {
	case Microseconds:
		return s.Elapsed.Seconds() * 1e6 / messages, true
	case MBPerSecond:
		return messages * float64(p.Size) / 1e6 / s.Elapsed.Seconds(), p.Size > 0
	case MessagesPerSecond:
		return messages / s.Elapsed.Seconds(), true
	}
	return 0, false
}

// TailMicroseconds returns a quantile of the figure over all launches, such as 0.99.
// It is false where too few round trips were timed for any to lie beyond that quantile.
func (p *Point) TailMicroseconds(quantile float64) (float64, bool) {
	var merged Histogram
	for _, s := range p.Samples {
		merged = merged.merge(s.Tail)
	}
	roundTrip, ok := merged.Quantile(quantile)
	return float64(roundTrip) / float64(time.Microsecond) / float64(cmp.Or(p.Messages, 2)), ok
}

// SlowestMicroseconds returns the slowest rank's time in a collective, for the median launch.
func (p *Point) SlowestMicroseconds() (float64, bool) {
	return p.median(func(s Sample) (float64, bool) {
		if s.Slowest == nil {
			return 0, false
		}
		return s.Slowest.Microseconds, true
	})
}

// CPUMicroseconds returns all ranks' processor time for one message or call, for the median launch.
func (p *Point) CPUMicroseconds() (float64, bool) {
	return p.median(func(s Sample) (float64, bool) {
		messages := float64(s.Iterations) * float64(p.Messages)
		return s.CPU.Seconds() * 1e6 / messages, s.CPU > 0 && messages > 0
	})
}

// BusBandwidth returns a collective's bus bandwidth in MB/s, with the factors of nccl-tests.
// Any other probe has one only if it saved a BusFactor, which then multiplies the slowest rank's rate.
func (p *Point) BusBandwidth() (float64, bool) {
	figure, ok := p.Figure()
	if !ok || p.Unit != Microseconds || p.Ranks < 2 || p.Size == 0 || p.Statistic == StatisticWithComputing {
		return 0, false
	}
	n, rate := float64(p.Ranks), float64(p.Size)/figure.Value
	switch p.Probe {
	case "broadcast", "reduce", "ibroadcast":
		return p.slowestRate(figure)
	case "allreduce", "iallreduce":
		return rate * 2 * (n - 1) / n, true
	case "reduce-scatter":
		return rate * (n - 1) / n, true
	case "allgather", "alltoall", "ialltoall": // their size is one block of n
		return rate * (n - 1), true
	}
	rate, ok = p.slowestRate(figure)
	return rate * p.BusFactor, ok && p.BusFactor > 0
}

// slowestRate is the size over the slowest rank's time, in MB/s. A rank that only sends may leave as soon as
// it has posted, so the mean over ranks would give more than the wire carries.
func (p *Point) slowestRate(figure Figure) (float64, bool) {
	slowest, known := p.SlowestMicroseconds()
	if !known && p.Statistic == StatisticMean {
		return 0, false
	}
	return float64(p.Size) / max(slowest, figure.Value), true
}

func (p *Point) median(of func(Sample) (float64, bool)) (float64, bool) {
	var values []float64
	for _, s := range p.Samples {
		if v, ok := of(s); ok {
			values = append(values, v)
		}
	}
	return stats.Median(values), len(values) > 0
}
