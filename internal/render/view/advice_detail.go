package view

import (
	"cmp"
	"slices"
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
		Name: "cost-against-price", Title: "Cost of a job against the price of an RDMA node",
		Note: "RDMA pays where its line is the lower. Bands are the ranges.",
		X:    page.Axis{Label: "Price of an RDMA node-hour"}, Y: page.Axis{Label: "Cost per job", FromZero: true},
	}
	price, licence, perNodeSecond := a.Standard.Price, advise.Number(0), advise.Number(1.0/3600)
	axisScale, write := price, advise.Money
	if a.Licence.Known() {
		licence = a.Licence
	}
	switch {
	case !price.Known():
		price, axisScale, write = 1, 1, advise.Times
		perNodeSecond = 1 / (a.Standard.Seconds * advise.Number(a.Standard.Nodes))
		chart.X.Label, chart.Y.Label = "Price of an RDMA node (standard = 1)", "Cost per job (standard = 1)"
	case a.OnPremises != nil:
		axisScale = a.OnPremises.StandardPurchase
		chart.X.Label = "Purchase price of an RDMA node"
	}
	least := min(1, a.BreakEvenRatioLow)
	most := max(a.BreakEvenRatio, min(a.BreakEvenRatioHigh, 2*a.BreakEvenRatio), 1.25)
	mark := func(name string, ratio advise.Number) {
		at := ratio * axisScale
		chart.Marks = append(chart.Marks, page.Mark{Label: name + " " + write(at), At: float64(at)})
	}
	mark("break-even", a.BreakEvenRatio)
	if a.PriceRatio.Known() {
		least, most = min(least, a.PriceRatio), max(most, a.PriceRatio)
		mark("your price", a.PriceRatio)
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
				X: float64(ratio * axisScale), Y: float64(rate * o.Seconds),
				Low: float64(rate * o.SecondsLow), High: float64(rate * o.SecondsHigh),
			})
		}
		chart.Lines = append(chart.Lines, line)
	}
	return chart, true
}

func adviceTraffic(a *advise.Advice) page.Table {
	unit, inUnit := timeUnit(a)
	table := page.Table{Caption: "What the curves give for the rank that sets the pace", Columns: slices.Concat(
		headed("Call"),
		figuresHeaded("Count", "Mean size (B)", "Standard ("+unit+")", "RDMA ("+unit+")"),
		headed("Curve"),
	)}
	for _, t := range a.Traffic {
		curve := "measured"
		switch {
		case t.Standard.Modelled && t.RDMA.Modelled:
			curve = "modelled"
		case t.Standard.Modelled:
			curve = "modelled on standard"
		case t.RDMA.Modelled:
			curve = "modelled on RDMA"
		}
		table.Rows = append(table.Rows, []string{
			string(t.Op), wholeNumber(t.Count), wholeNumber(t.MeanBytes),
			inUnit(advise.Number(t.Standard.Seconds)), inUnit(advise.Number(t.RDMA.Seconds)), curve,
		})
	}
	return table
}

func adviceInputs(inputs []advise.Input) page.Facts {
	var facts page.Facts
	for _, input := range inputs {
		facts = append(facts, page.Fact{Name: input.Name, Value: "[" + string(input.Origin) + "] " + input.Value})
	}
	return facts
}

// AdviceRows is each way to run the job, for CSV.
func AdviceRows(a *advise.Advice) page.Table {
	table := page.Table{Columns: headed(
		"role", "network", "stand_in", "measured", "meets_deadline", "verdict", "nodes", "ranks",
		"seconds", "seconds_low", "seconds_high", "cost_per_job", "cost_per_job_low", "cost_per_job_high",
	)}
	for _, o := range a.Options {
		row := []string{
			string(o.Role), o.Network, o.StandIn, strconv.FormatBool(o.Measured), string(o.MeetsDeadline),
			string(a.Verdict), nodesOf(o), strconv.Itoa(o.Ranks),
		}
		for _, n := range []advise.Number{o.Seconds, o.SecondsLow, o.SecondsHigh, o.Cost, o.CostLow, o.CostHigh} {
			row = append(row, known(n, inFull))
		}
		table.Rows = append(table.Rows, row)
	}
	return table
}
