package job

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
	"github.com/mpibench/mpibench/internal/base/version"
	"github.com/mpibench/mpibench/internal/handshake"
	"github.com/mpibench/mpibench/internal/launch"
	"github.com/mpibench/mpibench/internal/transport/rdma"
	"github.com/mpibench/mpibench/results"
)

// Site says where a job runs.
type Site struct {
	// Start has each host once. Open sets its Args and Timeout.
	Start   launch.Spec
	Network results.Network
	// Timeout is how long a host may be silent, or a launch make no progress.
	Timeout time.Duration
	// UsesMPI leaves an outer launcher's exchange to the MPI library. All ranks must agree on it.
	UsesMPI bool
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

	group      *launch.Group
	ownAgent   sync.WaitGroup
	lastWorker atomic.Int64
	usedMPI    atomic.Bool
	sawDetour  atomic.Bool
}

// ErrServed is what Open returns on an outer launcher's other ranks, once they have served rank 0 as agents.
// Their command has then succeeded, and must print nothing.
var ErrServed = errors.New("served rank 0")

// Open starts an agent on each host, and takes its inventory. A host that fails is a lost node, not an error.
func Open(ctx context.Context, site Site) (*Cluster, error) {
	c := &Cluster{Site: site, Secret: handshake.NewSecret()}
	c.Start.Args, c.Start.Timeout = []string{AgentCommand}, site.Timeout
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

func (c *Cluster) link(ctx context.Context) (_ []launch.Link, err error) {
	step, outer := launch.Outer()
	if c.Outer = outer; !outer {
		if c.group, err = launch.Start(ctx, c.Start); err != nil {
			return nil, err
		}
		return c.group.Links, nil
	}
	links, err := step.Meet(ctx, launch.MeetOptions{KeepPMI: c.UsesMPI, Ports: c.Start.Ports, Timeout: c.Timeout})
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
	Tool      results.Tool
	Machine   machine
	Inventory results.Host
}

var introduce = NewTask("introduce", func(_ context.Context, g greeting) (introduction, error) {
	i := introduction{Tool: version.Tool(), Machine: readMachine()}
	if g.Inventory {
		i.Inventory = fabric.Inventory(g.ExcludedDevices)
		if err := rdma.Available(); err != nil {
			i.Machine.NoVerbs = err.Error()
		}
	}
	return i, nil
})

// greet turns links into nodes. A host that is reached under several names keeps the first.
func (c *Cluster) greet(ctx context.Context, links []launch.Link, inventory bool) []*Node {
	ctx, cancel := context.WithTimeoutCause(ctx, 3*c.Timeout, errors.New("reading its devices hangs; try --exclude-device"))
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
		n.Name, n.Inventory, n.machine = cmp.Or(n.Name, met.Machine.Hostname), met.Inventory, met.Machine
	})
	first := map[string]*Node{}
	for _, n := range slices.Concat(c.Nodes, nodes) {
		if known := first[n.host()]; known != nil && n.Err() == nil {
			n.Name, n.Inventory, n.Endpoint = known.Name, known.Inventory, known.Endpoint
		} else if known == nil {
			first[n.host()], n.Inventory.Name = n, n.Name
		}
	}
	return nodes
}

// host tells hosts apart by what they are, not by what they are called.
func (n *Node) host() string { return cmp.Or(n.machine.Host, n.Name) }

// Hosts returns the first node of each host, lost ones included.
func (c *Cluster) Hosts() []*Node { return distinctHosts(c.Nodes) }

func distinctHosts(nodes []*Node) []*Node {
	seen := map[string]bool{}
	return slices.DeleteFunc(slices.Clone(nodes), func(n *Node) bool {
		repeated := seen[n.host()]
		seen[n.host()] = true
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

// Close ends the agents, and with them every worker.
func (c *Cluster) Close() {
	dismiss(c.Nodes, c.group)
	c.ownAgent.Wait()
	c.leave()
}

// dismiss ends agents. It does not wait for a launcher that waits for a lost host.
func dismiss(nodes []*Node, group *launch.Group) {
	whole := !slices.ContainsFunc(nodes, func(n *Node) bool { return n.Err() != nil })
	for _, n := range nodes {
		n.lose(errors.New("the job has ended"))
	}
	if group != nil && whole {
		group.Close()
	} else if group != nil {
		group.Abandon()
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
