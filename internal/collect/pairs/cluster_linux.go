package pairs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/mpibench/mpibench/internal/cluster"
	"github.com/mpibench/mpibench/internal/job"
	"github.com/mpibench/mpibench/internal/transport"
	"github.com/mpibench/mpibench/internal/transport/paths"
	"github.com/mpibench/mpibench/results"
)

// virtualInterfaces report a rate that no wire has.
var virtualInterfaces = []string{"veth", "tuntap", "bridge", "loopback", "netkit"}

// Cluster is the Network of real hosts.
type Cluster struct {
	cluster *cluster.Cluster
	hosts   map[string]*host
	path    results.Path
	wait    results.Wait
	// shared is set where hosts are containers that compete for one machine's CPUs.
	shared bool
	// timeout is how long a pair may make no progress. Its whole round waits that long.
	timeout time.Duration
}

type host struct {
	*cluster.Node
	post
}

// Connect chooses how to measure a cluster whose network has been chosen, and completes result.Scan.
// A scan with no Path gets RDMA if most hosts have it.
func Connect(ctx context.Context, agents *cluster.Cluster, result *results.Result) (*Cluster, error) {
	plan := result.Scan
	c := &Cluster{cluster: agents, hosts: map[string]*host{}, timeout: min(agents.Timeout, max(agents.Timeout/4, 5*time.Second))}
	var alive []*cluster.Node
	for _, n := range agents.Hosts() {
		plan.Hosts, c.hosts[n.Name] = append(plan.Hosts, n.Name), &host{Node: n}
		if n.Err() == nil {
			alive = append(alive, n)
		}
	}
	chosen := map[results.Path]map[*cluster.Node]results.RDMAChoice{}
	try := func(d *transport.Driver) (err error) {
		chosen[d.Path], err = c.choosePorts(d, alive)
		return err
	}
	c.path = plan.Path
	if c.path == "" {
		defaults, err := paths.TryDefaults(agents.Network, false, try)
		if err != nil {
			return nil, err
		}
		c.path = defaults.Best().Path
		for _, better := range defaults.Unusable {
			plan.WhyNotRDMA = better.Why.Error()
		}
	} else if err := try(paths.Find(c.path)); err != nil {
		return nil, fmt.Errorf("path %s: %w", c.path, err)
	}
	c.openPosts(ctx, alive)
	kernels := map[string]bool{"": false}
	for _, n := range alive {
		kernel := c.hosts[n.Name].kernel
		c.shared, kernels[kernel] = c.shared || kernels[kernel], kernel != ""
		plan.Ports = append(plan.Ports, c.portOf(n, chosen[c.path][n]))
	}
	if c.wait = plan.Wait; c.shared {
		c.wait = cmp.Or(c.wait, results.WaitBlock)
	}
	plan.Path, plan.Wait = c.path, cmp.Or(c.wait, results.WaitSpin)
	return c, context.Cause(ctx)
}

// choosePorts does not fail for a few hosts without a working port: they are what a scan should find.
func (c *Cluster) choosePorts(d *transport.Driver, alive []*cluster.Node) (map[*cluster.Node]results.RDMAChoice, error) {
	if d.Choose == nil {
		return nil, nil
	}
	var able []*cluster.Node
	var whyNot error
	for _, n := range alive {
		if _, err := job.Choose(c.cluster, d, []*cluster.Node{n}); err == nil {
			able = append(able, n)
		} else if whyNot == nil {
			whyNot = err
		}
	}
	if len(able) == 0 || 2*len(able) < len(alive) {
		return nil, cmp.Or(whyNot, errors.New("no host is left"))
	}
	ranks, err := job.Choose(c.cluster, d, able)
	if err != nil {
		return nil, err
	}
	byNode := map[*cluster.Node]results.RDMAChoice{}
	for i, n := range able {
		byNode[n] = *ranks[i].RDMA
	}
	return byNode, nil
}

func (c *Cluster) portOf(n *cluster.Node, choice results.RDMAChoice) results.Port {
	port := results.Port{Host: n.Name, Interface: n.Endpoint.Interface}
	if paths.Find(c.path).UsesIP {
		port.Device, port.LineRateMbit = n.Endpoint.Interface, n.Endpoint.SpeedMbit
		port.Software = slices.ContainsFunc(n.Inventory.Interfaces, func(i results.Interface) bool {
			return i.Name == port.Device && slices.Contains(virtualInterfaces, i.Kind)
		})
	}
	for _, p := range n.Inventory.RDMAPorts {
		if p.Device == choice.Device && p.Port == choice.Port {
			port.Device, port.LineRateMbit, port.Software = p.Name(), p.SpeedMbit, choice.Software
		}
	}
	return port
}

// Lost returns why a host's agent is gone, or nil.
func (c *Cluster) Lost(name string) error {
	if lost, ok := errors.AsType[*cluster.HostError](c.hosts[name].Err()); ok {
		return lost.Err
	}
	return nil
}
