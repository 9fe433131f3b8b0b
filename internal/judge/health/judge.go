// Package health turns the readings of a check into a verdict: which ports are sound, which are at fault, and why.
//
// A verdict is earned. A port passes only on a reading that meets what is expected of it, and fails only on
// retests with partners that have passed. Whatever is left is undecided.
//
// Everything here is a pure function of a result. A running check asks the same code what is still in doubt,
// so a saved result is judged again exactly as it was on the day.
package health

import (
	"cmp"
	"slices"

	"github.com/mpibench/mpibench/internal/base/stats"
	"github.com/mpibench/mpibench/internal/judge/health/matrix"
	"github.com/mpibench/mpibench/results"
)

// Judge gives the verdict on a check or an imported matrix, in time and memory that grow with its readings.
// It merges in doctor's findings and the result's warnings, except those that say again what it found.
func Judge(r *results.Result) Verdict {
	q := inquire(r)
	blames := q.blames()
	v := Verdict{
		Outcome: outcomeOf(blames), Findings: []results.Finding{},
		Ports: portRows(q, blames), Coverage: coverageOf(q), NotTested: notTested(q),
	}
	for _, b := range blames {
		v.Findings = append(v.Findings, b.Finding)
		if b.effect == failsPorts && !slices.Contains(v.FailingCodes, b.Code) {
			v.FailingCodes = append(v.FailingCodes, b.Code)
		}
	}
	v.sortHosts(q.Hosts)
	v.addFigures(q.rails)
	v.addRoutes(q)
	v.addCabling(q)
	v.Hosts, v.Cells = cellsOf(q)
	return v
}

func outcomeOf(blames []blame) Outcome {
	switch {
	case slices.ContainsFunc(blames, func(b blame) bool { return b.Severity == results.SeverityFail }):
		return Faulty
	case slices.ContainsFunc(blames, func(b blame) bool { return b.effect == leavesOpen }):
		return Undecided
	}
	return Healthy
}

// sortHosts puts each host in the list that its worst port calls for.
func (v *Verdict) sortHosts(hosts []string) {
	failed, undecided := map[string]bool{}, map[string]bool{}
	for _, port := range v.Ports {
		failed[port.Host] = failed[port.Host] || port.State == PortFailed
		undecided[port.Host] = undecided[port.Host] || port.State == PortUndecided
	}
	v.Failing, v.Passed, v.Undecided = []string{}, []string{}, []string{}
	for _, host := range hosts {
		switch {
		case failed[host]:
			v.Failing = append(v.Failing, host)
		case undecided[host]:
			v.Undecided = append(v.Undecided, host)
		default:
			v.Passed = append(v.Passed, host)
		}
	}
}

// addFigures sums up the networks. Of several, it takes the narrowest bisection, and the first groups.
func (v *Verdict) addFigures(rails []*network) {
	median := func(figure func(*network, matrix.Path) float64) float64 {
		var all []float64
		for _, n := range rails {
			all = append(n.Figures(func(p matrix.Path) float64 { return figure(n, p) }), all...)
		}
		return stats.Median(all)
	}
	v.BandwidthMbit = median(func(_ *network, p matrix.Path) float64 { return p.Mbit() })
	v.LatencyMicroseconds = median(func(_ *network, p matrix.Path) float64 { return p.Latency() })
	var normals []float64
	for _, n := range rails {
		v.Groups = cmp.Or(v.Groups, n.layout.Groups())
		v.Load = cmp.Or(v.Load, n.layout.Load())
		if b := n.layout.Bisection(); b != nil && (v.Bisection == nil || b.Share < v.Bisection.Share) {
			v.Bisection = b
		}
		for _, port := range n.Ports {
			normals = append(normals, port.NormalMbit)
		}
	}
	v.NormalMbit = stats.Quantile(normals, 0.5)
	v.NormalMicroseconds = median(func(n *network, p matrix.Path) float64 { return n.layout.ExpectedLatency(p.Ends()) })
}

// cellsOf returns the hosts in the order of the first network's groups, and a cell for each path of every network.
func cellsOf(q *inquiry) ([]string, []Cell) {
	var hosts []string
	place, readings := map[string]int32{}, 0
	list := func(names []string) {
		for _, name := range names {
			if _, listed := place[name]; !listed {
				place[name] = int32(len(hosts))
				hosts = append(hosts, name)
			}
		}
	}
	for _, n := range q.rails {
		if n.layout.Groups() != nil {
			list(n.Hosts(n.layout.Order()))
		}
		readings += len(n.Readings)
	}
	list(q.Hosts)
	cells := make([]Cell, 0, readings)
	for _, n := range q.rails {
		for p := range n.measured.Paths() {
			cells = append(cells, Cell{
				From: place[n.Ports[p.Ends().From].Host], To: place[n.Ports[p.Ends().To].Host],
				BandwidthMbit: float32(p.Mbit()), LatencyMicroseconds: float32(p.Latency()),
				Failed: !slices.ContainsFunc(p, func(r matrix.Reading) bool { return r.Pair.Error == "" }),
			})
		}
	}
	for _, lost := range q.Scan.Lost {
		cells = append(cells, Cell{From: place[lost.Host], To: place[lost.Host], Failed: true})
	}
	return hosts, cells
}
