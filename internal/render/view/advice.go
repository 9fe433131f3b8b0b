package view

import (
	"fmt"
	"strings"

	"github.com/mpibench/mpibench/internal/judge/advise"
	"github.com/mpibench/mpibench/internal/render/page"
	"github.com/mpibench/mpibench/results"
)

var adviceTones = map[advise.Verdict]page.Tone{
	advise.BuyRDMA: page.Good, advise.KeepStandard: page.Good, advise.Choose: page.Good, advise.MeasureFirst: page.Warn,
}

// Advice shows the verdict, what it rests on, and what weakens it.
func Advice(a *advise.Advice) page.Document {
	d := page.Document{Title: "Does RDMA pay for " + a.Workload + "?"}
	first, limits := adviceFindings(a.Findings)
	d.Add(adviceVerdict(a.Verdict, a.Summary))
	d.Add(first...)
	if a.RDMA.Seconds.Known() && a.Standard.Seconds.Known() {
		d.Add(page.Facts{{Name: "Standard", Value: a.Standard.Network}, {Name: "RDMA", Value: a.RDMA.Network}})
	}
	d.Add(page.Heading("Time and cost of a job"), adviceSides(a))
	if facts := adviceFacts(a); len(facts) > 0 {
		d.Add(facts)
	}
	if chart, ok := adviceChart(a); ok {
		d.Add(chart)
	}
	if len(a.Options) > 2 || a.DeadlineSeconds.Known() {
		d.Add(page.Heading("Each way to run it"), adviceOptions(a))
	}
	if len(a.NextSteps) > 0 {
		d.Add(page.Heading("To settle it"), page.Code(strings.Join(a.NextSteps, "\n")))
	}
	if len(a.Traffic) > 0 {
		d.Add(page.Heading("Traffic between nodes"), adviceTraffic(a))
	}
	d.Add(page.Heading("Inputs"), adviceInputs(a.Inputs), page.Heading("Limits"))
	d.Add(limits...)
	return d
}

func adviceVerdict(verdict advise.Verdict, summary string) page.Notice {
	return page.Notice{Tone: adviceTones[verdict], Label: strings.ToUpper(string(verdict)), Lines: []string{summary}}
}

// adviceFindings returns the findings that go with the verdict, and the page's limits, with more notes among them.
func adviceFindings(findings []results.Finding, more ...string) (first, limits []page.Block) {
	var qualifying, warnings []results.Finding
	var notes page.List
	for _, f := range findings {
		switch {
		case advise.QualifiesVerdict(f):
			qualifying = append(qualifying, f)
		case f.Severity == results.SeverityInfo:
			notes = append(notes, strings.TrimSpace(f.Message+" "+f.Advice))
		default:
			warnings = append(warnings, f)
		}
	}
	notes = append(append(notes, more...), "A range is a rule of thumb, not a confidence interval. "+
		"The model was checked on small runs over TCP links of different rates and against a few published figures, "+
		"and not on RDMA hardware. Start-up, queueing and storage are not costed.")
	return Findings(qualifying), append(Findings(warnings), notes)
}

func timeBasis(o advise.Option) string {
	switch {
	case o.Measured:
		return "measured"
	case o.Seconds.Known():
		return "predicted"
	}
	return "bounds only"
}

func adviceSides(a *advise.Advice) page.Table {
	unit, inUnit := timeUnit(a)
	table := page.Table{Columns: append(headed("One job"), figuresHeaded("Standard", "RDMA")...)}
	if a.RDMA.StandIn != "" {
		table.Columns[2].Heading = "RDMA stand-in"
	}
	row := func(name string, cell func(advise.Option) string) {
		if standard, rdma := cell(a.Standard), cell(a.RDMA); standard+rdma != "" {
			table.Rows = append(table.Rows, []string{name, standard, rdma})
		}
	}
	row("Nodes", nodesOf)
	row("Time is", timeBasis)
	row("Compute ("+unit+")", func(o advise.Option) string { return known(o.Compute, inUnit) })
	row("Transfer ("+unit+")", func(o advise.Option) string { return known(o.Transfer, inUnit) })
	row("Within nodes ("+unit+")", func(o advise.Option) string { return known(o.WithinNodes, inUnit) })
	row("Waiting ("+unit+")", func(o advise.Option) string {
		if o.WithinNodes.Known() {
			return inUnit(o.Waiting - o.WithinNodes)
		}
		return known(o.Waiting, inUnit)
	})
	row("Run time ("+unit+")", func(o advise.Option) string { return known(o.Seconds, inUnit) })
	row("Range of run time ("+unit+")", func(o advise.Option) string {
		return between(o.SecondsLow, o.SecondsHigh, inUnit)
	})
	row("Price per node-hour", func(o advise.Option) string { return known(o.Price, advise.Money) })
	row("Cost per job", func(o advise.Option) string { return known(o.Cost, advise.Money) })
	row("Range of cost", func(o advise.Option) string { return between(o.CostLow, o.CostHigh, advise.Money) })
	return table
}

func nodesOf(o advise.Option) string { return unlessZero(o.Nodes) }

func adviceFacts(a *advise.Advice) page.Facts {
	var facts page.Facts
	add := func(name, value, after string) {
		if value != "" {
			facts = append(facts, page.Fact{Name: name, Value: value + after})
		}
	}
	unit, inUnit := timeUnit(a)
	if a.Standard.Nodes == a.RDMA.Nodes {
		add("Speed-up on RDMA", ranged(a.Speedup, a.SpeedupLow, a.SpeedupHigh, advise.Times), "")
	}
	if a.NetworkSpeedup != a.Speedup && a.Speedup.Known() {
		add("From the network alone", known(a.NetworkSpeedup, advise.Times), ", with the same CPUs on both")
	}
	ceiling := known(a.CeilingSeconds, func(n advise.Number) string { return inUnit(n) + " " + unit })
	if a.CeilingSpeedup.Known() {
		ceiling = advise.Times(a.CeilingSpeedup) + ", or " + ceiling
	}
	against := ""
	if a.CeilingSpeedup.Known() && !a.Standard.Measured {
		against = ", against the longest standard time"
	}
	add("Ceiling", ceiling, ", if the network took no time"+against)
	price := func(of advise.Number) string {
		return ranged(a.BreakEvenRatio*of, a.BreakEvenRatioLow*of, a.BreakEvenRatioHigh*of, advise.Money)
	}
	add("Break-even ratio", ranged(a.BreakEvenRatio, a.BreakEvenRatioLow, a.BreakEvenRatioHigh, advise.Times),
		" the price of a standard node")
	p := a.OnPremises
	if p == nil {
		add("Break-even price", price(a.Standard.Price), " for an RDMA node-hour")
		return facts
	}
	add("Break-even price", price(p.StandardPurchase), " for an RDMA node with its share of switches and cables")
	if p.RDMAPurchase.Known() && a.BreakEvenRatio.Known() {
		add("Payback", payback(p), "")
	}
	return facts
}

func payback(p *advise.OnPremises) string {
	years := func(n advise.Number) string {
		if !n.Known() {
			return "never"
		}
		return fmt.Sprintf("%.1f years", n)
	}
	return fmt.Sprintf("%s (at best %s, at worst %s), in a lifetime of %g years",
		years(p.PaybackYears), years(p.PaybackYearsLow), years(p.PaybackYearsHigh), p.LifetimeYears)
}

func adviceOptions(a *advise.Advice) page.Table {
	unit, inUnit := timeUnit(a)
	isCheapest := func(o advise.Option) bool {
		c := a.Cheapest
		return c != nil && c.Role == o.Role && c.Nodes == o.Nodes && c.Cost == o.Cost
	}
	cost := rightColumn("Node-hours", func(o advise.Option) string { return known(o.NodeHours, advise.Money) })
	if a.Standard.Price.Known() {
		cost = rightColumn("Cost per job", func(o advise.Option) string {
			return ranged(o.Cost, o.CostLow, o.CostHigh, advise.Money)
		})
	}
	columns := []columnOf[advise.Option]{
		textColumn("Network", func(o advise.Option) string {
			if isCheapest(o) {
				return string(o.Role) + " (cheapest)"
			}
			return string(o.Role)
		}),
		rightColumn("Nodes", nodesOf),
		rightColumn("Run time ("+unit+")", func(o advise.Option) string {
			return ranged(o.Seconds, o.SecondsLow, o.SecondsHigh, inUnit)
		}),
		cost,
	}
	caption := ""
	if a.DeadlineSeconds.Known() {
		caption = fmt.Sprintf("The deadline is %s %s", inUnit(a.DeadlineSeconds), unit)
		inTime := textColumn("In time", func(o advise.Option) string { return string(o.MeetsDeadline) })
		columns = append(columns, inTime)
	}
	table := tabulate(caption, a.Options, columns...)
	table.Tones = tonesWhere(a.Options, isCheapest, page.Good)
	return table
}
