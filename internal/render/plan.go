package render

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/internal/render/page"
	"github.com/mpibench/mpibench/internal/render/view"
	"github.com/mpibench/mpibench/results"
)

// PlannedLaunches is a group of launches that have not been made.
type PlannedLaunches struct {
	Path     results.Path        `json:"path"`
	Launches int                 `json:"launches"`
	Wait     results.Wait        `json:"wait,omitempty"`
	Memory   int                 `json:"buffer_bytes"`
	Ranks    []results.Placement `json:"ranks"`
}

// Plan shows what a run would do, given its result before any measurement.
func Plan(prepared *results.Result, groups []PlannedLaunches) Printout {
	plan := prepared.Plan
	output := struct {
		Plan     *results.Plan     `json:"plan"`
		Groups   []PlannedLaunches `json:"launches"`
		Warnings []results.Finding `json:"warnings,omitempty"`
	}{plan, groups, prepared.Warnings}
	doc := page.Document{Title: "Plan: nothing was measured"}
	sweeps := sweepTable(plan.Probes)
	doc.Add(page.Facts{
		{Name: "Scenario", Value: cmp.Or(plan.Scenario, "none")},
		{Name: "Budget", Value: plan.Budget.String()},
		{Name: "Timeout", Value: plan.Timeout.String()},
	}, sweeps, launchTable(output.Groups))
	doc.Add(view.Findings(output.Warnings)...)
	return New(doc, output, sweeps)
}

func sweepTable(sweeps []results.Sweep) page.Table {
	table := page.Table{Columns: []page.Column{
		{Heading: "probe"}, {Heading: "points", Numeric: true}, {Heading: "sizes"},
	}}
	for _, sweep := range sweeps {
		sizes := make([]string, len(sweep.Sizes))
		for i, size := range sweep.Sizes {
			sizes[i] = units.Bytes(size)
		}
		for _, size := range sweep.Rewritten {
			sizes = append(sizes, units.Bytes(size)+" rewritten")
		}
		table.Rows = append(table.Rows, []string{sweep.Probe, strconv.Itoa(len(sizes)), abridge(sizes, ", ")})
	}
	return table
}

func launchTable(groups []PlannedLaunches) page.Table {
	table := page.Table{Columns: []page.Column{
		{Heading: "path"}, {Heading: "launches", Numeric: true}, {Heading: "ranks", Numeric: true},
		{Heading: "wait"}, {Heading: "buffers MB", Numeric: true}, {Heading: "placement"},
	}}
	for _, g := range groups {
		places := make([]string, len(g.Ranks))
		for i, p := range g.Ranks {
			places[i] = describePlace(p)
		}
		table.Rows = append(table.Rows, []string{
			string(g.Path), strconv.Itoa(g.Launches), strconv.Itoa(len(g.Ranks)),
			string(g.Wait), units.Number(float64(g.Memory) / 1e6), abridge(places, "; "),
		})
	}
	return table
}

func describePlace(p results.Placement) string {
	words := []string{p.Host}
	for _, cpu := range p.CPUs {
		words = append(words, fmt.Sprintf("cpu%d", cpu))
	}
	if p.RDMA != nil {
		words = append(words, p.RDMA.Name())
	}
	return strings.TrimSpace(strings.Join(append(words, p.Interface), " "))
}

// abridge keeps the start and the end of a long list.
func abridge(items []string, separator string) string {
	if len(items) > 5 {
		items = []string{items[0], items[1], items[2], "...", items[len(items)-1]}
	}
	return strings.Join(items, separator)
}
