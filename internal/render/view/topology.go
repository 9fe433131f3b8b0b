package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mpibench/mpibench/internal/base/hostlist"
	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/internal/judge/cabling"
	"github.com/mpibench/mpibench/internal/judge/health"
	"github.com/mpibench/mpibench/internal/render/page"
	"github.com/mpibench/mpibench/results"
)

// checkTopology draws each network. Of many, those that have nothing marked are folded away.
func checkTopology(v health.Verdict) page.Full {
	if len(v.Maps) == 0 {
		return nil
	}
	section, folded := page.Full{page.Heading("Topology")}, page.Details{Summary: "The other networks"}
	for i, picture := range topologyPictures(v.Maps, v.Findings, v.Ports) {
		if i == 0 || len(picture.Marks) > 0 {
			section = append(section, picture)
		} else {
			folded.Blocks = append(folded.Blocks, picture)
		}
	}
	if len(folded.Blocks) > 0 {
		section = append(section, folded)
	}
	return append(section, subnetTables(v.Subnets)...)
}

func topologyPictures(maps []*cabling.Map, findings []results.Finding, ports []health.Port) []page.Network {
	states := portStatesOf(ports)
	var pictures []page.Network
	for _, m := range maps {
		d := drawing{Map: m, states: states, places: map[string]hostPlace{}}
		d.Name, d.Title, d.Note = "topology", "Hosts under their switches", topologyNote(m)
		if len(maps) > 1 {
			d.Title += ": " + d.Map.Network
		}
		d.addSwitches()
		d.addMarks(findings)
		pictures = append(pictures, d.Network)
	}
	return pictures
}

func topologyNote(m *cabling.Map) string {
	note := "From " + strings.Join(m.Sources, " and ") + "."
	if first := m.Sources[0]; first == "latency" || first == "bandwidth" {
		note = "The groups are inferred from " + first + ", and need not be single switches."
	}
	if m.LeftOut > 0 {
		note += fmt.Sprintf(" Not drawn: %s with no finding.", units.Count(m.LeftOut, "other switch"))
	}
	return note
}

// portStates holds the verdict on each port as HOST:PORT, and on each host's worst port under the host's name.
type portStates map[string]health.Port

var stateTones = map[health.PortState]page.Tone{
	health.PortPassed: page.Good, health.PortWaived: page.Good, health.PortUndecided: page.Warn, health.PortFailed: page.Bad,
}

func portStatesOf(ports []health.Port) portStates {
	states := portStates{}
	for _, p := range ports {
		if stateTones[p.State] > stateTones[states[p.Host].State] {
			states[p.Host] = p
		}
		if p.Device != "" {
			states[p.Name()] = p
		}
	}
	return states
}

func (s portStates) of(p cabling.Placement) health.Port {
	if port, known := s[p.Host+":"+p.Device]; known {
		return port
	}
	return s[p.Host]
}

// drawing is a map on its way to a picture.
type drawing struct {
	page.Network
	Map    *cabling.Map
	states portStates
	// places finds a host by HOST:PORT.
	places map[string]hostPlace
}

type hostPlace struct {
	under int
	label string
}

func (d *drawing) addSwitches() {
	d.Cables = d.Map.Cables
	for i, s := range d.Map.Switches {
		drawn := page.Switch{Label: s.Name, Tier: s.Tier}
		if s.IsSilent {
			drawn.Tone = page.Bad
		}
		var names []string
		uses := map[string]int{}
		for _, p := range s.Hosts {
			uses[p.Host]++
		}
		for _, p := range s.Hosts {
			label := p.Host
			if uses[p.Host] > 1 {
				label += ":" + p.Device
			}
			d.places[p.Host+":"+p.Device], names = hostPlace{i, label}, append(names, p.Host)
			drawn.Hosts = append(drawn.Hosts, page.NetworkHost{Label: label, Tone: stateTones[d.states.of(p).State]})
		}
		drawn.Caption = hostlist.Compact(slices.Compact(names))
		d.Switches = append(d.Switches, drawn)
	}
}

// addMarks marks silent switches and cables first, and then the hosts that failed or are out of place.
func (d *drawing) addMarks(findings []results.Finding) {
	for i, s := range d.Map.Switches {
		if s.IsSilent {
			text := s.Name + ": " + cabling.SilentSwitch
			d.Marks = append(d.Marks, page.NetworkMark{Text: text, Tone: page.Bad, From: i, To: i})
		}
	}
	tones := map[results.Severity]page.Tone{results.SeverityFail: page.Bad, results.SeverityWarn: page.Warn}
	isMiscabled := map[string]bool{}
	for _, f := range findings {
		for _, link := range f.Links {
			if f.Severity != results.SeverityInfo {
				d.markLink(link, f.Code, tones[f.Severity])
			}
		}
		for _, port := range f.Ports {
			isMiscabled[port] = isMiscabled[port] || f.Code == cabling.Miscabled && f.Severity != results.SeverityInfo
		}
	}
	for _, s := range d.Map.Switches {
		for _, p := range s.Hosts {
			name := p.Host + ":" + p.Device
			at, where := d.places[name], joinKnown(" on ", strings.TrimSuffix(name, ":"), p.Label)
			mark := page.NetworkMark{From: at.under, To: at.under, Host: at.label}
			switch state := d.states.of(p); {
			case state.State == health.PortFailed:
				mark.Text, mark.Tone = where+": "+strings.Join(state.Codes, ", "), page.Bad
			case isMiscabled[name]:
				mark.Text, mark.Tone = where+": "+cabling.Miscabled, page.Warn
			default:
				continue
			}
			d.Marks = append(d.Marks, mark)
		}
	}
}

func (d *drawing) markLink(link results.Link, code string, tone page.Tone) {
	a, b := link.Ends[0], link.Ends[1]
	mark := page.NetworkMark{
		Text: fmt.Sprintf("%s to %s: %s", a.Label, b.Label, code), Tone: tone, From: d.Map.Find(a), To: d.Map.Find(b),
	}
	switch {
	case mark.From < 0 && mark.To < 0: // it is in another network
		return
	case mark.From < 0:
		mark.From, mark.Host = mark.To, d.places[a.Label].label
	case mark.To < 0:
		mark.To, mark.Host = mark.From, d.places[b.Label].label
	}
	if !d.Map.Switches[mark.From].IsSilent && !d.Map.Switches[mark.To].IsSilent {
		d.Marks = append(d.Marks, mark)
	}
}

// subnetTables counts each subnet's cables by their rate.
func subnetTables(subnets []cabling.Summary) []page.Block {
	type row = cabling.RateCount
	var blocks []page.Block
	for _, s := range subnets {
		caption := fmt.Sprintf("Subnet of %s: %s, %s", s.Source, units.Count(s.Switches, "switch"),
			units.Count(s.Adapters, "adapter"))
		blocks = append(blocks, tabulate(caption, s.Rates,
			textColumn("Link", func(r row) string { return cmp.Or(r.Rate, "not known") }),
			rightColumn("Rate", func(r row) string { return rateOrBlank(float64(r.Mbit)) }),
			rightColumn("Cables to hosts", func(r row) string { return fmt.Sprint(r.ToHosts) }),
			rightColumn("Between switches", func(r row) string { return fmt.Sprint(r.BetweenSwitches) }),
		))
	}
	return blocks
}
