package settings

import (
	"fmt"
	"strings"

	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/internal/judge/compare"
)

// SetThresholds reads a list such as 5,latency=15 into the limits of a comparison. A bare number comes first,
// since after another it may be the end of one with a decimal comma.
func SetThresholds(limits *compare.Limits, text string) error {
	for i, item := range strings.Split(text, ",") {
		probe, number, named := strings.Cut(item, "=")
		if !named {
			number = item
		}
		percent, err := units.ParsePercent(number)
		switch {
		case !named && i > 0:
			return fmt.Errorf("%.40q has no probe; write the list like 7.5,latency=15", item)
		case err != nil:
			return err
		case !named:
			limits.Threshold, limits.ThresholdGiven = percent, true
		case limits.ProbeThresholds == nil:
			limits.ProbeThresholds = map[string]float64{probe: percent}
		default:
			limits.ProbeThresholds[probe] = percent
		}
	}
	return nil
}

// AddProbes adds a list of probes to the only ones that are compared.
func AddProbes(limits *compare.Limits, text string) error {
	items, err := split(text)
	limits.Probes = append(limits.Probes, items...)
	return err
}

// AddSizes adds a list of sizes to the only ones that are compared.
func AddSizes(limits *compare.Limits, text string) error {
	sizes, err := ParseSizes(text)
	limits.Sizes = append(limits.Sizes, sizes.all...)
	return err
}
