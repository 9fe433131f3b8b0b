package views

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/mpibench/mpibench/internal/curves"
	"github.com/mpibench/mpibench/internal/launch/hostlist"
	"github.com/mpibench/mpibench/internal/page"
	"github.com/mpibench/mpibench/internal/trend"
	"github.com/mpibench/mpibench/internal/units"
	"github.com/mpibench/mpibench/results"
)

// Trend shows a history of results, and where it shifted. leftOut says what in the folder was not used, and why.
func Trend(t trend.Trend, leftOut []string) page.Document {
	first, last := t.Results[0].Started.UTC(), t.Results[len(t.Results)-1].Started.UTC()
	doc := page.Document{Title: "Trend of " + units.Count(len(t.Results), "result")}
	doc.Add(page.Paragraph("From " + first.Format(startLayout) + " to " + last.Format(startLayout) + "."))
	doc.Add(trendVerdict(t)...)
	doc.Add(Findings(trendWarnings(t))...)
	doc.Add(page.Heading("Newest against the usual"), trendLatest(t))

	var charts page.Full
	for _, group := range curves.Group(t.Histories, func(h trend.History) string { return h.Probe }) {
		charts = append(charts, page.Heading(probeTitle(group[0].Probe)))
		for _, h := range group {
			for _, track := range trendCharted(t, h) {
				charts = append(charts, trendChart(t, h, track))
			}
		}
	}
	doc.Add(charts, page.Full{page.Heading("Results"), trendResults(t)})
	if len(leftOut) > 0 {
		doc.Add(page.Heading("Left out"), page.List(leftOut))
	}
	return doc
}

// trendVerdict has a notice for each date with shifts in one direction.
func trendVerdict(t trend.Trend) []page.Block {
	rule := fmt.Sprintf("A shift is a change of %.0f%% or more that stands out from the noise, and holds for %d results on each side. "+
		"To judge the newest result alone, use mpibench compare.", 100*trend.MinChange, trend.MinRun)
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
		notice.Lines = []string{fmt.Sprintf("Shifted at %s (%s), after %s:", first.Result, first.Since.Format(startLayout), t.Names[first.Source-1])}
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
		amount, levels = "up to "+amount, levels+" at "+units.Bytes(step.Size)
	case h.Probe != "barrier":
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
	if sets := curves.Group(t.Results, resultHosts); len(sets) > 1 {
		warn(fmt.Sprintf("These results come from %d different sets of hosts, so a shift may be a change of hosts.", len(sets)),
			"Keep a folder for each set.")
	}
	var incomplete, gone []string
	for i, r := range t.Results {
		if !r.Complete {
			incomplete = append(incomplete, t.Names[i])
		}
	}
	for _, h := range t.Histories {
		if h.Source < len(t.Results)-1 && len(h.Tracks[0].Readings) > len(t.Results)/2 {
			gone = append(gone, h.Probe+" on "+h.Label)
		}
	}
	if incomplete != nil {
		warn("Incomplete: "+page.Shorten(strings.Join(incomplete, ", "), 300)+".", "The figures that were saved are used.")
	}
	if gone != nil {
		warn("The newest result lacks what most others have: "+page.Shorten(strings.Join(gone, "; "), 300)+".", "")
	}
	return findings
}

func resultHosts(r *results.Result) string {
	var names []string
	for _, h := range r.Hosts {
		names = append(names, h.Name)
	}
	return hostlist.Compact(names)
}

// trendMain is the track that stands for a history: large messages for bandwidth, and otherwise small ones.
func trendMain(h trend.History) trend.Track {
	size := h.Small().Size
	if h.Unit == results.MBPerSecond {
		size = h.Points[len(h.Points)-1].Size
	}
	return trendTrack(h, size)
}

func trendTrack(h trend.History, size int) trend.Track {
	return h.Tracks[slices.IndexFunc(h.Tracks, func(track trend.Track) bool { return track.Size == size })]
}

// trendCharted returns the main track, and one for each shift that no other shows.
func trendCharted(t trend.Trend, h trend.History) []trend.Track {
	tracks := []trend.Track{trendMain(h)}
	for _, s := range trendShifts(t, h) {
		if !slices.ContainsFunc(tracks, func(track trend.Track) bool { _, ok := stepAt(s, track.Size); return ok }) {
			tracks = append(tracks, trendTrack(h, s.Largest().Size))
		}
	}
	return tracks
}

func trendShifts(t trend.Trend, h trend.History) []trend.Shift {
	return slices.DeleteFunc(slices.Clone(t.Shifts), func(s trend.Shift) bool { return s.Series != h.Series || s.Note != h.Caveats() })
}

func stepAt(s trend.Shift, size int) (trend.Step, bool) {
	if i := slices.IndexFunc(s.Steps, func(step trend.Step) bool { return step.Size == size }); i >= 0 {
		return s.Steps[i], true
	}
	return trend.Step{}, false
}

func trendChart(t trend.Trend, h trend.History, track trend.Track) page.Chart {
	title := strings.TrimSuffix(probeTitle(h.Probe)+" on "+h.Label+", "+pointSize(track.Readings[0].Point), ", ")
	chart := page.Chart{
		Name: "trend " + title, Title: title, Note: "Each point is a result's median launch. The band is the interval across its launches.",
		X: page.Axis{Label: "Started (UTC)", Scale: page.Time}, Y: page.Axis{Label: quantityOf(h.Curve), FromZero: true},
	}
	when := func(source int) float64 { return float64(t.Results[source].Started.UnixMilli()) / 1e3 }
	var line page.Line
	for _, r := range track.Readings {
		line.Points = append(line.Points, page.Point{X: when(r.Source), Y: r.Value(), Low: r.Low, High: r.High})
	}
	chart.Lines = []page.Line{line}
	for _, s := range trendShifts(t, h) {
		if step, ok := stepAt(s, track.Size); ok {
			chart.Marks = append(chart.Marks, page.Mark{Label: stepWords(step), At: when(s.Source)})
		}
	}
	return chart
}

func trendLatest(t trend.Trend) page.Table {
	newest := func(h trend.History) trend.Reading {
		readings := trendMain(h).Readings
		return readings[len(readings)-1]
	}
	usual := func(h trend.History) float64 {
		readings := slices.SortedFunc(slices.Values(trendMain(h).Readings), func(a, b trend.Reading) int { return cmp.Compare(a.Value(), b.Value()) })
		return (readings[(len(readings)-1)/2].Value() + readings[len(readings)/2].Value()) / 2
	}
	return tabulate("", t.Histories,
		textColumn("Probe", func(h trend.History) string { return h.Probe }),
		textColumn("Path", func(h trend.History) string { return h.Label }),
		rightColumn("Size", func(h trend.History) string { return pointSize(newest(h).Point) }),
		rightColumn("Results", func(h trend.History) string { return countOrBlank(len(trendMain(h).Readings)) }),
		figureColumn("Median", usual),
		figureColumn("Newest", func(h trend.History) float64 { return newest(h).Value() }),
		textColumn("Unit", func(h trend.History) string { return string(h.Unit) }),
		rightColumn("Change", func(h trend.History) string {
			return fmt.Sprintf("%+d%%", int(math.Round(100*(newest(h).Value()/usual(h)-1))))
		}),
	)
}

func trendResults(t trend.Trend) page.Table {
	return tabulate("", t.Results,
		textColumn("Result", func(r *results.Result) string { return t.Names[slices.Index(t.Results, r)] }),
		textColumn("Started", func(r *results.Result) string { return r.Started.UTC().Format(startLayout) }),
		textColumn("Hosts", func(r *results.Result) string { return page.Shorten(resultHosts(r), 60) }),
		textColumn("Kernel", func(r *results.Result) string {
			return distinctWords(r.Hosts, func(h results.Host) string { return h.Kernel })
		}),
		rightColumn("Warnings", func(r *results.Result) string { return countOrBlank(len(r.Warnings)) }),
	)
}
