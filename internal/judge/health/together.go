package health

import (
	"fmt"
	"slices"

	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/internal/judge/health/matrix"
	"github.com/mpibench/mpibench/internal/judge/health/topology"
	"github.com/mpibench/mpibench/results"
)

// Ports that are sound alone can still share a narrow PCIe link or too little memory bandwidth. So the streams
// that two hosts ran on all their ports at once are added up, and judged as readings of one more network.

// wiring is a host's ports.
type wiring struct {
	// rails and classes give the network and the hardware of each port.
	rails, classes []int
	first          matrix.Port
	isSuspect      bool
	fullMbit       float64
}

// wholeHostsOf returns a network for each set of two or more hosts that are on the same several rails.
// It leaves out a host with a port that is a suspect already.
func wholeHostsOf(q *inquiry) []*network {
	wirings := map[string]*wiring{}
	for rail, n := range q.rails {
		for id, port := range n.Ports {
			if wirings[port.Host] == nil {
				wirings[port.Host] = &wiring{first: port}
			}
			w := wirings[port.Host]
			w.rails, w.classes = append(w.rails, rail), append(w.classes, port.Class)
			w.fullMbit += port.NormalMbit
			w.isSuspect = w.isSuspect || n.isAccused(matrix.ID(id)) || n.hasFaultEverywhere()
		}
	}
	var matrices []*matrix.Matrix
	byRails, classes := map[string]*matrix.Matrix{}, map[string]int{}
	for _, host := range q.Hosts {
		w := wirings[host]
		if w == nil || len(w.rails) < 2 || w.isSuspect {
			continue
		}
		rails, class := fmt.Sprint(w.rails), fmt.Sprint(w.classes)
		if byRails[rails] == nil {
			byRails[rails] = &matrix.Matrix{Network: "all ports at once", Scan: q.Scan}
			matrices = append(matrices, byRails[rails])
		}
		if _, known := classes[class]; !known {
			classes[class] = len(classes)
		}
		port := matrix.Port{Port: results.Port{Host: host}, Trusted: w.first.Trusted, Lost: w.first.Lost,
			Class: classes[class]}
		byRails[rails].Ports = append(byRails[rails].Ports, port)
	}
	matrices = slices.DeleteFunc(matrices, func(m *matrix.Matrix) bool { return len(m.Ports) < 2 })
	for _, m := range matrices {
		addSums(m, q.result.Pairs, q.slowedByLinks, len(wirings[m.Ports[0].Host].rails))
	}
	normals := shownByClass(matrices)
	var networks []*network
	for _, m := range matrices {
		n := &network{Matrix: m, isWholeHosts: true, fullMbit: wirings[m.Ports[0].Host].fullMbit}
		for i, port := range m.Ports {
			m.Ports[i].NormalMbit = normals[port.Class]
			n.limits = append(n.limits, limits{barMbit: normals[port.Class]})
		}
		n.layout = topology.Infer(m)
		networks = append(networks, n)
	}
	return networks
}

func (n *network) hasFaultEverywhere() bool {
	return slices.ContainsFunc(n.surveys, func(s *survey) bool { return len(s.bad) > 0 && s.sound == 0 })
}

// addSums gives a matrix a reading for each time that two of its hosts streamed on all their rails.
// The streams of such a reading are next to each other in a result. If one is withheld, the sum is blank.
func addSums(m *matrix.Matrix, pairs []results.Pair, withheld map[*results.Pair]bool, rails int) {
	ids := map[string]matrix.ID{}
	for id, port := range m.Ports {
		ids[port.Host] = matrix.ID(id)
	}
	for i := 0; i+rails <= len(pairs); i++ {
		first := &pairs[i]
		if first.Purpose != results.PurposeTogether {
			continue
		}
		from, knowsFrom := ids[first.From]
		to, knowsTo := ids[first.To]
		sum := &results.Pair{
			From: first.From, To: first.To, Round: first.Round, AtOnce: first.AtOnce / rails, Retest: first.Retest,
		}
		whole := knowsFrom && knowsTo && from != to
		isBlank := false
		for j, p := range pairs[i : i+rails] {
			isBlank = isBlank || withheld[&pairs[i+j]]
			whole = whole && p.Round == first.Round && p.From == first.From && p.To == first.To && p.BandwidthMBPerS > 0
			sum.BandwidthMBPerS += p.BandwidthMBPerS
		}
		if isBlank {
			sum.BandwidthMBPerS = 0
		}
		if whole {
			m.Readings = append(m.Readings, matrix.NewReading(matrix.Ends{From: from, To: to}, sum))
			i += rails - 1
		}
	}
	m.Index()
}

// chargeBottleneck reports hosts that all fall short when their ports stream at once. They may be built so.
func chargeBottleneck(n *network) []charge {
	best := n.Ports[0].NormalMbit
	if best == 0 || best >= slowTogether.portLimit*n.fullMbit {
		return nil
	}
	return []charge{{
		severity: results.SeverityWarn, code: SlowTogether,
		subjects: n.endpoints(n.Where(func(matrix.ID) bool { return true })),
		seen: fmt.Sprintf("With all ports streaming at once, even the best hosts carry only %s, "+
			"of the %s that their ports carry one at a time.",
			units.BitRate(best), units.BitRate(n.fullMbit)),
		advice: "Unless the hosts are built so, check the PCIe links that their ports share. Over TCP, " +
			"the processors can be the limit.",
	}}
}
