package scan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/mpibench/mpibench/internal/job"
	"github.com/mpibench/mpibench/results"
)

// virtualInterfaces report a rate that no wire has.
var virtualInterfaces = []string{"veth", "tuntap", "bridge", "loopback", "netkit"}

// Cluster is the Network of real hosts.
type Cluster struct {
	cluster *job.Cluster
	hosts   map[string]*host
	path    results.Path
	wait    results.Wait
	// shared is set where hosts are containers that compete for one machine's CPUs.
	shared bool
	// timeout is how long a pair may make no progress. Its whole round waits that long.
	timeout time.Duration
}

type host struct {
	*job.Node
	post
}

// Connect chooses how to measure a cluster whose network has been chosen, and completes result.Scan.
// A scan with no Path gets RDMA if most hosts have it.
func Connect(ctx context.Context, cluster *job.Cluster, result *results.Result) (*Cluster, error) {
	plan := result.Scan
	c := &Cluster{cluster: cluster, hosts: map[string]*host{}, timeout: min(cluster.Timeout, max(cluster.Timeout/4, 5*time.Second))}
	var alive []*job.Node
	for _, n := range cluster.Hosts() {
		plan.Hosts, c.hosts[n.Name] = append(plan.Hosts, n.Name), &host{Node: n}
		if n.Err() == nil {
			alive = append(alive, n)
		}
	}
	choices, err := c.choosePath(alive, result)
	if err != nil {
		return nil, err
	}
	c.openPosts(ctx, alive)
	kernels := map[string]bool{"": false}
	for _, n := range alive {
		kernel := c.hosts[n.Name].kernel
		c.shared, kernels[kernel] = c.shared || kernels[kernel], kernel != ""
		plan.Ports = append(plan.Ports, c.portOf(n, choices[n]))
	}
	if c.wait = plan.Wait; c.shared {
		c.wait = cmp.Or(c.wait, results.WaitBlock)
	}
	plan.Path, plan.Wait = c.path, cmp.Or(c.wait, results.WaitSpin)
	return c, context.Cause(ctx)
}

// choosePath does not let a few hosts without a working port turn the scan to TCP: they are what it should find.
func (c *Cluster) choosePath(alive []*job.Node, result *results.Result) (map[*job.Node]results.RDMAChoice, error) {
	if c.path = results.PathTCP; result.Scan.Path == results.PathTCP {
		return nil, nil
	}
	var able []*job.Node
	var whyNot error
	for _, n := range alive {
		if _, err := c.cluster.ChooseRDMA([]*job.Node{n}); err == nil {
			able = append(able, n)
		} else if whyNot == nil {
			whyNot = err
		}
	}
	var choices []results.RDMAChoice
	if 2*len(able) >= len(alive) {
		choices, whyNot = c.cluster.ChooseRDMA(able)
	}
	switch {
	case whyNot != nil && (result.Scan.Path == results.PathRDMA || len(c.cluster.Network.Devices) > 0):
		return nil, fmt.Errorf("path rdma: %w", whyNot)
	case whyNot != nil:
		result.Scan.WhyNotRDMA = whyNot.Error()
		return nil, nil
	}
	c.path = results.PathRDMA
	byNode := map[*job.Node]results.RDMAChoice{}
	for i, n := range able {
		byNode[n] = choices[i]
	}
	return byNode, nil
}

func (c *Cluster) portOf(n *job.Node, choice results.RDMAChoice) results.Port {
	port := results.Port{Host: n.Name, Interface: n.Endpoint.Interface}
	if c.path == results.PathTCP {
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
	if lost, ok := errors.AsType[*job.HostError](c.hosts[name].Err()); ok {
		return lost.Err
	}
	return nil
}
