package view

import (
	"github.com/mpibench/mpibench/internal/base/hostlist"
	"github.com/mpibench/mpibench/internal/render/page"
	"github.com/mpibench/mpibench/results"
)

// FindingRows returns findings as a table for CSV, with the field names of their JSON.
func FindingRows(findings []results.Finding) page.Table {
	table := page.Table{Columns: headed("severity", "code", "hosts", "message", "advice")}
	for _, f := range findings {
		table.Rows = append(table.Rows, []string{string(f.Severity), f.Code, hostlist.Compact(f.Hosts), f.Message, f.Advice})
	}
	return table
}

// headed returns columns of text.
func headed(headings ...string) []page.Column {
	columns := make([]page.Column, len(headings))
	for i, heading := range headings {
		columns[i].Heading = heading
	}
	return columns
}
