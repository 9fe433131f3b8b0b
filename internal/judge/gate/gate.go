// Package gate reduces the verdict on any result or trend to what a script needs: pass, fail or cannot tell.
package gate

import (
	"slices"

	"github.com/mpibench/mpibench/internal/judge/health"
	"github.com/mpibench/mpibench/internal/judge/setup"
	"github.com/mpibench/mpibench/internal/judge/trend"
	"github.com/mpibench/mpibench/results"
)

// Gate sums up one verdict or several.
type Gate struct{ Failed, Undecided, Warned bool }

// Of sums up results. One that has no verdict of its own is undecided only if it is incomplete.
func Of(rs ...*results.Result) (g Gate) {
	for _, r := range rs {
		g.addResult(r)
	}
	return g
}

func (g *Gate) addResult(r *results.Result) {
	switch {
	case r.Kind == results.KindDoctor:
		v := setup.Decide(r)
		g.add(v.Findings, v.Outcome == setup.Undecided)
	case r.Kind == results.KindCheck || r.HasPairs():
		v := health.Judge(r)
		g.add(v.Findings, v.Outcome == health.Undecided)
	default:
		g.add(r.Warnings, !r.Complete)
	}
}

// AddChecks adds a trend over checks.
func (g *Gate) AddChecks(t trend.Checks) { g.add(t.Findings, t.Outcome == health.Undecided) }

// AddTrend adds a trend over runs. It fails if the last shift of any figure was for the worse.
func (g *Gate) AddTrend(t trend.Trend) {
	type figure struct{ history, size int }
	isWorse := map[figure]bool{}
	for _, shift := range t.Shifts { // they are oldest first
		for _, step := range shift.Steps {
			isWorse[figure{shift.History, step.Size}] = shift.Worse
		}
	}
	for _, worse := range isWorse {
		g.Failed = g.Failed || worse
	}
	g.Undecided = g.Undecided || t.Testable() == 0
}

func (g *Gate) add(findings []results.Finding, undecided bool) {
	has := func(severity results.Severity) bool {
		return slices.ContainsFunc(findings, func(f results.Finding) bool { return f.Severity == severity })
	}
	g.Failed = g.Failed || has(results.SeverityFail) && !undecided
	g.Warned = g.Warned || has(results.SeverityWarn)
	g.Undecided = g.Undecided || undecided
}
