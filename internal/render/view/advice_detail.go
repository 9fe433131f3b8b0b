package view

import (
	"cmp"
	"strconv"

	"github.com/mpibench/mpibench/internal/judge/advise"
	"github.com/mpibench/mpibench/internal/render/page"
)

// adviceChart plots a job's cost against the price of an RDMA node. With no prices, both are
// relative to the standard network.
func adviceChart(a *advise.Advice) (page.Chart, bool) {
	if !a.BreakEvenRatio.Known() {
		return page.Chart{}, false
	}
	chart := page.Chart{
		Name: "cost-against-price", Title: "Cost of a job against the price of an RDMA node", Note: "RDMA pays where its line is the lower. Bands are the ranges.",
		X: page.Axis{Label: "Price of an RDMA node-hour"}, Y: page.Axis{Label: "Cost per job", FromZero: true},
	}
	price, licence, perNodeSecond := a.Standard.Price, advise.Number(0), advise.Number(1.0/3600)
	axis, write := price, advise.Money
	if a.Licence.Known() {
		licence = a.Licence
	}
	switch {
	case !price.Known():
		price, axis, write, perNodeSecond = 1, 1, advise.Times, 1/(a.Standard.Seconds*advise.Number(a.Standard.Nodes))
		chart.X.Label, chart.Y.Label = "Price of an RDMA node (standard = 1)", "Cost per job (standard = 1)"
	case a.OnPremises != nil:
		axis, chart.X.Label = a.OnPremises.StandardPurchase, "Purchase price of an RDMA node"
	}
	least, most := min(1, a.BreakEvenRatioLow), max(a.BreakEvenRatio, min(a.BreakEvenRatioHigh, 2*a.BreakEvenRatio), 1.25)
	chart.Marks = []page.Mark{{Label: "break-even " + write(a.BreakEvenRatio*axis), At: float64(a.BreakEvenRatio * axis)}}
	if a.PriceRatio.Known() {
		least, most = min(least, a.PriceRatio), max(most, a.PriceRatio)
		chart.Marks = append(chart.Marks, page.Mark{Label: "your price " + write(a.PriceRatio*axis), At: float64(a.PriceRatio * axis)})
	}
	for _, o := range []advise.Option{a.Standard, a.RDMA} {
		line := page.Line{Label: "Standard, " + timeBasis(o)}
		if o.Role == advise.RDMA {
			line.Label = cmp.Or(o.StandIn, "RDMA") + ", " + timeBasis(o)
		}
		for _, ratio := range []advise.Number{max(0.9*least, 0), 1.1 * most} {
			rate := price + licence
			if o.Role == advise.RDMA {
				rate = ratio*price + licence
			}
			rate *= advise.Number(o.Nodes) * perNodeSecond
			line.Points = append(line.Points, page.Point{
				X: float64(ratio * axis), Y: float64(rate * o.Seconds), Low: float64(rate * o.SecondsLow), High: float64(rate * o.SecondsHigh),
			})
		}
		chart.Lines = append(chart.Lines, line)
	}
	return chart, true
}

func adviceTraffic(a *advise.Advice) page.Table {
	unit, inUnit := clock(a)
	table := page.Table{Caption: "What the curves give for the rank that sets the pace", Columns: []page.Column{
		{Heading: "Call"}, {Heading: "Count", Numeric: true}, {Heading: "Mean size (B)", Numeric: true},
		{Heading: "Standard (" + unit + ")", Numeric: true}, {Heading: "RDMA (" + unit + ")", Numeric: true}, {Heading: "Curve"},
	}}
	for _, t := range a.Traffic {
		curve := map[[2]bool]string{
			{false, false}: "measured", {true, true}: "modelled", {true, false}: "modelled on standard", {false, true}: "modelled on RDMA",
		}[[2]bool{t.Standard.Modelled, t.RDMA.Modelled}]
		table.Rows = append(table.Rows, []string{
			string(t.Op), wholeNumber(t.Count), wholeNumber(t.MeanBytes), inUnit(advise.Number(t.Standard.Seconds)), inUnit(advise.Number(t.RDMA.Seconds)), curve,
		})
	}
	return table
}

func adviceInputs(a *advise.Advice) page.Facts {
	var facts page.Facts
	for _, input := range a.Inputs {
		facts = append(facts, page.Fact{Name: input.Name, Value: "[" + string(input.Origin) + "] " + input.Value})
	}
	return facts
}

// AdviceRows is each way to run the job, for CSV.
func AdviceRows(a *advise.Advice) page.Table {
	var table page.Table
	for _, heading := range []string{"role", "network", "stand_in", "measured", "meets_deadline", "verdict"} {
		table.Columns = append(table.Columns, page.Column{Heading: heading})
	}
	for _, heading := range []string{"nodes", "ranks", "seconds", "seconds_low", "seconds_high", "cost_per_job", "cost_per_job_low", "cost_per_job_high"} {
		table.Columns = append(table.Columns, page.Column{Heading: heading, Numeric: true})
	}
	for _, o := range a.Options {
		row := []string{string(o.Role), o.Network, o.StandIn, strconv.FormatBool(o.Measured), string(o.MeetsDeadline), string(a.Verdict), nodesOf(o), strconv.Itoa(o.Ranks)}
		for _, n := range []advise.Number{o.Seconds, o.SecondsLow, o.SecondsHigh, o.Cost, o.CostLow, o.CostHigh} {
			row = append(row, known(n, func(n advise.Number) string { return strconv.FormatFloat(float64(n), 'g', 8, 64) }))
		}
		table.Rows = append(table.Rows, row)
	}
	return table
}
