package view

import (
	"maps"
	"slices"

	"github.com/mpibench/mpibench/internal/judge/cabling"
	"github.com/mpibench/mpibench/internal/render/page"
	"github.com/mpibench/mpibench/results"
)

// fabricSwitches shows where a host's ports are plugged in, and the subnets that were read.
func fabricSwitches(s Survey) []page.Block {
	blocks := []page.Block{tabulate("Switch ports", slices.Sorted(maps.Keys(s.SwitchPorts)),
		textColumn("Port", func(name string) string { return name }),
		textColumn("Cabled to", func(name string) string { return s.SwitchPorts[name] }),
	)}
	if s.Host.LLDPError != "" {
		blocks = append(blocks, page.Paragraph("lldpd runs here, but did not give the switch ports: "+s.Host.LLDPError+"."))
	}
	blocks = append(blocks, subnetTables(s.Subnets)...)
	for _, picture := range topologyPictures(s.Maps, s.Findings, nil) {
		blocks = append(blocks, picture)
	}
	return blocks
}

// CableRows has a row for each cable of a survey's subnets, for CSV.
func CableRows(s Survey) page.Table {
	worst := map[results.Link]results.Finding{}
	for _, f := range s.Findings {
		for _, link := range f.Links {
			if _, known := worst[link]; !known {
				worst[link] = f
			}
		}
	}
	table := page.Table{Columns: headed("subnet", "from", "to", "from_guid", "to_guid", "lanes", "speed",
		"mbit_per_s", "severity", "code")}
	for _, subnet := range cabling.Of([]results.Host{s.Host}, s.Cabling).Subnets {
		for _, c := range subnet.Cables() {
			link := c.Link()
			table.Rows = append(table.Rows, []string{
				subnet.Source, link.Ends[0].Label, link.Ends[1].Label, link.Ends[0].Address, link.Ends[1].Address,
				unlessZero(c.Lanes), c.Speed, unlessZero(c.Mbit()), string(worst[link].Severity), worst[link].Code,
			})
		}
	}
	return table
}
