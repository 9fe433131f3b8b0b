package view

import (
	"slices"
	"strings"

	"github.com/mpibench/mpibench/internal/base/hostlist"
	"github.com/mpibench/mpibench/internal/judge/curves"
	"github.com/mpibench/mpibench/internal/render/page"
	"github.com/mpibench/mpibench/results"
)

// Screen shows a run that has just ended, on one screen. savedPage is the path of its page, or empty if it has none.
// It leaves out why an incomplete run stopped, since the command ends with that error.
func Screen(r *results.Result, savedPage string) page.Screen {
	o := newOverlay(r)
	screen := page.Screen{Curves: o.leadingCurves(), Closing: shortRecommendation(r)}

	const fewPoints = 10
	summary := o.summary()
	if screen.Curves == nil && countPoints(o.curves) <= fewPoints {
		summary = everyPointTable(o.curves)
	} else if o.headlines != nil {
		summary = narrowHeadline(o.headlines)
		others := slices.DeleteFunc(slices.Clone(o.curves), curves.Curve.InHeadline)
		screen.Extra = []page.Block{everyCurveTable("Other probes", others)}
	}
	summary.Caption = o.whereMeasured()
	screen.Summary = []page.Block{summary}
	if len(o.curves) == 0 {
		screen.Summary = o.notMeasured()
	}

	if !r.Complete {
		screen.Notices = []page.Notice{{
			Tone: page.Bad, Label: "INCOMPLETE",
			Lines: []string{"This run did not finish. The figures are those that it had saved."},
		}}
	}
	screen.Notices = append(screen.Notices, findingNotices(o.findings())...)
	if savedPage != "" {
		screen.Closing = append(screen.Closing, page.Link{Text: "All figures and plots:", Path: savedPage})
	}
	return screen
}

// whereMeasured names the hosts of a lone result, and the link under each path.
func (o overlay) whereMeasured() string {
	parts := []string{strings.TrimSuffix("Measured on "+page.Shorten(curves.Hosts(o.results[0]), 60), " on ")}
	if pair := o.pairOfMore(); pair != "" {
		parts = append(parts, "pairwise figures on "+pair+" alone")
	}
	for _, same := range curves.Group(o.curves, func(c curves.Curve) results.Path { return c.Path }) {
		if words := o.carrierWords(0, same[0].Path); words != "" {
			parts = append(parts, string(same[0].Path)+" "+words)
		}
	}
	return strings.Join(parts, "; ")
}

// pairOfMore names the hosts of the probes that two ranks run, where the run had other hosts too.
func (o overlay) pairOfMore() string {
	r := o.results[0]
	var hosts []string
	for _, p := range r.Points {
		for _, launch := range r.Launches {
			if len(p.Participants) != 2 || len(p.Samples) == 0 || launch.ID != p.Samples[0].Launch {
				continue
			}
			for _, rank := range p.Participants {
				if rank < len(launch.Ranks) && !slices.Contains(hosts, launch.Ranks[rank].Host) {
					hosts = append(hosts, launch.Ranks[rank].Host)
				}
			}
		}
	}
	if len(hosts) >= len(r.Hosts) {
		return ""
	}
	return hostlist.Compact(hosts)
}

// leadingCurves charts the first two probes that have curves worth a glance, which are latency and bandwidth
// where those were measured.
func (o overlay) leadingCurves() page.Curves {
	const minSizes = 3
	var charts page.Curves
	for _, group := range curves.ByProbe(o.curves) {
		group = where(group, func(c curves.Curve) bool { return len(c.Points) >= minSizes })
		if len(group) == 0 || len(group) > page.MaxCurveLines || len(charts) == 2 {
			continue
		}
		chart := o.sizeChart(group)
		chart.Title, chart.Note, chart.Marks = probeTitle(group[0].Probe), whichIsBetter(group[0].Unit), nil
		chart.Y.Label = chart.Title + " (" + string(group[0].Unit) + ")"
		charts = append(charts, chart)
	}
	return charts
}

func everyPointTable(all []curves.Curve) page.Table {
	return tabulate("", labelledPoints(all),
		textColumn("Probe", func(p labelledPoint) string { return p.Probe }),
		pathColumn,
		through(labelledPoint.point, sizeColumn),
		figureColumn("Figure", labelledPoint.Value),
		textColumn("Unit", func(p labelledPoint) string { return string(p.Unit) }),
		through(labelledPoint.point, spreadColumn),
		through(labelledPoint.point, p99Column),
	)
}
