package view

import (
	"fmt"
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
	switch c.Verdict {
	case compare.NoChange:
		notice.Tone = page.Good
		say("%s", comparisonAllClear(c))
	case compare.Inconclusive:
		say("A change beyond the limit is neither proven nor ruled out. %s", c.RepeatsAdvice())
	default:
		reasons := c.Reasons()
		notice.Lines = append(notice.Lines, reasons[:min(len(reasons), most)]...)
		if len(reasons) > most {
			say("There are %d more below.", len(reasons)-most)
		}
	}
	if c.Verdict == compare.Improvement && !c.SlowdownRuledOut {
		say("A slowdown elsewhere is not ruled out. %s", c.RepeatsAdvice())
	}
	if tally := comparisonTally(c); tally != "" {
		say("%s", tally)
	}
	if c.SingleLaunch {
		say("One launch shows no noise, so such figures are judged against a tolerance of %g%%, without an interval.",
			max(c.Tolerance, c.Threshold))
	}
	return notice
}

func comparisonAllClear(c *compare.Comparison) string {
	if c.SingleLaunch {
		return "Nothing moved by more than its limit."
	}
	text := fmt.Sprintf("A change of more than %g%% is ruled out", c.Threshold)
	for _, curve := range c.Curves {
		if curve.Tail {
			return text + fmt.Sprintf(", and one of more than %g%% in tail latency.",
				max(c.TailThreshold, c.Threshold))
		}
	}
	return text + "."
}

func comparisonTally(c *compare.Comparison) string {
	counts, total := map[compare.Verdict]int{}, 0
	for _, curve := range c.Curves {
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
	return fmt.Sprintf("Of %s: %s.", units.Count(total, "point"), strings.Join(parts, ", "))
}
