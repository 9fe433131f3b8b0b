package compare

import (
	"io"
	"strings"

	"github.com/mpibench/mpibench/internal/base/junit"
)

// WriteJUnit writes a test case for each curve, so that a case keeps its name from run to run.
// A case fails if it would give exit code 1. Any other that is inconclusive is skipped.
func (c *Comparison) WriteJUnit(w io.Writer, on FailOn) error {
	suite := junit.Suite{Name: "mpibench compare"}
	add := func(class, name string, verdict Verdict, ruledOut bool, lines []string) {
		text := strings.Join(lines, "\n")
		test := junit.Case{Class: "mpibench." + class, Name: name}
		switch reason := (&junit.Reason{Message: lines[0], Text: text}); {
		case on.fails(verdict, ruledOut) && c.Fails(on):
			test.Failure = reason
		case verdict == Inconclusive || verdict == "" || !ruledOut:
			test.Skipped = reason
		default:
			test.Output = text
		}
		suite.Add(test)
	}
	for _, path := range c.VanishedPaths {
		add("paths", string(path), Regression, false,
			[]string{"regression: the path " + string(path) + " has vanished"})
	}
	for _, curve := range c.AllCurves() {
		add(string(curve.Path), curve.Title(), curve.Verdict, curve.SlowdownRuledOut, curve.lines())
	}
	for _, host := range c.Hosts {
		name := strings.TrimSpace(host.Code + " " + strings.Join(host.Hosts[:min(len(host.Hosts), 4)], " "))
		ruledOut := host.Verdict != Inconclusive || c.SlowdownRuledOut || c.onlyLacking
		add("hosts", name, host.Verdict, ruledOut, []string{host.Message})
	}
	if c.HostsCompared > 0 && len(c.Hosts) == 0 {
		add("hosts", "all hosts", NoChange, true, []string{"no host changed"})
	}
	for _, m := range c.Missing {
		open := m.Planned || m.MaySlow && on == OnPossibleSlowdown
		add("missing", m.Sentence(), map[bool]Verdict{true: Inconclusive}[m.Planned], !open, []string{m.Sentence()})
	}
	for _, change := range c.Changes {
		suite.Output += change.What + ": " + change.Old + " -> " + change.New + "\n"
	}
	return junit.Write(w, suite)
}

// lines describes the curve's ranges, the weightiest first.
func (c Curve) lines() []string {
	var lines []string
	for _, verdict := range Verdicts() {
		for _, r := range c.Ranges {
			if r.Verdict == verdict {
				lines = append(lines, string(verdict)+": "+c.Sentence(r))
			}
		}
	}
	return lines
}
