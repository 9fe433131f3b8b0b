package units

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// A bare K, M or G is binary, as it is to OSU, IMB and nccl-tests.
var byteUnits = map[string]float64{
	"": 1, "b": 1, "byte": 1, "bytes": 1,
	"k": 1 << 10, "ki": 1 << 10, "kib": 1 << 10, "kb": 1e3,
	"m": 1 << 20, "mi": 1 << 20, "mib": 1 << 20, "mb": 1e6,
	"g": 1 << 30, "gi": 1 << 30, "gib": 1 << 30, "gb": 1e9,
}

// ParseBytes reads a size such as 8, 1KiB, "1.5 MiB" or 64k, in any letter case. MB is 10^6 bytes.
func ParseBytes(text string) (int, error) {
	const largest = 1 << 50
	value, unit, ok := split(text)
	scale, known := byteUnits[strings.ToLower(unit)]
	bytes := value * scale
	switch {
	case !ok || !known:
		return 0, fmt.Errorf("%q is not a size; write it like 8, 1KiB or 4MiB", text)
	case bytes > min(largest, math.MaxInt):
		return 0, fmt.Errorf("%q is too large for a size", text)
	case math.Abs(bytes-math.Round(bytes)) > 1e-6:
		return 0, fmt.Errorf("%q is not a whole number of bytes", text)
	}
	return int(math.Round(bytes)), nil
}

var ratePrefixes = map[string]float64{
	"": 1, "k": 1e3, "m": 1e6, "g": 1e9, "t": 1e12, "ki": 1 << 10, "mi": 1 << 20, "gi": 1 << 30, "ti": 1 << 40,
}

// ParseBitRate reads a rate such as 23Gbit/s, 100Gbps, 25G or 2900MB/s, and returns it in Mbit/s.
// A lone b is a bit and a lone B is a byte. A number without a unit is refused.
func ParseBitRate(text string) (mbit float64, err error) {
	value, unit, ok := split(text)
	for _, perSecond := range []string{"/sec", "/s", "ps"} {
		if strings.HasSuffix(strings.ToLower(unit), perSecond) {
			unit = unit[:len(unit)-len(perSecond)]
			break
		}
	}
	prefix, bits := cutBitsOrBytes(unit)
	scale, known := ratePrefixes[prefix]
	mbit = value * bits * scale / 1e6
	switch {
	case !ok || !known || unit == "":
		return 0, fmt.Errorf("%q is not a rate; write it with its unit, like 23Gbit/s or 2900MB/s", text)
	case mbit <= 0 || math.IsInf(mbit, 0):
		return 0, fmt.Errorf("%q is not a rate that a link can have; give one above 0", text)
	}
	return mbit, nil
}

// cutBitsOrBytes returns a unit's prefix in lower case, and the bits in what it counts.
func cutBitsOrBytes(unit string) (prefix string, bits float64) {
	lower := strings.ToLower(unit)
	if prefix, ok := strings.CutSuffix(strings.TrimSuffix(lower, "s"), "byte"); ok {
		return prefix, 8
	}
	if prefix, ok := strings.CutSuffix(strings.TrimSuffix(lower, "s"), "bit"); ok {
		return prefix, 1
	}
	if strings.HasSuffix(unit, "B") {
		return strings.TrimSuffix(lower, "b"), 8
	}
	return strings.TrimSuffix(lower, "b"), 1
}

// split returns the plain decimal number that begins the text, and the unit after it.
func split(text string) (value float64, unit string, ok bool) {
	text = strings.TrimSpace(text)
	unit = strings.TrimLeft(text, "0123456789.")
	value, err := strconv.ParseFloat(text[:len(text)-len(unit)], 64)
	return value, strings.TrimSpace(unit), err == nil
}
