package advise

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/mpibench/mpibench/internal/base/suggest"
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
	estimated := cheapest.Cost.Known() && next.Cost.Known()
	switch {
	case len(contenders) == 1:
		d.Verdict, d.Choice, d.NextSteps = Choose, cheapest.Name, []string{}
		d.Summary = cheapest.Name + " does the work for the least money."
		if estimated {
			d.Summary = fmt.Sprintf("%s does the work for %s, which is %s than %s.",
				cheapest.Name, Money(cheapest.Cost), change(cheapest.Cost, next.Cost), next.Name)
		}
	case slices.ContainsFunc(contenders, func(i int) bool { return !d.Options[i].Cost.Known() }):
		f, _ := firstWith(d.Findings, "ceiling-only")
		d.Reason, d.Summary = f.Code, "Cannot tell. "+f.Message
		return
	default:
		d.Reason, d.Leans = closeCall, cheapest.Name
		next = d.Options[contenders[1]]
		order[1] = contenders[1]
		d.Summary = fmt.Sprintf("Too close to call. It leans to %s, which would do the work for %s than %s.",
			cheapest.Name, change(cheapest.Cost, next.Cost), next.Name)
	}
	if estimated {
		d.nameDecider(order[0], order[1])
	}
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
	expectedNodes := func(offer int) float64 {
		return s.nodesFor(func(app int) float64 { return s.times[app][offer].estimate() })
	}
	o, nodes := s.Offers[i], expectedNodes(i)
	most, rivalLeast := s.worstNodes(i, rival)
	rivalMost, least := s.worstNodes(rival, i)
	return OfferCost{
		Name: o.Name, Network: o.Network.Name, Rented: o.Rented, Price: Number(o.Price), Fixed: Number(o.Fixed),
		Speedup: Number(expectedNodes(0) / nodes), Nodes: Number(nodes),
		Cost:          Number(s.cost(i, nodes)),
		CostLow:       Number(s.cost(i, s.nodesFor(func(app int) float64 { return s.times[app][i].low }))),
		CostHigh:      Number(s.cost(i, s.nodesFor(func(app int) float64 { return s.times[app][i].high }))),
		PoolCost:      Number(s.cost(i, float64(s.Nodes))),
		BreakEven:     s.breakEven(i, nodes, s.cost(rival, expectedNodes(rival))),
		BreakEvenLow:  s.breakEven(i, most, s.cost(rival, rivalLeast)),
		BreakEvenHigh: s.breakEven(i, least, s.cost(rival, rivalMost)),
		Against:       s.Offers[rival].Name,
	}
}

func (s *study) applicationCost(i int) ApplicationCost {
	app := s.Applications[i]
	cost := ApplicationCost{Name: app.Name, Share: app.Share, Nodes: app.Job.Nodes}
	for j, t := range s.times[i] {
		on := ApplicationOn{
			Option: s.Offers[j].Name, Measured: t.measured, Speedup: Number(s.times[i][0].estimate() / t.estimate()),
			SpeedupLow: 1, SpeedupHigh: 1, Cost: Number(app.Share * s.cost(j, float64(s.Nodes)*t.estimate())),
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
	case lead(decider) > whole:
		d.Summary += fmt.Sprintf(" %s decides it: for the rest of the work, %s is cheaper.",
			decider.Name, d.Options[next].Name)
	default:
		d.Summary += fmt.Sprintf(" %s gives %.0f%% of that lead.", decider.Name, 100*lead(decider)/whole)
	}
}

// nextSteps runs the application that leaves the most doubt between the first two contenders on each of them.
func (s *study) nextSteps(contenders []int) []string {
	if len(contenders) < 2 {
		return nil
	}
	a, b := contenders[0], contenders[1]
	widest, most := 0, math.Inf(-1)
	for i, app := range s.Applications {
		highA, lowB := s.worstFor(i, a, b)
		highB, lowA := s.worstFor(i, b, a)
		if width := app.Share * (highA - lowA + highB - lowB); width > most {
			widest, most = i, width
		}
	}
	app := s.Applications[widest]
	steps := []string{"# The widest range is that of " + oneLine(app.Name) + "."}
	var runs []string
	for _, i := range []int{a, b} {
		if t := s.times[widest][i]; t.measured && t.low == t.high {
			continue
		}
		name := oneLine(s.Offers[i].Name)
		folder := suggest.Tidy(oneLine(app.Name) + " on " + name)
		steps = append(steps, fmt.Sprintf("# On %d idle nodes of %s:", app.Job.Nodes, name), profileCommand(app.Job, folder))
		runs = append(runs, fmt.Sprintf("%q: %q", name, folder))
	}
	return append(steps, "# Add this to the application, and ask again:", "#   runs: {"+strings.Join(runs, ", ")+"}",
		s.askAgain())
}

// stepsFor profiles again the applications that a finding with the code may be about.
func (s *study) stepsFor(code string) (steps []string) {
	for _, app := range s.Applications {
		c := caveats(slices.Clone(app.Job.Caveats))
		if profiled := app.ProfiledOn.carried(app.Job); profiled != nil {
			c.ofCarrier(app.Job, profiled)
		}
		if f, found := firstWith(c, code); found {
			steps = append(steps, "# "+oneLine(app.Name+": "+f.Advice), profileCommand(app.Job, suggest.Tidy(app.Name+" again")))
		}
	}
	return append(steps, "# Put each new run's folder in the file, and ask again:", s.askAgain())
}

func (s *study) askAgain() string { return "mpibench advise --purchase " + shellescape.Quote(s.File) }

// oneLine keeps a user's text inside a shell comment.
func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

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
