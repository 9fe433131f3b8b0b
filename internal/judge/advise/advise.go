// Package advise predicts a workload's run time and cost on a standard network and on RDMA,
// and says which to pay for. It reads no file and measures nothing.
package advise

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/mpibench/mpibench/internal/base/version"
	"github.com/mpibench/mpibench/internal/read/workload"
	"github.com/mpibench/mpibench/results"
)

// Question is all that the answer depends on.
type Question struct {
	// Workloads are one job at one or more sizes, each of them placed on its nodes.
	Workloads []*workload.Workload
	// Counts is the same job on more ranks, to which the one workload is projected. It may be nil.
	Counts *workload.Workload
	// ProfiledOn is where they ran. Left empty, it is the standard network unless a profile shows otherwise.
	ProfiledOn Role
	// OnRDMA are runs on RDMA, which replace the prediction for the workload of the same size.
	OnRDMA         []*workload.Workload
	Standard, RDMA *Network
	Prices         Prices
	// CPUSpeed is how fast an RDMA node computes, against a standard one. Zero assumes that they are alike.
	CPUSpeed float64
	Deadline time.Duration
}

func (q Question) network(role Role) *Network {
	return map[Role]*Network{Standard: q.Standard, RDMA: q.RDMA}[role]
}

// ranOn returns the network that a workload's times were seen on, or false if it was neither.
func (q Question) ranOn(w *workload.Workload) (Role, bool) {
	role := cmp.Or(q.ProfiledOn, Standard)
	if q.ProfiledOn == "" && len(q.OnRDMA) == 0 && w.Carrier == results.PathRDMA && q.Standard.medium != rdmaMedium {
		role = RDMA
	}
	return role, q.network(role).carried(w) != nil
}

func (q Question) runOnRDMA(w *workload.Workload) (*workload.Workload, bool) {
	i := slices.IndexFunc(q.OnRDMA, func(run *workload.Workload) bool { return sameSize(run, w) })
	if i < 0 {
		return nil, false
	}
	return q.OnRDMA[i], true
}

func sameSize(a, b *workload.Workload) bool { return a.Ranks == b.Ranks && a.Nodes == b.Nodes }

func (q Question) validate() error {
	if q.Standard.Name == q.RDMA.Name && slices.Equal(q.Standard.pingPong, q.RDMA.pingPong) {
		return fmt.Errorf("both networks are %s; give --standard and --rdma different results, "+
			"or pick paths with --standard-path and --rdma-path", q.RDMA.Name)
	}
	if len(q.OnRDMA) > 0 && q.ProfiledOn == RDMA {
		return errors.New("with --rdma-profile, --profile is the run on the standard network; leave out --profiled-on")
	}
	if q.Counts != nil && len(q.Workloads)+len(q.OnRDMA) > 1 {
		return errors.New("--counts takes its times from one --profile; give only the largest, and no --rdma-profile")
	}
	for _, run := range q.OnRDMA {
		if err := q.validateRunOnRDMA(run); err != nil {
			return err
		}
	}
	for _, w := range q.Workloads {
		if w.Nodes == 0 && len(q.Workloads) > 1 {
			return fmt.Errorf("%s does not say on how many nodes it ran, so it cannot be compared with the others", w.Source)
		}
	}
	return q.Prices.validate()
}

func (q Question) validateRunOnRDMA(run *workload.Workload) error {
	switch {
	case run.Local || run.Nodes == 1:
		return fmt.Errorf("--rdma-profile %s ran on one host, so none of its traffic crossed RDMA; "+
			"profile it on two or more RDMA nodes", run.Source)
	case !run.Timed || !slices.ContainsFunc(q.Workloads, func(w *workload.Workload) bool { return sameSize(run, w) }):
		return fmt.Errorf("--rdma-profile %s must be a real run with the ranks and nodes of a --profile", run.Source)
	case slices.ContainsFunc(q.Workloads, func(w *workload.Workload) bool { return w.Source == run.Source }):
		return fmt.Errorf("%s is both --profile and --rdma-profile; give a run on each network", run.Source)
	}
	return nil
}

// Answer decides the question.
func (q Question) Answer() (*Advice, error) {
	if err := q.validate(); err != nil {
		return nil, err
	}
	if q.Counts != nil {
		w := q.Workloads[0]
		from, _ := q.ranOn(w)
		job, err := project(w, q.Counts, q.network(from).carried(w))
		if err != nil {
			return nil, err
		}
		q.Workloads = []*workload.Workload{job}
	}
	findings, err := q.findings()
	if err != nil {
		return nil, err
	}
	a := &Advice{
		FormatVersion: 1, Kind: "advice", Complete: true, Tool: version.Tool(), Workload: q.Workloads[0].Name,
		DeadlineSeconds: ifGiven(q.Deadline.Seconds()), Licence: ifGiven(q.Prices.Licence), Findings: findings,
	}
	byNodes := func(a, b *workload.Workload) int { return cmp.Compare(a.Nodes, b.Nodes) }
	for _, w := range slices.SortedStableFunc(slices.Values(q.Workloads), byNodes) {
		a.Options = append(a.Options, q.option(w, Standard), q.option(w, RDMA))
	}
	a.Standard, a.RDMA = a.choose(Standard), a.choose(RDMA)
	q.compare(a)
	a.Verdict, a.Cheapest = a.decide()
	a.conclude(q.Workloads)
	a.NextSteps = q.nextSteps(a)
	a.Traffic, a.Inputs = q.traffic(a.Standard.workload), q.inputs()
	return a, nil
}

// slowdown is how many times as long a workload's compute takes on the nodes of a role.
func (q Question) slowdown(w *workload.Workload, role Role) float64 {
	from, _ := q.ranOn(w)
	speed := map[Role]float64{Standard: 1, RDMA: cmp.Or(q.CPUSpeed, 1)}
	return speed[from] / speed[role]
}

func (q Question) timing(w *workload.Workload, role Role) timing {
	if run, ok := q.runOnRDMA(w); ok && role == RDMA {
		return timeOn(run, q.RDMA, q.RDMA, 1)
	}
	from, _ := q.ranOn(w)
	t := timeOn(w, q.network(from).carried(w), q.network(role), q.slowdown(w, role))
	if t.measured && role == Standard && len(q.OnRDMA) == 0 && q.RDMA.noSlowerThan(q.Standard) {
		t.low = t.high // crowding can only hide a gain, which the prediction's best case allows for
	}
	return t
}

func (q Question) option(w *workload.Workload, role Role) Option {
	t, network := q.timing(w, role), q.network(role)
	o := Option{
		Role: role, Network: network.Name, Nodes: w.Nodes, Ranks: w.Ranks, Measured: t.measured, workload: w,
		Seconds: Number(t.estimate()), SecondsLow: Number(t.low), SecondsHigh: Number(t.high),
		Compute: Number(t.compute), Transfer: Number(t.transfer), Waiting: Number(t.within + t.waiting),
		WithinNodes: ifGiven(t.within), Price: Number(q.Prices.hourly(role)),
	}
	// With a real run on both networks, a reference only helps to split the time.
	if run, both := q.runOnRDMA(w); both && t.measured && network.Origin == workload.Assumed {
		o.Network = "the network of " + map[Role]string{Standard: w.Source, RDMA: run.Source}[role]
	}
	if network.medium.standsIn(role) {
		o.StandIn = string(network.medium)
	}
	nodeHours := ifGiven(float64(w.Nodes)) / 3600
	rate := nodeHours * (o.Price + Number(q.Prices.Licence))
	o.NodeHours, o.Cost, o.CostLow, o.CostHigh = o.Seconds*nodeHours, o.Seconds*rate, o.SecondsLow*rate, o.SecondsHigh*rate
	switch deadline := q.Deadline.Seconds(); {
	case deadline == 0:
	case t.high <= deadline:
		o.MeetsDeadline = Yes
	case t.low <= deadline:
		o.MeetsDeadline = Maybe
	default:
		o.MeetsDeadline = No
	}
	return o
}

// compare fills in what follows from the two chosen options.
func (q Question) compare(a *Advice) {
	s, r, w := a.Standard, a.RDMA, a.Standard.workload
	a.Speedup, a.SpeedupLow, a.SpeedupHigh = s.Seconds/r.Seconds, s.SecondsLow/r.SecondsHigh, s.SecondsHigh/r.SecondsLow
	a.CeilingSeconds = min(Number(leastCompute(r.workload, q.slowdown(r.workload, RDMA))), r.SecondsLow)
	a.CeilingSpeedup, a.NetworkSpeedup = s.SecondsHigh/a.CeilingSeconds, a.Speedup
	if q.CPUSpeed != 0 {
		alike := q
		alike.CPUSpeed, alike.OnRDMA = 0, nil
		a.NetworkSpeedup = alike.option(w, Standard).Seconds / alike.option(w, RDMA).Seconds
	}

	nodes := float64(max(s.Nodes, 1)) / float64(max(r.Nodes, 1))
	if s.MeetsDeadline == No || r.MeetsDeadline == No {
		nodes = math.NaN() // no price makes up for a missed deadline
	}
	gain := span{nodes * float64(a.SpeedupHigh), nodes * float64(a.Speedup), nodes * float64(a.SpeedupLow)}
	p := q.Prices
	a.BreakEvenRatio = p.breakEven(gain[expected])
	a.BreakEvenRatioLow, a.BreakEvenRatioHigh = p.breakEven(gain[worst]), p.breakEven(gain[best])
	a.PriceRatio, a.BreakEvenPrice = r.Price/s.Price, a.BreakEvenRatio*s.Price
	if p.Purchase {
		a.OnPremises = &OnPremises{
			StandardPurchase: Number(p.Standard), RDMAPurchase: ifGiven(p.RDMA), LifetimeYears: Number(p.years()),
			BreakEvenPurchase: a.BreakEvenRatio * Number(p.Standard),
			BreakEvenOutlay:   (a.BreakEvenRatio - 1) * Number(p.Standard),
			PaybackYears:      Number(p.payback(gain[expected])),
			PaybackYearsLow:   Number(p.payback(gain[best])), PaybackYearsHigh: Number(p.payback(gain[worst])),
		}
	}
}
