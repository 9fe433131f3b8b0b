package curves

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/results"
)

// Headline sums up one path between two ranks. Its latency or its bandwidth may be missing.
type Headline struct {
	Label   string
	Latency Point
	Stream  Curve
	Peak    Peak
	// Rewritten is the path's peak with rewritten buffers, where those of Stream were reused.
	Rewritten Peak
}

// InHeadline reports whether the curve is one of the two by which a path is known.
func (c Curve) InHeadline() bool {
	latency := c.Probe == "latency" && c.Unit == results.Microseconds
	bandwidth := c.Probe == "bandwidth" && c.Unit == results.MBPerSecond
	return (latency || bandwidth) && c.Statistic == results.StatisticMean
}

// Headlines returns one for each path of each result. With named, a label begins with the result.
func Headlines(all []Curve, named bool) []Headline {
	type key struct {
		source, hosts int
		path          results.Path
		memory        string
		variant       string
	}
	keyOf := func(c Curve) key { return key{c.Source, c.Hosts, c.Path, c.Memory, c.Variant} }
	var headlines []Headline
	var firsts []Curve
	shown := slices.DeleteFunc(slices.Clone(all), func(c Curve) bool { return !c.InHeadline() })
	for _, ofPath := range Group(shown, keyOf) {
		rows, rewritten := splitByBuffers(ofPath)
		for _, row := range rows {
			h, first := Headline{Rewritten: rewritten}, row[0]
			for _, c := range row {
				first.Software = first.Software || c.Software
				if c.Unit == results.Microseconds {
					h.Latency = c.Small()
				} else {
					h.Stream, h.Peak = c, c.Peak()
				}
			}
			headlines = append(headlines, h)
			firsts = append(firsts, first)
		}
	}
	for i, label := range Labels(firsts, named) {
		headlines[i].Label = label
	}
	return headlines
}

// splitByBuffers gives each kind of buffer a row. A lone stream with rewritten buffers gets none,
// since its peak goes beside the reused one.
func splitByBuffers(ofPath []Curve) (rows [][]Curve, rewritten Peak) {
	rows = Group(ofPath, func(c Curve) results.Buffers { return c.Buffers })
	i := slices.IndexFunc(rows, func(row []Curve) bool { return row[0].Buffers == results.BuffersRewritten })
	if i < 0 || len(rows) == 1 || len(rows[i]) > 1 || rows[i][0].Unit != results.MBPerSecond {
		return rows, Peak{}
	}
	rewritten = rows[i][0].Peak()
	return slices.Delete(rows, i, i+1), rewritten
}

// Doubts returns what a reader must know of the figures, beyond the warnings that were saved with them.
func Doubts(all []Curve, headlines []Headline, saved []results.Finding) []results.Finding {
	var doubts []results.Finding
	warnedOfSoftware := slices.ContainsFunc(saved, func(f results.Finding) bool { return f.Code == "software-rdma" })
	if !warnedOfSoftware && slices.ContainsFunc(all, func(c Curve) bool { return c.Software }) {
		doubts = append(doubts, results.Finding{
			Severity: results.SeverityWarn,
			Message: "Figures marked " + SoftwareLabel + " come from a device that the kernel emulates. " +
				"They say nothing about RDMA hardware.",
		})
	}
	if len(all) == 0 {
		doubts = append(doubts, results.Finding{Severity: results.SeverityWarn, Message: "No figure was measured."})
	}
	if figures := unsteady(headlines); figures != nil {
		doubts = append(doubts, results.Finding{
			Severity: results.SeverityInfo,
			Message:  "Launches differed widely: " + strings.Join(figures, "; ") + ".",
			Advice:   "Raise --repeats before you rely on these figures.",
		})
	}
	return doubts
}

// unsteady describes the headline figures on which launches disagree, since a headline shows no intervals.
func unsteady(headlines []Headline) []string {
	const wideSpread, maxListed = 0.5, 8
	var figures []string
	for _, h := range headlines {
		for _, p := range []Point{h.Latency, h.Peak.Point} {
			if p.Point != nil && p.High-p.Low > wideSpread*p.Value() {
				figures = append(figures, fmt.Sprintf("%s on %s from %s to %s %s",
					p.Probe, h.Label, units.Number(p.Low), units.Number(p.High), p.Unit))
			}
		}
	}
	if more := len(figures) - maxListed; more > 0 {
		return append(figures[:maxListed], fmt.Sprintf("and %d more", more))
	}
	return figures
}
