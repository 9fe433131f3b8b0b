package main

import (
	"encoding/json"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/mpibench/mpibench/internal/page"
	"github.com/mpibench/mpibench/internal/views"
	"github.com/mpibench/mpibench/results"
)

// documentFormats are those of a command that prints one document.
var documentFormats = []string{"table", "json", "csv", "markdown"}

// printDocument prints the document, or for scripts its data as JSON or its rows as CSV.
func printDocument[T any](w io.Writer, format string, doc page.Document, data T, rows page.Table) error {
	switch format {
	case "json":
		encoder := json.NewEncoder(w)
		encoder.SetEscapeHTML(false)
		encoder.SetIndent("", "  ")
		return encoder.Encode(data)
	case "csv":
		return rows.WriteCSV(w)
	case "markdown":
		return doc.WriteMarkdown(w)
	}
	return doc.WriteText(w)
}

// findingsOutput is the JSON of doctor, and the start of check's.
type findingsOutput struct {
	Kind     results.Kind      `json:"kind"`
	Complete bool              `json:"complete"`
	Findings []results.Finding `json:"findings"`
}

// newFindingsOutput gives every list as [], never as null, so that scripts can loop over it.
func newFindingsOutput(r *results.Result, findings []results.Finding) findingsOutput {
	findings = append([]results.Finding{}, findings...)
	for i := range findings {
		findings[i].Hosts = append([]string{}, findings[i].Hosts...)
	}
	return findingsOutput{r.Kind, r.Complete, findings}
}

// printFindings prints a verdict that consists of findings.
func printFindings(w io.Writer, format string, doc page.Document, r *results.Result, findings []results.Finding) error {
	return printDocument(w, format, doc, newFindingsOutput(r, findings), views.FindingRows(findings))
}

// failOnFlag adds --fail-on, for findingsExit.
func failOnFlag(cmd *cobra.Command) *choice {
	return choiceFlag(cmd, "fail-on", string(results.SeverityFail), "the mildest finding that gives exit code 1",
		string(results.SeverityFail), string(results.SeverityWarn))
}

// findingsExit returns the error that gives exit code 1, or nil.
func findingsExit(findings []results.Finding, failOn *choice) error {
	if slices.ContainsFunc(findings, func(f results.Finding) bool {
		return f.Severity == results.SeverityFail || string(f.Severity) == failOn.value
	}) {
		return exitError{code: exitFault}
	}
	return nil
}
