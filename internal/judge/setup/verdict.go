package setup

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mpibench/mpibench/internal/base/suggest"
	"github.com/mpibench/mpibench/internal/read/spec"
	"github.com/mpibench/mpibench/results"
)

// The codes of the findings that leave a verdict open.
const (
	// NotExamined names hosts that were not examined, through no fault of their own.
	NotExamined = "not-examined"
	// NotVerified names hosts that could not be compared with the specification.
	NotVerified = "not-verified"
)

// Outcome is a verdict in one word.
type Outcome string

// The outcomes.
const (
	Healthy   Outcome = "healthy"
	Faulty    Outcome = "faulty"
	Undecided Outcome = "undecided"
)

// Verdict is doctor's answer, and its JSON.
type Verdict struct {
	Kind     results.Kind `json:"kind"`
	Complete bool         `json:"complete"`
	Outcome  Outcome      `json:"verdict"`
	// Findings is never nil, so that scripts can loop over it.
	Findings []results.Finding `json:"findings"`
}

// Decide gives the verdict on a result of doctor. Hosts are healthy only if every one of them was examined.
func Decide(r *results.Result) Verdict {
	v := Verdict{Kind: r.Kind, Complete: r.Complete, Outcome: Healthy,
		Findings: append([]results.Finding{}, Judge(r)...)}
	switch {
	case slices.ContainsFunc(v.Findings, func(f results.Finding) bool { return f.Severity == fail }):
		v.Outcome = Faulty
	case !r.Complete || slices.ContainsFunc(v.Findings, LeavesOpen):
		v.Outcome = Undecided
	}
	return v
}

// LeavesOpen reports whether a finding says that its hosts are neither known to be sound nor known to be faulty.
func LeavesOpen(f results.Finding) bool {
	return f.Severity == warn && (f.Code == NotExamined || f.Code == NotVerified)
}

// Judge returns the findings of all checks, the worst first.
func Judge(r *results.Result) []results.Finding {
	var findings []results.Finding
	for _, check := range Checks(r) {
		findings = append(findings, check.Findings...)
	}
	order := []results.Severity{fail, warn, info}
	slices.SortStableFunc(findings, func(a, b results.Finding) int {
		return cmp.Compare(slices.Index(order, a.Severity), slices.Index(order, b.Severity))
	})
	return findings
}

// Checks runs every check on a result. It returns nil for a result that doctor had no part in.
func Checks(r *results.Result) []Check {
	if r.Doctor == nil {
		return nil
	}
	e := exam{Doctor: r.Doctor, scan: r.Scan, started: r.Started}
	e.hosts = slices.DeleteFunc(slices.Clone(r.Hosts), func(h results.Host) bool { return h.Setup == nil })
	e.spec, e.specErr = spec.Parse(r.Specification)
	skipped := func(code string) bool { return slices.Contains(r.Doctor.Skipped, code) }
	var all []Check
	for _, c := range checks {
		outcome := Check{Name: c.name, OnRequest: c.onRequest, Skipped: !slices.ContainsFunc(c.codes, not(skipped))}
		if !outcome.Skipped {
			e.findings = nil
			outcome.Seen = c.run(&e)
			kept := slices.DeleteFunc(e.findings, func(f results.Finding) bool { return skipped(f.Code) })
			outcome.Findings = e.spec.Waive(kept, r)
		}
		all = append(all, outcome)
	}
	return all
}

func not[T any](holds func(T) bool) func(T) bool { return func(v T) bool { return !holds(v) } }

// ParseCodes reads a list of codes to skip.
func ParseCodes(list string) ([]string, error) {
	var codes []string
	for word := range strings.SplitSeq(list, ",") {
		code, err := suggest.Choose("code", word, Codes())
		if err != nil {
			return nil, err
		}
		codes = append(codes, code)
	}
	return codes, nil
}
