package health

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mpibench/mpibench/internal/base/counter"
	"github.com/mpibench/mpibench/internal/base/stats"
	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/internal/judge/health/matrix"
	"github.com/mpibench/mpibench/results"
)

// counterSums adds up counters, by the words that introduce each.
type counterSums map[string]uint64

func (sums counterSums) add(whose string, c results.Counter) {
	sums[whose+" "+c.Device+" "+c.Name] += c.Value
}

// String words the largest sums.
func (sums counterSums) String() string {
	const most = 5
	keys := slices.SortedFunc(maps.Keys(sums), func(a, b string) int { return cmp.Or(cmp.Compare(sums[b], sums[a]), cmp.Compare(a, b)) })
	var parts []string
	for _, key := range keys[:min(most, len(keys))] {
		parts = append(parts, key+" +"+number(sums[key]))
	}
	return strings.Join(parts, ", ")
}

// counterEvidence says which signs of trouble rose while some ports were measured.
func counterEvidence(n *network, readings []matrix.Reading, ports []matrix.ID) string {
	hosts, sums := n.Hosts(ports), counterSums{}
	for _, r := range readings {
		for _, c := range r.Pair.Counters {
			switch {
			case counter.Of(c.Name) == counter.PacketsSent:
			case len(hosts) > 2:
				sums.add("the hosts'", c)
			case slices.Contains(hosts, c.Host):
				sums.add(c.Host+"'s", c)
			default:
				sums.add("its peers'", c)
			}
		}
	}
	switch {
	case len(sums) > 0:
		return fmt.Sprintf("Counters that rose: %s.", sums)
	case n.Imported:
		return ""
	}
	return "No error counter rose."
}

func lineRateEvidence(n *network, id matrix.ID) string {
	var rates []int
	for _, port := range n.Ports {
		if rate := lineRate(port.Port); rate > 0 {
			rates = append(rates, rate)
		}
	}
	port, usual := n.Ports[id], stats.Quantile(rates, 0.5)
	if own := lineRate(port.Port); own > 0 && own < usual {
		return fmt.Sprintf("Its %s runs at %s (others: %s).", port.Device, units.BitRate(float64(own)), units.BitRate(float64(usual)))
	}
	if limit, found := n.pcieLimitOf(id); found {
		return limit.evidence
	}
	return ""
}

// chargeWireErrors reports errors on the wire that have not yet failed a port.
func chargeWireErrors(q *inquiry, earlier []charge) []charge {
	failed := map[Endpoint]bool{}
	for _, c := range earlier {
		if c.effect == failsPorts {
			failed[c.subjects[0]] = true
		}
	}
	var charges []charge
	for _, n := range q.rails {
		sums := map[matrix.ID]counterSums{}
		for _, r := range n.Readings {
			for _, c := range r.Pair.Counters {
				for _, port := range [2]matrix.ID{r.From, r.To} {
					if !counts(c, n.Ports[port].Port) || !counter.Of(c.Name).OnWire() {
						continue
					}
					if sums[port] == nil {
						sums[port] = counterSums{}
					}
					sums[port].add(c.Host+"'s", c)
				}
			}
		}
		for _, port := range slices.Sorted(maps.Keys(sums)) {
			if subjects := n.endpoints([]matrix.ID{port}); !failed[subjects[0]] && !n.Ports[port].Lost {
				charges = append(charges, charge{
					severity: results.SeverityWarn, code: LinkErrors, subjects: subjects, name: n.name(port),
					seen:   fmt.Sprintf("Errors on the wire were counted during the test: %s.", sums[port]),
					advice: "Reseat PORT's cable and transceiver, and run again with --soak.",
				})
			}
		}
	}
	return charges
}

// class is the ports of one kind of hardware for which the user set no least bandwidth.
type class struct {
	subjects []Endpoint
	sample   matrix.Port
	bestMbit float64
	// reachable holds what the hardware of each port allows.
	reachable []float64
}

// reachableMbit returns what the hardware allows the best pair, which is what it allows the second best port.
func (c *class) reachableMbit() float64 {
	return slices.Sorted(slices.Values(c.reachable))[max(len(c.reachable)-2, 0)]
}

func classesOf(q *inquiry) []*class {
	var all []*class
	byNumber := map[int]*class{}
	for _, n := range q.rails {
		best := make([]float64, len(n.Ports))
		for _, r := range n.Readings {
			best[r.From] = max(best[r.From], r.Mbit)
		}
		for i, port := range n.Ports {
			if port.Lost || best[i] == 0 || n.limits[i].floorMbit > 0 {
				continue
			}
			if byNumber[port.Class] == nil {
				byNumber[port.Class] = &class{sample: port}
				all = append(all, byNumber[port.Class])
			}
			c := byNumber[port.Class]
			c.reachable = append(c.reachable, n.reachableMbit(matrix.ID(i)))
			c.subjects, c.bestMbit = append(c.subjects, Endpoint{port.Host, port.Device}), max(c.bestMbit, best[i])
		}
	}
	return all
}

// chargeWholeClasses catches hardware that is slow throughout, which no comparison within it can show.
func chargeWholeClasses(q *inquiry) []charge {
	const advice = "Check what these ports share: PCIe slot, MTU, driver and traffic shaping. " +
		"If this rate is what you pay for, give it in --spec or as --min-bandwidth."
	var charges []charge
	classes := classesOf(q)
	for _, c := range classes {
		found := charge{severity: results.SeverityWarn, code: BelowExpected, subjects: c.subjects, advice: advice}
		best := "The best pair"
		if len(classes) > 1 {
			best = fmt.Sprintf("On %s, the best pair", describe(c.subjects, len(q.rails) > 1))
		}
		line := c.reachableMbit()
		warnUnder, failUnder := 0.8*line, 0.4*line
		if q.Scan.Path != results.PathRDMA {
			const streamMbit = 20000 // one TCP stream is bound by a CPU long before it fills a fast link
			warnUnder, failUnder = 0.5*min(line, streamMbit*float64(max(q.Scan.Streams, 1))), 0
		}
		if c.bestMbit < failUnder {
			found.severity, found.effect = results.SeverityFail, leavesOpen
		}
		fastest := slices.MaxFunc(classes, func(a, b *class) int { return cmp.Compare(a.bestMbit, b.bestMbit) })
		switch {
		case len(c.subjects) < 2:
		case c.bestMbit < warnUnder:
			found.seen = fmt.Sprintf("%s carries %s, which is %.0f%% of the %s that their wires and PCIe links allow.",
				best, units.BitRate(c.bestMbit), 100*c.bestMbit/line, units.BitRate(line))
			charges = append(charges, found)
		case line == 0 && c.sample.Network != fastest.sample.Network && c.bestMbit < 0.5*fastest.bestMbit:
			found.seen = fmt.Sprintf("%s carries %s, and on %s the best carries %s. These ports report no real rate, so that may be by design.",
				best, units.BitRate(c.bestMbit), fastest.sample.Network, units.BitRate(fastest.bestMbit))
			found.severity = results.SeverityInfo
			charges = append(charges, found)
		}
	}
	return charges
}
