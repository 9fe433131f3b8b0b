package advise

import (
	"cmp"
	"fmt"
	"math"

	"github.com/mpibench/mpibench/internal/base/version"
	"github.com/mpibench/mpibench/internal/read/workload"
)

// Purchase asks which of several offers does a mix of applications for the least money.
type Purchase struct {
	Name string
	// File is where it was read from, for the commands that ask again.
	File string
	// Nodes is the size of the pool on the first offer. What that pool does in its lifetime is the work to be done.
	Nodes int
	// Terms holds the lifetime, the utilisation and the licences.
	Terms        Prices
	Offers       []Offer
	Applications []Application
}

// Offer is one kind of node on one network.
type Offer struct {
	Name    string
	Network *Network
	// Price is that of one node: for an hour if Rented is set, and otherwise to buy. Fixed is paid once.
	Price, Fixed float64
	Rented       bool
	// CPUSpeed is how fast a node computes, against those that were profiled. Zero assumes that they are alike.
	CPUSpeed float64
}

// Application is one part of the work.
type Application struct {
	Name string
	// Share is its part of the first offer's node-hours. The shares add up to 1.
	Share float64
	// Job is placed on its nodes, and Counts, if not nil, is the same job on more ranks.
	Job, Counts *workload.Workload
	// Nodes is how many the job is to run on, or zero for as many as it has.
	Nodes int
	// ProfiledOn is the network of an offer, or another.
	ProfiledOn *Network
	// Runs are real runs of the job, by the name of their offer.
	Runs map[string]*workload.Workload
}

// study is a purchase with the times of its applications.
type study struct {
	Purchase
	// times are by application and then by offer, as multiples of the application's time on the first offer.
	times   [][]timing
	caveats caveats
}

// Answer decides the purchase, which must have two offers and an application at least.
func (p Purchase) Answer() (*Decision, error) {
	s := study{Purchase: p, caveats: caveats{}}
	s.Terms.Purchase, s.Applications = true, nil
	for _, offer := range p.Offers {
		if offer.Network.medium.standsIn(Standard) {
			s.caveats.ofNetwork(offer.Network, Standard)
		}
		s.caveats.ofCurves(offer.Network)
	}
	for _, app := range p.Applications {
		if err := s.add(app); err != nil {
			return nil, fmt.Errorf("%s: %s: %w", p.File, app.Name, err)
		}
	}
	if _, modelled := firstWith(s.caveats, "collectives-modelled"); modelled { // once, not for every pairing
		s.caveats = withoutCode(s.caveats, "collectives-modelled")
		s.caveats.note("collectives-modelled",
			"Collectives that were not measured at a job's ranks and sizes are modelled from the point-to-point curves.", "")
	}
	d := &Decision{
		FormatVersion: 1, Kind: "purchase", Complete: true, Tool: version.Tool(), Name: p.Name, Nodes: p.Nodes,
		LifetimeYears: s.Terms.years(), Findings: s.caveats.distinct(), Inputs: s.inputs(),
	}
	s.decide(d)
	return d, nil
}

// add times an application on every offer.
func (s *study) add(app Application) (err error) {
	if app.Counts != nil {
		if app.Job, err = project(app.Job, app.Counts, app.ProfiledOn.carried(app.Job)); err != nil {
			return err
		}
	}
	if _, far := firstWith(app.Job.Caveats, "too-far"); !far && app.Nodes != 0 && app.Nodes != app.Job.Nodes {
		app.Job = tooFar(app.Job, app.Job.Nodes, app.Nodes)
	}
	w, profiled := app.Job, app.ProfiledOn.carried(app.Job)
	if nodes := app.jobNodes(); nodes > s.Nodes {
		return fmt.Errorf("its job takes %d nodes, and the pool has %d", nodes, s.Nodes)
	}
	s.caveats.ofSource(w)
	if profiled != nil {
		s.caveats.ofCarrier(w, profiled)
		s.caveats.ofCurves(profiled)
	}
	if profiled != nil && w.Unsized == "" {
		m := newModel(w, profiled)
		s.caveats.ofRun(m, "profiled-on")
		if err := s.caveats.ofModel(m); err != nil {
			return err
		}
	}
	times := make([]timing, len(s.Offers))
	for i, offer := range s.Offers {
		if times[i], err = s.time(app, offer); err != nil {
			return err
		}
	}
	unit := times[0].likely()
	if unit <= 0 {
		unit = w.Wall().Seconds()
	}
	for i := range times {
		times[i] = times[i].over(unit)
	}
	s.Applications, s.times = append(s.Applications, app), append(s.times, times)
	return nil
}

func (s *study) time(app Application, offer Offer) (timing, error) {
	w := app.Job
	if run, ok := app.Runs[offer.Name]; ok {
		if !run.Timed || run.Local || run.Nodes == 1 || !sameSize(run, w) {
			return timing{}, fmt.Errorf("%s must be a real run of %d ranks on %d nodes, as the job is",
				run.Source, w.Ranks, w.Nodes)
		}
		s.caveats = append(s.caveats, run.Caveats...)
		s.caveats.ofCarrier(run, offer.Network)
		s.caveats.ofSingleRuns()
		return timeOn(run, offer.Network, offer.Network, 1), nil
	}
	if w.Unsized == "" {
		if err := s.caveats.ofModel(newModel(w, offer.Network)); err != nil {
			return timing{}, err
		}
	}
	target, speed := offer.Network, cmp.Or(offer.CPUSpeed, 1)
	if speed != 1 { // other nodes than the profiled ones, even if on their network
		other := *target
		target = &other
	}
	return timeOn(w, app.ProfiledOn.carried(w), target, 1/speed), nil
}

// likely is the estimate, or the best case where there is none.
func (t timing) likely() float64 {
	if math.IsNaN(t.estimate()) {
		return t.low
	}
	return t.estimate()
}

// over divides every time by the unit.
func (t timing) over(unit float64) timing {
	for _, v := range []*float64{
		&t.compute, &t.within, &t.transfer, &t.waiting, &t.low, &t.high, &t.leastTransfer, &t.mostTransfer,
	} {
		*v /= unit
	}
	return t
}

// nodeCost is what one node costs in its lifetime at a price, with its licences.
func (s *study) nodeCost(offer Offer, price float64) float64 {
	if offer.Rented {
		return (price + s.Terms.Licence) * s.Terms.hours()
	}
	return price + s.Terms.Licence*s.Terms.hours()
}

// cost is that of so many nodes' work on an offer. Spare nodes are bought, but use no licences.
func (s *study) cost(offer int, nodes float64) float64 {
	o := s.Offers[offer]
	return nodes*s.nodeCost(o, o.Price) + s.spareNodes(offer, nodes)*o.Price + o.Fixed
}

// nodesFor is how many nodes do the work, where each application takes the given multiple of its first time.
func (s *study) nodesFor(time func(app int) float64) (nodes float64) {
	for i, app := range s.Applications {
		nodes += float64(s.Nodes) * app.Share * time(i)
	}
	return nodes
}

// worstFor returns an application's times on offers a and b, in the case that is worst for a. Two predictions
// share their compute and their waiting, so only their transfer times are taken to err in opposite ways.
func (s *study) worstFor(app, a, b int) (onA, onB float64) {
	ta, tb := s.times[app][a], s.times[app][b]
	w := s.Applications[app].Job
	if ta.measured || tb.measured || w.Unsized != "" || longestQueued(w) > 0 {
		return ta.high, tb.low
	}
	if oa, ob := s.Offers[a], s.Offers[b]; ta == tb && oa.Network.Name == ob.Network.Name && !math.IsInf(ta.high, 0) {
		if s.nodeCost(oa, oa.Price) > s.nodeCost(ob, ob.Price) { // on one network, both predictions err alike
			return ta.high, tb.high
		}
		return ta.low, tb.low
	}
	busyA, busyB := ta.compute+ta.within+ta.mostTransfer, tb.compute+tb.within+tb.leastTransfer
	onA, onB = busyA+ta.waiting, busyB+tb.waiting
	if w.Timed { // the waiting may vanish on both
		onA = max(onA, onB*busyA/busyB)
	}
	return onA, onB
}

// worstNodes returns the nodes of offers a and b that do the work, in the case that is worst for a.
func (s *study) worstNodes(a, b int) (ofA, ofB float64) {
	for i, app := range s.Applications {
		onA, onB := s.worstFor(i, a, b)
		ofA += float64(s.Nodes) * app.Share * onA
		ofB += float64(s.Nodes) * app.Share * onB
	}
	// If all times shrink together, b may save nodes that a must keep for its largest job.
	lowB := s.nodesFor(func(app int) float64 { return s.times[app][b].low })
	lowA := ofA * lowB / ofB
	if s.spareNodes(a, lowA) > 0 && s.cost(a, lowA)-s.cost(b, lowB) > s.cost(a, ofA)-s.cost(b, ofB) {
		return lowA, lowB
	}
	return ofA, ofB
}

// surelyCheaper reports whether offer a costs no more than b over the whole range.
func (s *study) surelyCheaper(a, b int) bool {
	ofA, ofB := s.worstNodes(a, b)
	return s.cost(a, ofA) <= s.cost(b, ofB)
}

// breakEven is the price at which so many nodes' work on an offer costs as much as a rival. It is below zero if the
// fixed cost and the licences pass that alone.
func (s *study) breakEven(offer int, nodes, rivalCost float64) Number {
	o := s.Offers[offer]
	free := s.nodeCost(o, 0)
	return Number(((rivalCost-o.Fixed)/nodes - free) / (s.nodeCost(o, 1) - free + s.spareNodes(offer, nodes)/nodes))
}
