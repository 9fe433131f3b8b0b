package job

import (
	"context"
	"slices"

	"github.com/mpibench/mpibench/fabric"
	"github.com/mpibench/mpibench/internal/cluster"
	"github.com/mpibench/mpibench/results"
)

var readCounters = cluster.NewTask("read counters",
	func(_ context.Context, excluded []string) ([]results.Counter, error) {
		return fabric.Counters(excluded), nil
	})

// readCounters reads each host's counters. A host that does not answer has none.
func (l *Launch) readCounters(ctx context.Context) [][]results.Counter {
	limit := l.Timeout
	if l.failed {
		limit = l.afterFailure()
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	hosts := cluster.Hosts(l.Nodes)
	counters := make([][]results.Counter, len(hosts))
	cluster.Each(hosts, func(i int, n *cluster.Node) {
		counters[i], _ = readCounters.Call(ctx, n, l.cluster.Network.ExcludedDevices)
	})
	return counters
}

func (l *Launch) changesSince(ctx context.Context, before [][]results.Counter) []results.Counter {
	after := l.readCounters(ctx)
	changes := make([][]results.Counter, len(after))
	for i, n := range cluster.Hosts(l.Nodes) {
		changes[i] = fabric.Changes(before[i], after[i])
		for j := range changes[i] {
			changes[i][j].Host = n.Name
		}
	}
	return slices.Concat(changes...)
}
