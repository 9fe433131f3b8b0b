package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/internal/judge/advise"
	"github.com/mpibench/mpibench/internal/read/workload"
	"github.com/mpibench/mpibench/internal/render/page"
	"github.com/mpibench/mpibench/results"
)

// recommendation says what RDMA would be worth to the example workloads, or else how to find that out.
func recommendation(r *results.Result) []page.Block {
	outlook, err := advise.ForExamples(r)
	heading := page.Heading("Would RDMA pay?")
	switch {
	case err != nil:
		return []page.Block{heading, page.Paragraph("No recommendation: " + err.Error())}
	case outlook == nil:
		return howToGetRecommendation(r)
	}
	against := outlook.RDMA.Name + ", which this run measured too"
	if outlook.RDMA.Origin == workload.Assumed {
		against = outlook.RDMA.Name + ", since this run measured no RDMA hardware between hosts"
	}
	table := page.Table{Columns: headed("Assumed workload")}
	table.Columns = append(table.Columns, figuresHeaded("Job", "Break-even ratio", "Range")...)
	for _, example := range outlook.Examples {
		ratio, spread := "", "sizes not measured"
		if a := example.Advice; a != nil {
			ratio = advise.Times(a.BreakEvenRatio)
			spread = between(a.BreakEvenRatioLow, a.BreakEvenRatioHigh, advise.Times)
		}
		table.Rows = append(table.Rows, []string{example.Name, units.Count(example.Nodes, "node"), ratio, spread})
	}
	return []page.Block{
		heading,
		page.Paragraph("Five assumed workloads on the TCP measured here, against " + against + ". " +
			"RDMA pays where its nodes cost less than the break-even ratio times a standard node. " +
			"Collectives at other rank counts are modelled, and where only one flow was measured, " +
			"a node's ranks are assumed to fill its link together."),
		table,
		page.Paragraph("For your own application and prices:"),
		page.Code("mpibench profile --out job -- mpirun YOUR-PROGRAM\nmpibench advise --profile job --standard " +
			shellescape.Quote(cmp.Or(r.Location, "RESULT")) + " --standard-price P --rdma-price P"),
	}
}

// shortRecommendation is the recommendation in two lines.
func shortRecommendation(r *results.Result) []page.Block {
	outlook, err := advise.ForExamples(r)
	switch {
	case err != nil:
		return nil // the page says why
	case outlook == nil:
		return howToGetRecommendation(r)
	}
	var ratios []advise.Number
	for _, example := range outlook.Examples {
		if example.Advice != nil {
			ratios = append(ratios, example.Advice.BreakEvenRatio)
		}
	}
	span := slices.Compact([]string{advise.Times(slices.Min(ratios)), advise.Times(slices.Max(ratios))})
	return []page.Block{page.Paragraph(fmt.Sprintf("RDMA breaks even at %s the price of a standard node, for %s on %s.",
		strings.Join(span, " to "), units.Count(len(ratios), "assumed workload"), outlook.RDMA.Name))}
}

// howToGetRecommendation is empty unless a run measured one host only.
func howToGetRecommendation(r *results.Result) []page.Block {
	betweenHosts := slices.ContainsFunc(r.Points, func(p results.Point) bool { return p.Hosts != 1 })
	if r.Kind != results.KindRun || len(r.Points) == 0 || len(r.Hosts) > 1 || betweenHosts {
		return nil
	}
	return []page.Block{
		page.Paragraph("Only one host was measured. For the standard-versus-RDMA recommendation, run:"),
		page.Code("mpibench run --hosts HOST1,HOST2"),
	}
}
