package view

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/mpibench/mpibench/internal/base/units"
)

// joinKnown joins the parts that are not empty.
func joinKnown(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(parts), func(part string) bool { return part == "" }), separator)
}

// unlessZero writes a number exactly, or nothing for 0, which stands for unknown.
func unlessZero[T int | float64](v T) string {
	if v == 0 {
		return ""
	}
	return strconv.FormatFloat(float64(v), 'f', -1, 64)
}

func wholeNumber(v float64) string {
	if v < 999.5 {
		return fmt.Sprintf("%.0f", v)
	}
	return units.Number(v)
}
