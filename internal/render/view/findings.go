// Package view turns each result and each verdict into a document.
package view

import (
	"strings"

	"github.com/mpibench/mpibench/internal/render/page"
	"github.com/mpibench/mpibench/results"
)

// Findings returns a notice for each finding, the worst first and otherwise in the order given.
func Findings(findings []results.Finding) []page.Block {
	notices := map[page.Tone][]page.Block{}
	for _, f := range findings {
		tone := page.Plain
		switch f.Severity {
		case results.SeverityFail:
			tone = page.Bad
		case results.SeverityWarn:
			tone = page.Warn
		}
		lines := strings.Split(strings.TrimSpace(f.Message+"\n"+f.Advice), "\n")
		notices[tone] = append(notices[tone], page.Notice{Tone: tone, Label: strings.ToUpper(string(f.Severity)), Lines: lines})
	}
	return append(append(notices[page.Bad], notices[page.Warn]...), notices[page.Plain]...)
}

func countSeverities(findings []results.Finding) map[results.Severity]int {
	counts := map[results.Severity]int{}
	for _, f := range findings {
		counts[f.Severity]++
	}
	return counts
}
