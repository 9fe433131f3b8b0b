package compare

import (
	"io"
	"strings"

	"github.com/mpibench/mpibench/internal/base/junit"
)

// WriteJUnit writes a test case for each curve, so that a case keeps its name from run to run.
// A regression fails. What is inconclusive is skipped, or fails if strict, as the exit code does.
func (c *Comparison) WriteJUnit(w io.Writer, strict bool) error {
	suite := junit.Suite{Name: "mpibench compare"}
	add := func(class, name string, verdict Verdict, lines []string) {
		text := strings.Join(lines, "\n")
		test := junit.Case{Class: "mpibench." + class, Name: name}
		switch reason := (&junit.Reason{Message: lines[0], Text: text}); {
		case verdict == Regression || verdict == Inconclusive && strict:
			test.Failure = reason
		case verdict == Inconclusive || verdict == "":
			test.Skipped = reason
		default:
			test.Output = text
		}
		suite.Add(test)
	}
	for _, path := range c.VanishedPaths {
		add("paths", string(path), Regression, []string{"regression: the path " + string(path) + " has vanished"})
	}
	for _, curve := range c.Curves {
		verdict := curve.Verdict
		if verdict == Improvement && !curve.SlowdownRuledOut {
			verdict = Inconclusive
		}
		add(string(curve.Path), curve.Title(), verdict, curve.lines())
	}
	for _, host := range c.Hosts {
		add("hosts", strings.TrimSpace(host.Code+" "+strings.Join(host.Hosts[:min(len(host.Hosts), 4)], " ")), host.Verdict, []string{host.Message})
	}
	if c.HostsCompared > 0 && len(c.Hosts) == 0 {
		add("hosts", "all hosts", NoChange, []string{"no host changed"})
	}
	for _, m := range c.Missing {
		add("missing", m.Sentence(), map[bool]Verdict{true: Inconclusive}[m.Planned], []string{m.Sentence()})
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
