package settings

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mpibench/mpibench/internal/base/suggest"
	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/internal/handshake"
	"github.com/mpibench/mpibench/probes"
	"github.com/mpibench/mpibench/results"
)

// Validate refuses a plan that no flags or scenario could have made. Every plan passes through it
// before it runs, whether it was typed, saved or built by a program.
func Validate(plan *results.Plan) error {
	for _, setting := range All {
		if err := setting.validate(plan); err != nil {
			return fmt.Errorf("%s: %w", setting.Key, err)
		}
	}
	if _, err := handshake.ParsePorts(plan.Network.PortRange); err != nil {
		return fmt.Errorf("--port-range: %w", err)
	}
	if len(plan.Probes) == 0 {
		return errors.New("the plan has no probes; give one at least")
	}
	for i, sweep := range plan.Probes {
		if err := validateSweep(sweep); err != nil {
			return fmt.Errorf("probes: %w", err)
		}
		if slices.ContainsFunc(plan.Probes[:i], func(other results.Sweep) bool { return other.Probe == sweep.Probe }) {
			return fmt.Errorf("%s is listed twice; give all its sizes in one place", sweep.Probe)
		}
	}
	return Check(plan)
}

// Check refuses settings that contradict each other. It is the part of Validate that needs no probes.
func Check(plan *results.Plan) error {
	if plan.Ranks > 0 && len(plan.HostCounts) > 0 {
		return fmt.Errorf("ranks cannot stay at %d while host-counts varies the hosts; give ranks-per-host instead",
			plan.Ranks)
	}
	excluded := plan.Network.ExcludedDevices
	for _, device := range plan.Network.Devices {
		name, _, _ := strings.Cut(device, ":")
		if slices.Contains(excluded, name) || slices.Contains(excluded, device) {
			return fmt.Errorf("device %s is both chosen and excluded; drop one of the two", device)
		}
	}
	return nil
}

// validate reads each of the plan's values as if it had been typed, so that a limit is stated only in Set.
func (s Setting) validate(plan *results.Plan) error {
	values := s.get(plan)
	if len(values) > maxCPUs {
		return fmt.Errorf("%d values are more than any list may hold", len(values))
	}
	for _, value := range values {
		var scratch results.Plan
		if err := s.Set(&scratch, value); err != nil {
			return err
		}
		if read := strings.Join(s.get(&scratch), ", "); read != value {
			return fmt.Errorf("%.80q must be written as %s", value, read)
		}
	}
	return nil
}

func validateSweep(sweep results.Sweep) error {
	info, known := probes.Describe(sweep.Probe)
	if !known {
		name, err := suggest.Choose("probe", sweep.Probe, probes.Names())
		if err != nil {
			return err
		}
		return fmt.Errorf("%q must be written as %s", sweep.Probe, name)
	}
	if len(sweep.Sizes) == 0 {
		return fmt.Errorf("%s has no sizes; give one at least", sweep.Probe)
	}
	for _, sizes := range [][]int{sweep.Sizes, sweep.Rewritten} {
		if len(sizes) > maxValues {
			return errTooMany
		}
		for i, size := range sizes {
			switch {
			case size > maxSize:
				return fmt.Errorf("%s has a size above %s, the largest", sweep.Probe, units.Bytes(maxSize))
			case !takes(info, size):
				return misfit(info, size)
			case slices.Contains(sizes[:i], size):
				return fmt.Errorf("%s has the size %s twice", sweep.Probe, units.Bytes(size))
			}
		}
	}
	return nil
}
