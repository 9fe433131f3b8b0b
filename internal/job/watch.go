package job

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mpibench/mpibench/internal/cluster"
	"github.com/mpibench/mpibench/internal/rank/worker"
)

// answer is one rank's reply, or the loss of its host.
type answer struct {
	rank  int
	reply worker.Reply
	err   error
}

func (a answer) failed() bool { return a.err != nil || a.reply.Fault != nil }

// ask sends a request to some ranks, and returns their replies in that order.
// It fails within the limit once no rank has answered or moved a byte.
func (l *Launch) ask(
	ctx context.Context, ranks []int, limit time.Duration, request func(rank int) worker.Request,
) ([]worker.Reply, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	answers := make(chan answer, len(ranks))
	w := watch{launch: l, waiting: map[int]*watched{}, limit: limit}
	for i, rank := range ranks {
		w.waiting[rank] = &watched{index: i}
		go func() {
			reply, err := askWorker.Call(ctx, l.Nodes[rank],
				workerRequest{l.firstWorker + cluster.ChildID(rank), request(rank)})
			answers <- answer{rank, reply, err}
		}()
	}
	l.failed = true
	replies := make([]worker.Reply, len(ranks))
	interval := cluster.BeatInterval(l.cluster.Timeout)
	for ticks := time.Tick(interval); len(w.waiting) > 0; {
		select {
		case a := <-answers:
			if a.failed() {
				return nil, l.blame(ctx, a, answers)
			}
			replies[w.waiting[a.rank].index], w.stalledFor = a.reply, 0
			delete(w.waiting, a.rank)
		case <-ticks:
			w.tick(interval)
			if w.stalled() {
				return nil, w.explain(ctx)
			}
		}
	}
	l.failed = false
	return replies, nil
}

// watch follows the ranks that have yet to answer.
type watch struct {
	launch  *Launch
	waiting map[int]*watched
	limit   time.Duration
	// stalledFor is how long no rank has made progress.
	stalledFor time.Duration
}

type watched struct {
	index  int
	vitals cluster.Vitals
	// unresponsive is how long the rank has neither moved bytes nor polled.
	unresponsive time.Duration
}

func (w *watch) tick(interval time.Duration) {
	w.stalledFor += interval
	for rank, r := range w.waiting {
		now := w.launch.Nodes[rank].Vitals(w.launch.firstWorker + cluster.ChildID(rank))
		r.unresponsive += interval
		if now.Progress != r.vitals.Progress {
			w.stalledFor, r.unresponsive = 0, 0
		} else if now.Polls != r.vitals.Polls {
			r.unresponsive = 0
		}
		r.vitals = now
	}
}

// stalled leaves a tenth of the limit for finding the cause and ending the ranks.
func (w *watch) stalled() bool { return w.stalledFor >= w.limit*9/10 }

// unexplainedError is a failure whose cause only the rank's own output can tell.
type unexplainedError struct{ error }

func (m unexplainedError) Unwrap() error { return m.error }

func isUnexplained(err error) bool {
	_, ok := errors.AsType[unexplainedError](err)
	return ok
}

// explain names the frozen rank, or else the host that is cut off, or else the ranks that wait.
func (w *watch) explain(ctx context.Context) error {
	l := w.launch
	var waiting, stopped, unresponsive []int
	for rank, r := range w.waiting {
		waiting = append(waiting, rank)
		if r.vitals.Stopped {
			stopped = append(stopped, rank)
		} else if r.unresponsive > w.limit/2 && !l.Driver.Library {
			unresponsive = append(unresponsive, rank)
		}
	}
	stall := fmt.Sprintf("no progress within the timeout of %v", w.limit)
	switch {
	case len(stopped) > 0:
		return l.rankError(slices.Min(stopped), "is frozen (stopped by a signal or a debugger): %s", stall)
	case len(unresponsive) > 0:
		return l.rankError(slices.Min(unresponsive), "is frozen: %s", stall)
	}
	slices.Sort(waiting)
	err := fmt.Errorf("%s: %s", stall, l.describeWaiting(waiting))
	if l.Driver.Library {
		return unexplainedError{err}
	}
	if hosts := cluster.Hosts(l.Nodes); l.Ranks[0].Address != "" {
		bindings := make([]cluster.Binding, len(hosts))
		for i, n := range hosts {
			bindings[i] = l.bindings[slices.Index(l.Nodes, n)]
		}
		if err := l.cluster.TryNetwork(ctx, hosts, bindings, l.afterFailure()); err != nil {
			return fmt.Errorf("%s: %w", stall, err)
		}
	}
	return fmt.Errorf("%w. Their traffic is being lost; mpibench check can find where", err)
}

func (l *Launch) describeWaiting(ranks []int) string {
	const most = 4
	var names []string
	for _, rank := range ranks[:min(len(ranks), most)] {
		names = append(names, l.describe(rank))
	}
	if len(ranks) > most {
		names = append(names, fmt.Sprintf("%d more", len(ranks)-most))
	}
	return "still waiting for " + strings.Join(names, " and ")
}

// blame turns the first failure into an error. If that is a lost connection, it waits a moment for the peer's own
// failure, which is the likelier cause.
func (l *Launch) blame(ctx context.Context, first answer, others <-chan answer) error {
	complaint := func(a answer) bool { return a.err == nil && a.reply.Fault.Peer != nil }
	for patience := time.After(2 * l.afterFailure()); complaint(first) && patience != nil; {
		select {
		case a := <-others:
			if a.failed() && !complaint(a) {
				first = a
			}
		case <-patience:
			patience = nil
		}
	}
	switch fault := first.reply.Fault; {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case first.err != nil && l.Driver.NeedsOwnAgents():
		return unexplainedError{first.err} // the launcher ends every agent when one rank aborts
	case first.err != nil:
		return first.err
	case fault.Died:
		return unexplainedError{l.rankError(first.rank, "%s", fault.Message)}
	case fault.Peer != nil:
		return l.rankError(first.rank, "lost %s: %s", l.describe(*fault.Peer), fault.Message)
	default:
		return l.rankError(first.rank, "failed: %s", fault.Message)
	}
}

// RankError is a failure of one rank, or one that it saw.
type RankError struct {
	Rank    int
	Host    string
	message string
}

func (e *RankError) Error() string { return e.message }

func (l *Launch) rankError(rank int, format string, args ...any) error {
	return &RankError{rank, l.Nodes[rank].Name, l.describe(rank) + " " + fmt.Sprintf(format, args...)}
}

func (l *Launch) describe(rank int) string {
	name := fmt.Sprintf("rank %d on %s", rank, l.Nodes[rank].Name)
	if port := l.Ranks[rank].RDMA; port != nil {
		name += " (" + port.Name() + ")"
	}
	return name
}
