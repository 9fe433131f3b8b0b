package settings

import (
	"errors"
	"fmt"
	"slices"

	"github.com/mpibench/mpibench/results"
)

// The flags that choose probes and sizes, which are not in All.
const (
	ProbeFlag = "probe"
	SizesFlag = "sizes"
)

// Overrides holds the text of each flag that was given, by the flag's name.
type Overrides map[string]string

// Apply lays the flags over a plan, and validates it. It also returns why it left out any probe or size.
func (o Overrides) Apply(plan *results.Plan) (leftOut []error, err error) {
	for _, setting := range All {
		if text, given := o[setting.Flag]; given {
			if err := setting.Set(plan, text); err != nil {
				return nil, fmt.Errorf("--%s: %w", setting.Flag, err)
			}
		}
	}
	probeList, probesNamed := o[ProbeFlag]
	if probesNamed {
		if err := chooseProbes(plan, probeList); err != nil {
			return nil, fmt.Errorf("--%s: %w", ProbeFlag, err)
		}
	} else if err := dropUnrunnable(plan); err != nil {
		return nil, err
	}
	if sizeList, given := o[SizesFlag]; given {
		leftOut, err = resize(plan, sizeList, probesNamed)
		if err != nil {
			return nil, fmt.Errorf("--%s: %w", SizesFlag, err)
		}
	}
	return leftOut, Validate(plan)
}

// dropUnrunnable leaves out the probes that none of the plan's paths can carry. It fails if that is all of them.
func dropUnrunnable(plan *results.Plan) error {
	var kept []results.Sweep
	var reason error
	for _, sweep := range plan.Probes {
		reason = Runnable(sweep.Probe, plan.Paths)
		if reason == nil {
			kept = append(kept, sweep)
		}
	}
	if len(kept) == 0 {
		return reason
	}
	plan.Probes = kept
	return nil
}

// chooseProbes replaces the plan's probes. One that the plan already has keeps its sizes, but not the rewritten ones.
func chooseProbes(plan *results.Plan, list string) error {
	names, err := Probes(list)
	if err != nil {
		return err
	}
	var chosen []results.Sweep
	for _, name := range names {
		if err := Runnable(name, plan.Paths); err != nil {
			return err
		}
		sweep, err := Sizes{}.Sweep(name)
		if i := slices.IndexFunc(plan.Probes, func(s results.Sweep) bool { return s.Probe == name }); i >= 0 {
			sweep = results.Sweep{Probe: name, Sizes: plan.Probes[i].Sizes}
		} else if err != nil {
			return err
		}
		chosen = append(chosen, sweep)
	}
	plan.Probes = chosen
	return nil
}

// resize gives every probe the sizes. A probe that can take none is left out, unless the user named it.
func resize(plan *results.Plan, list string, probesNamed bool) (leftOut []error, err error) {
	sizes, err := ParseSizes(list)
	if err != nil {
		return nil, err
	}
	var kept []results.Sweep
	for _, old := range plan.Probes {
		sweep, err := sizes.Sweep(old.Probe)
		if err != nil && probesNamed {
			return nil, err
		}
		if err == nil {
			kept = append(kept, sweep)
			err = sizes.Misfit(old.Probe)
		}
		if err != nil {
			leftOut = append(leftOut, err)
		}
	}
	if len(kept) == 0 {
		return nil, errors.Join(leftOut...)
	}
	plan.Probes = kept
	return leftOut, nil
}
