//go:build linux

package main

import (
	"time"

	"github.com/mpibench/mpibench/internal/judge/compare"
)

// mostUnsettled is how many interleaved trials may end without no-change.
// After one more, the rest are not worth making.
const mostUnsettled = 4

func interleavedTrials() []string { return numbered("interleaved-", *trials) }

// forecastInterleaved guesses that the usual trial settles at its second look. One that never does takes both budgets.
func forecastInterleaved() (usual, most time.Duration) {
	n := lacking(interleavedTrials())
	return n * (*budget * 2 / 5), n * 2 * *budget
}

func runInterleaved() error {
	unsettled := 0
	for _, name := range interleavedTrials() {
		// With a third of the scenario's points, 200 launches make samples as long as its own.
		err := keep(name, func(out string) error {
			return measure(out, "--path", "shm,tcp", "--probe", "latency", "--repeats", "10-200",
				"--budget", budget.String(), "--versus", "", "--until-settled")
		})
		if err != nil {
			return err
		}
		c, err := compareSides(name)
		if err != nil {
			return err
		}
		if c.Verdict != compare.NoChange {
			unsettled++
		}
		if unsettled > mostUnsettled {
			break
		}
	}
	return nil
}

// compareSides compares the results a and b of a trial.
func compareSides(name string) (*compare.Comparison, error) {
	return compareFolders(pathOf(name+"/a"), pathOf(name+"/b"), 1, compare.DefaultLimits())
}
