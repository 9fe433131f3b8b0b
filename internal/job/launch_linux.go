package job

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/mpibench/mpibench/fabric"
	"github.com/mpibench/mpibench/internal/base/stats"
	"github.com/mpibench/mpibench/internal/handshake"
	"github.com/mpibench/mpibench/internal/judge/carrier"
	"github.com/mpibench/mpibench/internal/launch"
	"github.com/mpibench/mpibench/internal/rank/worker"
	"github.com/mpibench/mpibench/internal/transport/mpi"
	"github.com/mpibench/mpibench/results"
)

// mpiStartTimeouts is how many timeouts MPI_Init may take. It shows no progress, and is slow on many ranks.
const mpiStartTimeouts = 3

// Launch is fresh workers, connected. One goroutine uses it, and must Close it. After an error, only Close works.
type Launch struct {
	Layout
	// Record is the launch as a result holds it, with its ID left to the caller. Close completes it.
	Record results.Launch
	// Detours lists the hosts whose traffic took another interface than their ranks'. Close fills it in.
	Detours []carrier.Detour

	cluster *Cluster
	group   *launch.Group // the agents of an mpi launch
	// firstWorker is rank 0's ID. The others follow it.
	firstWorker workerID
	everyone    []int
	before      [][]results.Counter
	speed       *Speed
	// cacheLines holds the time of a cache line at each point.
	cacheLines []float64
	failed     bool
}

// Launch starts and connects a worker for each rank.
func (c *Cluster) Launch(ctx context.Context, spec LaunchSpec) (_ *Launch, err error) {
	ranks := len(spec.Nodes)
	l := &Launch{Layout: Layout{LaunchSpec: spec}, cluster: c, firstWorker: workerID(c.lastWorker.Add(int64(ranks)) - int64(ranks))}
	for rank := range ranks {
		l.everyone = append(l.everyone, rank)
	}
	defer func() {
		if err != nil {
			l.end()
		}
	}()
	if spec.Path == results.PathMPI {
		if err := l.startMPIAgents(ctx); err != nil {
			return nil, err
		}
	}
	layout, err := c.Lay(l.LaunchSpec)
	if err != nil {
		return nil, err
	}
	l.Layout = layout
	l.Record = results.Launch{Path: l.Path, Started: time.Now().UTC(), Wait: l.Wait, Ranks: l.Ranks}
	l.before = l.readCounters(ctx)
	offers, err := l.open(ctx)
	if err != nil {
		return nil, err
	}
	return l, l.connect(ctx, offers)
}

func (l *Launch) open(ctx context.Context) ([]worker.Reply, error) {
	c, secret := l.cluster, handshake.NewSecret()
	limit := l.Timeout
	if l.Path == results.PathMPI {
		limit *= mpiStartTimeouts
	}
	replies, err := l.ask(ctx, l.everyone, limit, func(rank int) worker.Request {
		return worker.Request{Open: &worker.Setup{
			Shape: l.shape, Rank: rank, Wait: l.Wait, CPUs: l.Ranks[rank].CPUs, Timeout: l.Timeout * 8 / 10, Secret: secret,
			TimesCacheLine: l.timesCacheLine(),
			Network:        c.Network, Between: l.Between, RDMA: l.Ranks[rank].RDMA,
			Address: l.endpoints[rank].Address, Device: l.endpoints[rank].device(),
		}}
	})
	if err != nil && l.Path == results.PathMPI && unexplained(err) {
		return nil, fmt.Errorf("MPI did not start: %w; %s", err, mpi.StartAdvice)
	}
	return replies, err
}

func (l *Launch) connect(ctx context.Context, opened []worker.Reply) error {
	contacts := make([]worker.Contacts, len(opened))
	for rank := range contacts {
		for range l.Streams + 1 {
			contacts[rank] = append(contacts[rank], worker.Addresses{})
		}
	}
	for rank, reply := range opened {
		for stream, offers := range reply.Offers {
			for peer, address := range offers {
				contacts[peer][stream][rank] = address
			}
		}
	}
	replies, err := l.ask(ctx, l.everyone, l.Timeout, func(rank int) worker.Request { return worker.Request{Connect: contacts[rank]} })
	if err != nil {
		return suspectDetour(err, l.Nodes, l.endpoints)
	}
	for rank, reply := range replies {
		l.Ranks[rank].Peers, l.Ranks[rank].RDMA = len(contacts[rank][0]), reply.RDMA
	}
	l.Record.MPI = opened[0].MPI
	return nil
}

// Close ends the workers, and adds the hosts' counter changes to Record, after a failure too.
// It returns a *DetourError if the counters show that traffic avoided an interface that was asked for.
func (l *Launch) Close(ctx context.Context) (err error) {
	defer l.end()
	var replies []worker.Reply
	if !l.failed {
		replies, err = l.ask(ctx, l.everyone, l.Timeout, func(int) worker.Request { return worker.Request{Close: true} })
		for rank, reply := range replies {
			l.Ranks[rank].PeakMemory, l.Ranks[rank].PageSize = reply.PeakMemory, reply.PageSize
		}
	}
	l.Record.CacheLineNanoseconds = math.Round(stats.Mean(l.cacheLines))
	l.Record.Counters = l.changesSince(ctx, l.before)
	if l.failed {
		return err
	}
	return l.confirmInterfaces(ctx, replies)
}

// end kills whatever is left. It does not wait long, since a failure may be a host that no longer answers.
func (l *Launch) end() {
	if l.group != nil {
		dismiss(l.Nodes, l.group)
		return
	}
	if l.failed {
		ctx, cancel := context.WithTimeout(context.Background(), l.afterFailure())
		defer cancel()
		Each(l.Nodes, func(rank int, n *Node) { _, _ = killWorker.Call(ctx, n, l.firstWorker+workerID(rank)) })
	}
}

func (l *Launch) afterFailure() time.Duration { return max(l.Timeout/40, 100*time.Millisecond) }

var readCounters = NewTask("read counters", func(_ context.Context, excluded []string) ([]results.Counter, error) {
	return fabric.Counters(excluded), nil
})

// readCounters reads each host's counters. A host that does not answer has none.
func (l *Launch) readCounters(ctx context.Context) [][]results.Counter {
	limit := l.Timeout
	if l.failed {
		limit = l.afterFailure()
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	hosts := distinctHosts(l.Nodes)
	counters := make([][]results.Counter, len(hosts))
	Each(hosts, func(i int, n *Node) { counters[i], _ = readCounters.Call(ctx, n, l.cluster.Network.ExcludedDevices) })
	return counters
}

func (l *Launch) changesSince(ctx context.Context, before [][]results.Counter) []results.Counter {
	after := l.readCounters(ctx)
	changes := make([][]results.Counter, len(after))
	for i, n := range distinctHosts(l.Nodes) {
		changes[i] = fabric.Changes(before[i], after[i])
		for j := range changes[i] {
			changes[i][j].Host = n.Name
		}
	}
	return slices.Concat(changes...)
}
