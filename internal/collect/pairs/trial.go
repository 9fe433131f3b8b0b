package pairs

import (
	"context"
	"errors"

	"github.com/mpibench/mpibench/internal/cluster"
	"github.com/mpibench/mpibench/internal/collect/pairs/rails"
	"github.com/mpibench/mpibench/internal/job"
	"github.com/mpibench/mpibench/internal/transport"
)

// tryNetworks returns a *job.TrialError if no network carries a default path at all. It tries a few pairs of each.
// One that works is enough, since any others are then faults for the check to find.
func (c *clusterTester) tryNetworks(ctx context.Context, d *transport.Driver, ports []rails.Port) (err error) {
	const mostPairs = 4
	byNetwork := map[string][]rails.Port{}
	for _, p := range ports {
		if p.Missing == "" && p.RDMA != nil {
			byNetwork[p.Network] = append(byNetwork[p.Network], p)
		}
	}
	for _, members := range byNetwork {
		pairs := min(len(members)*(len(members)-1)/2, mostPairs)
		for i := range pairs {
			first := i * len(members) / pairs
			from, to := members[first], members[(first+1)%len(members)]
			err = job.Try(ctx, c.agents, job.LaunchSpec{
				Path: d.Path, Nodes: []*cluster.Node{c.nodes[from.Host], c.nodes[to.Host]}, Timeout: c.timeout,
				Ports: []job.Port{{Endpoint: from.Endpoint, RDMA: from.RDMA}, {Endpoint: to.Endpoint, RDMA: to.RDMA}},
			})
			if _, failed := errors.AsType[*job.TrialError](err); !failed {
				return nil
			}
		}
	}
	if failed, ok := errors.AsType[*job.TrialError](err); ok {
		c.warnings = append(c.warnings, failed.Warning(d.Path, d.Title))
	}
	return err
}
