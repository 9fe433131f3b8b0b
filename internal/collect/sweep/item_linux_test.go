package sweep

import (
	"testing"
	"time"

	"github.com/mpibench/mpibench/internal/rank/worker"
	"github.com/mpibench/mpibench/results"
)

func TestAShortBudgetKeepsThePeakOfTheBandwidthCurve(t *testing.T) {
	// An iteration of 1 MiB takes about 200 ms, so the point costs 1.2 s.
	for left, want := range map[time.Duration]int{2 * time.Second: 1 << 20, 0: 512 << 10} {
		g := new(Group)
		for _, probe := range []string{"latency", "bandwidth", "bibandwidth"} {
			sweep := results.Sweep{Probe: probe, Sizes: []int{8, 256 << 10, 512 << 10, 1 << 20}, Rewritten: []int{1 << 20}}
			for _, point := range worker.Points(sweep) {
				g.items = append(g.items, &item{Point: point, left: 3, iteration: time.Duration(point.Size) * 200})
			}
		}
		g.chooseHeadline(left)
		limit, peak := maxPointCost(g.demands(), left), 0
		for _, it := range g.items {
			if it.Probe == "bandwidth" && it.Buffers == results.BuffersReused && it.demand().fits(limit) {
				peak = it.Size
			}
		}
		if peak != want {
			t.Errorf("with %v left, the curve ends at %d bytes, want %d", left, peak, want)
		}
	}
}
