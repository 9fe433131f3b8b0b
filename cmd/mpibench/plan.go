package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mpibench/mpibench/internal/settings"
	"github.com/mpibench/mpibench/probes"
	"github.com/mpibench/mpibench/results"
)

// planFlags are the flags that override a scenario.
type planFlags struct {
	cmd           *cobra.Command
	probes, sizes *typedValue
	values        []*typedValue // one for each of settings.All
}

// typedValue is a flag's text. A list may be given in several flags.
type typedValue struct {
	text        string
	list, given bool
}

func (v *typedValue) String() string { return v.text }
func (v *typedValue) Type() string   { return "value" }

func (v *typedValue) Set(text string) error {
	if v.list && v.given {
		text = v.text + "," + text
	}
	v.text, v.given = text, true
	return nil
}

func addPlanFlags(cmd *cobra.Command) *planFlags {
	add := func(name, usage string, list bool, words []string) *typedValue {
		value := &typedValue{list: list}
		cmd.Flags().Var(value, name, usage)
		if words != nil {
			_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp))
		}
		return value
	}
	f := &planFlags{
		cmd:    cmd,
		probes: add("probe", "`probes` to run: "+strings.Join(probes.Names(), ", "), true, probes.Names()),
		sizes:  add("sizes", "message `sizes`, such as 8,1KiB:1MiB; a range doubles", true, nil),
	}
	for _, s := range settings.All {
		f.values = append(f.values, add(s.Flag, s.Usage, s.List, s.Words))
	}
	return f
}

// apply lays the flags that were given over a plan, and validates it.
func (f *planFlags) apply(plan *results.Plan) error {
	for i, s := range settings.All {
		if !f.values[i].given {
			continue
		}
		if err := s.Set(plan, f.values[i].text); err != nil {
			return fmt.Errorf("--%s: %w", s.Flag, err)
		}
	}
	if err := f.chooseProbes(plan); err != nil {
		return err
	}
	if f.sizes.given {
		if err := f.resize(plan); err != nil {
			return fmt.Errorf("--sizes: %w", err)
		}
	}
	return settings.Validate(plan)
}

// chooseProbes keeps the scenario's sizes for a probe that it lists.
func (f *planFlags) chooseProbes(plan *results.Plan) error {
	if !f.probes.given {
		var unfit error
		plan.Probes = slices.DeleteFunc(slices.Clone(plan.Probes), func(s results.Sweep) bool {
			unfit = settings.Runnable(s.Probe, plan.Paths)
			return unfit != nil
		})
		if len(plan.Probes) > 0 {
			return nil
		}
		return unfit
	}
	names, err := settings.Probes(f.probes.text)
	var chosen []results.Sweep
	for _, name := range names {
		sweep, _ := settings.Sizes{}.Sweep(name) // every probe takes some of the usual sizes
		if i := slices.IndexFunc(plan.Probes, func(s results.Sweep) bool { return s.Probe == name }); i >= 0 {
			sweep.Sizes = plan.Probes[i].Sizes
		}
		chosen = append(chosen, sweep)
		if err == nil {
			err = settings.Runnable(name, plan.Paths)
		}
	}
	if err != nil {
		return fmt.Errorf("--probe: %w", err)
	}
	plan.Probes = chosen
	return nil
}

// resize gives every probe the sizes. A probe that can take none is left out, unless --probe named it.
func (f *planFlags) resize(plan *results.Plan) error {
	sizes, err := settings.ParseSizes(f.sizes.text)
	if err != nil {
		return err
	}
	var kept []results.Sweep
	var leftOut []error
	for _, old := range plan.Probes {
		sweep, err := sizes.Sweep(old.Probe)
		switch {
		case err != nil && f.probes.given:
			return err
		case err == nil:
			kept, err = append(kept, sweep), sizes.Misfit(old.Probe)
		}
		if err != nil {
			leftOut = append(leftOut, err)
		}
	}
	if plan.Probes = kept; len(kept) == 0 {
		return errors.Join(leftOut...)
	}
	for _, err := range leftOut {
		f.cmd.PrintErrf("mpibench: left out: %v\n", err)
	}
	return nil
}
