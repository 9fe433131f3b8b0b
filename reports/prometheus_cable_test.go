package reports

import (
	"slices"
	"testing"

	"github.com/mpibench/mpibench/internal/judge/health"
	"github.com/mpibench/mpibench/results"
)

func TestABadCablesGaugeNamesOnlyThePortThatItKeptFromPassing(t *testing.T) {
	r := &results.Result{Hosts: []results.Host{{Name: "n1"}, {Name: "n2"}, {Name: "n3"}}}
	badLink := func(a, b string, hosts ...string) results.Finding {
		f := results.Finding{Severity: results.SeverityFail, Code: health.BadLink, Hosts: hosts}
		for _, host := range hosts {
			f.Ports = append(f.Ports, host+":eth0")
		}
		if a != "" {
			f.Links = []results.Link{{Ends: [2]results.LinkEnd{{Label: a}, {Label: b}}}}
		}
		return f
	}
	var e exposition
	e.addVerdict(r, health.Verdict{
		Findings: []results.Finding{badLink("10.0.0.2", "10.0.0.3", "n1", "n2"), badLink("", "", "n1"), badLink("leaf1:3", "n3:1", "n3")},
		Ports:    []health.Port{{Host: "n1"}, {Host: "n2", Codes: []string{health.SlowSender}}, {Host: "n3", Codes: []string{health.BadLink}}},
	}, nil)
	var got []string
	for _, s := range e.samples {
		if s.name == "mpibench_finding" {
			got = append(got, s.labels)
		}
	}
	if want := []string{
		`{host="n[1-3]",code="bad-link",severity="fail",cable="10.0.0.2 - 10.0.0.3"}`,
		`{host="n[1-3]",code="bad-link",severity="fail"}`,
		`{host="n3",port="eth0",code="bad-link",severity="fail",cable="leaf1:3 - n3:1"}`,
	}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
