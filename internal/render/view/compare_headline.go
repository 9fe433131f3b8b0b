package view

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/internal/judge/compare"
	"github.com/mpibench/mpibench/internal/render/page"
)

func comparisonHeadline(c *compare.Comparison) page.Notice {
	const most = 3
	notice := page.Notice{Tone: comparisonTones[c.Verdict], Label: strings.ToUpper(string(c.Verdict))}
	say := func(format string, args ...any) { notice.Lines = append(notice.Lines, fmt.Sprintf(format, args...)) }
	for _, path := range c.VanishedPaths {
		say("The path %s has vanished: %s has no figure for it.", path, c.New.Name)
	}
	if c.Verdict == compare.Regression || c.Verdict == compare.Improvement {
		reasons := c.Reasons()
		notice.Lines = append(notice.Lines, reasons[:min(len(reasons), most)]...)
		if len(reasons) > most {
			say("There are %d more below.", len(reasons)-most)
		}
	}
	if c.Verdict != compare.Regression && c.SlowdownBound != nil {
		say("%s", comparisonBound(c))
	}
	switch advice := c.RepeatsAdvice(); {
	case c.Verdict == compare.NoChange:
		notice.Tone = page.Good
		say("%s", comparisonAllClear(c))
	case c.Verdict == compare.Inconclusive && c.SlowdownRuledOut:
		say("A slowdown beyond the limit is ruled out, so --fail-on %s passes. Only a gain is still open.",
			compare.OnPossibleSlowdown)
	case c.Verdict == compare.Inconclusive:
		say("%s", strings.TrimSpace("A change beyond the limit is neither proven nor ruled out. "+advice))
	case c.Verdict == compare.Improvement && !c.SlowdownRuledOut:
		say("%s", strings.TrimSpace("A slowdown elsewhere is not ruled out. "+advice))
	}
	if lacking := c.Lacking(); lacking > 0 && c.Verdict != compare.Regression {
		notice.Tone = page.Warn
		say("A slowdown is not ruled out at %s that %s lacks, so --fail-on %s fails. "+
			"If that is meant, choose the others with --probe or --sizes.",
			units.Count(lacking, "point"), c.New.Name, compare.OnPossibleSlowdown)
	}
	if tally := comparisonTally(c); tally != "" {
		say("%s", tally)
	}
	switch tolerance := max(c.Tolerance, c.Threshold); {
	case c.HostsCompared > 0:
		say("A port's rate is judged against the threshold of %g%%. A single path was measured once, so it is judged "+
			"against a tolerance of %g%%.", c.ThresholdOf("bandwidth"), tolerance)
	case c.SingleLaunch:
		say("One launch shows no noise, so such figures are judged against a tolerance of %g%%, without an interval.",
			tolerance)
	}
	return notice
}

// comparisonBound says how large a slowdown the intervals leave room for, and which points that covers.
func comparisonBound(c *compare.Comparison) string {
	roundedUp := func(percent float64) string {
		if percent < 10 {
			return fmt.Sprintf("%g%%", max(math.Ceil(percent*10), 1)/10)
		}
		return fmt.Sprintf("%.0f%%", math.Ceil(percent))
	}
	const useless = 1000
	if *c.SlowdownBound >= useless {
		return "These results are too noisy to bound a slowdown."
	}
	text := "No slowdown above " + roundedUp(*c.SlowdownBound)
	if tails := c.TailSlowdownBound; tails != nil && *tails >= useless {
		text += ", except perhaps in tails or stalls"
	} else if tails != nil {
		text += ", and none above " + roundedUp(*tails) + " in tails or stalls"
	}
	partial := c.Lacking() > 0
	for _, curve := range c.AllCurves() {
		partial = partial || slices.ContainsFunc(curve.Points, func(p compare.Point) bool { return p.Low == nil })
	}
	if partial {
		return text + ", at the points that have an interval."
	}
	return text + "."
}

func comparisonAllClear(c *compare.Comparison) string {
	if c.SingleLaunch {
		return "Nothing moved by more than its limit."
	}
	var others []string
	for _, probe := range slices.Sorted(maps.Keys(c.ProbeThresholds)) {
		others = append(others, fmt.Sprintf("%g%% for %s", c.ProbeThresholds[probe], probe))
	}
	if c.TailSlowdownBound != nil && c.TailThreshold > c.Threshold {
		others = append(others, fmt.Sprintf("%g%% for tails and stalls", c.TailThreshold))
	}
	text := fmt.Sprintf("A change of more than %g%% is ruled out", c.Threshold)
	if len(others) > 0 {
		text += " (" + strings.Join(others, ", ") + ")"
	}
	if c.Lacking() > 0 {
		text += " at the points that both sides have"
	}
	return text + "."
}

func comparisonTally(c *compare.Comparison) string {
	counts, total := map[compare.Verdict]int{}, 0
	for _, curve := range c.AllCurves() {
		for _, p := range curve.Points {
			counts[p.Verdict]++
			total++
		}
	}
	if total == 0 {
		return fmt.Sprintf("%s compared.", units.Count(c.HostsCompared, "host"))
	}
	var parts []string
	for i, word := range []string{"slower", "faster", "inconclusive", "within the limit"} {
		if n := counts[compare.Verdicts()[i]]; n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", n, word))
		}
	}
	of := units.Count(total, "point")
	if len(c.Hosts) > 0 && c.HostsCompared == 0 {
		of += ", each over all hosts together"
	}
	return fmt.Sprintf("Of %s: %s.", of, strings.Join(parts, ", "))
}
