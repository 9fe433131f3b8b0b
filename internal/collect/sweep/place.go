package sweep

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/internal/cluster"
	"github.com/mpibench/mpibench/results"
)

// placements returns the node of each rank, once for each number of hosts that the plan sweeps.
func placements(agents *cluster.Cluster, plan *results.Plan) ([][]*cluster.Node, error) {
	hosts := agents.Hosts()
	if agents.Outer {
		return [][]*cluster.Node{agents.Nodes}, checkOuter(plan, len(agents.Nodes), len(hosts))
	}
	counts := plan.HostCounts
	if len(counts) == 0 {
		counts = []int{len(hosts)}
	}
	var all [][]*cluster.Node
	for _, count := range counts {
		if count > len(hosts) {
			return nil, fmt.Errorf("--host-counts asks for %d hosts, and the run has %d; name more with --hosts", count,
				len(hosts))
		}
		ranks := cmp.Or(plan.Ranks, plan.RanksPerHost*count, max(count, 2))
		if ranks < 2 {
			return nil, fmt.Errorf("a run needs 2 ranks or more, and this has 1 on %s; "+
				"raise --ranks or --ranks-per-host", hosts[0].Name)
		}
		if plan.RanksPerHost > 0 && ranks > plan.RanksPerHost*count {
			return nil, fmt.Errorf("%d ranks do not fit on %s at %d each; change --ranks or --ranks-per-host",
				ranks, units.Count(count, "host"), plan.RanksPerHost)
		}
		all = append(all, spread(hosts[:count], ranks))
	}
	return all, nil
}

// spread shares ranks evenly among hosts, with those of one host together.
func spread(hosts []*cluster.Node, ranks int) []*cluster.Node {
	var nodes []*cluster.Node
	for i, host := range hosts {
		nodes = append(nodes, slices.Repeat([]*cluster.Node{host}, (ranks+len(hosts)-1-i)/len(hosts))...)
	}
	return nodes
}

func checkOuter(plan *results.Plan, ranks, hosts int) error {
	switch {
	case ranks < 2:
		return fmt.Errorf("a run needs 2 ranks or more, and the launcher started %d; "+
			"start more, or run mpibench without the launcher", ranks)
	case len(plan.HostCounts) > 0:
		return fmt.Errorf("--host-counts cannot change the %d ranks that the launcher started; "+
			"run mpibench without the launcher", ranks)
	case plan.Ranks > 0 && plan.Ranks != ranks, plan.RanksPerHost > 0 && plan.RanksPerHost*hosts != ranks:
		return fmt.Errorf("the launcher started %d ranks on %s; leave out --ranks and --ranks-per-host", ranks,
			units.Count(hosts, "host"))
	}
	return nil
}

// byHost brings the ranks of each host together, which a launcher need not have done.
func byHost(nodes []*cluster.Node) []*cluster.Node {
	first := map[string]int{}
	for rank, n := range slices.Backward(nodes) {
		first[n.Name] = rank
	}
	sorted := slices.Clone(nodes)
	slices.SortStableFunc(sorted, func(a, b *cluster.Node) int { return cmp.Compare(first[a.Name], first[b.Name]) })
	return sorted
}
