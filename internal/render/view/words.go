package view

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/internal/judge/curves"
	"github.com/mpibench/mpibench/probes"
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

// distinctWords lists the different words that the items have, in order.
func distinctWords[T any](items []T, word func(T) string) string {
	var words []string
	for _, same := range curves.Group(items, word) {
		if w := word(same[0]); w != "" {
			words = append(words, w)
		}
	}
	return strings.Join(words, ", ")
}

// sizeWords writes a message size, or nothing for a probe with no payload, such as a barrier.
func sizeWords(probe string, size int) string {
	if info, known := probes.Describe(probe); known && info.SizeStep == 0 {
		return ""
	}
	return units.Bytes(size)
}
