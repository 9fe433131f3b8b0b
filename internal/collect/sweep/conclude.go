package sweep

import (
	"fmt"
	"slices"
	"time"

	"github.com/mpibench/mpibench/internal/job"
	"github.com/mpibench/mpibench/internal/judge/carrier"
	"github.com/mpibench/mpibench/results"
)

// tally counts the samples of a run that were taken under poor conditions.
type tally struct {
	// hurried samples had no share of the budget left.
	samples, hurried int
	// disturbed samples had a rank kept off its CPU. That can be told only of ranks that spin.
	spinning, disturbed int
	launching           time.Duration
}

func (t *tally) count(g *Group, m job.Measurement, hurried bool) {
	const leastBusy = 0.8
	t.samples++
	if hurried {
		t.hurried++
	}
	if g.Wait == results.WaitSpin && g.Crowded == "" && g.Streams == 1 {
		t.spinning++
		if m.Busy < leastBusy {
			t.disturbed++
		}
	}
}

// conclude adds the warnings that only the whole run can give.
func (r *Run) conclude(t tally, took time.Duration) {
	if t.disturbed*10 > t.spinning {
		r.note(results.SeverityWarn, "cpus-busy",
			fmt.Sprintf("Something else used the ranks' CPUs in %d of %d samples, so the figures are too slow.",
				t.disturbed, t.spinning),
			"Run on idle hosts, or choose free CPUs with --cpus.")
	}
	if t.hurried*10 > t.samples {
		r.note(results.SeverityWarn, "short-samples",
			fmt.Sprintf("The budget of %v left only %v for %d of %d samples, so the figures are rough. "+
				"Starting and ending ranks took %v.",
				r.plan.Budget, leastShare, t.hurried, t.samples, t.launching.Round(10*time.Millisecond)),
			"Raise --budget, or ask for fewer points or --repeats.")
	}
	budget := r.plan.Budget
	if took > budget+max(budget/5, time.Second) && r.plan.Iterations == 0 && r.Result.Complete {
		r.note(results.SeverityInfo, "over-budget",
			fmt.Sprintf("The run took %v, over its budget of %v: "+
				"every launch starts, and times each quick point at least once.", took.Round(100*time.Millisecond),
				budget),
			"Raise --budget for steadier figures, or ask for fewer points or --repeats.")
	}
	skipped := 0
	for _, p := range r.Result.Points {
		if p.Status == results.StatusSkipped {
			skipped++
		}
	}
	if skipped > 0 {
		r.note(results.SeverityInfo, "points-skipped",
			fmt.Sprintf("%d of %d points were skipped, each with its reason.", skipped, len(r.Result.Points)), "")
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
			totals[key] += c.Value
			if c.Trouble() && usedBy(launch, c) && totals[key] > totals[worst] {
				worst = key
			}
		}
	}
	if n := totals[worst]; n > 0 {
		r.note(results.SeverityWarn, "link-errors",
			fmt.Sprintf("%s on %s counted %d %s during the run%s.", worst.Device, worst.Host, n, worst.Name,
				r.trafficClassOn(worst)),
			"mpibench check can tell whether the link is at fault.", worst.Host)
	}
}

// trafficClassOn names the class that a counter's port was used in, if that is a RoCE port.
// Such a network is often lossless in one class only.
func (r *Run) trafficClassOn(c results.Counter) string {
	for _, launch := range r.Result.Launches {
		for _, p := range launch.Ranks {
			onPort := p.Host == c.Host && p.RDMA != nil && p.RDMA.Name() == c.Device
			if onPort && p.RDMA.LinkLayer == "Ethernet" && p.RDMA.Tuning.QueuePairs > 0 {
				return fmt.Sprintf(", which used traffic class %d", p.RDMA.Tuning.TrafficClass)
			}
		}
	}
	return ""
}

func usedBy(launch results.Launch, c results.Counter) bool {
	return slices.ContainsFunc(launch.Ranks, func(p results.Placement) bool {
		return p.Host == c.Host && (p.Interface == c.Device || p.RDMA != nil && p.RDMA.Name() == c.Device)
	})
}
