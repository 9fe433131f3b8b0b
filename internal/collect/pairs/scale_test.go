package pairs

import (
	"fmt"
	"io"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/mpibench/mpibench/internal/judge/health"
	"github.com/mpibench/mpibench/internal/render/view"
	"github.com/mpibench/mpibench/results"
)

// cost is what a simulated scan took to plan, judge and draw, for each pair that it measured.
type cost struct {
	pairs               int
	bytes, microseconds float64
}

// scanAtScale has switches of 32 hosts, and one slow sender in every 2,048.
func scanAtScale(t *testing.T, hosts int, budget time.Duration) cost {
	t.Helper()
	names := hostNames(hosts)
	number := map[string]int{}
	var want []string
	for i, name := range names {
		if number[name] = i; i%2048 == 100 {
			want = append(want, line(health.SlowSender, name))
		}
	}
	cluster := &simulated{faults: []fault{
		selector(func(p *results.Pair) bool { return number[p.From]/32 != number[p.To]/32 }).delayed(10),
		selector(func(p *results.Pair) bool { return number[p.From]%2048 == 100 }).slowedTo(0.5),
	}}

	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	start := time.Now()
	result, v := cluster.check(t, results.Scan{Hosts: names, Budget: budget})
	doc := view.Check(result, v)
	for _, write := range []func(io.Writer) error{doc.WriteText, doc.WriteHTML} {
		if err := write(io.Discard); err != nil {
			t.Fatal(err)
		}
	}
	elapsed := time.Since(start)
	runtime.ReadMemStats(&after)

	wantBlamed(t, v, want...)
	if v.Coverage.HostsMeasured != hosts || v.Groups == nil || !slices.Equal(v.Groups.Hosts[1], names[32:64]) {
		t.Errorf("covered %+v, and missed the switches", v.Coverage)
	}
	pairs := float64(len(result.Pairs))
	return cost{len(result.Pairs), float64(after.TotalAlloc-before.TotalAlloc) / pairs, elapsed.Seconds() * 1e6 / pairs}
}

// Memory is counted, so it is asserted. Time is only logged: see go test -v -run AtScale.
func TestCostAtScaleFollowsThePairsMeasured(t *testing.T) {
	var smallest cost
	for i, size := range []struct {
		hosts  int
		budget time.Duration
	}{{1024, 30 * time.Second}, {4096, 30 * time.Second}, {4096, 60 * time.Second}} {
		t.Run(fmt.Sprint(size.hosts, " hosts for ", size.budget), func(t *testing.T) {
			c := scanAtScale(t, size.hosts, size.budget)
			t.Logf("%d pairs, each %.0f bytes allocated and %.1f us", c.pairs, c.bytes, c.microseconds)
			if i == 0 {
				smallest = c
			} else if smallest.pairs > 0 && c.bytes > 1.25*smallest.bytes {
				t.Errorf("%.0f bytes for each pair, against %.0f in the smallest scan", c.bytes, smallest.bytes)
			}
		})
	}
}
