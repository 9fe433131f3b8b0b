package advise

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/internal/read/workload"
)

// inputs lists all that the answer rests on.
func (q Question) inputs() []Input {
	var inputs []Input
	add := func(name string, origin workload.Origin, format string, args ...any) {
		inputs = append(inputs, Input{name, fmt.Sprintf(format, args...), origin})
	}
	for _, w := range q.Workloads {
		add("Workload", w.Origin, "%s", describe(w))
		if w.Local {
			add("Placement", workload.Assumed, "%s on %s; it ran on one host",
				units.Count(w.Ranks, "rank"), units.Count(w.Nodes, "node"))
		}
	}
	for _, w := range q.OnRDMA {
		add("Run on RDMA", w.Origin, "%s", describe(w))
	}
	if role, ran := q.ranOn(q.Workloads[0]); ran {
		origin := given(q.ProfiledOn != "")
		if q.ProfiledOn == "" && q.Workloads[0].Carrier != "" {
			origin = workload.Measured
		}
		add("Profiled on", origin, "%s", role.Title())
	}
	if slices.ContainsFunc(q.Workloads, func(w *workload.Workload) bool { return w.Unsized == "" }) {
		add("Standard network", q.Standard.Origin, "%s", q.Standard.describe())
		add("RDMA network", q.RDMA.Origin, "%s", q.RDMA.describe())
	}
	add("CPU speed", given(q.CPUSpeed != 0), "an RDMA node computes %s as fast as a standard one",
		Times(Number(cmp.Or(q.CPUSpeed, 1))))
	p := q.Prices
	unit := map[bool]string{false: "a node-hour", true: "a node"}[p.Purchase]
	if p.Standard > 0 {
		add("Standard price", workload.Supplied, "%s %s", Money(Number(p.Standard)), unit)
		if p.RDMA > 0 {
			add("RDMA price", workload.Supplied, "%s %s", Money(Number(p.RDMA)), unit)
		}
		add("Licence cost", given(p.Licence > 0), "%s a node-hour", Money(Number(p.Licence)))
	}
	if p.Purchase {
		inputs = append(inputs, p.lifetimeInputs()...)
	}
	if q.Deadline > 0 {
		add("Deadline", workload.Supplied, "%s", q.Deadline)
	}
	return inputs
}

func given(is bool) workload.Origin {
	return map[bool]workload.Origin{true: workload.Supplied, false: workload.Assumed}[is]
}

func (p Prices) lifetimeInputs() []Input {
	return []Input{
		{"Lifetime", fmt.Sprintf("%g years", p.years()), given(p.LifetimeYears > 0)},
		{"Utilisation", fmt.Sprintf("%.0f%%", 100*cmp.Or(p.Utilisation, defaultUtilisation)), given(p.Utilisation > 0)},
	}
}

func describe(w *workload.Workload) string {
	text := fmt.Sprintf("%s, %s", w.Name, units.Count(w.Ranks, "rank"))
	if w.Nodes > 0 && !w.Local {
		text += " on " + units.Count(w.Nodes, "node")
	}
	if w.Carrier != "" && w.Timed {
		text += " over " + carrierOf(w)
	}
	return text + ", from " + w.Source
}

// carrierOf names what a profile says carried its traffic.
func carrierOf(w *workload.Workload) string {
	text := strings.ToUpper(string(w.Carrier))
	if w.LineMbit > 0 {
		text += " at " + units.BitRate(float64(w.LineMbit))
	}
	return text
}

func (n *Network) describe() string {
	text := n.Name
	if n.medium != unknownMedium && n.Origin != workload.Assumed {
		text += " (" + string(n.medium) + ")"
	}
	text += fmt.Sprintf(": %s us", units.Number(n.loneTime(0, expected)*1e6))
	if rate := n.flowRate(); rate > 0 {
		text += fmt.Sprintf(", %s MB/s", units.Number(rate/1e6))
	}
	if n.Origin != workload.Measured {
		text += ". Source: " + n.Source
	}
	return text
}

// traffic times each kind of traffic of the rank that is slowest on the standard network.
func (q Question) traffic(w *workload.Workload) []TrafficCost {
	costs := []TrafficCost{}
	if w.Unsized != "" {
		return costs
	}
	standard, rdma := newModel(w, q.Standard), newModel(w, q.RDMA)
	rank := slowestRank(w, 1, expected, standard.inFull).rank
	costs = append(costs, TrafficCost{Op: workload.Send})
	costs[0].Standard.Seconds, costs[0].RDMA.Seconds = standard.messages(rank, expected), rdma.messages(rank, expected)
	for _, t := range rank.Sent {
		i := slices.IndexFunc(costs, func(c TrafficCost) bool { return c.Op == t.Op })
		if i < 0 {
			i, costs = len(costs), append(costs, TrafficCost{Op: t.Op})
		}
		c, count := &costs[i], t.Count*standard.offNode(t, expected)
		if t.Op != workload.Send {
			onStandard := standard.collective(t, expected)
			c.Standard.add(onStandard)
			c.RDMA.add(rdma.collective(t, expected))
			if onStandard.seconds > 0 { // it crosses nodes
				count = t.Count
			}
		}
		if count > 0 {
			c.MeanBytes, c.Count = (c.MeanBytes*c.Count+t.Bytes*count)/(c.Count+count), c.Count+count
		}
	}
	costs = slices.DeleteFunc(costs, func(c TrafficCost) bool { return c.Standard.Seconds == 0 })
	slowestFirst := func(a, b TrafficCost) int { return cmp.Compare(b.Standard.Seconds, a.Standard.Seconds) }
	slices.SortStableFunc(costs, slowestFirst)
	return costs
}

func (c *CurveCost) add(cost collectiveCost) {
	c.Seconds, c.Modelled = c.Seconds+cost.seconds, c.Modelled || cost.modelled
}
