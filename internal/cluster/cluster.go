package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mpibench/mpibench/fabric"
	"github.com/mpibench/mpibench/internal/base/sys"
	"github.com/mpibench/mpibench/internal/base/version"
	"github.com/mpibench/mpibench/internal/handshake"
	"github.com/mpibench/mpibench/internal/launch"
	"github.com/mpibench/mpibench/internal/launch/launchers"
	"github.com/mpibench/mpibench/internal/launch/outer"
	"github.com/mpibench/mpibench/results"
)

// Site says where a job runs.
type Site struct {
	// Start has each host once. Open sets its Args, Timeout and MPIFollows.
	Start   launch.Spec
	Network results.Network
	// Timeout is how long a host may be silent, or a launch make no progress.
	Timeout time.Duration
	// KeepPMI leaves an outer launcher's PMI connection for a child to use. All ranks must agree on it.
	KeepPMI bool
}

// Cluster is the agents of one command. Launches may run on it concurrently.
type Cluster struct {
	Site
	// Nodes has one entry for each host, or under an outer launcher for each of its ranks. Some may be lost.
	Nodes []*Node
	// Outer is set where the user's launcher started the agents.
	Outer bool
	// Secret is for tasks that open sockets of their own.
	Secret handshake.Secret

	group    *launch.Group
	ownAgent sync.WaitGroup
}

// ErrServed is what Open returns on an outer launcher's other ranks, once they have served rank 0 as agents.
// Their command has then succeeded, and must print nothing.
var ErrServed = errors.New("served rank 0")

// Open starts an agent on each host, and takes its inventory. A host that fails is a lost node, not an error.
func Open(ctx context.Context, site Site) (*Cluster, error) {
	if err := sys.Supported(); err != nil {
		return nil, err
	}
	c := &Cluster{Site: site, Secret: handshake.NewSecret()}
	c.Start.Args, c.Start.Timeout, c.Start.MPIFollows = []string{AgentCommand}, site.Timeout, site.KeepPMI
	links, err := c.link(ctx)
	if err != nil {
		return nil, err
	}
	c.Nodes = c.greet(ctx, links, true)
	if ctx.Err() != nil {
		c.Close()
		return nil, context.Cause(ctx)
	}
	return c, nil
}

// Launcher returns how the agents were started, with every default filled in. It is nil under an outer launcher.
func (c *Cluster) Launcher() *launch.Spec {
	if c.Outer {
		return nil
	}
	return new(c.group.Spec)
}

// StartMore starts another set of agents on the cluster's hosts.
// The caller must close it, even after an error from Err.
func (c *Cluster) StartMore(ctx context.Context, spec launch.Spec) (*Cluster, error) {
	group, err := launch.Start(ctx, spec)
	if err != nil {
		return nil, err
	}
	return &Cluster{Site: c.Site, Secret: c.Secret, group: group, Nodes: c.greet(ctx, group.Links, false)}, nil
}

func (c *Cluster) link(ctx context.Context) ([]launch.Link, error) {
	step, isRank := outer.Find()
	c.Outer = isRank
	if !isRank {
		spec, err := launchers.Resolve(c.Start)
		if err == nil {
			c.group, err = launch.Start(ctx, spec)
		}
		if err != nil {
			return nil, err
		}
		return c.group.Links, nil
	}
	links, err := step.Meet(ctx, c.Start)
	if err != nil {
		return nil, err
	}
	if step.Rank > 0 {
		serve(ctx, links[0].Conn)
		c.leave()
		return nil, ErrServed
	}
	ours, theirs := net.Pipe()
	links[0].Conn = ours
	c.ownAgent.Go(func() { serve(context.WithoutCancel(ctx), theirs) })
	return links, nil
}

type greeting struct {
	Inventory       bool
	ExcludedDevices []string
}

type introduction struct {
	Tool         results.Tool
	Machine      Machine
	Inventory    results.Host
	FailedChecks map[string]string
}

var introduce = NewTask("introduce", func(_ context.Context, g greeting) (introduction, error) {
	i := introduction{Tool: version.Tool(), Machine: readMachine(), FailedChecks: map[string]string{}}
	if g.Inventory {
		i.Inventory = fabric.Inventory(g.ExcludedDevices)
		for name, check := range checks {
			if err := check(); err != nil {
				i.FailedChecks[name] = err.Error()
			}
		}
	}
	return i, nil
})

// greet turns links into nodes. A host that is reached under several names keeps the first.
func (c *Cluster) greet(ctx context.Context, links []launch.Link, inventory bool) []*Node {
	ctx, cancel := context.WithTimeoutCause(ctx, 3*c.Timeout,
		errors.New("reading its devices hangs; try --exclude-device"))
	defer cancel()
	nodes := make([]*Node, len(links))
	for i, link := range links {
		nodes[i] = newNode(link.Host, link.Conn, link.Err, c.Timeout)
	}
	Each(nodes, func(_ int, n *Node) {
		met, err := introduce.Call(ctx, n, greeting{inventory, c.Network.ExcludedDevices})
		if mine := version.Tool(); err == nil && met.Tool != mine {
			err = fmt.Errorf("it runs mpibench %v, and this is %v; use the same build everywhere", met.Tool, mine)
		}
		if err != nil {
			n.lose(err)
			return
		}
		n.Name, n.Inventory, n.Machine = cmp.Or(n.Name, met.Machine.Hostname), met.Inventory, met.Machine
		n.failedChecks = met.FailedChecks
	})
	first := map[string]*Node{}
	for _, n := range slices.Concat(c.Nodes, nodes) {
		if known := first[n.HostID()]; known != nil && n.Err() == nil {
			n.Name, n.Inventory, n.Endpoint = known.Name, known.Inventory, known.Endpoint
		} else if known == nil {
			first[n.HostID()], n.Inventory.Name = n, n.Name
		}
	}
	return nodes
}

// HostID is the same for the nodes of one host, under whatever names they were reached.
func (n *Node) HostID() string { return cmp.Or(n.Machine.Host, n.Name) }

// Hosts returns the first node of each host, lost ones included.
func (c *Cluster) Hosts() []*Node { return Hosts(c.Nodes) }

// Hosts returns the first node of each host.
func Hosts(nodes []*Node) []*Node {
	seen := map[string]bool{}
	return slices.DeleteFunc(slices.Clone(nodes), func(n *Node) bool {
		repeated := seen[n.HostID()]
		seen[n.HostID()] = true
		return repeated
	})
}

// Err names the lost hosts, or is nil.
func (c *Cluster) Err() error {
	if c.group != nil && c.group.Err() != nil {
		return c.group.Err()
	}
	for _, n := range c.Nodes {
		if err := n.Err(); err != nil {
			return err
		}
	}
	return nil
}

// Close ends the agents, and with them every child.
func (c *Cluster) Close() {
	anyLost := slices.ContainsFunc(c.Nodes, func(n *Node) bool { return n.Err() != nil })
	for _, n := range c.Nodes {
		n.lose(errors.New("the job has ended"))
	}
	switch {
	case c.Outer:
		c.ownAgent.Wait()
		c.leave()
	case anyLost:
		c.group.Abandon() // the launcher may be waiting for the lost host
	default:
		c.group.Close()
	}
}

// PMIInUse is set in an agent from when a child takes the outer launcher's PMI connection until that child ends it.
var PMIInUse atomic.Bool

// leave is the last thing that a rank of an outer launcher does.
func (c *Cluster) leave() {
	if step, isRank := outer.Find(); isRank && c.KeepPMI {
		step.Leave(!PMIInUse.Load())
	}
}

// Each calls do for all nodes at once, and waits.
func Each(nodes []*Node, do func(i int, n *Node)) {
	var calls sync.WaitGroup
	for i, n := range nodes {
		calls.Go(func() { do(i, n) })
	}
	calls.Wait()
}
