package advise

import (
	"fmt"
	"slices"

	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/internal/read/workload"
	"github.com/mpibench/mpibench/results"
)

func warning(code, message, advice string) results.Finding {
	return results.Finding{Severity: results.SeverityWarn, Code: code, Hosts: []string{}, Message: message, Advice: advice}
}

func note(code, message, advice string) results.Finding {
	f := warning(code, message, advice)
	f.Severity = results.SeverityInfo
	return f
}

// findings says what weakens the answer. It fails where a curve cannot support one at all.
func (q Question) findings() ([]results.Finding, error) {
	all := []results.Finding{}
	add := func(findings ...results.Finding) {
		for _, f := range findings {
			if !slices.ContainsFunc(all, func(g results.Finding) bool { return g.Message == f.Message }) {
				all = append(all, f)
			}
		}
	}
	add(q.Standard.doubts(Standard)...)
	add(q.RDMA.doubts(RDMA)...)
	if q.Standard.bare != q.RDMA.bare {
		add(note("mixed-layers", "One network was measured through an MPI library and the other on the bare transport, which flatters the latter.",
			"Measure with --path mpi."))
	}
	for _, run := range q.OnRDMA {
		add(run.Caveats...)
	}
	for _, w := range q.Workloads {
		add(w.Caveats...)
		add(q.workloadDoubts(w)...)
		for _, role := range []Role{Standard, RDMA} {
			if w.Unsized == "" {
				found, err := newMeter(w, q.network(role)).doubts()
				if err != nil {
					return nil, err
				}
				add(found...)
			}
		}
	}
	return all, nil
}

// doubts are those that a network raises whatever runs on it.
func (n *Network) doubts(role Role) []results.Finding {
	found := slices.Clone(n.caveats)
	// No adapter is as fast as the first bound, and no RDMA as slow as the second.
	const fastestAdapter, slowestRDMA = 0.6e-6, 25e-6
	latency := n.alone(0, expected)
	switch {
	case n.medium.standsIn(role) && role == RDMA:
		found = append(found, warning("stand-in", fmt.Sprintf("%s is %s, not RDMA hardware between hosts. It only stands in for it.", n.Name, n.medium),
			"Do not buy on this page: measure real RDMA nodes, or give --rdma a reference network."))
	case n.medium.standsIn(role):
		found = append(found, warning("stand-in", fmt.Sprintf("%s is %s, not a real network between hosts. It only stands in for one.", n.Name, n.medium),
			"Measure between two hosts, with 'mpibench run --hosts'."))
	case n.medium == rdmaMedium && role == Standard:
		found = append(found, note("standard-is-rdma", n.Name+" is itself RDMA, so this page compares two RDMA networks.", ""))
	case n.medium == unknownMedium && latency < fastestAdapter:
		found = append(found, warning("carrier-unknown", fmt.Sprintf("%s has a latency of %s us, which looks like shared memory, not a network.", n.Name, units.Number(latency*1e6)),
			"Measure with one rank on each of two hosts."))
	case n.medium == unknownMedium && role == RDMA && latency > slowestRDMA:
		found = append(found, warning("carrier-unknown", fmt.Sprintf("%s has a latency of %s us, which looks like TCP, not RDMA hardware.", n.Name, units.Number(latency*1e6)),
			"'mpibench run --path mpi' tells which network the library really uses."))
	case n.medium == unknownMedium:
		found = append(found, note("carrier-unknown", fmt.Sprintf("%s does not say what carried it, and is taken to be %s on your word.", n.Name, role.Title()), ""))
	}
	if len(n.streaming) == 0 {
		found = append(found, warning("no-bandwidth-curve", n.Name+" has no bandwidth curve. Ping-pong alone understates a network that needs many messages in flight.",
			"Measure the bandwidth probe too, or join osu_latency and osu_bw output with 'mpibench import'."))
	}
	return found
}

func (q Question) workloadDoubts(w *workload.Workload) (found []results.Finding) {
	if w.Origin == workload.Assumed {
		found = append(found, warning("assumed-workload", "This is a worked example on an assumed workload, and says nothing about your application.",
			"Record yours with 'mpibench profile', and give it to --profile."))
	}
	if w.Name != q.Workloads[0].Name {
		found = append(found, warning("different-programs", fmt.Sprintf("%s and %s are taken to be the same job at two sizes.", q.Workloads[0].Source, w.Source),
			"Ask about each application by itself."))
	}
	run, both := q.runOnRDMA(w)
	if both && run.Name != w.Name {
		found = append(found, warning("different-programs", fmt.Sprintf("%s is of %s, and %s of %s. They are taken to be the same job.", w.Source, w.Name, run.Source, run.Name),
			"Run the same program and input on both networks."))
	}
	if w.Unsized != "" {
		return append(found, warning("ceiling-only", fmt.Sprintf("%s gives only a ceiling, because %s.", w.Source, w.Unsized),
			"Time in MPI may be waiting for busier ranks, which no network shortens."))
	}
	switch role, ran := q.ranOn(w); {
	case ran && both:
		return append(found, note("single-runs", "Each time is from one run, and identical runs can differ by 10%.", "Repeat both if the costs are close."),
			note("carrier-unknown", run.Source+" does not say what carried it, and is taken to have used RDMA on your word.",
				"'mpibench run --path mpi' on its nodes tells which network the library really uses."))
	case ran:
		return append(found, newMeter(w, q.network(role)).runDoubts(role)...)
	}
	return found
}

// runDoubts hold a real run against the curves of the network where it ran.
func (m meter) runDoubts(role Role) (found []results.Finding) {
	w := m.w
	if m.Origin == workload.Assumed {
		found = append(found, warning("network-assumed", fmt.Sprintf("The network that %s ran on was not measured, and is assumed to be like %s.", w.Source, m.Name),
			fmt.Sprintf("Measure it with 'mpibench run --hosts A,B --path mpi', and give the result to --%s.", role)))
	}
	busiest := longest(w, 1, free).rank
	seen, wall, explained := busiest.MPI.Seconds(), w.Wall().Seconds(), m.transfer(busiest, expected)
	if seen > 0.75*wall {
		found = append(found, warning("mostly-mpi", fmt.Sprintf("Even the busiest rank spent %.0f%% of the run in MPI. Compute time swells in such a run, and predictions from it are the least accurate.", 100*seen/wall),
			"Profile on fewer nodes too."))
	}
	if m.transfer(busiest, best) > 2*seen+0.05*wall {
		found = append(found, warning("faster-than-curve", fmt.Sprintf("The traffic of %s takes %s s on %s, but the run spent only %s s in MPI. The rest is taken to overlap with compute.",
			w.Source, units.Number(explained), m.Name, units.Number(seen)), "Check that --profiled-on names the network where it ran."))
	}
	if waiting := observed(w, m).waiting; waiting > max(explained, 0.2*wall) {
		found = append(found, note("unexplained-waiting", fmt.Sprintf("%.0f%% of the run is time in MPI that %s does not explain: imbalance, traffic within nodes, or a slower network than that one.", 100*waiting/wall, m.Name),
			"The estimate keeps that time, and the optimistic end drops it."))
	}
	return found
}
