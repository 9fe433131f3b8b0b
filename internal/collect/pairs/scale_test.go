package pairs

import (
	"fmt"
	"io"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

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
			want = append(want, name)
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

	wantBlamed(t, v, line(health.SlowSender, want...))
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
	}{{1024, 40 * time.Second}, {4096, 40 * time.Second}} {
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

func TestEveryBadPortOf1024HostsOf8PortsIsNamedWithinTheDefaultBudget(t *testing.T) {
	const hosts, rails, budget = 1024, 8, 5 * time.Minute
	random := rand.New(rand.NewPCG(7, 7))
	kinds := []struct {
		code           string
		sends, accepts bool
		change         fault
	}{
		{health.SlowSender, true, false, selector(anywhere).slowedTo(0.5)},
		{health.SlowReceiver, false, true, selector(anywhere).slowedTo(0.7)},
		{health.HighLatency, true, true, selector(anywhere).delayed(200)},
		{health.PacketLoss, true, false, selector(anywhere).lossy()},
		{health.PathMTU, true, true, selector(anywhere).blackHole()},
		{health.WrongData, true, false, selector(anywhere).corrupting(random)},
	}
	kindOf, want := map[health.Endpoint]int{}, map[string]string{}
	for _, i := range random.Perm(hosts * rails)[:hosts*rails/20] {
		port, kind := health.Endpoint{Host: fmt.Sprint("n", 1+i/rails),
			Device: railName(i % rails)}, random.IntN(len(kinds))
		kindOf[port], want[port.Host+":"+port.Device] = kind, kinds[kind].code
	}
	var peak uint64
	plant := func(round []results.Pair) {
		for i := range round {
			l := linkOf(&round[i])
			if kind, bad := kindOf[l.From]; bad && kinds[kind].sends {
				kinds[kind].change(round[i : i+1])
			}
			if kind, bad := kindOf[l.To]; bad && kinds[kind].accepts {
				kinds[kind].change(round[i : i+1])
			}
		}
		var memory runtime.MemStats
		runtime.ReadMemStats(&memory)
		peak = max(peak, memory.Sys)
	}
	cluster := &simulated{random: random, rails: rails, noise: 0.02, faults: []fault{plant}}
	result, v := cluster.check(t, results.Scan{Hosts: hostNames(hosts), Budget: budget})

	got := map[string]string{}
	for _, f := range v.Findings {
		for _, port := range f.Ports {
			got[port] = f.Code
		}
	}
	if diff := cmp.Diff(want, got); diff != "" || len(v.Findings) != len(kinds) {
		t.Errorf("%d findings for %d causes; ports (-want +got):\n%.2000s", len(v.Findings), len(kinds), diff)
	}
	took := result.Pairs[len(result.Pairs)-1].Started.Sub(result.Pairs[0].Started)
	t.Logf("%d bad ports, %d tests, %v of the budget, %d MB", len(want), len(result.Pairs), took, peak/1e6)
	if took > budget || peak > 1e9 || len(v.Failing)+len(v.Passed) != hosts {
		t.Errorf("it took %v and %d MB, and left %d hosts undecided", took, peak/1e6, len(v.Undecided))
	}
}
