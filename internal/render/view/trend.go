package view

import (
	"fmt"
	"math"
	"slices"

	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/internal/judge/curves"
	"github.com/mpibench/mpibench/internal/judge/trend"
	"github.com/mpibench/mpibench/internal/render/page"
	"github.com/mpibench/mpibench/results"
)

// Trend shows a history of results, and where it shifted.
func Trend(t trend.Trend) page.Document {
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
			for _, track := range chartedTracks(t, h) {
				charts = append(charts, trendChart(t, h, track))
			}
		}
	}
	doc.Add(charts, page.Full{page.Heading("Results"), trendResults(t)})
	return doc
}

// mainTrack is the track that stands for a history: large messages for bandwidth, and otherwise small ones.
func mainTrack(h trend.History) trend.Track {
	size := h.Small().Size
	if h.Unit == results.MBPerSecond {
		size = h.Points[len(h.Points)-1].Size
	}
	return trackOfSize(h, size)
}

func trackOfSize(h trend.History, size int) trend.Track {
	return h.Tracks[slices.IndexFunc(h.Tracks, func(track trend.Track) bool { return track.Size == size })]
}

// chartedTracks returns the main track, and one for each shift that no other shows.
func chartedTracks(t trend.Trend, h trend.History) []trend.Track {
	tracks := []trend.Track{mainTrack(h)}
	for _, s := range shiftsOf(t, h) {
		if !slices.ContainsFunc(tracks, func(track trend.Track) bool { _, ok := stepAt(s, track.Size); return ok }) {
			tracks = append(tracks, trackOfSize(h, s.Largest().Size))
		}
	}
	return tracks
}

func shiftsOf(t trend.Trend, h trend.History) []trend.Shift {
	return where(t.Shifts, func(s trend.Shift) bool { return s.Series == h.Series && s.Note == h.Caveats() })
}

func stepAt(s trend.Shift, size int) (trend.Step, bool) {
	if i := slices.IndexFunc(s.Steps, func(step trend.Step) bool { return step.Size == size }); i >= 0 {
		return s.Steps[i], true
	}
	return trend.Step{}, false
}

func trendChart(t trend.Trend, h trend.History, track trend.Track) page.Chart {
	title := joinKnown(", ", probeTitle(h.Probe)+" on "+h.Label, sizeWords(h.Probe, track.Size))
	chart := page.Chart{
		Name: "trend " + title, Title: title,
		Note: "Each point is a result's median launch. The band is the interval across its launches.",
		X:    page.Axis{Label: "Started (UTC)", Scale: page.Time},
		Y:    page.Axis{Label: quantityOf(h.Curve), FromZero: true},
	}
	when := func(source int) float64 { return float64(t.Results[source].Started.UnixMilli()) / 1e3 }
	var line page.Line
	for _, r := range track.Readings {
		line.Points = append(line.Points, plotted(when(r.Source), r.Point))
	}
	chart.Lines = []page.Line{line}
	for _, s := range shiftsOf(t, h) {
		if step, ok := stepAt(s, track.Size); ok {
			chart.Marks = append(chart.Marks, page.Mark{Label: stepWords(step), At: when(s.Source)})
		}
	}
	return chart
}

func trendLatest(t trend.Trend) page.Table {
	newest := func(h trend.History) trend.Reading {
		readings := mainTrack(h).Readings
		return readings[len(readings)-1]
	}
	usual := func(h trend.History) float64 { return mainTrack(h).Median() }
	return tabulate("", t.Histories,
		textColumn("Probe", func(h trend.History) string { return h.Probe }),
		textColumn("Path", func(h trend.History) string { return h.Label }),
		rightColumn("Size", func(h trend.History) string { return pointSize(newest(h).Point) }),
		rightColumn("Results", func(h trend.History) string { return unlessZero(len(mainTrack(h).Readings)) }),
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
		textColumn("Hosts", func(r *results.Result) string { return page.Shorten(curves.Hosts(r), 60) }),
		textColumn("Kernel", func(r *results.Result) string {
			return distinctWords(r.Hosts, func(h results.Host) string { return h.Kernel })
		}),
		rightColumn("Warnings", func(r *results.Result) string { return unlessZero(len(r.Warnings)) }),
	)
}
