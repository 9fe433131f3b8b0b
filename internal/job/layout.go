package job

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/internal/cluster"
	"github.com/mpibench/mpibench/internal/launch"
	"github.com/mpibench/mpibench/internal/rank/worker"
	"github.com/mpibench/mpibench/internal/schedule"
	"github.com/mpibench/mpibench/internal/transport"
	"github.com/mpibench/mpibench/internal/transport/paths"
	"github.com/mpibench/mpibench/results"
)

// LaunchSpec says what to start.
type LaunchSpec struct {
	Path results.Path
	// Nodes has an entry for each rank. Unless the path has agents of its own, those of one host must be together.
	Nodes []*cluster.Node
	// Ports, if it is set, has an entry for each rank, in place of the network that was chosen for the cluster.
	Ports []Port
	// Sweeps lists all that Measure may be asked for, which decides each rank's memory and connections.
	Sweeps []results.Sweep
	// These are as in a plan, and may be left out.
	Wait            results.Wait
	Streams, Window int
	CPUs            []int
	// QueuePairs, if it is set, replaces the number in the cluster's settings.
	QueuePairs int
	// FlowLabel does likewise for the flow label of RDMA.
	FlowLabel int
	// TCPPorts, if they are set, are those of ranks 0 and 1 on the one connection between them.
	TCPPorts [2]uint16
	// FailedTrials holds the default paths that may not be chosen between hosts, with the reasons.
	FailedTrials map[results.Path]error
	// Timeout, if it is set, replaces the cluster's for connecting and for progress.
	Timeout time.Duration
	// Unpinned leaves ranks to the scheduler, as launches that run at once must.
	Unpinned bool
}

// Layout holds all of a launch's choices. Making one starts nothing.
type Layout struct {
	LaunchSpec
	Driver *transport.Driver
	// Between is the path between hosts, for a driver that has another within them. PassedOver lists the unusable ones.
	Between    *transport.Driver
	PassedOver []paths.Unusable
	// Crowded says where ranks outnumber CPUs, if they do.
	Crowded string
	Ranks   []results.Placement
	// Memory is about what the busiest rank allocates, in bytes.
	Memory int

	shape worker.Shape
	// bindings has each rank's place on the IP network, where the path uses one.
	bindings []cluster.Binding
	// agentStart is how to start the agents of a path that needs its own.
	agentStart *launch.Spec
}

// Lay makes a launch's choices, or says why it cannot run.
func Lay(c *cluster.Cluster, spec LaunchSpec) (Layout, error) {
	l := Layout{LaunchSpec: spec, Driver: DriverFor(c, spec.Path)}
	l.Ranks, l.bindings = make([]results.Placement, len(l.Nodes)), make([]cluster.Binding, len(l.Nodes))
	l.Timeout = cmp.Or(l.Timeout, c.Timeout)
	if l.Streams == 0 || !l.Driver.Streams || !anyStreams(l.Sweeps) {
		l.Streams = 1
	}
	l.shape = worker.Shape{
		Path: l.Path, Hosts: hostNumbers(l.Nodes), Sweeps: withPilot(l.Sweeps), Window: l.Window, Streams: l.Streams,
		TCPPorts: l.TCPPorts,
	}
	for rank, n := range l.Nodes {
		l.Ranks[rank] = results.Placement{Rank: rank, Host: n.Name}
	}
	if l.Ports != nil && len(l.Ports) != len(l.Nodes) {
		return l, fmt.Errorf("%d ports were named for %d ranks", len(l.Ports), len(l.Nodes))
	}
	if err := l.choosePorts(c); err != nil {
		return l, err
	}
	if err := l.chooseCPUs(); err != nil {
		return l, err
	}
	if l.Driver.NeedsOwnAgents() {
		l.agentStart = c.Launcher()
		if err := l.Driver.Agents(l.agentStart, c.Network, l.Crowded != ""); err != nil {
			return l, err
		}
	}
	return l, l.checkMemory()
}

// CanRun says why a path cannot run a sweep's probe on some ranks, or returns nil.
func CanRun(path results.Path, nodes []*cluster.Node, sweep results.Sweep) error {
	return worker.Shape{Path: path, Hosts: hostNumbers(nodes)}.CanRun(sweep)
}

func anyStreams(sweeps []results.Sweep) bool {
	return slices.ContainsFunc(sweeps, func(s results.Sweep) bool {
		probe, _ := schedule.Find(s.Probe)
		return probe.Window > 0
	})
}

// hostNumbers numbers the ranks' hosts in the order that they first appear.
func hostNumbers(nodes []*cluster.Node) []int {
	hosts, numbers := make([]int, len(nodes)), map[string]int{}
	for rank, n := range nodes {
		if _, seen := numbers[n.HostID()]; !seen {
			numbers[n.HostID()] = len(numbers)
		}
		hosts[rank] = numbers[n.HostID()]
	}
	return hosts
}

func (l *Layout) chooseCPUs() error {
	claims := make([]cpuClaim, len(l.Nodes))
	for rank, n := range l.Nodes {
		claims[rank] = cpuClaim{host: n.Name, machine: n.Machine, near: l.rdmaPort(rank).NearCPUs}
	}
	assigned, err := assignCPUs(claims, l.Streams, l.CPUs)
	for rank := 0; rank < len(l.Ranks) && !l.Unpinned; rank++ {
		l.Ranks[rank].CPUs = assigned.cpus[rank]
	}
	l.Crowded = assigned.crowded
	switch {
	case l.Driver.Library:
		l.Wait = "" // the library decides
	case l.Crowded != "":
		l.Wait = cmp.Or(l.Wait, results.WaitYield)
	default:
		l.Wait = cmp.Or(l.Wait, results.WaitSpin)
	}
	return err
}

func (l *Layout) timesCacheLine() bool {
	spins := l.Wait == results.WaitSpin || l.Driver.Library
	return spins && l.Crowded == "" && l.shape.Hosts[1] == 0 && len(l.Ranks[0].CPUs) > 0
}

// checkMemory assumes that every rank needs as much as rank 0, which needs the most.
func (l *Layout) checkMemory() error {
	const besideBuffers = 16 << 20
	for stream := range l.Streams {
		memory, _ := l.shape.Needs(0, stream)
		l.Memory += memory
	}
	need := map[string]int64{}
	for _, n := range l.Nodes {
		need[n.HostID()] += int64(l.Memory + besideBuffers)
		if n.Machine.Memory > 0 && need[n.HostID()] > n.Machine.Memory {
			gigabytes := func(bytes int64) string { return units.Number(float64(bytes)/1e9) + " GB" }
			return fmt.Errorf("the plan needs %s of memory for each rank, and %s has %s free for all of its ranks; "+
				"lower --sizes or the number of ranks",
				gigabytes(int64(l.Memory+besideBuffers)), n.Name, gigabytes(n.Machine.Memory))
		}
	}
	return nil
}
