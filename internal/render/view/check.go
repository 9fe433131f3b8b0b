package view

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mpibench/mpibench/internal/base/hostlist"
	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/internal/judge/health"
	"github.com/mpibench/mpibench/internal/judge/health/topology"
	"github.com/mpibench/mpibench/internal/render/page"
	"github.com/mpibench/mpibench/results"
)

// Check returns the document of a check, or of an imported matrix.
func Check(r *results.Result, v health.Verdict) page.Document {
	doc := page.Document{Title: "Check of " + units.Count(len(v.Hosts), "host")}
	doc.Add(checkHeadline(r, v))
	doc.Add(Findings(v.Findings)...)
	if len(v.Failing) > 0 {
		doc.Add(page.Heading("Failing hosts"), page.Code(hostlist.Compact(v.Failing)))
		if r.Kind == results.KindCheck { // an import's hosts may be only rank numbers
			doc.Add(checkDrain(r, v)...)
		}
	}
	doc.Add(checkRecord(r, v), checkTopology(v), page.Full{page.Heading("Pairs")})
	doc.Add(checkHeatMaps(v)...)
	doc.Add(page.Heading("Measured"), checkFacts(r, v))
	if v.Groups != nil {
		doc.Add(checkGroups(v.Groups)...)
	}
	if len(v.NotTested) > 0 {
		doc.Add(page.Heading("Not tested"), page.List(v.NotTested))
	}
	doc.Add(checkPortTables(r, v))
	if r.Doctor != nil {
		doc.Add(page.Details{Summary: "What doctor saw", Blocks: doctorChecks(r)})
	}
	return doc
}

func checkHeadline(r *results.Result, v health.Verdict) page.Notice {
	counts, hosts := countSeverities(v.Findings), units.Count(len(v.Hosts), "host")
	faults := units.Count(counts[results.SeverityFail], "fault")
	tone, text := page.Good, fmt.Sprintf("No fault among %s.", hosts)
	switch warnings := counts[results.SeverityWarn]; {
	case len(v.Failing) > 0:
		tone, text = page.Bad, fmt.Sprintf("%s. Failing: %s (%d of %s).", faults, briefList(v.Failing), len(v.Failing),
			hosts)
	case v.Outcome == health.Faulty:
		tone, text = page.Bad, fmt.Sprintf("%s among %s, which no one host explains.", faults, hosts)
	case v.Outcome == health.Undecided:
		tone, text = page.Warn, "No fault was confirmed, so drain nothing. The warnings say what would settle it."
	case warnings > 0:
		text = fmt.Sprintf("No fault among %s, but %s.", hosts, units.Count(warnings, "warning"))
	}
	notice := page.Notice{Tone: tone, Label: strings.ToUpper(string(v.Outcome)), Lines: []string{text}}
	if len(v.Undecided) > 0 {
		notice.Lines = append(notice.Lines,
			fmt.Sprintf("Neither passed nor failed: %s (%d of %s).", briefList(v.Undecided), len(v.Undecided), hosts))
	}
	if r.StopReason != "" && (r.Scan == nil || r.Scan.Trouble == "") {
		notice.Lines = append(notice.Lines, fmt.Sprintf("The check stopped early: %s.", r.StopReason))
	}
	return notice
}

// briefList writes hosts for a headline, which has room for a few lines of them.
func briefList(hosts []string) string {
	const longest = 200
	if text := hostlist.Compact(hosts); len(text) <= longest || len(hosts) < 2 {
		return text
	}
	return hosts[0] + " and others"
}

// checkHeatMaps has one map for each figure. Where hosts have several ports, a cell shows the worst.
func checkHeatMaps(v health.Verdict) []page.Block {
	var blocks []page.Block
	add := func(m page.HeatMap, value func(health.Cell) float32) {
		m.Labels, m.Cells = v.Hosts, make([]page.Cell, 0, len(v.Cells))
		for _, c := range v.Cells {
			if figure := value(c); figure > 0 || c.Failed {
				m.Cells = append(m.Cells, page.Cell{Row: c.From, Column: c.To, Value: figure, Failed: c.Failed})
			}
		}
		if v.Coverage.Ports > len(v.Hosts) {
			m.Title += " of the worst port"
		}
		if slices.ContainsFunc(m.Cells, func(c page.Cell) bool { return c.Value > 0 }) {
			blocks = append(blocks, m)
		}
	}
	unit, scale := "Mbit/s", 1.0
	if v.NormalMbit >= 1000 {
		unit, scale = "Gbit/s", 1000
	}
	add(page.HeatMap{Name: "pair-bandwidth", Title: "Bandwidth", Unit: unit, HigherIsBetter: true,
		Normal: v.NormalMbit / scale},
		func(c health.Cell) float32 { return c.BandwidthMbit / float32(scale) })
	add(page.HeatMap{Name: "pair-latency", Title: "Latency", Unit: "us", Normal: v.NormalMicroseconds},
		func(c health.Cell) float32 { return c.LatencyMicroseconds })
	return blocks
}

func checkFacts(r *results.Result, v health.Verdict) page.Facts {
	var facts page.Facts
	add := func(name, format string, args ...any) {
		facts = append(facts, page.Fact{Name: name, Value: fmt.Sprintf(format, args...)})
	}
	if r.Scan != nil && len(r.Scan.Ports) > 0 {
		add("Path", "%s over %s", r.Scan.Path, checkDevices(r.Scan))
	}
	c := v.Coverage
	add("Covered", "%d of %s, %d of %s", c.HostsMeasured, units.Count(c.Hosts, "host"), c.PairsMeasured,
		units.Count(c.Pairs, "directed pair"))
	if c.Ports > c.Hosts {
		add("Ports", "%d of %d measured both ways", c.PortsMeasured, c.Ports)
	}
	facts = append(facts, checkRouteFacts(v.Routes)...)
	if r.Scan != nil && r.Scan.Streams > 1 {
		add("Streams", "%d for each pair", r.Scan.Streams)
	}
	if c.Retests > 0 {
		add("Retests", "%d", c.Retests)
	}
	if r.Scan != nil && len(r.Scan.Against) > 0 {
		add("Known to be good", "%s", hostlist.Compact(r.Scan.Against))
	}
	if r.Scan != nil && r.Scan.Soak > 0 {
		add("Soak", "%s", r.Scan.Soak)
	}
	if v.BandwidthMbit > 0 {
		add("Bandwidth", "%s for the median pair", units.BitRate(v.BandwidthMbit))
	}
	if v.LatencyMicroseconds > 0 {
		add("Latency", "%s us one way for the median pair", units.Number(v.LatencyMicroseconds))
	}
	if b := v.Bisection; b != nil {
		add("Bisection", "%s one way over %s at once, %.0f%% of full", units.BitRate(b.Mbit),
			units.Count(b.Pairs, "pair"), 100*b.Share)
	}
	if l := v.Load; l != nil {
		change := func(idle, loaded float64) string {
			return fmt.Sprintf("%s us idle, %s us loaded (%.1f times)", units.Number(idle), units.Number(loaded),
				loaded/idle)
		}
		beside := units.Count(l.Streams, "stream") + " between other hosts"
		if l.OwnStream {
			beside = "a stream that fills their own links"
		}
		add("Under load, mean", "%s; %s to %s beside %s", change(l.IdleMicroseconds, l.LoadedMicroseconds), l.From,
			l.To, beside)
		if l.IdleP99Microseconds > 0 && l.LoadedP99Microseconds > 0 {
			add("Under load, p99", "%s", change(l.IdleP99Microseconds, l.LoadedP99Microseconds))
		}
	}
	return facts
}

func checkDevices(scan *results.Scan) string {
	var devices []string
	software := false
	for _, port := range scan.Ports {
		if port.Missing == "" {
			devices, software = append(devices, port.Device), software || port.Software
		}
	}
	slices.Sort(devices)
	text := strings.Join(slices.Compact(devices), ", ")
	if used := scan.OFI; used != nil {
		text += " (" + joinKnown(" ", "libfabric", used.Version) + ", provider " + used.Provider + ")"
	}
	if software && scan.Network() == results.PathRDMA {
		text += " (software RDMA: its figures say nothing about RDMA hardware)"
	}
	return text
}

func checkGroups(groups *topology.Groups) []page.Block {
	const shown = 16
	text := fmt.Sprintf("%s, such as switches or sites, inferred from %s.", units.Count(len(groups.Hosts), "group"),
		groups.InferredFrom)
	if groups.InferredFrom == "latency" {
		text += fmt.Sprintf(" It is %s us within a group and %s us between them.",
			units.Number(groups.WithinMicroseconds), units.Number(groups.BetweenMicroseconds))
	}
	var list page.List
	for i, hosts := range groups.Hosts {
		list = append(list, hostlist.Compact(hosts))
		if groups.Switches != nil {
			list[i] = groups.Switches[i] + ": " + list[i]
			text = fmt.Sprintf("%s, from %s.", units.Count(len(groups.Hosts), "switch"), groups.InferredFrom)
		}
	}
	blocks := []page.Block{page.Heading("Groups"), page.Paragraph(text), list[:min(shown, len(list))]}
	if len(list) > shown {
		blocks = append(blocks, page.Paragraph("The JSON and the HTML report list the rest."),
			page.Details{Summary: "More groups", Blocks: []page.Block{list[shown:]}})
	}
	return blocks
}
