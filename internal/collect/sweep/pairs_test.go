package sweep

import (
	"fmt"
	"testing"
	"time"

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
