package main

import (
	"io"

	"github.com/mpibench/mpibench/internal/base/hostlist"
	"github.com/mpibench/mpibench/internal/judge/health"
	"github.com/mpibench/mpibench/internal/render/view"
	"github.com/mpibench/mpibench/results"
)

// checkOutput is the JSON of check.
type checkOutput struct {
	Kind     results.Kind `json:"kind"`
	Complete bool         `json:"complete"`
	health.Verdict
	FailingHostList string `json:"failing_host_list,omitempty"`
	DrainCommand    string `json:"drain_command,omitempty"`
}

// printCheck prints the verdict on a check or an imported matrix, in one of documentFormats.
func printCheck(w io.Writer, format string, r *results.Result) error {
	return printVerdict(w, format, r, health.Judge(r))
}

func printVerdict(w io.Writer, format string, r *results.Result, v health.Verdict) error {
	data := checkOutput{Kind: r.Kind, Complete: r.Complete, Verdict: v, FailingHostList: hostlist.Compact(v.Failing)}
	if r.Kind == results.KindCheck {
		data.DrainCommand = view.DrainCommand(r, v)
	}
	return printDocument(w, format, view.Check(r, v), data, view.FindingRows(v.Findings))
}
