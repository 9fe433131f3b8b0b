package pairs

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync/atomic"
	"time"

	"github.com/mpibench/mpibench/internal/cluster"
	"github.com/mpibench/mpibench/internal/collect/setup"
)

// The coordinator sees its own failures as those of the hosts. This file tells them apart.

// leastPause is the shortest stop of the coordinator that can spoil a round.
const leastPause = 2 * time.Second

// pauseWatch notices when this process has not run for a while, as after Ctrl-Z.
type pauseWatch struct {
	start time.Time
	// seen is when it last ran, and paused the sum of its pauses. Both are durations.
	seen, paused atomic.Int64
}

func watchPauses(ctx context.Context) *pauseWatch {
	w := &pauseWatch{start: time.Now()}
	go func() {
		for ticks := time.Tick(leastPause / 4); ctx.Err() == nil; <-ticks {
			w.total()
		}
	}()
	return w
}

// total returns how long the process has been paused so far.
func (w *pauseWatch) total() time.Duration {
	now := time.Since(w.start)
	if gap := now - time.Duration(w.seen.Swap(int64(now))); gap >= leastPause {
		w.paused.Add(int64(gap))
	}
	return time.Duration(w.paused.Load())
}

var askHostname = cluster.NewTask("ask the host's name",
	func(context.Context, struct{}) (string, error) { return os.Hostname() })

// OwnTrouble holds the hosts to blame only if another one, which is not the coordinator's own, answers afterwards.
func (c *clusterTester) OwnTrouble(ctx context.Context) error {
	hosts := slices.DeleteFunc(c.agents.Hosts(), func(n *cluster.Node) bool { return c.unstarted[n.Name] })
	// Whatever ends all agents at once, such as the end of an allocation, does not reach them at the same instant.
	select {
	case <-ctx.Done():
	case <-time.After(min(c.agents.Timeout/20, time.Second)):
	}
	ctx, witnessed := context.WithCancel(ctx)
	defer witnessed()
	ownName, _ := os.Hostname()
	var hasWitness atomic.Bool
	cluster.Each(hosts, func(_ int, n *cluster.Node) {
		if name, err := askHostname.Call(ctx, n, struct{}{}); err == nil && name != ownName {
			hasWitness.Store(true)
			witnessed()
		}
	})
	var example error
	for _, n := range hosts {
		if err := n.Err(); setup.IsOwnTrouble(err) {
			return err
		} else if example == nil {
			example = err
		}
	}
	switch paused := c.pauses.total(); {
	case hasWitness.Load():
		return nil
	case paused > 0:
		return fmt.Errorf("mpibench was paused for %v, and the hosts gave it up", paused.Round(time.Second))
	}
	return fmt.Errorf("no other host answers, so this host may be the one that is cut off (%w)", example)
}

// voidsRound reports whether a pair's error says nothing of its ports.
func voidsRound(err error) bool {
	_, isDetour := errors.AsType[*cluster.DetourError](err)
	return isDetour || setup.IsOwnTrouble(err)
}
