package pairs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/mpibench/mpibench/internal/cluster"
	"github.com/mpibench/mpibench/internal/collect/pairs/rails"
	"github.com/mpibench/mpibench/internal/collect/setup"
	"github.com/mpibench/mpibench/internal/job"
	"github.com/mpibench/mpibench/internal/judge/health"
	"github.com/mpibench/mpibench/internal/transport"
	"github.com/mpibench/mpibench/internal/transport/paths"
	"github.com/mpibench/mpibench/results"
)

// clusterTester is the Tester of real hosts.
type clusterTester struct {
	agents *cluster.Cluster
	plan   *results.Scan
	driver *transport.Driver
	nodes  map[string]*cluster.Node
	ports  map[health.Endpoint]*port
	// unstarted are the hosts that the launcher failed to start on, through no fault of theirs. The others are
	// checked without them, and they neither pass nor fail.
	unstarted map[string]bool
	// wait is as the user gave it, or block where the hosts are containers that share one machine's CPUs.
	wait   results.Wait
	shared bool
	// timeout is how long a pair may make no progress. Its whole round waits that long.
	timeout time.Duration
	pauses  *pauseWatch
	// downsAtStart is how often each port's link had gone down before the check.
	downsAtStart map[health.Endpoint]int
	// warnings are about the choice of path.
	warnings []results.Finding
}

// port is a port under test.
type port struct {
	rails.Port
	node *cluster.Node
	// peers counts the ports that a survey pairs it with.
	peers int
	responder
	gateway
}

// connect chooses the path and the ports, and completes the plan with them.
func connect(ctx context.Context, agents *cluster.Cluster, plan *results.Scan, want Options) (*clusterTester, error) {
	c := &clusterTester{
		agents: agents, plan: plan, nodes: map[string]*cluster.Node{}, ports: map[health.Endpoint]*port{},
		timeout: min(agents.Timeout, max(agents.Timeout/4, 5*time.Second)), pauses: watchPauses(ctx),
	}
	var alive []*cluster.Node
	kernels := map[string]bool{}
	for _, n := range agents.Hosts() {
		plan.Hosts, c.nodes[n.Name] = append(plan.Hosts, n.Name), n
		if n.Err() == nil {
			alive = append(alive, n)
			c.shared = c.shared || kernels[n.Machine.Kernel]
			kernels[n.Machine.Kernel] = n.Machine.Kernel != ""
		}
	}
	c.wait = plan.Wait
	if c.shared {
		c.wait = cmp.Or(c.wait, results.WaitBlock)
	}
	plan.Wait = cmp.Or(c.wait, results.WaitSpin)
	if len(alive) < 2 {
		return c, nil // there is nothing to measure, and the verdict says why
	}
	c.unstarted = map[string]bool{}
	for name, n := range c.nodes {
		c.unstarted[name] = setup.IsOwnTrouble(n.Err()) && !slices.Contains(alive, n)
	}
	choice, err := c.choosePath(ctx, alive, want)
	if err != nil {
		return nil, err
	}
	if plan.Streams > 1 && !c.driver.Streams {
		return nil, fmt.Errorf("--streams: path %s has only one; leave the flag out", c.driver.Path)
	}
	plan.Path, plan.OtherNetworks = c.driver.Path, choice.Others
	plan.DeadPorts = choice.Dead
	if c.driver.Provider != "" {
		plan.OFI = &results.OFI{Provider: c.driver.Provider} // noteProvider completes it
	}
	c.addPorts(choice.Ports)
	c.openResponders(ctx)
	c.downsAtStart = c.readDowns(ctx)
	return c, context.Cause(ctx)
}

// choosePath takes the path that was asked for, or else the best default path that most hosts have.
func (c *clusterTester) choosePath(ctx context.Context, alive []*cluster.Node, want Options) (rails.Choice, error) {
	choices := map[*transport.Driver]rails.Choice{}
	try := func(d *transport.Driver) (err error) {
		choices[d], err = c.choosePorts(d, alive, want)
		return err
	}
	if c.plan.Path != "" {
		c.driver = job.DriverFor(c.agents, c.plan.Path)
		if err := try(c.driver); err != nil {
			return rails.Choice{}, fmt.Errorf("path %s: %w", c.plan.Path, err)
		}
		return choices[c.driver], nil
	}
	network := c.agents.Network
	network.Devices = want.Devices
	all := cluster.Inventories(c.agents.Hosts())
	defaults, err := paths.TryDefaults(all, network, false, func(d *transport.Driver) error {
		if err := try(d); err != nil || d.AskedFor != nil && d.AskedFor(network) {
			return err
		}
		return c.tryNetworks(ctx, d, choices[d].Ports)
	})
	if err != nil {
		return rails.Choice{}, err
	}
	if len(defaults.Usable) == 0 {
		return rails.Choice{}, defaults.Unusable[0].Why
	}
	c.driver = defaults.Best()
	if last := len(defaults.Unusable) - 1; last >= 0 && c.driver.UsesIP && c.driver.Provider == "" {
		c.plan.WhyNotRDMA = defaults.Unusable[last].Why.Error()
	}
	return choices[c.driver], nil
}

func (c *clusterTester) choosePorts(d *transport.Driver, alive []*cluster.Node, want Options) (rails.Choice, error) {
	hosts := cluster.Inventories(alive)
	lacks := map[string]error{}
	for i, lack := range job.Lacks(c.agents, d, alive) {
		if lack != nil {
			lacks[alive[i].Name] = &cluster.HostError{Host: alive[i].Name, Err: lack}
		}
	}
	switch {
	case d.Choose == nil && 2*len(lacks) > len(alive): // a few hosts that lack it are what a check should find
		return rails.Choice{}, lacks[slices.Min(slices.Collect(maps.Keys(lacks)))]
	case d.UsesIP:
		return rails.OverIP(hosts, want.Interfaces)
	case d.Choose != nil:
		return rails.OverRDMA(hosts, want.Devices, want.Interfaces, c.chooser(d, lacks))
	case c.agents.Outer && d.NeedsOwnAgents():
		return rails.Choice{}, errors.New("check starts each pair itself, so run it without srun or mpirun in front")
	case len(want.Devices) > 0:
		return rails.Choice{}, errors.New("its library chooses the ports; leave out --device, and set the library's own variables")
	}
	// The path chooses its own ports, so each host has one, named after the path.
	var choice rails.Choice
	for _, host := range hosts {
		port := results.Port{Host: host.Name, Device: string(d.Path), Network: string(d.Path)}
		choice.Ports = append(choice.Ports, rails.Port{Port: port})
	}
	_, err := job.Lay(c.agents, job.LaunchSpec{Path: d.Path, Nodes: alive[:2], Sweeps: sweeps})
	return choice, err
}

// chooser lets a driver choose among whatever ports the inventories that it is given hold.
func (c *clusterTester) chooser(d *transport.Driver, lacks map[string]error) rails.Chooser {
	network := c.agents.Network
	network.Devices = nil
	return func(hosts []results.Host) ([]results.RDMAChoice, error) {
		ranks := make([]results.Placement, len(hosts))
		if err := d.Choose(hosts, network, ranks); err != nil {
			return nil, err
		}
		choices := make([]results.RDMAChoice, len(hosts))
		for i, host := range hosts {
			if lack := lacks[host.Name]; lack != nil {
				return nil, lack
			}
			choices[i] = *ranks[i].RDMA
		}
		return choices, nil
	}
}

func (c *clusterTester) addPorts(chosen []rails.Port) {
	all, good := map[string]int{}, map[string]int{}
	for _, p := range chosen {
		c.plan.Ports = append(c.plan.Ports, p.Port)
		if p.Missing != "" {
			continue
		}
		c.ports[health.Endpoint{Host: p.Host, Device: p.Device}] = &port{Port: p, node: c.nodes[p.Host]}
		all[p.Network]++
		if slices.Contains(c.plan.Against, p.Host) {
			good[p.Network]++
		}
	}
	for _, p := range c.ports {
		p.peers = max(cmp.Or(good[p.Network], all[p.Network]-1), 1)
	}
}

// byNode returns the ports under test of each node that has any.
func (c *clusterTester) byNode() (nodes []*cluster.Node, ports map[*cluster.Node][]*port) {
	ports = map[*cluster.Node][]*port{}
	for _, p := range c.ports {
		if ports[p.node] == nil {
			nodes = append(nodes, p.node)
		}
		ports[p.node] = append(ports[p.node], p)
	}
	return nodes, ports
}

func (c *clusterTester) Lost(host string) error {
	if lost, ok := errors.AsType[*cluster.HostError](c.nodes[host].Err()); ok && !c.unstarted[host] {
		return lost.Err
	}
	return nil
}
