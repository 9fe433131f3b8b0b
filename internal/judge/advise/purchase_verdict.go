package advise

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/mpibench/mpibench/internal/read/workload"
)

// decide fills in the costs and the verdict. An offer is chosen only if its worst case beats every other's best.
func (s *study) decide(d *Decision) {
	order := s.cheapestFirst()
	for i := range s.Offers {
		rival := order[0]
		if rival == i {
			rival = order[1]
		}
		d.Options = append(d.Options, s.offerCost(i, rival))
	}
	var jobs []*workload.Workload
	for i, app := range s.Applications {
		d.Applications, jobs = append(d.Applications, s.applicationCost(i)), append(jobs, app.Job)
	}
	// The contenders are the offers that no other surely beats. A tie goes to the earlier one.
	var contenders []int
	for place, b := range order {
		if !slices.ContainsFunc(order[:place], func(a int) bool { return s.surelyCheaper(a, b) }) {
			contenders = append(contenders, b)
		}
	}
	cheapest, next := d.Options[order[0]], d.Options[order[1]]
	d.Verdict, d.NextSteps = MeasureFirst, s.nextSteps(contenders)
	if f, doubted := doubt(d.Findings, jobs, len(contenders) == 1); doubted {
		d.Reason, d.Summary, d.NextSteps = f.Code, "Cannot tell. "+f.Message, s.stepsFor(f.Code)
		d.forgetEstimates()
		return
	}
	s.noteSpareNodes(d)
	estimated := cheapest.Cost.Known() && next.Cost.Known()
	switch {
	case len(contenders) == 1:
		d.Verdict, d.Choice, d.NextSteps = Choose, cheapest.Name, []string{}
		d.Summary = cheapest.Name + " does the work for the least money."
		if tied(cheapest, next) {
			d.Summary = fmt.Sprintf("%s does the work for %s, and so does %s.", cheapest.Name, Money(cheapest.Cost), next.Name)
		} else if estimated {
			d.Summary = fmt.Sprintf("%s does the work for %s, which is %s than %s.",
				cheapest.Name, Money(cheapest.Cost), change(cheapest.Cost, next.Cost), next.Name)
		}
	case slices.ContainsFunc(contenders, func(i int) bool { return !d.Options[i].Cost.Known() }):
		f, _ := firstWith(d.Findings, "ceiling-only")
		d.Reason, d.Summary = f.Code, "Cannot tell. "+f.Message
		return
	default:
		order[1] = contenders[1]
		d.lean(cheapest, d.Options[order[1]])
	}
	// Spare nodes cost the same whatever runs, so no application's part of a lead can be told.
	_, spare := firstWith(d.Findings, spareNodesCode)
	if estimated && !spare && !tied(cheapest, d.Options[order[1]]) {
		d.nameDecider(order[0], order[1])
	}
	if d.Reason == closeCall && len(s.Applications) > 1 {
		d.Summary += " " + s.Applications[s.widestRange(order[0], order[1])].Name + " is the least certain, so measure that."
	}
}

// tied reports whether two options cost the same but for rounding.
func tied(a, b OfferCost) bool { return math.Abs(float64(a.Cost/b.Cost)-1) < 1e-9 }

// lean words a close call.
func (d *Decision) lean(cheapest, next OfferCost) {
	d.Reason = closeCall
	if tied(cheapest, next) {
		d.Summary = fmt.Sprintf("Too close to call. %s and %s would do the work for the same money.",
			cheapest.Name, next.Name)
		return
	}
	d.Leans = cheapest.Name
	d.Summary = fmt.Sprintf("Too close to call. It leans to %s, which would do the work for %s than %s.",
		cheapest.Name, change(cheapest.Cost, next.Cost), next.Name)
}

func (s *study) cheapestFirst() []int {
	order, costs := make([]int, len(s.Offers)), make([]float64, len(s.Offers))
	for i := range order {
		order[i], costs[i] = i, s.cost(i, s.nodesFor(func(app int) float64 { return s.times[app][i].likely() }))
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(costs[a], costs[b]) })
	return order
}

func (s *study) offerCost(i, rival int) OfferCost {
	o, nodes := s.Offers[i], s.expectedNodes(i)
	most, rivalLeast := s.worstNodes(i, rival)
	rivalMost, least := s.worstNodes(rival, i)
	return OfferCost{
		Name: o.Name, Network: o.Network.Name, Rented: o.Rented, Price: Number(o.Price), Fixed: Number(o.Fixed),
		Speedup: Number(s.expectedNodes(0) / nodes), Nodes: Number(nodes + s.spareNodes(i, nodes)),
		Cost:          Number(s.cost(i, nodes)),
		CostLow:       Number(s.cost(i, s.nodesFor(func(app int) float64 { return s.times[app][i].low }))),
		CostHigh:      Number(s.cost(i, s.nodesFor(func(app int) float64 { return s.times[app][i].high }))),
		PoolCost:      Number(s.cost(i, float64(s.Nodes))),
		BreakEven:     s.breakEven(i, nodes, s.cost(rival, s.expectedNodes(rival))),
		BreakEvenLow:  s.breakEven(i, most, s.cost(rival, rivalLeast)),
		BreakEvenHigh: s.breakEven(i, least, s.cost(rival, rivalMost)),
		Against:       s.Offers[rival].Name,
	}
}

func (s *study) applicationCost(i int) ApplicationCost {
	app := s.Applications[i]
	cost := ApplicationCost{Name: app.Name, Share: app.Share, Nodes: app.Job.Nodes}
	for j, t := range s.times[i] {
		o := s.Offers[j]
		shared := o.Fixed + s.spareNodes(j, s.expectedNodes(j))*o.Price
		own := float64(s.Nodes) * t.estimate() * s.nodeCost(o, o.Price)
		on := ApplicationOn{
			Option: o.Name, Measured: t.measured, Speedup: Number(s.times[i][0].estimate() / t.estimate()),
			SpeedupLow: 1, SpeedupHigh: 1, Cost: Number(app.Share * (own + shared)),
		}
		if j > 0 {
			longest, firstShortest := s.worstFor(i, j, 0)
			firstLongest, shortest := s.worstFor(i, 0, j)
			on.SpeedupLow, on.SpeedupHigh = Number(firstShortest/longest), Number(firstLongest/shortest)
		}
		cost.Options = append(cost.Options, on)
	}
	return cost
}

// forgetEstimates leaves only the figures that do not rest on any run time.
func (d *Decision) forgetEstimates() {
	for i := range d.Options {
		o := &d.Options[i]
		o.Speedup, o.Nodes, o.Cost, o.CostLow, o.CostHigh = unknown, unknown, unknown, unknown, unknown
		o.BreakEven, o.BreakEvenLow, o.BreakEvenHigh = unknown, unknown, unknown
		for _, app := range d.Applications {
			on := &app.Options[i]
			on.Speedup, on.SpeedupLow, on.SpeedupHigh, on.Cost = unknown, unknown, unknown, unknown
		}
	}
}

// nameDecider finds the application that gives the cheapest option most of its lead over the next.
func (d *Decision) nameDecider(cheapest, next int) {
	lead := func(app ApplicationCost) Number { return app.Options[next].Cost - app.Options[cheapest].Cost }
	decider := slices.MaxFunc(d.Applications, func(a, b ApplicationCost) int { return cmp.Compare(lead(a), lead(b)) })
	d.Deciding = decider.Name
	switch whole := d.Options[next].Cost - d.Options[cheapest].Cost; {
	case len(d.Applications) == 1 || whole <= 0:
	case lead(decider) > whole && d.Reason == closeCall:
		d.Summary += fmt.Sprintf(" That lean comes from %s: for the rest of the work, %s is cheaper.",
			decider.Name, d.Options[next].Name)
	case lead(decider) > whole:
		d.Summary += fmt.Sprintf(" %s decides it: for the rest of the work, %s is cheaper.",
			decider.Name, d.Options[next].Name)
	default:
		d.Summary += fmt.Sprintf(" %s gives %.0f%% of that lead.", decider.Name, 100*lead(decider)/whole)
	}
}

func (s *study) inputs() (inputs []Input) {
	for _, app := range s.Applications {
		text := describe(app.Job)
		if profiled := app.ProfiledOn.carried(app.Job); profiled != nil {
			text += "; taken to have run on " + profiled.Name
		}
		inputs = append(inputs, Input{app.Name, text, app.Job.Origin})
		for _, o := range s.Offers {
			if run, ok := app.Runs[o.Name]; ok {
				inputs = append(inputs, Input{app.Name + " on " + o.Name, describe(run), run.Origin})
			}
		}
	}
	for _, o := range s.Offers {
		inputs = append(inputs, Input{o.Name, o.Network.describe(), o.Network.Origin})
		if o.CPUSpeed != 0 {
			text := "a node of " + o.Name + " computes " + Times(Number(o.CPUSpeed)) + " as fast as the profiled ones"
			inputs = append(inputs, Input{"CPU speed", text, workload.Supplied})
		}
	}
	licence := Input{"Licence cost", Money(Number(s.Terms.Licence)) + " a node-hour", given(s.Terms.Licence > 0)}
	return append(append(inputs, licence), s.Terms.lifetimeInputs()...)
}
