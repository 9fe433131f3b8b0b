package advise

import (
	"math"
	"testing"

	"github.com/mpibench/mpibench/internal/base/stats"
	"github.com/mpibench/mpibench/internal/read/workload"
)

// docs/cost-model.md credits these figures, in microseconds. The constants for shared memory were chosen on them.
func TestModelledCollectivesMatchPublishedOnes(t *testing.T) {
	var errs []float64
	inRange := 0
	compare := func(name string, op workload.Op, bytes float64, nodes, perNode int, published float64) {
		n, err := FromReference(name)
		if err != nil {
			t.Fatal(err)
		}
		w := &workload.Workload{Nodes: nodes, Ranks: nodes * perNode}
		w.Members = []workload.Rank{{Sent: []workload.Traffic{{Op: op, Count: 1e6, Bytes: bytes, Ranks: w.Ranks}}}}
		got := timeOn(w, nil, n, 1)
		errs = append(errs, got.total()/published-1)
		if got.low <= published && published <= got.high {
			inRange++
		}
	}
	for name, published := range map[string][3]float64{"infiniband-100": {33, 13858, 256}, "roce-25": {36, 24138, 257}} {
		compare(name, workload.Alltoall, 8, 2, 32, published[0])
		compare(name, workload.Alltoall, 64<<10, 2, 32, published[1])
		compare(name, workload.Allreduce, 64<<10, 2, 32, published[2])
	}
	for bytes, published := range map[float64][5]float64{
		8:        {32.11, 32.69, 41.73, 74.32, 82.19},
		4 << 10:  {40.59, 41.92, 77.20, 86.05, 125.95},
		64 << 10: {187.34, 208.77, 591.48, 568.85, 686.89},
		1 << 20:  {1683.33, 1548.67, 2003.54, 2150.95, 3203.73},
	} {
		for i, microseconds := range published {
			compare("aws-c5n-efa", workload.Allreduce, bytes, 2<<i, 36, microseconds)
		}
	}
	lean := stats.Median(errs)
	for i := range errs {
		errs[i] = math.Abs(errs[i])
	}
	t.Logf("%d figures: median error %.0f%%, worst %.0f%%, median with its sign %+.0f%%, %d in range",
		len(errs), 100*stats.Median(errs), 100*stats.Quantile(errs, 1), 100*lean, inRange)
	if stats.Median(errs) > 0.3 {
		t.Error("the median error is over 30%")
	}
}
