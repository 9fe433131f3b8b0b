package pairs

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
	var choices map[*job.Node]results.RDMAChoice
	if c.path = results.PathTCP; plan.Path != results.PathTCP {
		var whyNot error
		switch choices, whyNot = c.chooseRDMA(alive); {
		case whyNot == nil:
			c.path = results.PathRDMA
		case plan.Path == results.PathRDMA || len(cluster.Network.Devices) > 0:
			return nil, fmt.Errorf("path rdma: %w", whyNot)
		default:
			plan.WhyNotRDMA = whyNot.Error()
		}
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

// chooseRDMA does not fail for a few hosts without a working port: they are what a scan should find.
func (c *Cluster) chooseRDMA(alive []*job.Node) (map[*job.Node]results.RDMAChoice, error) {
	var able []*job.Node
	var whyNot error
	for _, n := range alive {
		if _, err := c.cluster.ChooseRDMA([]*job.Node{n}); err == nil {
			able = append(able, n)
		} else if whyNot == nil {
			whyNot = err
		}
	}
	if len(able) == 0 || 2*len(able) < len(alive) {
		return nil, cmp.Or(whyNot, errors.New("no host is left"))
	}
	choices, err := c.cluster.ChooseRDMA(able)
	if err != nil {
		return nil, err
	}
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
