package advise

import (
	"fmt"
	"slices"

	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/internal/read/workload"
	"github.com/mpibench/mpibench/results"
)

// caveats are what weakens an answer.
type caveats []results.Finding

func (c *caveats) warn(code, message, advice string) {
	*c = append(*c, results.Finding{
		Severity: results.SeverityWarn, Code: code, Hosts: []string{}, Message: message, Advice: advice,
	})
}

func (c *caveats) note(code, message, advice string) {
	c.warn(code, message, advice)
	(*c)[len(*c)-1].Severity = results.SeverityInfo
}

// findings lists each caveat once. It fails where a curve cannot support an answer at all.
func (q Question) findings() ([]results.Finding, error) {
	c := caveats{}
	c.ofNetwork(q.Standard, Standard)
	c.ofNetwork(q.RDMA, RDMA)
	if q.Standard.withoutMPI != q.RDMA.withoutMPI {
		c.note("mixed-layers", "One network was measured through an MPI library and the other on the bare transport, "+
			"which flatters the latter.", "Measure with --path mpi.")
	}
	for _, run := range q.OnRDMA {
		c = append(c, run.Caveats...)
		c.ofCarrier(run, q.RDMA)
	}
	for _, w := range q.Workloads {
		c.ofWorkload(q, w)
		if w.Unsized != "" {
			continue
		}
		for _, role := range []Role{Standard, RDMA} {
			if err := c.ofModel(newModel(w, q.network(role))); err != nil {
				return nil, err
			}
		}
	}
	return c.distinct(), nil
}

func (c *caveats) distinct() []results.Finding {
	seen := map[string]bool{}
	return slices.DeleteFunc(*c, func(f results.Finding) bool {
		repeated := seen[f.Message]
		seen[f.Message] = true
		return repeated
	})
}

// ofNetwork adds the caveats that hold whatever runs on a network.
func (c *caveats) ofNetwork(n *Network, role Role) {
	c.ofCurves(n)
	// No adapter is as fast as the first bound, and no RDMA as slow as the second.
	const fastestAdapter, slowestRDMA = 0.6e-6, 25e-6
	latency := n.loneTime(0, expected)
	is := fmt.Sprintf("%s is %s", n.Name, n.medium)
	hasLatency := fmt.Sprintf("%s has a latency of %s us", n.Name, units.Number(latency*1e6))
	switch {
	case n.medium.standsIn(role) && role == RDMA:
		c.warn("stand-in", is+", not RDMA hardware between hosts. It only stands in for it.",
			"Do not buy on this result: measure real RDMA nodes, or give --rdma a reference network.")
	case n.medium.standsIn(role):
		c.warn("stand-in", is+", not a real network between hosts. It only stands in for one.",
			"Measure between two hosts, with 'mpibench run --hosts'.")
	case n.medium == rdmaMedium && role == Standard:
		c.note("standard-is-rdma", n.Name+" is itself RDMA, so this page compares two RDMA networks.", "")
	case n.medium == unknownMedium && latency < fastestAdapter:
		c.warn("carrier-unknown", hasLatency+", which looks like shared memory, not a network.",
			"Measure with one rank on each of two hosts.")
	case n.medium == unknownMedium && role == RDMA && latency > slowestRDMA:
		c.warn("carrier-unknown", hasLatency+", which looks like TCP, not RDMA hardware.",
			"'mpibench run --path mpi' tells which network the library really uses.")
	case n.medium == unknownMedium && n.Origin != workload.Supplied:
		c.note("carrier-unknown",
			n.Name+" does not say what carried it, and is taken to be "+role.Title()+" on your word.", "")
	}
}

// ofCurves adds the caveats of how a network was measured.
func (c *caveats) ofCurves(n *Network) {
	*c = append(*c, n.caveats...)
	if len(n.streaming) == 0 {
		c.warn("no-bandwidth-curve",
			n.Name+" has no bandwidth curve. Ping-pong alone understates a network that needs many messages in flight.",
			"Measure the bandwidth probe too, or join osu_latency and osu_bw output with 'mpibench import'.")
	}
}

// ofSource adds the caveats that hold wherever a workload runs.
func (c *caveats) ofSource(w *workload.Workload) {
	*c = append(*c, w.Caveats...)
	if w.Origin == workload.Assumed {
		c.warn("assumed-workload",
			"This is a worked example on an assumed workload, and says nothing about your application.",
			"Record yours with 'mpibench profile', and give its folder in place of the example.")
	}
	if w.Unsized != "" {
		c.warn("ceiling-only", w.Source+" gives only a ceiling, because "+w.Unsized+".",
			"Time in MPI may be waiting for busier ranks, which no network shortens.")
	}
}

func (c *caveats) ofPrograms(a, b *workload.Workload) {
	c.warn("different-programs", fmt.Sprintf("%s is of %s, and %s of %s. They are taken to be the same job.",
		a.Source, a.Name, b.Source, b.Name), "Use the same program and input for both.")
}

// ofCarrier adds a caveat if a run's own counters show another kind of network than it is said to have had.
func (c *caveats) ofCarrier(w *workload.Workload, n *Network) {
	if w.Carrier == results.PathTCP && n.medium == rdmaMedium || w.Carrier == results.PathRDMA && n.medium == tcpMedium {
		c.warn("wrong-network", fmt.Sprintf("%s ran over %s, and is given as a run on %s, which is %s.",
			w.Source, carrierOf(w), n.Name, n.medium),
			"Name the network that it had. If MPI fell back to TCP, 'mpibench doctor' finds the cause.")
	}
}

func (c *caveats) ofWorkload(q Question, w *workload.Workload) {
	c.ofSource(w)
	if first := q.Workloads[0]; w.Name != first.Name {
		c.warn("different-programs", first.Source+" and "+w.Source+" are taken to be the same job at two sizes.",
			"Ask about each application by itself.")
	}
	run, both := q.runOnRDMA(w)
	if both && run.Name != w.Name {
		c.ofPrograms(w, run)
	}
	role, ran := q.ranOn(w)
	if ran {
		c.ofCarrier(w, q.network(role))
	}
	switch {
	case ran && both:
		c.ofSingleRuns()
		if run.Carrier == "" {
			c.note("carrier-unknown", run.Source+" does not say what carried it, and is taken to have used RDMA on your word.",
				"'mpibench run --path mpi' on its nodes tells which network the library really uses.")
		}
	case ran && w.Unsized == "":
		c.ofRun(newModel(w, q.network(role)), "--"+string(role))
	}
}

func (c *caveats) ofSingleRuns() {
	c.note("single-runs", "Each measured time is from one run, and identical runs can differ by 10%.",
		"Repeat them if the costs are close.")
}

// ofRun adds the caveats from comparing a real run with the curves of the network where it ran.
// The setting is the flag or key that names that network.
func (c *caveats) ofRun(m model, setting string) {
	w := m.w
	if m.Origin == workload.Assumed {
		c.warn("network-assumed",
			fmt.Sprintf("The network that %s ran on was not measured, and is assumed to be like %s.", w.Source, m.Name),
			"Measure it with 'mpibench run --hosts A,B --path mpi', and give the result to "+setting+".")
	}
	if longestQueued(w) > 0 {
		return // its times explain nothing
	}
	busiest := slowestRank(w, 1, expected, noTraffic).rank
	inMPI, wall, explained := busiest.MPI.Seconds(), w.Wall().Seconds(), m.transfer(busiest, expected)
	if inMPI > 0.75*wall {
		c.warn("mostly-mpi", fmt.Sprintf("Even the busiest rank spent %.0f%% of the run in MPI. "+
			"Compute time is inflated in such a run, and predictions from it are the least accurate.", 100*inMPI/wall),
			"Profile on fewer nodes too.")
	}
	if m.transfer(busiest, best) > 2*inMPI+0.05*wall {
		c.warn("faster-than-curve", fmt.Sprintf("The traffic of %s takes %s s on %s, but the run spent only %s s in MPI. "+
			"The rest is taken to overlap with compute.", w.Source, units.Number(explained), m.Name, units.Number(inMPI)),
			"Check that it ran on that network.")
	}
	if waiting := observed(w, m).waiting; waiting > max(explained, 0.2*wall) {
		c.note("unexplained-waiting", fmt.Sprintf("%.0f%% of the run is time in MPI that %s does not explain: "+
			"imbalance, or a slower network than that one.", 100*waiting/wall, m.Name),
			"The estimate keeps that time, and the optimistic end drops it.")
	}
}
