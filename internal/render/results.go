package render

import (
	"fmt"
	"io"
	"slices"

	"github.com/mpibench/mpibench/internal/base/hostlist"
	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/internal/judge/health"
	"github.com/mpibench/mpibench/internal/judge/setup"

	"github.com/mpibench/mpibench/internal/render/page"
	"github.com/mpibench/mpibench/internal/render/view"
	"github.com/mpibench/mpibench/results"
)

// PassedHosts is the form of a check's verdict that lists the hosts that passed, one on a line.
// It is also a file's name.
const PassedHosts = "passed-hosts.txt"

// HasVerdict reports whether a result is judged: it is a check, a doctor's result or an imported matrix.
func HasVerdict(r *results.Result) bool {
	return r.Kind == results.KindCheck || r.Kind == results.KindDoctor || r.HasPairs()
}

// HasCurves reports whether a result is drawn as curves. An import may have both those and a verdict.
func HasCurves(r *results.Result) bool { return !HasVerdict(r) || len(r.Points) > 0 }

// Verdict judges a result for which HasVerdict holds.
func Verdict(r *results.Result) Printout {
	if r.Kind == results.KindDoctor {
		verdict := setup.Decide(r)
		return New(view.Doctor(r, verdict), verdict, view.FindingRows(verdict.Findings))
	}
	verdict := health.Judge(r)
	data := struct {
		Kind     results.Kind `json:"kind"`
		Complete bool         `json:"complete"`
		health.Verdict
		FailingHostList string `json:"failing_host_list,omitempty"`
		DrainCommand    string `json:"drain_command,omitempty"`
	}{Kind: r.Kind, Complete: r.Complete, Verdict: verdict, FailingHostList: hostlist.Compact(verdict.Failing)}
	if r.Kind == results.KindCheck {
		data.DrainCommand = view.DrainCommand(r, verdict)
	}
	printout := New(view.Check(r, verdict), data, view.FindingRows(verdict.Findings))
	return printout.With(PassedHosts, func(w io.Writer) error {
		for _, host := range verdict.Passed {
			if _, err := fmt.Fprintln(w, host); err != nil {
				return err
			}
		}
		return nil
	})
}

// Results is the document of one or more results of any kind: each verdict in turn, then all the curves together.
func Results(rs ...*results.Result) page.Document {
	var parts []page.Document
	var drawn []*results.Result
	for _, r := range rs {
		if HasVerdict(r) {
			doc := Verdict(r).Document
			if len(rs) > 1 {
				doc.Title = r.Name + ": " + doc.Title
			}
			parts = append(parts, doc)
		}
		if HasCurves(r) {
			drawn = append(drawn, r)
		}
	}
	if len(drawn) > 0 {
		parts = append(parts, view.Result(drawn...))
	}
	return joined(parts)
}

// Caveats lists what the document of results says and an export cannot, beginning with the results left out of it.
func Caveats(rs []*results.Result, leftOut []string) []string {
	var all []string
	for _, why := range leftOut {
		all = append(all, "left out: "+why)
	}
	for _, r := range rs {
		if !r.Complete {
			all = append(all, r.Name+" is incomplete")
		}
		skipped := slices.DeleteFunc(slices.Clone(r.Points), func(p results.Point) bool { return len(p.Values()) > 0 })
		if len(skipped) > 0 {
			all = append(all, fmt.Sprintf("%s has no figure for %s; --format table says why",
				r.Name, units.Count(len(skipped), "point")))
		}
		for _, warning := range r.Warnings {
			if warning.Severity != results.SeverityInfo && !HasVerdict(r) {
				all = append(all, r.Name+": "+warning.Message)
			}
		}
	}
	return all
}
