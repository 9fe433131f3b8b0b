package advise

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/internal/read/workload"
	"github.com/mpibench/mpibench/results"
)

// doubts are those that come from putting this workload on this network.
func (m meter) doubts() (found []results.Finding, err error) {
	smallest, largest, guessed := m.pingPong[0].bytes, 0.0, false
	modelled := map[string]bool{}
	for _, r := range m.w.Members {
		for _, t := range r.Sent {
			size := t.Bytes
			if t.Op != workload.Send {
				p := m.collective(t, expected)
				if size = p.largest; !p.modelled {
					continue
				}
				modelled[string(t.Op)] = true
			} else if m.offNode(t, worst) == 0 {
				continue
			}
			guessed = guessed || t.Op == workload.Send && !t.Placed && m.perNode > 1
			smallest, largest = min(smallest, size), max(largest, size)
		}
	}
	if found, err = m.coverage(smallest, largest); err != nil {
		return nil, err
	}
	if len(modelled) > 0 {
		found = append(found, note("collectives-modelled", fmt.Sprintf("Modelled from the point-to-point curves of %s, which has none at this job's ranks and sizes: %s.",
			m.Name, strings.Join(slices.Sorted(maps.Keys(modelled)), ", ")), ""))
	}
	if guessed {
		found = append(found, warning("peers-unknown", fmt.Sprintf("Which messages leave a node is not known. %.0f%% are assumed to, as in a 3D grid, and the range covers other layouts.",
			100*m.offNode(workload.Traffic{Op: workload.Send}, expected)), "'mpibench profile' on several nodes records it."))
	}
	return append(found, m.spreadDoubts()...), nil
}

func (n *Network) coverage(smallest, largest float64) (found []results.Finding, err error) {
	first, last := n.pingPong[0].bytes, n.pingPong.last().bytes
	measure := fmt.Sprintf("Measure latency and bandwidth with --sizes 8:%s.", strings.ReplaceAll(units.Bytes(roundUp(largest)), " ", ""))
	if first > latencySize && smallest < first {
		if first >= bandwidthSize {
			return nil, fmt.Errorf("the latency curve of %s starts at %s, and the workload sends messages of %.0f B. %s", n.Name, units.Bytes(int(first)), smallest, measure)
		}
		found = append(found, warning("sizes-not-covered", fmt.Sprintf("The latency curve of %s starts at %s. Smaller messages are assumed to take as long.", n.Name, units.Bytes(int(first))), measure))
	}
	if largest > max(last, latencySize) {
		if n.flowRate() == 0 {
			return nil, fmt.Errorf("the curves of %s end at %s, too soon to tell its bandwidth, and the workload sends messages of %.0f B. %s", n.Name, units.Bytes(int(last)), largest, measure)
		}
		say := warning
		if last >= 1<<20 {
			say, measure = note, ""
		}
		found = append(found, say("sizes-not-covered", fmt.Sprintf("The latency curve of %s ends at %s. Larger messages are assumed to go on at %s MB/s.",
			n.Name, units.Bytes(int(last)), units.Number(n.flowRate()/1e6)), measure))
	}
	return found, nil
}

// roundUp returns a power of two of at least 1 MiB.
func roundUp(bytes float64) int {
	size := 1 << 20
	for float64(size) < bytes && size < 1<<30 {
		size *= 2
	}
	return size
}

// spreadDoubts names what makes the transfer time uncertain, where that matters.
func (m meter) spreadDoubts() (found []results.Finding) {
	p := longest(m.w, 1, func(r workload.Rank) float64 { return m.transfer(r, expected) })
	if m.shared == 0 && m.perNode > 1 {
		oneFlow, whole := *m.Network, *m.Network
		oneFlow.lineRate, whole.lineRate = 0, cmp.Or(m.lineRate, m.perNode*m.flowRate())
		if slow, fast := newMeter(m.w, &oneFlow).transfer(p.rank, expected), newMeter(m.w, &whole).transfer(p.rank, expected); slow-fast > 0.05*p.total() {
			assumed := fmt.Sprintf("They are assumed to fill its %s, and the range goes down to that one flow.", units.BitRate(m.lineRate*8/1e6))
			if m.lineRate == 0 {
				assumed = "They are assumed to get no more together."
			}
			found = append(found, warning("one-flow", fmt.Sprintf("A node's %.0f ranks share its link, but only one flow was measured on %s, at %s MB/s. %s",
				m.perNode, m.Name, units.Number(m.flowRate()/1e6), assumed), "Measure many with 'mpibench run --probe latency,bandwidth,message-rate --sizes 8:1MiB --ranks-per-host 8'."))
		}
	}
	var low, high float64
	for _, t := range p.rank.Sent {
		low, high = low+t.Count*m.alone(t.Bytes, best), high+t.Count*m.alone(t.Bytes, worst)
	}
	if high > 1.5*low {
		found = append(found, warning("unsteady-curve", fmt.Sprintf("The launches of %s differ by %s at this workload's sizes, which widens the range.", m.Name, Times(Number(high/low))),
			"Measure again on idle nodes, with --repeats 10."))
	}
	return found
}
