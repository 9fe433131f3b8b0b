package compare

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mpibench/mpibench/internal/base/suggest"
	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/internal/judge/curves"
	"github.com/mpibench/mpibench/probes"
	"github.com/mpibench/mpibench/results"
)

// Limits are the smallest changes that count, in percent.
type Limits struct {
	Threshold float64 `json:"threshold_percent"`
	// ThresholdGiven is set where the user chose Threshold.
	ThresholdGiven bool `json:"-"`
	// ProbeThresholds replace Threshold for the probes that they name.
	ProbeThresholds map[string]float64 `json:"probe_thresholds_percent,omitempty"`
	// TailThreshold is for the 99th percentile of latency and for stalls, which vary far more than the typical figure.
	TailThreshold float64 `json:"tail_threshold_percent"`
	// Tolerance is for figures with one launch on either side.
	Tolerance float64 `json:"tolerance_percent"`
	// Probes and Sizes, if they are set, are the only ones to compare. A probe with no payload passes any Sizes.
	Probes []string `json:"only_probes,omitempty"`
	Sizes  []int    `json:"only_sizes_bytes,omitempty"`
}

// DefaultLimits returns the limits that hold unless the user sets others.
func DefaultLimits() Limits { return Limits{Threshold: 5, TailThreshold: 25, Tolerance: 25} }

// ThresholdOf returns the threshold that holds for a probe.
func (l Limits) ThresholdOf(probe string) float64 {
	return cmp.Or(l.ProbeThresholds[probe], l.Threshold)
}

// warnOfUnusedThreshold is called for a figure with one launch, where the tolerance may override the user's threshold.
func (c *Comparison) warnOfUnusedThreshold(probe string) {
	threshold := c.ThresholdOf(probe)
	if given := c.ThresholdGiven || c.ProbeThresholds[probe] > 0; given && threshold < c.Tolerance {
		c.warn(results.SeverityWarn, "threshold-unused", fmt.Sprintf(
			"The --threshold of %g%% does not apply where a side has one launch. The --tolerance of %g%% does.",
			threshold, c.Tolerance),
			fmt.Sprintf("Give --tolerance %g%% to judge those figures as strictly, or measure each side several times.",
				threshold))
	}
}

func (l Limits) includes(probe string) bool {
	return l.Probes == nil || slices.Contains(l.Probes, probe)
}

// Resolve returns the limits with each probe spelt as it is among those that were measured, or says which is not.
// A threshold may also name any probe that a run has.
func (l Limits) Resolve(measured []string) (Limits, error) {
	typedProbes, typedThresholds := l.Probes, l.ProbeThresholds
	l.Probes, l.ProbeThresholds = nil, map[string]float64{}
	for _, typed := range typedProbes {
		probe, err := chooseProbe("measured probe", typed, measured)
		if err != nil {
			return l, fmt.Errorf("--probe: %w", err)
		}
		l.Probes = append(l.Probes, probe)
	}
	for _, typed := range slices.Sorted(maps.Keys(typedThresholds)) {
		probe, err := chooseProbe("probe", typed, slices.Concat(measured, probes.Names()))
		if err != nil {
			return l, fmt.Errorf("--threshold: %w", err)
		}
		l.ProbeThresholds[probe] = typedThresholds[typed]
	}
	return l, nil
}

// chooseProbe is suggest.Choose for names that other tools spell with capitals and underscores.
func chooseProbe(what, typed string, known []string) (string, error) {
	i := slices.IndexFunc(known, func(name string) bool { return suggest.Tidy(name) == suggest.Tidy(typed) })
	if i >= 0 {
		return known[i], nil
	}
	return suggest.Choose(what, typed, slices.Compact(slices.Sorted(slices.Values(known))))
}

func (l Limits) resolveFor(rs ...*results.Result) (Limits, error) {
	var measured []string
	for _, r := range rs {
		for _, p := range r.Points {
			measured = append(measured, p.Probe)
		}
		if r.Scan != nil {
			measured = append(measured, "bandwidth", "latency")
		}
	}
	l, err := l.Resolve(measured)
	if err != nil {
		return l, err
	}
	return l, l.checkSizes(rs)
}

// checkSizes refuses Sizes that choose no point. Probes with no payload would pass them, and seem to be an answer.
func (l Limits) checkSizes(rs []*results.Result) error {
	if l.Sizes == nil {
		return nil
	}
	var measured []int
	for _, r := range rs {
		for _, p := range r.Points {
			if l.includes(p.Probe) && curves.HasSize(p.Probe, p.Size) {
				measured = append(measured, p.Size)
			}
		}
	}
	measured = slices.Compact(slices.Sorted(slices.Values(measured)))
	if len(measured) == 0 {
		return errors.New("--sizes: no figure that is compared has a size; leave the flag out")
	}
	if slices.ContainsFunc(measured, func(size int) bool { return slices.Contains(l.Sizes, size) }) {
		return nil
	}
	const most = 30
	var names []string
	for _, size := range measured[:min(len(measured), most)] {
		names = append(names, units.Bytes(size))
	}
	if len(measured) > most {
		names = append(names, "...")
	}
	return fmt.Errorf("--sizes: no measured point has such a size; use some of %s", strings.Join(names, ", "))
}

// narrow returns a result with only the points that are to be compared.
func (l Limits) narrow(r *results.Result) *results.Result {
	narrowed := *r
	narrowed.Points = slices.DeleteFunc(slices.Clone(r.Points), func(p results.Point) bool {
		otherSize := l.Sizes != nil && curves.HasSize(p.Probe, p.Size) && !slices.Contains(l.Sizes, p.Size)
		return otherSize || !l.includes(p.Probe)
	})
	return &narrowed
}

// FailOn is the mildest outcome that stops a pipeline.
type FailOn string

// The outcomes to fail on. Each also fails on those before it, except that only OnPossibleSlowdown
// fails on points that the new side lacks and had not planned.
const (
	OnRegression       FailOn = "regression"
	OnPossibleSlowdown FailOn = "possible-slowdown"
	OnInconclusive     FailOn = "inconclusive"
)

func (f FailOn) fails(verdict Verdict, slowdownRuledOut bool) bool {
	strict := f == OnPossibleSlowdown || f == OnInconclusive
	return verdict == Regression || strict && !slowdownRuledOut || f == OnInconclusive && verdict == Inconclusive
}

// Fails reports whether a comparison should stop a pipeline.
func (c *Comparison) Fails(on FailOn) bool {
	return on.fails(c.Verdict, c.SlowdownRuledOut || c.onlyLacking && on != OnPossibleSlowdown)
}
