package advise

import (
	"slices"

	"github.com/mpibench/mpibench/results"
)

// QualifiesVerdict reports whether a finding changes what the verdict means, so that the two must be read together.
func QualifiesVerdict(f results.Finding) bool {
	return slices.Contains([]string{
		"stand-in", "assumed-workload", "network-assumed", "different-programs", "ceiling-only", "one-host",
	}, f.Code)
}
