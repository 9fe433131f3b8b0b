package view

import (
	"slices"
	"strings"

	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/internal/judge/setup"
	"github.com/mpibench/mpibench/internal/render/page"
	"github.com/mpibench/mpibench/results"
)

// Doctor shows the verdict on how hosts are set up, its findings, and what each check saw.
func Doctor(r *results.Result, v setup.Verdict) page.Document {
	doc := page.Document{Title: "Setup of " + doctorSubject(r)}
	doc.Add(doctorHeadline(r, v))
	doc.Add(Findings(v.Findings)...)
	doc.Add(doctorChecks(r)...)
	return doc
}

func doctorSubject(r *results.Result) string {
	switch {
	case len(r.Hosts) == 1:
		return r.Hosts[0].Name
	case len(r.Hosts) == 0 && r.Doctor != nil && len(r.Doctor.Pools) > 0:
		return units.Count(len(r.Doctor.Pools), "Azure Batch pool")
	}
	return units.Count(len(r.Hosts), "host")
}

func doctorHeadline(r *results.Result, v setup.Verdict) page.Notice {
	count := countSeverities(v.Findings)
	faults, warnings := units.Count(count[results.SeverityFail], "fault"),
		units.Count(count[results.SeverityWarn], "warning")
	notice := page.Notice{Tone: page.Good, Label: "PASS", Lines: []string{"No fault and no warning."}}
	switch {
	case v.Outcome == setup.Faulty:
		notice = page.Notice{Tone: page.Bad, Label: "FAULTY",
			Lines: []string{strings.TrimSuffix("Found "+faults+" and "+warnings, " and 0 warnings") + "."}}
	case !r.Complete:
		notice = page.Notice{Tone: page.Warn, Label: "INCOMPLETE",
			Lines: []string{"No fault and " + warnings + " so far."}}
	case v.Outcome == setup.Undecided:
		notice = page.Notice{Tone: page.Warn, Label: "UNDECIDED",
			Lines: []string{"No fault was found, but not everything could be checked."}}
	case count[results.SeverityWarn] > 0:
		notice = page.Notice{Tone: page.Warn, Label: "PASS", Lines: []string{"No fault, and " + warnings + "."}}
	}
	if !r.Complete {
		notice.Lines = append(notice.Lines, strings.TrimSuffix("Not every check was made: "+r.StopReason, ": ")+".")
	}
	return notice
}

// doctorChecks lists doctor's checks with their outcomes, and names those that had nothing to judge.
func doctorChecks(r *results.Result) []page.Block {
	table := page.Table{Caption: "Checks", Columns: headed("Check", "Outcome", "Seen")}
	var unchecked []string
	for _, check := range setup.Checks(r) {
		has := func(severity results.Severity) bool {
			return slices.ContainsFunc(check.Findings, func(f results.Finding) bool { return f.Severity == severity })
		}
		outcome, tone := "ok", page.Plain
		switch {
		case has(results.SeverityFail):
			outcome, tone = "fail", page.Bad
		case has(results.SeverityWarn):
			outcome, tone = "warn", page.Warn
		case check.Skipped:
			continue
		case check.Seen == "":
			if !check.OnRequest && len(r.Hosts) > 0 {
				unchecked = append(unchecked, check.Name)
			}
			continue
		}
		table.Rows, table.Tones = append(table.Rows, []string{check.Name, outcome, check.Seen}),
			append(table.Tones, tone)
	}
	var blocks []page.Block
	if len(table.Rows) > 0 {
		blocks = append(blocks, table)
	}
	if len(unchecked) > 0 {
		blocks = append(blocks,
			page.Paragraph("Not checked, for want of anything to read or compare: "+strings.Join(unchecked, ", ")+"."))
	}
	if r.Doctor != nil && len(r.Doctor.Skipped) > 0 {
		blocks = append(blocks, page.Paragraph("Left out with --skip: "+strings.Join(r.Doctor.Skipped, ", ")+"."))
	}
	return blocks
}
