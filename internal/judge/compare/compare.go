// Package compare says whether one result is slower than another, and how sure that is.
//
// Launches are the samples, since whatever disturbs a launch moves all of its points together.
// docs/comparing.md gives the method.
package compare

import (
	"slices"

	"github.com/mpibench/mpibench/results"
)

// Results compares two results. The error says why they cannot be compared.
func Results(before, after *results.Result, limits Limits) (*Comparison, error) {
	return History([]*results.Result{before}, after, limits)
}

// History compares a result with one or more earlier ones, newest first. Their scatter shows how far runs drift.
func History(olds []*results.Result, after *results.Result, limits Limits) (*Comparison, error) {
	all, err := lineUpAll(olds, after, limits)
	if err != nil {
		return nil, err
	}
	c, before, after := all[0].Comparison, all[0].before, all[0].after
	trials := c.allTrials(all)
	looks := max(after.Looks, 1)
	if c.Interleaved {
		looks = max(looks, before.Looks)
	}
	judge(trials, oneSide/float64(looks))
	c.SettlingThreshold = settlingThreshold(trials, c.Limits)
	for _, t := range trials {
		c.add(t)
	}
	c.explainOpen(trials)
	c.compareScans(before, after)
	c.Changes = changes(before, after, all[0].matches)
	c.copyWarnings(before)
	c.copyWarnings(after)
	c.conclude()
	return c, nil
}

// allTrials returns the trials of every match, each followed by those of its pairs of hosts.
func (c *Comparison) allTrials(all []baseline) (trials []*trial) {
	var onPaths []*conditions
	for _, m := range all[0].matches {
		i := slices.IndexFunc(onPaths, func(on *conditions) bool { return on.path == m.after.Path })
		if i < 0 {
			i, onPaths = len(onPaths), append(onPaths, &conditions{path: m.after.Path})
		}
		olds := sidesOf(m, all)
		for _, t := range c.trials(m, olds) {
			trials = append(append(trials, t), t.pairs...)
			if t.aspect == figures {
				onPaths[i].add(t, olds[0])
				c.checkCoverage(t, olds[0], all[0].after)
			}
		}
	}
	c.noteConditions(onPaths)
	return trials
}

// add takes in a judged trial. Those of single pairs of hosts are listed only by their hosts.
func (c *Comparison) add(t *trial) {
	if t.whole != nil {
		return
	}
	curve := t.summary()
	for _, each := range append([]*trial{t}, t.pairs...) {
		if each.mustSettle() {
			curve.SlowdownRuledOut = curve.SlowdownRuledOut && each.slowdownRuledOut()
			for i := range each.cells {
				c.addCell(t, &each.cells[i])
			}
		}
	}
	c.SlowdownRuledOut = c.SlowdownRuledOut && curve.SlowdownRuledOut
	c.nameHosts(t, curve.Verdict)
	if t.aspect == stalls {
		c.Stalls = append(c.Stalls, curve)
	} else if len(curve.Points) > 0 {
		c.Curves = append(c.Curves, curve)
	}
}

func (c *Comparison) addCell(t *trial, at *cell) {
	c.SingleLaunch = c.SingleLaunch || at.single
	if at.single && t.aspect == figures {
		c.warnOfUnusedThreshold(t.curve.Probe)
	}
	c.RepeatsNeeded = max(c.RepeatsNeeded, at.repeats)
	if at.verdict == Inconclusive {
		c.keepOpen(t, at.size)
	}
	bound := &c.SlowdownBound
	if t.aspect != figures {
		bound = &c.TailSlowdownBound
	}
	if worst := max(t.worstSlowdown(at), 0); at.testable() && (*bound == nil || worst > **bound) {
		*bound = &worst
	}
}

// pointKey tells apart the points of a run.
type pointKey struct {
	probe              string
	path               results.Path
	ranks, hosts, size int
	buffers            results.Buffers
}

func keyOf(s results.Series, size int) pointKey {
	return pointKey{s.Probe, s.Path, s.Ranks, s.Hosts, size, s.Buffers}
}

func (c *Comparison) keepOpen(t *trial, size int) {
	c.open[keyOf(t.old, size)], c.open[keyOf(t.curve.Series, size)] = true, true
}

// IsOpen reports whether anything is inconclusive about a point of either side.
func (c *Comparison) IsOpen(p results.Point) bool { return c.open[keyOf(p.Series, p.Size)] }

func (c *Comparison) conclude() {
	var verdicts []Verdict
	for _, curve := range c.AllCurves() {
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
	if c.Lacking() > 0 {
		c.onlyLacking, c.SlowdownRuledOut = c.SlowdownRuledOut, false
	}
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
