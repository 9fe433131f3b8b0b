package pairs

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/mpibench/mpibench/internal/base/counter"
	"github.com/mpibench/mpibench/internal/cluster"
	"github.com/mpibench/mpibench/internal/job"
	"github.com/mpibench/mpibench/results"
)

const (
	latencyBytes                 = 8
	latencyShare, bandwidthShare = 30 * time.Millisecond, 250 * time.Millisecond
	// Streams that share a link need longer to settle, and latency under load waits for them to fill its queue.
	splitShare, loadShare, loadDelay = time.Second, time.Second, 200 * time.Millisecond
	togetherShare                    = 400 * time.Millisecond
	// roundTimeouts ends a round in which bytes still move, but hardly.
	roundTimeouts = 6
	// One queue pair may not fill a sound link, so no link is blamed on what one reaches.
	retestQueuePairs = 8
)

var sweeps = []results.Sweep{
	{Probe: "latency", Sizes: []int{latencyBytes}},
	{Probe: "bandwidth", Sizes: []int{smallBytes, largeBytes}},
}

// test is one pair's part in a round.
type test struct {
	*results.Pair
	from, to *port
	thorough bool
	launch   *job.Launch
	err      error
	// window is the bytes to stream between replies, or 0 for a pair that does not stream.
	window int
}

// Measure takes a round again if the coordinator was paused during it.
func (c *clusterTester) Measure(ctx context.Context, round []results.Pair, thorough bool) error {
	const mostTries = 3
	planned := append([]results.Pair(nil), round...)
	for range mostTries {
		before := c.pauses.total()
		err := c.measureOnce(ctx, round, thorough)
		if err != nil || c.pauses.total() == before {
			return err
		}
		copy(round, planned)
	}
	return fmt.Errorf("mpibench is paused again and again, for %v so far; its host may be overloaded", c.pauses.total().Round(time.Second))
}

// measureOnce takes a round's pairs through each step together, so that no pair's latency is timed beside
// another's stream. Each pair has workers of its own, so one that fails drops out alone.
func (c *clusterTester) measureOnce(ctx context.Context, round []results.Pair, thorough bool) error {
	limit := roundTimeouts * c.timeout
	bounded, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("the test did not end within %v", limit))
	defer cancel()
	tests := make([]*test, len(round))
	for i := range round {
		l := linkOf(&round[i])
		tests[i] = &test{Pair: &round[i], from: c.ports[l.From], to: c.ports[l.To], thorough: thorough, window: leastWindow}
	}
	each(tests, func(t *test) error { return c.launch(bounded, t) })
	c.noteProvider(tests)
	switch round[0].Purpose {
	case results.PurposeIdle:
		each(tests, func(t *test) error { return t.timeLatency(bounded, loadShare/2, nil) })
	case results.PurposeLoaded:
		tests[0].window = 0
		stream(bounded, tests, loadDelay+loadShare, func(t *test, ready func()) error {
			return t.timeLatency(bounded, loadShare, func() {
				ready()
				time.Sleep(loadDelay)
			})
		})
	case results.PurposeAcross, results.PurposeWithin:
		stream(bounded, tests, splitShare, nil)
	case results.PurposeTogether:
		stream(bounded, tests, togetherShare, nil)
	default:
		each(tests, func(t *test) error { return c.checkPackets(bounded, t) })
		each(tests, func(t *test) error { return t.timeLatency(bounded, latencyShare, nil) })
		stream(bounded, tests, bandwidthShare, nil)
	}
	var closing sync.WaitGroup
	for _, t := range tests {
		closing.Go(func() { t.close(ctx) })
	}
	closing.Wait()
	for _, t := range tests {
		if voidsRound(t.err) {
			return t.err
		}
	}
	return nil
}

// each takes one step for all the tests that have not failed, and waits.
func each(tests []*test, step func(*test) error) {
	var steps sync.WaitGroup
	for _, t := range tests {
		if t.err == nil {
			steps.Go(func() { t.fail(step(t)) })
		}
	}
	steps.Wait()
}

func (t *test) fail(err error) {
	if err == nil || t.err != nil {
		return
	}
	t.err, t.Error = err, err.Error()
	for _, advice := range []string{"; mpibench check", ". The network, memory or library"} { // of no use in a check
		t.Error, _, _ = strings.Cut(t.Error, advice)
	}
}

func (c *clusterTester) launch(ctx context.Context, t *test) (err error) {
	spec := job.LaunchSpec{
		Path: c.driver.Path, Nodes: []*cluster.Node{t.from.node, t.to.node}, Sweeps: sweeps,
		Ports: []job.Port{{Endpoint: t.from.Endpoint, RDMA: t.from.RDMA}, {Endpoint: t.to.Endpoint, RDMA: t.to.RDMA}},
		Wait:  c.wait, Streams: c.plan.Streams, Timeout: c.timeout, Unpinned: c.shared,
	}
	if t.Purpose == results.PurposeIdle || t.Purpose == results.PurposeLoaded || t.Purpose == results.PurposeTogether {
		spec.Unpinned = true // a host may be in several launches
		if spec.Wait == "" {
			spec.Wait = results.WaitYield
		}
	}
	if t.Retest && t.Purpose != results.PurposeRoute && c.agents.Network.RDMA.QueuePairs == 0 {
		spec.QueuePairs = retestQueuePairs
	}
	t.launch, err = c.start(ctx, t, spec)
	if err != nil {
		return err
	}
	if used := t.launch.Ranks[0].RDMA; used != nil {
		t.QueuePairs, t.TrafficClass = used.Tuning.QueuePairs, used.Tuning.TrafficClass
	}
	return nil
}

// noteProvider saves what libfabric used in the first launch that connected, without what differs by port.
func (c *clusterTester) noteProvider(tests []*test) {
	for _, t := range tests {
		if c.plan.OFI != nil && c.plan.OFI.Version == "" && t.err == nil {
			used := *t.launch.Ranks[0].OFI
			used.Fabric, used.Domain = "", ""
			c.plan.OFI = &used
		}
	}
}

// checkPackets looks for packets that are too large, lost or damaged. Datagrams stand for a path over IP.
// Any other path is also checked with payloads of its own.
func (c *clusterTester) checkPackets(ctx context.Context, t *test) error {
	t.Datagrams = c.probe(ctx, t)
	if t.Datagrams != nil && t.Datagrams.PathMTU < t.Datagrams.MTU {
		t.window = 0 // a stream into a black hole would only time out
		return nil
	}
	if c.driver.UsesIP && c.driver.Provider == "" && t.Datagrams != nil {
		return nil
	}
	return t.verify(ctx)
}

// close keeps the signs of trouble on the pair's own ports. Beside a count of loss, it keeps that of packets sent.
func (t *test) close(ctx context.Context) {
	if t.launch == nil {
		return
	}
	t.fail(t.launch.Close(ctx))
	var sent []results.Counter
	hasLoss := false
	for _, c := range t.launch.Record.Counters {
		p := t.from
		if c.Host == t.To {
			p = t.to
		}
		isOwn := c.Device == p.Device || c.Device == p.Interface || c.Device == string(t.Path) || t.launch.Driver.Library
		switch meaning := counter.Of(c.Name); {
		case !isOwn:
		case meaning == counter.PacketsSent:
			sent = append(sent, c)
		case c.Trouble() || c.Congestion():
			t.Counters = append(t.Counters, c)
			hasLoss = hasLoss || meaning == counter.Loss
		}
	}
	if hasLoss {
		t.Counters = append(t.Counters, sent...)
	}
}

func (t *test) timeLatency(ctx context.Context, share time.Duration, ready func()) error {
	m, err := t.launch.Measure(ctx, job.Request{Probe: "latency", Size: latencyBytes, Share: share, Ready: ready})
	if err != nil {
		return err
	}
	t.MeanMicroseconds, _ = m.Value(m.Samples[0])
	t.P99Microseconds, _ = m.TailMicroseconds(0.99)
	t.LatencyMicroseconds, _ = m.TailMicroseconds(0.5)
	if t.LatencyMicroseconds == 0 {
		t.LatencyMicroseconds = t.MeanMicroseconds // too slow for a pass that times each round trip
	}
	return nil
}
