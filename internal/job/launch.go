package job

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"time"

	"github.com/mpibench/mpibench/internal/base/stats"
	"github.com/mpibench/mpibench/internal/cluster"
	"github.com/mpibench/mpibench/internal/cluster/traffic"
	"github.com/mpibench/mpibench/internal/handshake"
	"github.com/mpibench/mpibench/internal/rank/worker"
	"github.com/mpibench/mpibench/results"
)

// libraryStartTimeouts is how many timeouts a library may take to start.
// It shows no progress, and is slow on many ranks.
const libraryStartTimeouts = 3

// Launch is a set of fresh workers that are connected to each other.
// One goroutine uses it, and must Close it. After an error, only Close works.
type Launch struct {
	Layout
	// Record is the launch as a result holds it, with its ID left to the caller. Close completes it.
	Record results.Launch
	// Detours lists the hosts whose traffic took another interface than their ranks'. Close fills it in.
	Detours []traffic.Detour

	cluster   *cluster.Cluster
	ownAgents *cluster.Cluster
	// firstWorker is rank 0's ID. The others follow it.
	firstWorker cluster.ChildID
	everyone    []int
	before      [][]results.Counter
	speed       *Speed
	// cacheLines holds the time of a cache line at each point.
	cacheLines []float64
	failed     bool
}

// Start starts and connects a worker for each rank.
func Start(ctx context.Context, c *cluster.Cluster, spec LaunchSpec) (_ *Launch, err error) {
	layout, err := Lay(c, spec)
	if err != nil {
		return nil, err
	}
	ranks := int64(len(spec.Nodes))
	l := &Launch{Layout: layout, cluster: c, firstWorker: cluster.ChildID(lastWorker.Add(ranks) - ranks)}
	for rank := range spec.Nodes {
		l.everyone = append(l.everyone, rank)
	}
	defer func() {
		if err != nil {
			l.end()
		}
	}()
	if l.Driver.NeedsOwnAgents() {
		if err := l.startOwnAgents(ctx); err != nil {
			return nil, err
		}
	}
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
	var between results.Path
	network := c.Network
	network.RDMA.QueuePairs = cmp.Or(l.QueuePairs, network.RDMA.QueuePairs)
	network.RDMA.FlowLabel = cmp.Or(l.FlowLabel, network.RDMA.FlowLabel)
	network.Provider = l.Driver.Provider
	if l.Between != nil {
		between, network.Provider = l.Between.Path, l.Between.Provider
	}
	limit := l.Timeout
	if l.Driver.Library {
		limit *= libraryStartTimeouts
	}
	replies, err := l.ask(ctx, l.everyone, limit, func(rank int) worker.Request {
		return worker.Request{Open: &worker.Setup{
			Shape: l.shape, Rank: rank, Secret: secret, Timeout: l.Timeout * 8 / 10,
			Wait: l.Wait, CPUs: l.Ranks[rank].CPUs, TimesCacheLine: l.timesCacheLine(),
			Network: network, Between: between, RDMA: l.Ranks[rank].RDMA,
			Address: l.bindings[rank].Address, Device: l.bindings[rank].Device,
		}}
	})
	if l.Driver.StartAdvice != "" && isUnexplained(err) {
		return nil, fmt.Errorf("%s did not start: %w; %s", l.Driver.Title, err, l.Driver.StartAdvice)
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
	replies, err := l.ask(ctx, l.everyone, l.Timeout, func(rank int) worker.Request {
		return worker.Request{Connect: contacts[rank]}
	})
	if err != nil {
		return cluster.SuspectDetour(err, l.Nodes, l.bindings)
	}
	for rank, reply := range replies {
		l.Ranks[rank].Peers = len(contacts[rank][0])
		l.Ranks[rank].RDMA, l.Ranks[rank].OFI = reply.Used.RDMA, reply.Used.OFI
	}
	l.Record.MPI = replies[0].Used.MPI
	return nil
}

// Close ends the workers, and adds the hosts' counter changes to Record, after a failure too.
// It returns a *cluster.DetourError if the counters show that traffic avoided an interface that was asked for.
func (l *Launch) Close(ctx context.Context) (err error) {
	defer l.end()
	var replies []worker.Reply
	if !l.failed {
		replies, err = l.ask(ctx, l.everyone, l.Timeout, func(int) worker.Request {
			return worker.Request{Close: true}
		})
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
	if l.ownAgents != nil {
		l.ownAgents.Close()
		return
	}
	if l.failed {
		ctx, cancel := context.WithTimeout(context.Background(), l.afterFailure())
		defer cancel()
		cluster.Each(l.Nodes, func(rank int, n *cluster.Node) {
			_, _ = killWorker.Call(ctx, n, l.firstWorker+cluster.ChildID(rank))
		})
	}
}

// afterFailure is how long to wait for a host once something has gone wrong.
func (l *Launch) afterFailure() time.Duration { return max(l.Timeout/40, 100*time.Millisecond) }
