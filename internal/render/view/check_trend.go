package view

import (
	"fmt"
	"strings"
	"time"

	"github.com/mpibench/mpibench/internal/base/hostlist"
	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/internal/judge/health"
	"github.com/mpibench/mpibench/internal/judge/trend"
	"github.com/mpibench/mpibench/internal/render/page"
)

// CheckTrend shows the verdict on a history of checks.
func CheckTrend(t trend.Checks) page.Document {
	const mostCharts, mostInTerminal = 8, 10
	doc := page.Document{Title: "Trend of " + units.Count(len(t.Checks), "check")}
	doc.Add(checkTrendHeadline(t))
	doc.Add(Findings(t.Findings)...)
	charts := page.Full{medianChart(t.Checks)}
	for _, d := range t.Declines[:min(len(t.Declines), mostCharts)] {
		charts = append(charts, declineChart(d))
	}
	if len(t.Declines) > 0 {
		charts = append(charts, declineTable(t.Declines))
	}
	doc.Add(charts, page.Full{checkList("Checks", t.Checks)})
	doc.Add(page.Brief{checkList("The newest checks", t.Checks[max(0, len(t.Checks)-mostInTerminal):])})
	return doc
}

func checkTrendHeadline(t trend.Checks) page.Notice {
	notice := page.Notice{Label: strings.ToUpper(string(t.Outcome))}
	switch {
	case t.Outcome == health.Faulty:
		notice.Tone, notice.Lines = page.Bad, []string{"Found " + units.Count(len(t.Findings), "fault") + "."}
	case t.Outcome == health.Healthy:
		notice.Tone, notice.Lines = page.Good, []string{fmt.Sprintf("No host is failing, and none of %d "+
			"figures has declined.", t.Tested)}
	case t.Tested == 0:
		notice.Tone, notice.Lines = page.Warn, []string{fmt.Sprintf("No port is in %d checks, so a decline "+
			"cannot be told from noise.", 2*trend.MinRun)}
	default:
		notice.Tone, notice.Lines = page.Warn, []string{"No figure has declined, but the newest check is undecided."}
	}
	return notice
}

var startedAxis = page.Axis{Label: "Started (UTC)", Scale: page.Time}

func unixSeconds(t time.Time) float64 { return float64(t.UnixMilli()) / 1e3 }

func medianChart(checks []trend.Check) page.Chart {
	var line page.Line
	for _, c := range checks {
		if c.MedianMbit > 0 {
			line.Points = append(line.Points, page.Point{X: unixSeconds(c.Started), Y: c.MedianMbit})
		}
	}
	return page.Chart{
		Name: "trend of the median pair", Title: "Bandwidth of the median pair", Lines: []page.Line{line},
		X: startedAxis, Y: page.Axis{Label: "Mbit/s", FromZero: true},
	}
}

func declineChart(d trend.Decline) page.Chart {
	var line page.Line
	for i, value := range d.Values {
		line.Points = append(line.Points, page.Point{X: unixSeconds(d.Times[i]), Y: value})
	}
	title := d.Subject() + ", " + d.Name
	return page.Chart{
		Name: "trend " + title, Title: title, Lines: []page.Line{line}, X: startedAxis,
		Y:     page.Axis{Label: d.Unit, FromZero: true},
		Marks: []page.Mark{{Label: fmt.Sprintf("%.0f%% worse", 100*d.Worsening()), At: unixSeconds(d.Since)}},
	}
}

func declineTable(declines []trend.Decline) page.Table {
	return tabulate("Ports that have declined", declines,
		textColumn("Port", trend.Decline.Subject),
		textColumn("Figure", func(d trend.Decline) string { return d.Name }),
		figureColumn("Before", func(d trend.Decline) float64 { return d.Before }),
		figureColumn("After", func(d trend.Decline) float64 { return d.After }),
		textColumn("Unit", func(d trend.Decline) string { return d.Unit }),
		textColumn("Since", func(d trend.Decline) string { return d.Since.Format(startLayout) }),
	)
}

func checkList(caption string, checks []trend.Check) page.Table {
	return tabulate(caption, checks,
		textColumn("Result", func(c trend.Check) string { return c.Name }),
		textColumn("Started", func(c trend.Check) string { return c.Started.Format(startLayout) }),
		textColumn("Verdict", func(c trend.Check) string { return string(c.Outcome) }),
		rightColumn("Median pair", func(c trend.Check) string { return rateOrBlank(c.MedianMbit) }),
		textColumn("Failing", func(c trend.Check) string { return page.Shorten(hostlist.Compact(c.Failing), 60) }),
	)
}
