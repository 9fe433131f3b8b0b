package job

import (
	"context"
	"errors"

	"github.com/mpibench/mpibench/internal/cluster"
	"github.com/mpibench/mpibench/internal/transport"
	"github.com/mpibench/mpibench/internal/transport/paths"
	"github.com/mpibench/mpibench/results"
)

// DriverFor returns a path's driver as it is on a cluster. Any part of the cluster gets the same one.
func DriverFor(c *cluster.Cluster, path results.Path) *transport.Driver {
	d := paths.Find(path)
	if d.Adapt == nil {
		return d
	}
	return d.On(cluster.Inventories(c.Hosts()), c.Network)
}

type providerQuestion struct {
	Path     results.Path
	Provider string
}

var checkProvider = cluster.NewTask("check a provider", func(_ context.Context, q providerQuestion) (struct{}, error) {
	return struct{}{}, paths.Find(q.Path).CheckProvider(q.Provider)
})

// Lacks says, for each node, what a path lacks there. A host is asked about a provider only once.
func Lacks(c *cluster.Cluster, d *transport.Driver, nodes []*cluster.Node) []error {
	lacks := make([]error, len(nodes))
	if d.CheckProvider == nil {
		for i, n := range nodes {
			lacks[i] = n.Lacks(string(d.Path))
		}
		return lacks
	}
	ctx, cancel := context.WithTimeout(context.Background(), c.Timeout)
	defer cancel()
	cluster.Each(nodes, func(i int, n *cluster.Node) {
		lacks[i] = n.CheckOnce(d.Title, func() error {
			_, err := checkProvider.Call(ctx, n, providerQuestion{d.Path, d.Provider})
			if onHost, ok := errors.AsType[*cluster.HostError](err); ok {
				return onHost.Err
			} else if err != nil {
				return errors.New(d.Title + " did not load within the timeout")
			}
			return nil
		})
	})
	return lacks
}
