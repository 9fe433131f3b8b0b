package sweep

import (
	"fmt"
	"slices"

	"github.com/mpibench/mpibench/internal/base/hostlist"
	"github.com/mpibench/mpibench/internal/job"
	"github.com/mpibench/mpibench/results"
)

func (r *Run) note(severity results.Severity, code, message, advice string, hosts ...string) {
	r.Result.Warn(results.Finding{Severity: severity, Code: code, Hosts: append([]string{}, hosts...), Message: message, Advice: advice})
}

func (r *Run) warnOfSlots(nodes []*job.Node) {
	placed := map[string]int{}
	var over []string
	for _, n := range nodes {
		if placed[n.Name]++; placed[n.Name] == r.cluster.Start.Slots[n.Name]+1 && placed[n.Name] > 1 {
			over = append(over, n.Name)
		}
	}
	if len(over) > 0 {
		r.note(results.SeverityWarn, "more-ranks-than-slots", "There are more ranks than slots on "+hostlist.Compact(over)+".",
			"They may compete with other jobs. Lower --ranks or --ranks-per-host.", over...)
	}
}

func (r *Run) warnOfLayout(g *Group) {
	if g.Crowded != "" {
		they := map[results.Wait]string{
			results.WaitYield: "so they yield instead of spinning",
			results.WaitBlock: "and they block",
			results.WaitSpin:  "and they spin, as --wait asks",
			"":                "and the MPI library may spin",
		}[g.Wait]
		r.note(results.SeverityWarn, "oversubscribed-cpus", fmt.Sprintf("%s, %s. The figures include time spent waiting for a CPU.", g.Crowded, they),
			"For the interconnect's own figures, give each rank and stream a CPU.")
	}
	if g.WhyNotRDMA != nil {
		r.note(results.SeverityInfo, "auto-uses-tcp", fmt.Sprintf("auto uses TCP between hosts: %v.", g.WhyNotRDMA), "")
	}
	if g.Launches < r.plan.Repeats {
		r.note(results.SeverityInfo, "single-launch", "MPI starts only once under a launcher, so the mpi figures have one launch and no interval.",
			"For repeats, run mpibench without the launcher, and it will call it.")
	}
	if g.Path == results.PathMPI && r.plan.Wait != "" {
		r.note(results.SeverityInfo, "wait-ignored", "--wait does not apply to mpi: the library decides how to wait.", "")
	}
	if g.Streams < r.plan.Streams || r.plan.Streams > 1 && r.plan.Buffers == results.BuffersRewritten {
		r.note(results.SeverityInfo, "streams-ignored", fmt.Sprintf("%s ran one stream: --streams is for the bandwidth probes on tcp, rdma and auto, with reused buffers.", g.Path), "")
	}
	if slices.ContainsFunc(g.Ranks, func(p results.Placement) bool { return p.RDMA != nil && p.RDMA.Software }) {
		r.note(results.SeverityWarn, "software-rdma", "The RDMA device is emulated in software, so its figures say nothing about RDMA hardware.", "")
	}
}
