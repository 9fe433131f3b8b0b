package sweep

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mpibench/mpibench/internal/base/hostlist"
	"github.com/mpibench/mpibench/internal/cluster"
	"github.com/mpibench/mpibench/internal/collect"
	"github.com/mpibench/mpibench/internal/transport"
	"github.com/mpibench/mpibench/internal/transport/paths"
	"github.com/mpibench/mpibench/results"
)

func (r *Run) note(severity results.Severity, code, message, advice string, hosts ...string) {
	r.Result.Warn(results.Finding{
		Severity: severity, Code: code, Hosts: append([]string{}, hosts...), Message: message, Advice: advice,
	})
}

func (r *Run) warnOfSlots(nodes []*cluster.Node) {
	placed := map[string]int{}
	var over []string
	for _, n := range nodes {
		placed[n.Name]++
		if placed[n.Name] == r.cluster.Start.Slots[n.Name]+1 && placed[n.Name] > 1 {
			over = append(over, n.Name)
		}
	}
	if len(over) > 0 {
		r.note(results.SeverityWarn, "more-ranks-than-slots",
			"There are more ranks than slots on "+hostlist.Compact(over)+".",
			"They may compete with other jobs. Lower --ranks or --ranks-per-host.", over...)
	}
}

func (r *Run) warnOfPods() {
	most := 0
	for _, g := range r.Groups {
		threads := map[string]int{}
		for _, rank := range g.Ranks {
			threads[rank.Host] += max(g.Streams, 1)
			most = max(most, threads[rank.Host])
		}
	}
	collect.WarnOfPods(r.Result, most)
}

func (r *Run) warnOfLayout(g *Group) {
	if g.Crowded != "" {
		waiting := map[results.Wait]string{
			results.WaitYield: "so they yield instead of spinning",
			results.WaitBlock: "and they block",
			results.WaitSpin:  "and they spin, as --wait asks",
			"":                "and the MPI library may spin",
		}[g.Wait]
		r.note(results.SeverityWarn, "oversubscribed-cpus",
			fmt.Sprintf("%s, %s. The figures include time spent waiting for a CPU.", g.Crowded, waiting),
			"For the interconnect's own figures, give each rank and stream a CPU.")
	}
	for _, better := range g.PassedOver {
		r.note(results.SeverityInfo, fmt.Sprintf("%s-uses-%s", g.Path, g.Between.Path),
			fmt.Sprintf("%s uses %s between hosts: %v.", g.Path, g.Between.Title, better.Why), "")
	}
	if g.Launches < r.plan.Repeats {
		r.note(results.SeverityInfo, "single-launch",
			"MPI starts only once under a launcher, so the mpi figures have one launch and no interval.",
			"For repeats, run mpibench without the launcher, and it will call it.")
	}
	if g.Driver.Library && r.plan.Wait != "" {
		r.note(results.SeverityInfo, "wait-ignored",
			fmt.Sprintf("--wait does not apply to %s: the library decides how to wait.", g.Path), "")
	}
	if g.Streams < r.plan.Streams || r.plan.Streams > 1 && r.plan.Buffers == results.BuffersRewritten {
		able := strings.Join(paths.Names(func(d *transport.Driver) bool { return d.Streams }), ", ")
		r.note(results.SeverityInfo, "streams-ignored",
			fmt.Sprintf("%s ran one stream: --streams is for the bandwidth probes with reused buffers, on %s.", g.Path,
				able), "")
	}
	if g.Driver.Provider != "" && r.plan.Network.Provider == "" {
		r.note(results.SeverityInfo, "ofi-provider", fmt.Sprintf("%s uses %s.", g.Path, g.Driver.Title),
			"--provider names another.")
	}
	if slices.ContainsFunc(g.Ranks, func(p results.Placement) bool { return p.RDMA != nil && p.RDMA.Software }) {
		r.note(results.SeverityWarn, "software-rdma",
			"The RDMA device is emulated in software, so its figures say nothing about RDMA hardware.", "")
	}
}
