package run

import (
	"fmt"
	"slices"
	"time"

	"github.com/mpibench/mpibench/internal/carrier"
	"github.com/mpibench/mpibench/internal/job"
	"github.com/mpibench/mpibench/internal/launch/hostlist"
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
	if g.Streams < r.plan.Streams {
		r.note(results.SeverityInfo, "streams-ignored", fmt.Sprintf("%s ran one stream: --streams is for the bandwidth probes on tcp, rdma and auto.", g.Path), "")
	}
	if slices.ContainsFunc(g.Ranks, func(p results.Placement) bool { return p.RDMA != nil && p.RDMA.Software }) {
		r.note(results.SeverityWarn, "software-rdma", "The RDMA device is emulated in software, so its figures say nothing about RDMA hardware.", "")
	}
}

// contention counts the samples in which a spinning rank was kept off its CPU.
type contention struct{ samples, disturbed int }

func (c *contention) count(g *Group, m job.Measurement) {
	const leastBusy = 0.8
	if g.Wait == results.WaitSpin && g.Crowded == "" && g.Streams == 1 {
		if c.samples++; m.Busy < leastBusy {
			c.disturbed++
		}
	}
}

// conclude adds the warnings that only the whole run can give.
func (r *Run) conclude(c contention, took time.Duration) {
	if c.disturbed*10 > c.samples {
		r.note(results.SeverityWarn, "cpus-busy",
			fmt.Sprintf("Something else used the ranks' CPUs in %d of %d samples, so the figures are too slow.", c.disturbed, c.samples),
			"Run on idle hosts, or choose free CPUs with --cpus.")
	}
	if budget := r.plan.Budget; took > budget+max(budget/5, time.Second) && r.plan.Iterations == 0 && r.Result.Complete {
		r.note(results.SeverityInfo, "over-budget",
			fmt.Sprintf("The run took %v, over its budget of %v: every launch starts, and times each quick point at least once.", took.Round(100*time.Millisecond), budget),
			"Raise --budget for steadier figures, or ask for fewer points or --repeats.")
	}
	skipped := 0
	for _, p := range r.Result.Points {
		if p.Status == results.StatusSkipped {
			skipped++
		}
	}
	if skipped > 0 {
		r.note(results.SeverityInfo, "points-skipped", fmt.Sprintf("%d of %d points were skipped, each with its reason.", skipped, len(r.Result.Points)), "")
	}
	r.warnOfTrouble()
	for _, finding := range carrier.Findings(r.Result) {
		r.Result.Warn(finding)
	}
}

// warnOfTrouble reports the error counter that rose most.
func (r *Run) warnOfTrouble() {
	totals := map[results.Counter]uint64{}
	var worst results.Counter
	for _, launch := range r.Result.Launches {
		for _, c := range launch.Counters {
			key := results.Counter{Host: c.Host, Device: c.Device, Name: c.Name}
			if totals[key] += c.Value; c.Trouble() && usedBy(launch, c) && totals[key] > totals[worst] {
				worst = key
			}
		}
	}
	if n := totals[worst]; n > 0 {
		r.note(results.SeverityWarn, "link-errors",
			fmt.Sprintf("%s on %s counted %d %s during the run.", worst.Device, worst.Host, n, worst.Name),
			"mpibench check can tell whether the link is at fault.", worst.Host)
	}
}

func usedBy(launch results.Launch, c results.Counter) bool {
	return slices.ContainsFunc(launch.Ranks, func(p results.Placement) bool {
		return p.Host == c.Host && (p.Interface == c.Device || p.RDMA != nil && fmt.Sprintf("%s:%d", p.RDMA.Device, p.RDMA.Port) == c.Device)
	})
}
