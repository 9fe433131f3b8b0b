package page

import (
	"math"
	"slices"
	"strings"
	"time"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/mpibench/mpibench/internal/base/units"
)

// canShow reports whether the axis has a place for a value. No real measurement is near its bounds.
func (a Axis) canShow(v float64) bool {
	const largest = 1e18
	switch a.Scale {
	case Log, Count:
		return v > 1/largest && v < largest
	case Bytes:
		return v == 0 || v >= 1 && v < largest
	}
	return math.Abs(v) < largest
}

// configure gives a plot's axis its range, scale and ticks. There is one value at least.
func (a Axis) configure(axis *plot.Axis, values []float64, width vg.Length) {
	slices.Sort(values)
	values = slices.Compact(values)
	low, high := values[0], values[len(values)-1]
	var ticks []plot.Tick
	switch a.Scale {
	case Linear:
		if a.FromZero {
			low = min(low, 0)
		}
		axis.Min, axis.Max = widen(low, high, max(math.Abs(high)/50, 1e-9))
		if a.FromZero && low == 0 {
			axis.Min = 0
		}
		ticks = linearTicks(axis.Min, axis.Max)
	case Time:
		axis.Min, axis.Max = widen(low, high, 60)
		ticks = timeTicks(axis.Min, axis.Max)
	case Log:
		ticks = logTicks(logarithmic(axis, low, high))
	case Count:
		logarithmic(axis, low, high)
		ticks = spacedTicks(axis, values, 0.05, tickNumber)
	case Bytes:
		ticks = byteAxis(axis, values, width)
	}
	axis.Tick.Marker = plot.ConstantTicks(ticks)
	axis.Label.Text, axis.Label.Padding, axis.Padding = Printable(a.Label), 5, 0
	label, tick := axis.Label.TextStyle, axis.Tick.Label
	axis.Label.TextStyle = textStyle(ink, textSize, label.XAlign, label.YAlign)
	axis.Tick.Label = textStyle(softInk, textSize-0.5, tick.XAlign, tick.YAlign)
	axis.LineStyle = draw.LineStyle{Color: softInk, Width: 0.6}
	axis.Tick.LineStyle, axis.Tick.Length = axis.LineStyle, 4
}

// widen adds a margin to a range, and makes it at least minWidth wide.
func widen(low, high, minWidth float64) (from, to float64) {
	room := max((high-low)*0.04, (minWidth-(high-low))/2)
	return low - room, high + room
}

func logarithmic(axis *plot.Axis, low, high float64) (from, to float64) {
	from, to = widen(math.Log(low), math.Log(high), 0.2)
	axis.Scale, axis.Min, axis.Max = plot.LogScale{}, math.Exp(from), math.Exp(to)
	return axis.Min, axis.Max
}

// zeroScale is logarithmic, with a place for zero at its left end.
type zeroScale struct{ place float64 }

func (z zeroScale) Normalize(low, high, v float64) float64 {
	if v == 0 {
		v = z.place
	}
	return plot.LogScale{}.Normalize(low, high, v)
}

// byteAxis labels the sizes themselves where they are few, and otherwise powers of two.
func byteAxis(axis *plot.Axis, sizes []float64, width vg.Length) []plot.Tick {
	mostLabels, labelRoom := math.Floor(float64((width-2*margin)/51)), float64(45/width)
	zero := 0.0
	if sizes[0] == 0 {
		zero = 1
		if len(sizes) > 1 {
			zero = sizes[1] / 4
		}
		sizes[0] = zero
	}
	low, high := sizes[0], sizes[len(sizes)-1]
	logarithmic(axis, low, high)
	axis.Scale = zeroScale{zero}
	if doublings := math.Log2(high / low); len(sizes) > int(mostLabels/2) && doublings >= 2 {
		step := math.Ceil(doublings / mostLabels)
		sizes = sizes[:0]
		if zero > 0 {
			sizes = append(sizes, zero)
			low = zero * 4
		}
		for power := math.Ceil(math.Log2(low)/step) * step; math.Exp2(power) <= high; power += step {
			sizes = append(sizes, math.Exp2(power))
		}
	}
	return spacedTicks(axis, sizes, labelRoom, func(size float64) string {
		if size == zero {
			size = 0
		}
		return units.Bytes(int(size))
	})
}

// spacedTicks labels rising values. It skips those that lie closer to the last label than a share of the axis.
func spacedTicks(axis *plot.Axis, values []float64, share float64, label func(float64) string) []plot.Tick {
	var ticks []plot.Tick
	last := math.Inf(-1)
	for _, v := range values {
		if place := axis.Norm(v); place-last >= share {
			ticks = append(ticks, plot.Tick{Value: v, Label: label(v)})
			last = place
		}
	}
	return ticks
}

func logTicks(low, high float64) []plot.Tick {
	multiples := []float64{1}
	switch decades := math.Log10(high / low); {
	case decades < 1:
		return linearTicks(low, high)
	case decades < 3:
		multiples = []float64{1, 2, 5}
	}
	var ticks []plot.Tick
	for power := int(math.Floor(math.Log10(low))); math.Pow10(power) <= high; power++ {
		for _, m := range multiples {
			if v := m * math.Pow10(power); v >= low && v <= high {
				ticks = append(ticks, plot.Tick{Value: v, Label: tickNumber(v)})
			}
		}
	}
	return ticks
}

func linearTicks(low, high float64) []plot.Tick {
	rough := (high - low) / 8
	step := math.Pow10(int(math.Floor(math.Log10(rough))))
	for _, m := range []float64{1, 2, 5, 10} {
		if m*step >= rough {
			step *= m
			break
		}
	}
	var ticks []plot.Tick
	for i := math.Ceil(low / step); i*step <= high; i++ {
		ticks = append(ticks, plot.Tick{Value: i * step, Label: tickNumber(i * step)})
	}
	return ticks
}

// tickNumber writes a round value with no more digits than it has.
func tickNumber(v float64) string {
	if v == 0 {
		return "0"
	}
	if math.Abs(v) >= 1000 {
		return units.Number(v)
	}
	return units.Digits(v, 6)
}

// timeTicks labels round times in UTC.
func timeTicks(low, high float64) []plot.Tick {
	const minute, hour, day, mostLabels = 60, 3600, 86400, 7
	step := math.Ceil((high-low)/mostLabels/day) * day
	for _, s := range []float64{12 * hour, 6 * hour, 3 * hour, hour, 30 * minute, 10 * minute, 5 * minute, minute, 15} {
		if (high-low)/s <= mostLabels {
			step = s
		}
	}
	layout := time.DateOnly
	if step < day {
		layout = "Jan 2 15:04:05"
	}
	var ticks []plot.Tick
	for v := math.Ceil(low/step) * step; v <= high; v += step {
		label := time.Unix(int64(v), 0).UTC().Format(layout)
		if step >= minute {
			label = strings.TrimSuffix(label, ":00")
		}
		ticks = append(ticks, plot.Tick{Value: v, Label: label})
	}
	return ticks
}
