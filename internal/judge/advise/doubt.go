package advise

import (
	"slices"

	"github.com/mpibench/mpibench/internal/read/workload"
	"github.com/mpibench/mpibench/results"
)

// QualifiesVerdict reports whether a finding changes what the verdict means, so that the two must be read together.
func QualifiesVerdict(f results.Finding) bool {
	return slices.Contains([]string{
		"stand-in", "assumed-workload", "network-assumed", "different-programs", "ceiling-only", "one-host",
		workload.Crowded, "wrong-network", "too-far", "projected",
	}, f.Code)
}

// closeCall is the reason for measuring first where the evidence is sound, and the range holds both answers.
const closeCall = "close-call"

// doubt returns the finding that keeps the workloads from supporting a verdict. Crowding only widens the ranges,
// so it is no doubt where they decide the question all the same.
func doubt(findings []results.Finding, workloads []*workload.Workload, decided bool) (results.Finding, bool) {
	codes := []string{"wrong-network", "too-far"}
	if !decided {
		codes = append(codes, workload.Crowded)
	}
	if slices.ContainsFunc(workloads, func(w *workload.Workload) bool { return w.Nodes == 1 }) {
		codes = append(codes, "one-host")
	}
	return firstWith(findings, codes...)
}

// firstWith returns a finding with the earliest of the codes that any has.
func firstWith(findings []results.Finding, codes ...string) (results.Finding, bool) {
	for _, code := range codes {
		if i := slices.IndexFunc(findings, func(f results.Finding) bool { return f.Code == code }); i >= 0 {
			return findings[i], true
		}
	}
	return results.Finding{}, false
}
