package reports

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/mpibench/mpibench/internal/base/junit"
	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/internal/judge/curves"
	"github.com/mpibench/mpibench/internal/judge/health"
	"github.com/mpibench/mpibench/internal/judge/setup"
	"github.com/mpibench/mpibench/results"
)

// writeJUnit writes a suite for each result. Cases keep their names from one check to the next.
func writeJUnit(w io.Writer, rs []*results.Result) error {
	var suites []junit.Suite
	for i, name := range curves.Names(rs) {
		r := rs[i]
		suite := junit.Suite{Name: "mpibench " + string(r.Kind)}
		if len(rs) > 1 {
			suite.Name += " " + name
		}
		switch {
		case r.Kind == results.KindDoctor:
			addDoctorCases(&suite, r)
		case hasPairs(r):
			addCheckCases(&suite, r)
		default: // a run has no verdict of its own
			test := junit.Case{Class: "mpibench", Name: "complete"}
			if !r.Complete {
				test.Error = &junit.Reason{Message: cmp.Or(r.StopReason, "incomplete")}
			}
			suite.Add(test)
		}
		suites = append(suites, suite)
	}
	return junit.Write(w, suites...)
}

// addCheckCases adds a case for the verdict, which also shows faults that no one port explains, and one for each port.
func addCheckCases(suite *junit.Suite, r *results.Result) {
	v := health.Judge(r)
	suite.Add(verdictCase(r, v.Outcome, v.Findings))
	findingsOf := map[string][]results.Finding{}
	for _, f := range v.Findings {
		for _, host := range f.Hosts {
			findingsOf[host] = append(findingsOf[host], f)
		}
	}
	suite.Output = softwareNote(r)
	for _, p := range v.Ports {
		var own []results.Finding
		for _, f := range findingsOf[p.Host] {
			if slices.Contains(p.Codes, f.Code) {
				own = append(own, f)
			}
		}
		test := junit.Case{Class: "mpibench." + p.Host, Name: cmp.Or(p.Device, "host"), Output: portFigures(p)}
		reason := &junit.Reason{Message: cmp.Or(strings.Join(p.Codes, ", "), string(p.State)), Text: findingsText(own)}
		switch p.State {
		case health.PortFailed:
			test.Failure = reason
		case health.PortUndecided:
			test.Error = reason
		case health.PortWaived:
			test.Skipped = reason
		}
		suite.Add(test)
	}
}

func portFigures(p health.Port) string {
	if p.SendMbit == 0 || p.ReceiveMbit == 0 {
		return ""
	}
	return fmt.Sprintf("sends at %s, receives at %s", units.BitRate(p.SendMbit), units.BitRate(p.ReceiveMbit))
}

func addDoctorCases(suite *junit.Suite, r *results.Result) {
	v := setup.Decide(r)
	suite.Add(verdictCase(r, v.Outcome, v.Findings))
	for _, check := range setup.Checks(r) {
		test := junit.Case{Class: "mpibench.doctor", Name: check.Name, Output: check.Seen}
		i := slices.IndexFunc(check.Findings,
			func(f results.Finding) bool { return f.Severity == results.SeverityFail })
		switch {
		case i >= 0:
			test.Failure = &junit.Reason{Message: check.Findings[i].Code, Text: findingsText(check.Findings)}
		case len(check.Findings) > 0:
			test.Output = findingsText(check.Findings)
		case check.Seen == "" && check.OnRequest:
			continue
		case check.Seen == "":
			test.Skipped = &junit.Reason{Message: "not checked"}
		}
		suite.Add(test)
	}
}

func verdictCase(r *results.Result, outcome health.Outcome, findings []results.Finding) junit.Case {
	test := junit.Case{Class: "mpibench", Name: "verdict"}
	text := strings.TrimSpace(r.StopReason + "\n" + findingsText(findings))
	switch outcome {
	case health.Healthy:
		test.Output = text
	case health.Faulty:
		test.Failure = &junit.Reason{Message: string(outcome), Text: text}
	default:
		test.Error = &junit.Reason{Message: string(outcome), Text: text}
	}
	return test
}

func findingsText(findings []results.Finding) string {
	var lines []string
	for _, f := range findings {
		lines = append(lines, strings.TrimSpace(fmt.Sprintf("%s %s: %s %s", f.Severity, f.Code, f.Message, f.Advice)))
	}
	return strings.Join(lines, "\n")
}
