package view

import (
	"cmp"
	"fmt"
	"slices"

	"al.essio.dev/pkg/shellescape"

	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/internal/judge/advise"
	"github.com/mpibench/mpibench/internal/read/workload"
	"github.com/mpibench/mpibench/internal/render/page"
	"github.com/mpibench/mpibench/results"
)

// Recommendation says what RDMA would be worth to the example workloads, against the RDMA hardware
// that the result measured or else a reference. It is empty unless the result has TCP between hosts.
func Recommendation(r *results.Result) []page.Block {
	standard, ok := advise.Genuine(r, advise.Standard)
	if !ok {
		return nil
	}
	heading := page.Heading("Would RDMA pay?")
	table, rdma, err := recommendations(r, standard)
	if err != nil {
		return []page.Block{heading, page.Paragraph("No recommendation: " + err.Error())}
	}
	against := rdma.Name + ", which this run measured too"
	if rdma.Origin == workload.Assumed {
		against = rdma.Name + ", since this run measured no RDMA hardware between hosts"
	}
	return []page.Block{
		heading,
		page.Paragraph(fmt.Sprintf("Five assumed workloads on the TCP measured here, against %s. "+
			"RDMA pays where its nodes cost less than the break-even ratio times a standard node. Collectives at other rank counts are modelled, "+
			"and where only one flow was measured, a node's ranks are assumed to fill its link together.", against)),
		table,
		page.Paragraph("For your own application and prices:"),
		page.Code("mpibench profile --out job -- mpirun YOUR-PROGRAM\nmpibench advise --profile job --standard " + shellescape.Quote(cmp.Or(r.Location, "RESULT")) + " --standard-price P --rdma-price P"),
	}
}

func recommendations(r *results.Result, standard *advise.Network) (table page.Table, rdma *advise.Network, err error) {
	rdma, measured := advise.Genuine(r, advise.RDMA)
	if !measured {
		if rdma, err = advise.FromReference(advise.DefaultReference(advise.RDMA)); err != nil {
			return table, nil, err
		}
	}
	table.Columns = []page.Column{{Heading: "Assumed workload"}, {Heading: "Job", Numeric: true}, {Heading: "Break-even ratio", Numeric: true}, {Heading: "Range", Numeric: true}}
	var failure error
	for _, name := range workload.Examples() {
		w, err := workload.Example(name)
		if err != nil {
			return table, nil, err
		}
		row := []string{w.Name, units.Count(w.Nodes, "node"), "", "sizes not measured"}
		if a, err := (advise.Question{Workloads: []*workload.Workload{w}, Standard: standard, RDMA: rdma}).Answer(); err == nil {
			row[2], row[3] = advise.Times(a.BreakEvenRatio), between(a.BreakEvenRatioLow, a.BreakEvenRatioHigh, advise.Times)
		} else {
			failure = err
		}
		table.Rows = append(table.Rows, row)
	}
	if slices.ContainsFunc(table.Rows, func(row []string) bool { return row[2] != "" }) {
		return table, rdma, nil
	}
	return table, nil, failure
}
