// Package units reads and writes sizes, rates and figures the same way in every command.
package units

import (
	"math"
	"strconv"
	"strings"
)

// Bytes writes a size exactly, in the largest binary unit that divides it: "8 B", "64 KiB".
func Bytes(n int) string {
	unit := "B"
	for _, larger := range []string{"KiB", "MiB", "GiB"} {
		if n == 0 || n%1024 != 0 {
			break
		}
		n, unit = n/1024, larger
	}
	return strconv.Itoa(n) + " " + unit
}

// Number writes a figure for people: three significant digits or all whole ones, as in 0.0862 and 26,712.
func Number(v float64) string {
	if v == 0 || math.IsNaN(v) || math.IsInf(v, 0) {
		return strconv.FormatFloat(v, 'f', 0, 64)
	}
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(v, 'e', 2, 64), 64)
	decimals := max(2-int(math.Floor(math.Log10(math.Abs(rounded)))), 0)
	text := strconv.FormatFloat(v, 'f', decimals, 64)
	if decimals > 0 {
		return text
	}
	for i := len(text) - 3; i > strings.Count(text, "-"); i -= 3 {
		text = text[:i] + "," + text[i:]
	}
	return text
}

// BitRate writes a rate that is given in Mbit/s: "957 Mbit/s", "25 Gbit/s".
func BitRate(mbit float64) string {
	value, unit := mbit, " Mbit/s"
	if mbit >= 999.5 {
		value, unit = mbit/1000, " Gbit/s"
	}
	text := Number(value)
	if strings.Contains(text, ".") {
		text = strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
	}
	return text + unit
}

// Count writes a number of things: "1 rank", "2 ranks", "3 launches".
func Count(n int, noun string) string {
	if n != 1 {
		if strings.HasSuffix(noun, "ch") || strings.HasSuffix(noun, "s") {
			noun += "e"
		}
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}

// Digits writes a figure for programs: at most so many significant digits, with no exponent or separator.
func Digits(v float64, digits int) string {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(v, 'e', digits-1, 64), 64)
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}
