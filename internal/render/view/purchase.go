package view

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/mpibench/mpibench/internal/judge/advise"
	"github.com/mpibench/mpibench/internal/render/page"
)

// Purchase shows which option does the work for the least money, and what that rests on.
func Purchase(p *advise.Decision) page.Document {
	d := page.Document{Title: p.Name + ": which option costs least?"}
	first, limits := adviceFindings(p.Findings, "Two predicted options share the error in their compute time, "+
		"so one can be the cheaper for certain although their ranges overlap.",
		"Nodes are counted in fractions, and jobs are assumed to fill them. Nothing is discounted.")
	d.Add(adviceVerdict(p.Verdict, p.Summary))
	d.Add(first...)
	d.Add(page.Heading("Cost of the same work"), purchaseCosts(p))
	d.Add(page.Heading("Prices"), purchasePrices(p))
	d.Add(page.Heading("Each application"), purchaseApplications(p))
	if chart, ok := purchaseChart(p); ok {
		d.Add(chart)
	}
	if len(p.NextSteps) > 0 {
		d.Add(page.Heading("To settle it"), page.Code(strings.Join(p.NextSteps, "\n")))
	}
	d.Add(page.Heading("Inputs"), adviceInputs(p.Inputs), page.Heading("Limits"))
	d.Add(limits...)
	return d
}

func optionName(o advise.OfferCost) string { return o.Name }

func purchaseCosts(p *advise.Decision) page.Table {
	caption := fmt.Sprintf("The work is what %d nodes of %s do in %g years; costs include licences",
		p.Nodes, p.Options[0].Name, p.LifetimeYears)
	oneDecimal := func(n advise.Number) string { return fmt.Sprintf("%.1f", n) }
	table := tabulate(caption, p.Options,
		textColumn("Option", optionName),
		rightColumn("Speed-up", func(o advise.OfferCost) string { return known(o.Speedup, advise.Times) }),
		rightColumn("Nodes", func(o advise.OfferCost) string { return known(o.Nodes, oneDecimal) }),
		rightColumn("Cost", func(o advise.OfferCost) string { return known(o.Cost, advise.Money) }),
		rightColumn("Range", func(o advise.OfferCost) string { return between(o.CostLow, o.CostHigh, advise.Money) }),
		rightColumn(fmt.Sprintf("Cost of %d nodes", p.Nodes), func(o advise.OfferCost) string {
			return advise.Money(o.PoolCost)
		}),
	)
	table.Tones = tonesWhere(p.Options, func(o advise.OfferCost) bool { return o.Name == p.Choice }, page.Good)
	return table
}

func purchasePrices(p *advise.Decision) page.Table {
	price := func(n advise.Number) string {
		if n < 0 {
			return "none"
		}
		return advise.Money(n)
	}
	return tabulate("At its break-even price, an option costs as much as the cheapest of the others", p.Options,
		textColumn("Option", optionName),
		rightColumn("Fixed cost", func(o advise.OfferCost) string { return advise.Money(o.Fixed) }),
		rightColumn("Node price", func(o advise.OfferCost) string {
			return advise.Money(o.Price) + map[bool]string{true: " an hour"}[o.Rented]
		}),
		rightColumn("Break-even price", func(o advise.OfferCost) string {
			if o.BreakEvenHigh < 0 {
				return "none"
			}
			return ranged(o.BreakEven, o.BreakEvenLow, o.BreakEvenHigh, price)
		}),
		textColumn("Against", func(o advise.OfferCost) string {
			if !o.BreakEvenLow.Known() && !o.BreakEvenHigh.Known() {
				return ""
			}
			return o.Against
		}),
	)
}

func purchaseApplications(p *advise.Decision) page.Table {
	columns := []columnOf[advise.ApplicationCost]{
		textColumn("Application", func(a advise.ApplicationCost) string { return a.Name }),
		rightColumn("Share", func(a advise.ApplicationCost) string { return fmt.Sprintf("%.3g%%", 100*a.Share) }),
		rightColumn("Nodes", func(a advise.ApplicationCost) string { return unlessZero(a.Nodes) }),
	}
	for i, o := range p.Options[1:] {
		columns = append(columns, rightColumn(o.Name, func(a advise.ApplicationCost) string {
			on := a.Options[i+1]
			text := ranged(on.Speedup, on.SpeedupLow, on.SpeedupHigh, advise.Times)
			if text != "" && on.Measured && a.Options[0].Measured {
				text += ", measured"
			}
			return text
		}))
	}
	return tabulate("Speed-up against "+p.Options[0].Name+", for a job on so many nodes", p.Applications, columns...)
}

// purchaseChart plots each option's cost as the deciding application's share moves, and the others keep their ratios.
func purchaseChart(p *advise.Decision) (page.Chart, bool) {
	at := slices.IndexFunc(p.Applications, func(a advise.ApplicationCost) bool { return a.Name == p.Deciding })
	if at < 0 || len(p.Applications) < 2 {
		return page.Chart{}, false
	}
	app := p.Applications[at]
	chart := page.Chart{
		Name: "cost-against-share", Title: "Cost of the work against the share of " + app.Name,
		Note: "The lowest line is the cheapest option. Lines are estimates, without their ranges.",
		X:    page.Axis{Label: "Share of " + app.Name + " (%)"}, Y: page.Axis{Label: "Cost"},
		Marks: []page.Mark{{Label: fmt.Sprintf("your share %.3g%%", 100*app.Share), At: 100 * app.Share}},
	}
	for i, o := range p.Options {
		if own := float64(app.Options[i].Cost); o.Cost.Known() {
			chart.Lines = append(chart.Lines, page.Line{Label: o.Name, Points: []page.Point{
				{X: 0, Y: (float64(o.Cost) - own) / (1 - app.Share)}, {X: 100, Y: own / app.Share},
			}})
		}
	}
	return chart, true
}

// PurchaseRows is each option, for CSV.
func PurchaseRows(p *advise.Decision) page.Table {
	table := page.Table{Columns: headed(
		"option", "network", "verdict", "chosen", "rented", "price", "fixed_cost", "speedup", "nodes",
		"cost", "cost_low", "cost_high", "pool_cost", "break_even_price", "break_even_price_low", "break_even_price_high",
	)}
	for _, o := range p.Options {
		row := []string{
			o.Name, o.Network, string(p.Verdict), strconv.FormatBool(o.Name == p.Choice), strconv.FormatBool(o.Rented),
		}
		for _, n := range []advise.Number{
			o.Price, o.Fixed, o.Speedup, o.Nodes, o.Cost, o.CostLow, o.CostHigh, o.PoolCost,
			o.BreakEven, o.BreakEvenLow, o.BreakEvenHigh,
		} {
			row = append(row, known(n, inFull))
		}
		table.Rows = append(table.Rows, row)
	}
	return table
}
