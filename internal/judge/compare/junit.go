package compare

import (
	"encoding/xml"
	"io"
	"strings"
)

type junitSuite struct {
	XMLName  xml.Name    `xml:"testsuite"`
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"`
	Skipped  int         `xml:"skipped,attr"`
	Cases    []junitCase `xml:"testcase"`
	Output   string      `xml:"system-out,omitempty"`
}

type junitCase struct {
	Class   string       `xml:"classname,attr"`
	Name    string       `xml:"name,attr"`
	Failure *junitReason `xml:"failure"`
	Skipped *junitReason `xml:"skipped"`
	Output  string       `xml:"system-out,omitempty"`
}

type junitReason struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// WriteJUnit writes a test case for each curve, so that a case keeps its name from run to run.
// A regression fails. What is inconclusive is skipped, or fails if strict, as the exit code does.
func (c *Comparison) WriteJUnit(w io.Writer, strict bool) error {
	suite := junitSuite{Name: "mpibench compare"}
	add := func(class, name string, verdict Verdict, lines []string) {
		text := strings.Join(lines, "\n")
		test := junitCase{Class: "mpibench." + class, Name: name}
		switch reason := (&junitReason{lines[0], text}); {
		case verdict == Regression || verdict == Inconclusive && strict:
			test.Failure = reason
			suite.Failures++
		case verdict == Inconclusive || verdict == "":
			test.Skipped = reason
			suite.Skipped++
		default:
			test.Output = text
		}
		suite.Cases = append(suite.Cases, test)
		suite.Tests++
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
	text, err := xml.MarshalIndent(struct {
		XMLName xml.Name `xml:"testsuites"`
		Suite   junitSuite
	}{Suite: suite}, "", "  ")
	if err == nil {
		_, err = io.WriteString(w, xml.Header+string(text)+"\n")
	}
	return err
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
