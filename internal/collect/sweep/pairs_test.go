package sweep

import (
	"fmt"
	"maps"
	"net/netip"
	"testing"
	"time"

	"github.com/mpibench/mpibench/fabric"
	"github.com/mpibench/mpibench/internal/cluster"
	"github.com/mpibench/mpibench/results"
)

func TestInARingEveryHostSendsToTwoPeersAndReceivesFromTwo(t *testing.T) {
	for hosts := 2; hosts <= 9; hosts++ {
		var nodes []*cluster.Node
		for i := range 3 * hosts { // three ranks on each, dealt in turn
			nodes = append(nodes, &cluster.Node{Name: fmt.Sprint("n", i%hosts)})
		}
		sends, receives, seen := map[string]int{}, map[string]int{}, map[[2]string]bool{}
		for _, placement := range ring(nodes, 0) {
			pair := [2]string{placement[0].Name, placement[1].Name}
			if len(placement) != 2 || pair[0] == pair[1] || seen[pair] {
				t.Fatalf("%d hosts: a placement of %d ranks on %v", hosts, len(placement), pair)
			}
			seen[pair] = true
			sends[pair[0]]++
			receives[pair[1]]++
		}
		for _, n := range nodes {
			if want := min(hosts-1, 2); sends[n.Name] != want || receives[n.Name] != want {
				t.Errorf("%d hosts: %s sends to %d and receives from %d", hosts, n.Name, sends[n.Name], receives[n.Name])
			}
		}
	}
}

// On few hosts, a probe of every rank has as many ranks and hosts as a pair of the ring.
func TestARingDisplacesNoProbe(t *testing.T) {
	for _, counts := range [][]int{{2}, {3}, {4}, {2, 3}, {2, 4}} {
		run := &Run{cluster: &cluster.Cluster{}, Result: &results.Result{}, plan: &results.Plan{EveryHost: true, Repeats: 1}}
		for _, probe := range []string{"latency", "multi-latency", "allreduce"} {
			run.plan.Probes = append(run.plan.Probes, results.Sweep{Probe: probe, Sizes: []int{8}})
		}
		want := map[string]int{"latency on 2": 1}
		for i, hosts := range counts {
			var nodes []*cluster.Node
			for host := range hosts {
				endpoint := fabric.Endpoint{Address: netip.AddrFrom4([4]byte{127, 0, 0, 1})}
				nodes = append(nodes, &cluster.Node{Name: fmt.Sprint("n", host), Endpoint: endpoint})
			}
			if err := run.addGroups(results.PathTCP, nodes, i == len(counts)-1); err != nil {
				t.Fatal(err)
			}
			want[fmt.Sprint("allreduce on ", hosts)], want[fmt.Sprint("multi-latency on ", hosts/2*2)] = 1, 1
		}
		got := map[string]int{}
		for _, g := range run.Groups {
			for _, it := range g.items {
				got[fmt.Sprint(it.Probe, " on ", g.Point(it.Point).Ranks)]++
			}
		}
		if !maps.Equal(got, want) {
			t.Errorf("on %v hosts: got %v, want %v", counts, got, want)
		}
	}
}

func TestARangeOfRepeatsMakesAsManyLaunchesAsFit(t *testing.T) {
	for _, c := range []struct {
		launching        time.Duration
		placements, want int
	}{
		{10 * time.Millisecond, 1, 60}, {time.Second, 1, 41}, {time.Minute, 1, 10},
		{10 * time.Millisecond, 16, 64}, {time.Minute, 16, 32},
	} {
		g := &Group{overhead: c.launching, items: []*item{{}}, placements: make([][]*cluster.Node, c.placements)}
		run := &Run{Groups: []*Group{g}, plan: &results.Plan{LeastRepeats: 10, Repeats: 60}}
		(&measuring{Run: run, pace: time.Minute}).fitLaunches(g)
		if g.Launches != c.want || g.items[0].left != c.want {
			t.Errorf("%+v: got %d launches", c, g.Launches)
		}
	}
}
