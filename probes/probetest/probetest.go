// Package probetest checks a registered probe with no network.
package probetest

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/mpibench/mpibench/internal/schedule"
	"github.com/mpibench/mpibench/internal/schedule/simulator"
	_ "github.com/mpibench/mpibench/probes" // registers the built-in probes
)

const mostRanks = 33

// Check runs a probe for 2 to 33 ranks at several sizes, with the ranks' steps in random but repeatable orders.
// It fails the test if a rank waits forever, a message has no receive of its length, or a buffer does not hold
// what the probe expects. It also fails a probe that has a payload and expects nothing.
func Check(t testing.TB, name string) {
	t.Helper()
	probe, ok := schedule.Find(name)
	if !ok {
		t.Fatalf("no probe is called %q; register it in an init function", name)
	}
	random := rand.New(rand.NewPCG(1, 2))
	for ranks := 2; ranks <= mostRanks; ranks++ {
		for _, size := range sizes(probe, ranks) {
			for _, style := range []schedule.Style{schedule.Flat, schedule.TwoLevel} {
				spec := schedule.Spec{
					Hosts: simulator.RandomHosts(random, ranks), Style: style,
					Size: size, Window: min(probe.Window, 3), Distinct: size%8 == 0,
				}
				if err := simulate(random, probe, spec); err != nil {
					t.Fatalf("%s on %d ranks at %d bytes: %v", name, ranks, size, err)
				}
			}
		}
	}
}

// sizes lie on both sides of where the built-in collectives change their algorithms.
func sizes(probe *schedule.Probe, ranks int) []int {
	if probe.SizeStep == 0 {
		return []int{0}
	}
	all := []int{0, 7 * probe.SizeStep, 256, 260, 32<<10/ranks + 1}
	if ranks <= 9 || probe.Datatype != "" { // a block for each rank would make larger jobs slow
		all = append(all, 32<<10-4, 32<<10+12)
	}
	for i, size := range all {
		all[i] = (max(size, probe.MinSize) + probe.SizeStep - 1) / probe.SizeStep * probe.SizeStep
	}
	return slices.Compact(all)
}

func simulate(random *rand.Rand, probe *schedule.Probe, spec schedule.Spec) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("its Build panicked: %v", cause)
		}
	}()
	eager := random.IntN(2) == 0
	job := simulator.New(probe.Participants(spec.Hosts), spec, eager, probe.Schedule)
	expects := func(r *simulator.Rank) bool { return r != nil && len(r.Outputs) > 0 }
	if spec.Size > 0 && !slices.ContainsFunc(job.Ranks, expects) {
		return errors.New("no rank calls Expect, so wrong data would go unseen")
	}
	for range 2 { // a schedule must run again with no reset
		if err := job.Iterate(random); err != nil {
			return err
		}
	}
	return nil
}
