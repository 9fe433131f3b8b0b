package pairs

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/mpibench/mpibench/internal/cluster"
	"github.com/mpibench/mpibench/internal/job"
	"github.com/mpibench/mpibench/internal/transport/paths"
	"github.com/mpibench/mpibench/results"
)

const (
	latencyBytes                 = 8
	latencyShare, bandwidthShare = 30 * time.Millisecond, 250 * time.Millisecond
	// Streams that share a link need longer to settle, and latency under load waits for them to fill its queue.
	splitShare, loadShare, loadDelay = time.Second, time.Second, 200 * time.Millisecond
	// roundTimeouts ends a round in which bytes still move, but hardly.
	roundTimeouts = 6
)

var sweeps = []results.Sweep{{Probe: "latency", Sizes: []int{latencyBytes}}, {Probe: "bandwidth", Sizes: []int{smallBytes, largeBytes}}}

// test is one pair's part in a round.
type test struct {
	*results.Pair
	from, to *host
	launch   *job.Launch
	// window is the bytes to stream between replies, or 0 for a pair that does not stream.
	window int
}

// Measure takes a round's pairs through each step together, so that no pair's latency is timed beside
// another's stream. Each pair has workers of its own, so one that fails drops out alone.
func (c *Cluster) Measure(ctx context.Context, round []results.Pair, forLoss bool) {
	limit := roundTimeouts * c.timeout
	bounded, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("the test did not end within %v", limit))
	defer cancel()
	tests := make([]*test, len(round))
	for i := range round {
		tests[i] = &test{Pair: &round[i], from: c.hosts[round[i].From], to: c.hosts[round[i].To], window: leastWindow}
	}
	each(tests, func(t *test) error { return c.launch(bounded, t) })
	switch round[0].Purpose {
	case results.PurposeIdle:
		each(tests, func(t *test) error { return t.timeLatency(bounded, loadShare/2, nil) })
	case results.PurposeLoaded:
		tests[0].window = 0
		stream(bounded, tests, loadDelay+loadShare, func(t *test, ready func()) error {
			return t.timeLatency(bounded, loadShare, func() { ready(); time.Sleep(loadDelay) })
		})
	case results.PurposeAcross, results.PurposeWithin:
		stream(bounded, tests, splitShare, nil)
	default:
		each(tests, func(t *test) error {
			if t.Datagrams = c.probe(bounded, t.from, t.to, forLoss); t.Datagrams != nil && t.Datagrams.PathMTU < t.Datagrams.MTU {
				t.window = 0 // a stream into a black hole would only time out
			}
			return nil
		})
		each(tests, func(t *test) error { return t.timeLatency(bounded, latencyShare, nil) })
		stream(bounded, tests, bandwidthShare, nil)
	}
	var closing sync.WaitGroup
	for _, t := range tests {
		closing.Go(func() { t.close(ctx) })
	}
	closing.Wait()
}

// each takes one step for all the tests that have not failed, and waits.
func each(tests []*test, step func(*test) error) {
	var steps sync.WaitGroup
	for _, t := range tests {
		if t.Error == "" {
			steps.Go(func() { t.fail(step(t)) })
		}
	}
	steps.Wait()
}

func (t *test) fail(err error) {
	if err != nil && t.Error == "" {
		t.Error, _, _ = strings.Cut(err.Error(), "; mpibench check") // that advice is of no use here
	}
}

func (c *Cluster) launch(ctx context.Context, t *test) (err error) {
	spec := job.LaunchSpec{
		Path: c.path, Nodes: []*cluster.Node{t.from.Node, t.to.Node}, Sweeps: sweeps,
		Wait: c.wait, Timeout: c.timeout, Unpinned: c.shared,
	}
	if paths.Find(c.path).UsesIP {
		spec.Ports = []job.Port{{Endpoint: t.from.Endpoint}, {Endpoint: t.to.Endpoint}}
	}
	if t.Purpose == results.PurposeIdle || t.Purpose == results.PurposeLoaded { // a host may be in two launches
		if spec.Unpinned = true; spec.Wait == "" {
			spec.Wait = results.WaitYield
		}
	}
	t.launch, err = job.Start(ctx, c.cluster, spec)
	return err
}

func (t *test) close(ctx context.Context) {
	if t.launch == nil {
		return
	}
	t.fail(t.launch.Close(ctx))
	for _, c := range t.launch.Record.Counters {
		if c.Trouble() || c.Congestion() {
			t.Counters = append(t.Counters, c)
		}
	}
}

func (t *test) timeLatency(ctx context.Context, share time.Duration, ready func()) error {
	m, err := t.launch.Measure(ctx, job.Request{Probe: "latency", Size: latencyBytes, Share: share, Ready: ready})
	if err != nil {
		return err
	}
	t.MeanMicroseconds, _ = m.Value(m.Samples[0])
	t.P99Microseconds, _ = m.TailMicroseconds(0.99)
	if t.LatencyMicroseconds, _ = m.TailMicroseconds(0.5); t.LatencyMicroseconds == 0 {
		t.LatencyMicroseconds = t.MeanMicroseconds // too slow for a pass that times each round trip
	}
	return nil
}
