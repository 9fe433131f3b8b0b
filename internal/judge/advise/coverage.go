package advise

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/internal/read/workload"
)

// ofModel adds the caveats that say where the model had to guess or extrapolate.
func (c *caveats) ofModel(m model) error {
	smallest, largest, guessed := m.pingPong[0].bytes, 0.0, false
	modelled := map[string]bool{}
	for _, r := range m.w.Members {
		for _, t := range r.Sent {
			size := t.Bytes
			if t.Op != workload.Send {
				cost := m.collective(t, expected)
				if !cost.modelled {
					continue
				}
				size, modelled[string(t.Op)] = cost.largest, true
			} else if m.offNode(t, worst) == 0 {
				continue
			}
			guessed = guessed || t.Op == workload.Send && !t.Placed && m.perNode > 1
			smallest, largest = min(smallest, size), max(largest, size)
		}
	}
	if err := c.ofSizes(m.Network, smallest, largest); err != nil {
		return err
	}
	if len(modelled) > 0 {
		c.note("collectives-modelled", "Modelled from the point-to-point curves of "+m.Name+
			", which has none at this job's ranks and sizes: "+strings.Join(slices.Sorted(maps.Keys(modelled)), ", ")+".", "")
	}
	if guessed {
		offNode := m.offNode(workload.Traffic{Op: workload.Send}, expected)
		c.warn("peers-unknown", fmt.Sprintf("Which messages leave a node is not known. "+
			"%.0f%% are assumed to, as in a 3D grid, and the range covers other layouts.", 100*offNode),
			"'mpibench profile' on several nodes records it.")
	}
	c.ofRange(m)
	return nil
}

// ofSizes adds a caveat if messages lie outside the latency curve, and fails if they lie too far outside.
func (c *caveats) ofSizes(n *Network, smallest, largest float64) error {
	first, last := n.pingPong[0].bytes, n.pingPong.last().bytes
	starts := fmt.Sprintf("latency curve of %s starts at %s", n.Name, units.Bytes(int(first)))
	upTo := math.Exp2(min(max(math.Ceil(math.Log2(largest)), 20), 30)) // from 1 MiB to 1 GiB
	advice := "Measure latency and bandwidth with --sizes 8:" + strings.ReplaceAll(units.Bytes(int(upTo)), " ", "") + "."
	if first > latencySize && smallest < first {
		if first >= bandwidthSize {
			return fmt.Errorf("the %s, and the workload sends messages of %.0f B. %s", starts, smallest, advice)
		}
		c.warn("sizes-not-covered", "The "+starts+". Smaller messages are assumed to take as long.", advice)
	}
	if largest <= max(last, latencySize) {
		return nil
	}
	if n.flowRate() == 0 {
		return fmt.Errorf("the curves of %s end at %s, too soon to tell its bandwidth, "+
			"and the workload sends messages of %.0f B. %s", n.Name, units.Bytes(int(last)), largest, advice)
	}
	message := fmt.Sprintf("The latency curve of %s ends at %s. Larger messages are assumed to go on at %s MB/s.",
		n.Name, units.Bytes(int(last)), units.Number(n.flowRate()/1e6))
	if last >= 1<<20 {
		c.note("sizes-not-covered", message, "")
	} else {
		c.warn("sizes-not-covered", message, advice)
	}
	return nil
}

// ofStalls says that a network's curves were mended between two sizes.
func (c *caveats) ofStalls(n *Network, smallest, largest float64) {
	sizes := slices.Compact([]string{units.Bytes(int(smallest)), units.Bytes(int(largest))})
	c.note("stalled-curve", fmt.Sprintf("%s stalled at %s. The estimate takes the speed of its other sizes there, "+
		"and the range keeps the stall.", n.Name, strings.Join(sizes, " to ")), "")
}

// ofRange names what makes the range of the transfer time wide, where that matters.
func (c *caveats) ofRange(m model) {
	p := slowestRank(m.w, 1, expected, m.inFull)
	transferAt := func(lineRate float64) float64 {
		n := *m.Network
		n.lineRate = lineRate
		return newModel(m.w, &n).transfer(p.rank, expected)
	}
	fullRate := cmp.Or(m.lineRate, m.perNode*m.flowRate())
	if m.shared == 0 && m.perNode > 1 && transferAt(0)-transferAt(fullRate) > 0.05*p.total() {
		assumed := "fill its " + units.BitRate(m.lineRate*8/1e6) + ", and the range goes down to that one flow"
		if m.lineRate == 0 {
			assumed = "get no more together"
		}
		c.warn("one-flow", fmt.Sprintf("A node's %.0f ranks share its link, but only one flow was measured on %s, "+
			"at %s MB/s. They are assumed to %s.", m.perNode, m.Name, units.Number(m.flowRate()/1e6), assumed),
			"Measure many with 'mpibench run --probe latency,bandwidth,message-rate --sizes 8:1MiB --ranks-per-host 8'.")
	}
	var low, high float64
	for _, t := range p.rank.Sent {
		low, high = low+t.Count*m.loneTime(t.Bytes, best), high+t.Count*m.loneTime(t.Bytes, worst)
	}
	if high > 1.5*low && m.Origin != workload.Supplied {
		c.warn("unsteady-curve", "The best and worst figures of "+m.Name+" differ by "+Times(Number(high/low))+
			" at this workload's sizes, which widens the range.", "Measure again on idle nodes, with --repeats 10.")
	}
}
