// Package view turns each result and each verdict into a document.
package view

import (
	"slices"
	"strings"

	"github.com/mpibench/mpibench/internal/base/hostlist"
	"github.com/mpibench/mpibench/internal/render/page"
	"github.com/mpibench/mpibench/results"
)

// Findings returns a notice for each finding, the worst first and otherwise in the order given.
func Findings(findings []results.Finding) []page.Block {
	var blocks []page.Block
	for _, notice := range findingNotices(findings) {
		blocks = append(blocks, notice)
	}
	return blocks
}

func findingNotices(findings []results.Finding) []page.Notice {
	tones := map[results.Severity]page.Tone{results.SeverityFail: page.Bad, results.SeverityWarn: page.Warn}
	var notices []page.Notice
	for _, f := range findings {
		label := strings.ToUpper(string(f.Severity))
		lines := strings.Split(strings.TrimSpace(f.Message+"\n"+f.Advice), "\n")
		notices = append(notices, page.Notice{Tone: tones[f.Severity], Label: label, Lines: lines})
	}
	slices.SortStableFunc(notices, func(a, b page.Notice) int { return int(b.Tone - a.Tone) })
	return notices
}

func countSeverities(findings []results.Finding) map[results.Severity]int {
	counts := map[results.Severity]int{}
	for _, f := range findings {
		counts[f.Severity]++
	}
	return counts
}

// FindingRows returns findings as a table for CSV, with the field names of their JSON.
func FindingRows(findings []results.Finding) page.Table {
	table := page.Table{Columns: headed("severity", "code", "hosts", "message", "advice")}
	for _, f := range findings {
		row := []string{string(f.Severity), f.Code, hostlist.Compact(f.Hosts), f.Message, f.Advice}
		table.Rows = append(table.Rows, row)
	}
	return table
}
