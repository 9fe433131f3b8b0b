// Package compare says whether one result is slower than another, and how sure that is.
//
// Launches are the samples, since whatever disturbs a launch moves all of its points together.
// docs/comparing.md gives the method.
package compare

import (
	"fmt"
	"slices"

	"github.com/mpibench/mpibench/internal/judge/curves"
	"github.com/mpibench/mpibench/results"
)

// Results compares two results. The error says why they cannot be compared.
func Results(before, after *results.Result, limits Limits) (*Comparison, error) {
	before, after = curves.LineUp(before, after)
	if hasMeanOverPairs(before) || hasMeanOverPairs(after) {
		before, after = before.AsOSU(), after.AsOSU()
	}
	c := &Comparison{
		FormatVersion: formatVersion, Kind: "comparison", Limits: limits, Old: sideOf(before), New: sideOf(after),
		SlowdownRuledOut: true, VanishedPaths: []results.Path{},
		Curves: []Curve{}, Missing: []Missing{}, Warnings: []results.Finding{},
	}
	matches, err := c.match(before, after)
	if err != nil {
		return nil, fmt.Errorf("cannot compare %s with %s: %w", before.Name, after.Name, err)
	}
	var trials []*trial
	for _, m := range matches {
		trials = append(trials, c.trials(m, before, after)...)
	}
	judge(trials)
	c.SettlingThreshold = settlingThreshold(trials, limits)
	for _, t := range trials {
		c.add(t)
	}
	c.compareScans(before, after)
	c.Changes = changes(before, after, matches)
	c.copyWarnings(before)
	c.copyWarnings(after)
	c.conclude()
	return c, nil
}

// hasMeanOverPairs reports whether a result holds rates by OSU's definition, which a run can give too.
func hasMeanOverPairs(r *results.Result) bool {
	return slices.ContainsFunc(r.Points, func(p results.Point) bool {
		return p.Statistic == results.StatisticMeanOverPairs
	})
}

func sideOf(r *results.Result) Side {
	return Side{Name: r.Name, Kind: r.Kind, Started: r.Started, Complete: r.Complete}
}

func (c *Comparison) add(t *trial) {
	curve := t.summary()
	c.Curves = append(c.Curves, curve)
	for _, r := range curve.Ranges {
		c.SingleLaunch = c.SingleLaunch || r.SingleLaunch
		c.RepeatsNeeded = max(c.RepeatsNeeded, r.RepeatsNeeded)
	}
	c.SlowdownRuledOut = c.SlowdownRuledOut && curve.SlowdownRuledOut
}

func (c *Comparison) conclude() {
	var verdicts []Verdict
	for _, curve := range c.Curves {
		verdicts = append(verdicts, curve.Verdict)
	}
	for _, host := range c.Hosts {
		verdicts = append(verdicts, host.Verdict)
	}
	if len(c.VanishedPaths) > 0 {
		verdicts = append(verdicts, Regression)
	}
	if slices.ContainsFunc(c.Missing, func(m Missing) bool { return m.Planned }) {
		verdicts, c.SlowdownRuledOut = append(verdicts, Inconclusive), false
	}
	c.Verdict = overall(verdicts)
	c.SlowdownRuledOut = c.SlowdownRuledOut && c.Verdict != Regression
}

// Verdicts lists the verdicts, from the one that outweighs all others.
func Verdicts() []Verdict { return []Verdict{Regression, Improvement, Inconclusive, NoChange} }

// overall returns the verdict that outweighs the others.
func overall(verdicts []Verdict) Verdict {
	for _, v := range Verdicts() {
		if slices.Contains(verdicts, v) {
			return v
		}
	}
	return NoChange
}

func (c *Comparison) warn(severity results.Severity, code, message, advice string) {
	if !slices.ContainsFunc(c.Warnings, func(w results.Finding) bool { return w.Message == message }) {
		warning := results.Finding{Severity: severity, Code: code, Hosts: []string{}, Message: message, Advice: advice}
		c.Warnings = append(c.Warnings, warning)
	}
}

// copyWarnings passes on a result's own warnings, since they qualify its figures.
func (c *Comparison) copyWarnings(r *results.Result) {
	const most = 20
	if !r.Complete {
		message := r.Name + " is incomplete."
		if r.StopReason != "" {
			message = r.Name + " is incomplete: " + r.StopReason
		}
		c.warn(results.SeverityWarn, "incomplete", message, "")
	}
	passed := 0
	for _, w := range r.Warnings {
		if w.Severity == results.SeverityInfo {
			continue
		}
		if passed == most {
			c.warn(results.SeverityInfo, "more-warnings", r.Name+" has more warnings.", "mpibench report shows them all.")
			return
		}
		c.warn(w.Severity, w.Code, "In "+r.Name+": "+w.Message, "")
		passed++
	}
}
