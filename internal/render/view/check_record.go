package view

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"

	"github.com/mpibench/mpibench/internal/base/hostlist"
	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/internal/judge/health"
	"github.com/mpibench/mpibench/internal/judge/setup"
	"github.com/mpibench/mpibench/internal/read/spec"
	"github.com/mpibench/mpibench/internal/render/page"
	"github.com/mpibench/mpibench/results"
)

// checkRecord says when and how a check was made, and against what limits, so that its page can stand alone.
func checkRecord(r *results.Result, v health.Verdict) page.Full {
	if r.Kind != results.KindCheck {
		return nil
	}
	var facts page.Facts
	add := func(name, value string) {
		if value != "" {
			facts = append(facts, page.Fact{Name: name, Value: value})
		}
	}
	add("Verdict", string(v.Outcome))
	add("Date", recordDate(r))
	add("Version", strings.TrimSpace(fmt.Sprintf("mpibench %s %.12s", r.Tool.Version, r.Tool.Commit)))
	add("Command", shellescape.QuoteCommand(r.Command))
	for _, name := range slices.Sorted(maps.Keys(r.Labels)) {
		add("Label "+name, r.Labels[name])
	}
	add("Passed", recordHosts(v.Passed))
	add("Failed", recordHosts(v.Failing))
	add("Undecided", recordHosts(v.Undecided))
	if r.Doctor != nil {
		add("Checks left out", strings.Join(r.Doctor.Skipped, ", "))
		add("Devices left out", strings.Join(r.Doctor.ExcludedDevices, ", "))
	}
	record := page.Full{page.Heading("Acceptance record"), facts}
	if limits := recordLimits(v.Ports); len(limits.Rows) > 0 {
		record = append(record, limits)
	}
	if s := r.Specification; s != nil {
		record = append(record,
			page.Details{Summary: "The specification, " + s.Name, Blocks: []page.Block{page.Code(s.Text)}})
	}
	return record
}

func recordDate(r *results.Result) string {
	if r.Started.IsZero() {
		return ""
	}
	date := r.Started.UTC().Format(startLayout)
	if r.Finished.After(r.Started) {
		date += ", for " + r.Finished.Sub(r.Started).Round(time.Second).String()
	}
	return date
}

func recordHosts(hosts []string) string {
	if len(hosts) == 0 {
		return ""
	}
	return units.Count(len(hosts), "host") + ": " + hostlist.Compact(hosts)
}

// recordLimits has a row for each set of limits, with the ports that were held to it.
func recordLimits(ports []health.Port) page.Table {
	type heldTo struct {
		health.Expectation
		hosts, devices map[string]bool
	}
	var rows []*heldTo
	rowOf := map[health.Expectation]*heldTo{}
	for _, p := range ports {
		if p.Expected.LeastMbit == 0 && p.Expected.MostMicroseconds == 0 {
			continue
		}
		if rowOf[p.Expected] == nil {
			rowOf[p.Expected] = &heldTo{Expectation: p.Expected, hosts: map[string]bool{}, devices: map[string]bool{}}
			rows = append(rows, rowOf[p.Expected])
		}
		rowOf[p.Expected].hosts[p.Host] = true
		rowOf[p.Expected].devices[p.Device] = true
	}
	compact := func(names map[string]bool) []string { return slices.Collect(maps.Keys(names)) }
	return tabulate("Limits, with any tolerance applied", rows,
		textColumn("Hosts",
			func(row *heldTo) string { return page.Shorten(hostlist.Compact(compact(row.hosts)), 200) }),
		textColumn("Ports", func(row *heldTo) string { return spec.CompactPorts(compact(row.devices)) }),
		rightColumn("Least bandwidth", func(row *heldTo) string { return rateOrBlank(row.LeastMbit) }),
		figureColumn("Most latency (us)", func(row *heldTo) float64 { return row.MostMicroseconds }),
		textColumn("Bandwidth from", func(row *heldTo) string { return string(row.Source) }),
	)
}

func gigabits(mbit int) string {
	if mbit == 0 {
		return ""
	}
	return units.Digits(float64(mbit)/1000, 6)
}

func rateOrBlank(mbit float64) string {
	if mbit == 0 {
		return ""
	}
	return units.BitRate(mbit)
}

// portRow is the verdict on a port, with what its host says of it.
type portRow struct {
	health.Port
	facts setup.Port
}

// checkPortTables lists every port twice: with its figures, and with its hardware. One table would not fit on paper.
func checkPortTables(r *results.Result, v health.Verdict) page.Full {
	const mostUnfolded = 64
	if r.Kind != results.KindCheck || len(v.Ports) == 0 {
		return nil
	}
	inventory := map[string]results.Host{}
	for _, h := range r.Hosts {
		inventory[h.Name] = h
	}
	var all, notPassed []portRow
	for _, p := range v.Ports {
		facts, _ := setup.FindPort(inventory[p.Host], p.Device) // a port that is missing has none
		all = append(all, portRow{p, facts})
		if p.State != health.PortPassed {
			notPassed = append(notPassed, portRow{p, facts})
		}
	}
	section := page.Full{page.Heading("Ports")}
	if len(all) <= mostUnfolded {
		return append(section, portTables("every port", all)...)
	}
	which := "the ports that did not pass"
	if len(notPassed) > mostUnfolded { // undecided ports would bury the ones that the vendor must mend
		which = "the ports that have a fault"
		notPassed = slices.DeleteFunc(notPassed, func(p portRow) bool { return p.State == health.PortUndecided })
	}
	if len(notPassed) > 0 {
		section = append(section, portTables(which, notPassed)...)
	}
	return append(section,
		page.Details{Summary: "All " + units.Count(len(all), "port"), Blocks: portTables("every port", all)})
}

var portTones = map[health.PortState]page.Tone{
	health.PortFailed: page.Bad, health.PortUndecided: page.Warn, health.PortWaived: page.Warn,
}

func portTables(which string, rows []portRow) []page.Block {
	host := textColumn("Host", func(p portRow) string { return p.Host })
	port := textColumn("Port", func(p portRow) string { return p.Device })
	figures := tabulate("Figures of "+which, rows, host, port,
		textColumn("Result", func(p portRow) string { return string(p.State) }),
		rightColumn("Sends", func(p portRow) string { return rateOrBlank(p.SendMbit) }),
		rightColumn("Receives", func(p portRow) string { return rateOrBlank(p.ReceiveMbit) }),
		rightColumn("Must reach", func(p portRow) string { return rateOrBlank(p.Expected.LeastMbit) }),
		figureColumn("Latency (us)", func(p portRow) float64 { return p.LatencyMicroseconds }),
		rightColumn("Tests", func(p portRow) string { return unlessZero(p.Tests) }),
		rightColumn("Link flaps", func(p portRow) string { return unlessZero(p.Flaps) }),
		textColumn("Findings", func(p portRow) string { return strings.Join(p.Codes, ", ") }),
	)
	hardware := tabulate("Hardware of "+which, rows, host, port,
		textColumn("Cabled to", func(p portRow) string { return p.SwitchPort }),
		textColumn("GUID or MAC", func(p portRow) string { return p.facts.Address }),
		textColumn("Adapter", func(p portRow) string { return cmp.Or(p.facts.Model, p.facts.Driver) }),
		textColumn("Firmware", func(p portRow) string { return p.facts.Firmware }),
		rightColumn("Rate (Gbit/s)", func(p portRow) string { return gigabits(p.facts.RateMbit) }),
		rightColumn("MTU", func(p portRow) string { return unlessZero(p.facts.MTU) }),
		textColumn("PCI slot", func(p portRow) string { return strings.TrimPrefix(p.facts.PCI.Address, "0000:") }),
		textColumn("PCIe link", func(p portRow) string { return p.facts.PCIe().String() }),
	)
	for _, p := range rows {
		figures.Tones = append(figures.Tones, portTones[p.State])
	}
	figures.Keys, hardware.Keys, hardware.Tones = 2, 2, figures.Tones
	if len(hardware.Columns) <= hardware.Keys {
		return []page.Block{figures}
	}
	return []page.Block{figures, hardware}
}
