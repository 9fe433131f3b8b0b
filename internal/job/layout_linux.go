package job

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/internal/rank/worker"
	"github.com/mpibench/mpibench/internal/schedule"
	"github.com/mpibench/mpibench/results"
)

// LaunchSpec says what to start.
type LaunchSpec struct {
	Path results.Path
	// Nodes has an entry for each rank. For auto, those of one host must be together.
	Nodes []*Node
	// Ports, if it is set, has an entry for each rank, in place of the network that was chosen for the cluster.
	Ports []Port
	// Sweeps lists all that Measure may be asked for, which decides each rank's memory and connections.
	Sweeps []results.Sweep
	// These are as in a plan, and may be left out.
	Wait            results.Wait
	Streams, Window int
	CPUs            []int
	// Timeout, if it is set, replaces the cluster's for connecting and for progress.
	Timeout time.Duration
	// Unpinned leaves ranks to the scheduler, as launches that run at once must.
	Unpinned bool
}

// Layout is a launch's every choice, made without starting anything.
type Layout struct {
	LaunchSpec
	// Between is the path that auto takes between hosts, and WhyNotRDMA says why that is not RDMA.
	Between    results.Path
	WhyNotRDMA error
	// Crowded says where ranks outnumber CPUs, if they do.
	Crowded string
	Ranks   []results.Placement
	// Memory is about what the busiest rank allocates, in bytes.
	Memory int

	shape worker.Shape
	// endpoints has each rank's place on the IP network, where the path uses one.
	endpoints []endpoint
}

// Lay makes a launch's choices, or says why it cannot run.
func (c *Cluster) Lay(spec LaunchSpec) (Layout, error) {
	l := Layout{LaunchSpec: spec, Ranks: make([]results.Placement, len(spec.Nodes))}
	l.endpoints = make([]endpoint, len(spec.Nodes))
	l.Timeout = cmp.Or(l.Timeout, c.Timeout)
	if l.Streams == 0 || l.Path == results.PathShm || l.Path == results.PathMPI || !streams(l.Sweeps) {
		l.Streams = 1
	}
	l.shape = worker.Shape{Path: l.Path, Hosts: hostNumbers(l.Nodes), Sweeps: withPilot(l.Sweeps), Window: l.Window, Streams: l.Streams}
	for rank, n := range l.Nodes {
		l.Ranks[rank] = results.Placement{Rank: rank, Host: n.Name}
	}
	if l.Ports != nil && len(l.Ports) != len(l.Nodes) {
		return l, fmt.Errorf("%d ports were named for %d ranks", len(l.Ports), len(l.Nodes))
	}
	if err := l.chooseNetwork(c); err != nil {
		return l, err
	}
	if err := l.chooseCPUs(); err != nil {
		return l, err
	}
	return l, l.checkMemory()
}

func streams(sweeps []results.Sweep) bool {
	return slices.ContainsFunc(sweeps, func(s results.Sweep) bool {
		probe, _ := schedule.Find(s.Probe)
		return probe.Window > 0
	})
}

// hostNumbers numbers the ranks' hosts in the order that they first appear.
func hostNumbers(nodes []*Node) []int {
	hosts, numbers := make([]int, len(nodes)), map[string]int{}
	for rank, n := range nodes {
		if _, seen := numbers[n.host()]; !seen {
			numbers[n.host()] = len(numbers)
		}
		hosts[rank] = numbers[n.host()]
	}
	return hosts
}

func (l *Layout) chooseNetwork(c *Cluster) error {
	hosts := slices.Max(l.shape.Hosts) + 1
	switch l.Path {
	case results.PathShm:
		if hosts > 1 {
			return fmt.Errorf("shared memory cannot join %d hosts; use --path auto, or one host", hosts)
		}
	case results.PathTCP:
		return l.useTCP(c)
	case results.PathRDMA:
		return l.useRDMA(c)
	case results.PathMPI:
		_, err := c.mpiStart()
		return err
	case results.PathAuto:
		if hosts == 1 {
			return nil
		}
		l.Between, l.WhyNotRDMA = results.PathRDMA, l.useRDMA(c)
		if l.WhyNotRDMA == nil || len(c.Network.Devices) > 0 {
			return l.WhyNotRDMA
		}
		l.Between = results.PathTCP
		return l.useTCP(c)
	}
	return nil
}

func (l *Layout) useTCP(c *Cluster) error {
	spansHosts := slices.Max(l.shape.Hosts) > 0
	for rank, n := range l.Nodes {
		e := c.endpointOn(n, n.Endpoint)
		if l.Ports != nil {
			e = endpoint{Endpoint: l.Ports[rank].Endpoint, bound: canBind(n, l.Ports[rank].Endpoint)}
		}
		if !e.Address.IsValid() {
			return cmp.Or(n.Err(), error(&HostError{n.Name, errors.New("no network has been chosen")}))
		}
		e.bound = e.bound && spansHosts
		l.endpoints[rank] = e
		l.Ranks[rank].Interface, l.Ranks[rank].Address = e.Interface, e.Address.String()
	}
	return nil
}

func (l *Layout) useRDMA(c *Cluster) error {
	for rank, port := range l.Ports {
		if port.RDMA == nil {
			return &HostError{l.Nodes[rank].Name, errors.New("no RDMA port was named")}
		}
	}
	if l.Ports != nil {
		for rank, port := range l.Ports {
			l.Ranks[rank].RDMA = new(*port.RDMA)
		}
		return nil
	}
	choices, err := c.ChooseRDMA(l.Nodes)
	for rank := range choices {
		l.Ranks[rank].RDMA = &choices[rank]
	}
	return err
}

func (l *Layout) chooseCPUs() error {
	seats := make([]seat, len(l.Nodes))
	for rank, n := range l.Nodes {
		seats[rank] = seat{host: n.Name, machine: n.machine, near: portOf(n, l.Ranks[rank].RDMA).NearCPUs}
	}
	seating, err := assignCPUs(seats, l.Streams, l.CPUs)
	for rank := 0; rank < len(l.Ranks) && !l.Unpinned; rank++ {
		l.Ranks[rank].CPUs = seating.cpus[rank]
	}
	switch l.Crowded = seating.crowded; {
	case l.Path == results.PathMPI:
		l.Wait = "" // the library decides
	case l.Crowded != "":
		l.Wait = cmp.Or(l.Wait, results.WaitYield)
	default:
		l.Wait = cmp.Or(l.Wait, results.WaitSpin)
	}
	return err
}

func (l *Layout) timesCacheLine() bool {
	spins := l.Wait == results.WaitSpin || l.Path == results.PathMPI
	return spins && l.Crowded == "" && l.shape.Hosts[1] == 0 && len(l.Ranks[0].CPUs) > 0
}

// checkMemory takes rank 0 for every rank of a collective, since it needs the most.
func (l *Layout) checkMemory() error {
	const besideBuffers = 16 << 20
	for stream := range l.Streams {
		memory, _ := l.shape.Needs(0, stream)
		l.Memory += memory
	}
	need := map[string]int64{}
	for _, n := range l.Nodes {
		if need[n.host()] += int64(l.Memory + besideBuffers); n.machine.Memory > 0 && need[n.host()] > n.machine.Memory {
			gigabytes := func(bytes int64) string { return units.Number(float64(bytes)/1e9) + " GB" }
			return fmt.Errorf("the plan needs %s of memory for each rank, and %s has %s free for all of its ranks; lower --sizes or the number of ranks",
				gigabytes(int64(l.Memory+besideBuffers)), n.Name, gigabytes(n.machine.Memory))
		}
	}
	return nil
}
