package view

import (
	"fmt"
	"strings"

	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/internal/judge/curves"
	"github.com/mpibench/mpibench/internal/judge/trend"
	"github.com/mpibench/mpibench/internal/render/page"
	"github.com/mpibench/mpibench/results"
)

// trendVerdict has a notice for each date with shifts in one direction.
func trendVerdict(t trend.Trend) []page.Block {
	rule := fmt.Sprintf("A shift is a change of %.0f%% or more that stands out from the noise, "+
		"and holds for %d results on each side. To judge the newest result alone, use mpibench compare.",
		100*trend.MinChange, trend.MinRun)
	switch {
	case t.Testable() == 0:
		return []page.Block{page.Notice{Tone: page.Warn, Label: "TOO FEW", Lines: []string{
			fmt.Sprintf("No figure is in %d results, so a shift cannot be told from noise.", 2*trend.MinRun), rule,
		}}}
	case len(t.Shifts) == 0:
		return []page.Block{page.Notice{Label: "NO SHIFT", Lines: []string{
			fmt.Sprintf("None was found among %s.", units.Count(t.Testable(), "figure")), rule,
		}}}
	}
	type event struct {
		source int
		worse  bool
	}
	var blocks []page.Block
	for _, shifts := range curves.Group(t.Shifts, func(s trend.Shift) event { return event{s.Source, s.Worse} }) {
		first := shifts[0]
		notice := page.Notice{Tone: page.Good, Label: "BETTER"}
		if first.Worse {
			notice = page.Notice{Tone: page.Bad, Label: "WORSE"}
		}
		notice.Lines = []string{fmt.Sprintf("Shifted at %s (%s), after %s:",
			first.Result, first.Since.Format(startLayout), t.Names[first.Source-1])}
		for _, s := range shifts {
			notice.Lines = append(notice.Lines, shiftWords(t.Histories[s.History], s))
		}
		blocks = append(blocks, notice)
	}
	return append(blocks, page.Paragraph(rule+" On the two results around a shift, it also shows what else changed."))
}

func shiftWords(h trend.History, s trend.Shift) string {
	step := s.Largest()
	what, amount := h.Probe+" on "+h.Label, stepWords(step)
	levels := fmt.Sprintf("%s to %s %s", units.Number(step.Before), units.Number(step.After), h.Unit)
	switch n := len(s.Steps); {
	case n > 1:
		what += fmt.Sprintf(", %d sizes from %s to %s", n, units.Bytes(s.Steps[0].Size), units.Bytes(s.Steps[n-1].Size))
		amount = "up to " + amount
		levels += " at " + units.Bytes(step.Size)
	case curves.HasSize(h.Probe, step.Size):
		what += ", " + units.Bytes(step.Size)
	}
	return fmt.Sprintf("%s: %s (%s).", what, amount, levels)
}

func stepWords(step trend.Step) string {
	if step.Change() < 0 {
		return fmt.Sprintf("%.0f%% lower", -100*step.Change())
	}
	return fmt.Sprintf("%.0f%% higher", 100*step.Change())
}

func trendWarnings(t trend.Trend) []results.Finding {
	var findings []results.Finding
	warn := func(message, advice string) {
		findings = append(findings, results.Finding{Severity: results.SeverityWarn, Message: message, Advice: advice})
	}
	list := func(items []string, separator string) string {
		return page.Shorten(strings.Join(items, separator), 300)
	}
	if t.HostSets > 1 {
		warn(fmt.Sprintf("These results come from %d different sets of hosts, so a shift may be a change of hosts.",
			t.HostSets), "Keep a folder for each set.")
	}
	if t.Incomplete != nil {
		warn("Incomplete: "+list(t.Incomplete, ", ")+".", "The figures that were saved are used.")
	}
	if t.Vanished != nil {
		warn("The newest result lacks what most others have: "+list(t.Vanished, "; ")+".", "")
	}
	return findings
}
