package view

import (
	"math"
	"strconv"

	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/internal/judge/advise"
)

// known writes a figure, and nothing for one that is not known.
func known(n advise.Number, write func(advise.Number) string) string {
	if !n.Known() {
		return ""
	}
	return write(n)
}

// inFull writes a figure for programs.
func inFull(n advise.Number) string { return strconv.FormatFloat(float64(n), 'g', 8, 64) }

func between(low, high advise.Number, write func(advise.Number) string) string {
	switch {
	case low == high || !high.Known() && (!low.Known() || low == 0):
		return ""
	case !high.Known():
		return write(low) + " or more"
	case !low.Known() || low == 0:
		return "up to " + write(high)
	}
	return write(low) + " to " + write(high)
}

// ranged writes an estimate with its range, or as much of that as is known.
func ranged(n, low, high advise.Number, write func(advise.Number) string) string {
	estimate, around := known(n, write), between(low, high, write)
	if estimate == "" || around == "" {
		return estimate + around
	}
	return estimate + " (" + around + ")"
}

// timeUnit chooses one unit for all of a page's times, and returns a function that writes seconds in it.
func timeUnit(a *advise.Advice) (unit string, write func(advise.Number) string) {
	unit, size, typical := "s", 1.0, a.Standard.SecondsLow
	if a.Standard.Seconds.Known() {
		typical = a.Standard.Seconds
	}
	switch {
	case typical >= 3*3600:
		unit, size = "h", 3600
	case typical >= 600:
		unit, size = "min", 60
	}
	least := math.Pow(10, math.Floor(math.Log10(float64(typical)/size))-3)
	return unit, func(seconds advise.Number) string {
		if v := float64(seconds) / size; v >= least || seconds < 1e-9 {
			return units.Number(math.Round(v*1e9) / 1e9)
		}
		return "<" + strconv.FormatFloat(least, 'g', 1, 64)
	}
}
