package launch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/mpibench/mpibench/internal/base/hostlist"
	"github.com/mpibench/mpibench/internal/handshake"
	"github.com/mpibench/mpibench/internal/launch/child"
	"github.com/mpibench/mpibench/internal/launch/meet"
	"github.com/mpibench/mpibench/internal/launch/stage"
)

// starterID is the starter's identity. A started process's is the number that its launcher gave it.
const starterID = -1

// rollCall links up with the processes of StartTogether, as each announces itself.
// Its fields and the group's links belong to the goroutine in run; others send it events.
type rollCall struct {
	*Group
	Together
	binary   *stage.Binary
	secret   handshake.Secret
	copyName string
	folder   string // of the launcher's files
	launcher *child.Process

	events       chan func()
	tasks        sync.WaitGroup
	busy         int // dials and copies under way, each with a deadline of its own
	lastProgress time.Time
	awaited      int // links with neither Conn nor Err
	awaitedOn    map[string]int
	// listening has an entry for each process that has spoken, which is true once it has given its address.
	listening map[int]bool
	// lenders are the shells that keep a copy of the binary, by host. One is nil while its copy is under way.
	lenders map[string]io.Closer
	// unreachable gives the hosts that cannot be reached, once a silent launcher has made us look.
	unreachable chan map[string]error
}

// run returns when every link has its Conn or its Err, or ctx has ended. It fails if the launcher started nothing.
func (r *rollCall) run(ctx context.Context) (err error) {
	r.events, r.lastProgress, r.awaited = make(chan func()), time.Now(), len(r.Links)
	r.awaitedOn, r.listening, r.lenders = map[string]int{}, map[int]bool{}, map[string]io.Closer{}
	for _, link := range r.Links {
		r.awaitedOn[link.Host]++
	}
	ctx, cancel := context.WithCancel(ctx)
	defer r.tasks.Wait()
	defer cancel()
	go r.readLauncher(ctx)
	for ticks := time.Tick(50 * time.Millisecond); r.awaited > 0 && ctx.Err() == nil; {
		select {
		case event := <-r.events:
			event()
			r.lastProgress = time.Now()
		case <-ticks:
			err = r.checkProgress(ctx)
		}
	}
	return err
}

// readLauncher reads the launcher's stdout to its end.
func (r *rollCall) readLauncher(ctx context.Context) {
	for {
		said, err := r.launcher.NextMarked()
		if err != nil {
			return
		}
		select {
		case r.events <- func() { r.answer(ctx, said) }:
		case <-ctx.Done():
		}
	}
}

// answer acts on WORD RANK SLURM_JOB DETAIL...
func (r *rollCall) answer(ctx context.Context, said []string) {
	if len(said) < 4 {
		return
	}
	rank, err := strconv.Atoi(said[1])
	if err != nil || rank < 0 || rank >= len(r.Links) || r.listening[rank] {
		return
	}
	if len(r.listening) == 0 {
		os.RemoveAll(r.folder) // the launcher has read its files, and we may be killed
	}
	r.listening[rank] = said[0] == child.Listening
	if _, err := strconv.Atoi(said[2]); err == nil && os.Getenv("SLURM_JOB_ID") == "" {
		r.Spec.JobID = said[2]
	}
	index := rank
	if r.Order != nil {
		index = r.Order[rank]
	}
	switch said[0] {
	case child.Listening:
		r.dial(ctx, index, rank, said[3])
	case child.Lacking:
		r.lend(ctx, r.Links[index].Host, said)
	case child.Failed:
		r.settle(index, nil, stage.WithRemedy(errors.New(strings.Join(said[3:], " "))))
	}
}

// inBackground runs work in a goroutine, and then what it returns as an event.
// If ctx has ended by then, Group.Close cleans up instead.
func (r *rollCall) inBackground(ctx context.Context, work func() (then func())) {
	r.busy++
	r.tasks.Go(func() {
		then := work()
		event := func() {
			r.busy--
			then()
		}
		select {
		case r.events <- event:
		case <-ctx.Done():
		}
	})
}

func (r *rollCall) dial(ctx context.Context, index, rank int, packed string) {
	host, timeout := r.Links[index].Host, r.Spec.Timeout
	me := meet.Caller{Identity: handshake.Identity{Secret: r.secret, ID: starterID}}
	r.inBackground(ctx, func() func() {
		ctx, cancel := context.WithTimeout(ctx, timeout)
		defer cancel()
		stream := jobStream{launcher: r.launcher, ending: r.Ending}
		where, err := meet.Unpack[meet.Endpoint](packed)
		if err == nil {
			stream.Conn, err = where.Dial(ctx, me, host, rank)
		}
		if err != nil {
			here, _ := os.Hostname()
			return func() { r.settle(index, nil, fmt.Errorf("it started, but %s cannot reach it: %w", here, err)) }
		}
		return func() { r.settle(index, stream, nil) }
	})
}

// lend puts a copy of the binary on a host, once for all its processes.
func (r *rollCall) lend(ctx context.Context, host string, lacking []string) {
	if _, begun := r.lenders[host]; begun {
		return
	}
	r.lenders[host] = nil
	cmd, timeout := r.Shell(host), r.Spec.Timeout
	r.inBackground(ctx, func() func() {
		if err := r.binary.Fits(lacking); err != nil {
			return func() { r.failHost(host, err) }
		}
		defer r.awaitTurn()()
		lend := func(sh child.Conversation) error { return r.binary.Lend(sh, r.copyName) }
		lender, err := r.converse(ctx, cmd, timeout, lend)
		if err != nil {
			return func() { r.failHost(host, fmt.Errorf("copying mpibench there: %w", err)) }
		}
		return func() {
			r.lenders[host] = lender
			r.releaseCopy(host)
		}
	})
}

// releaseCopy lets a host's copy be removed, once no process waits for it.
func (r *rollCall) releaseCopy(host string) {
	if r.awaitedOn[host] == 0 && r.lenders[host] != nil {
		r.lenders[host].Close()
	}
}

// settle gives a link its outcome, unless it has one.
func (r *rollCall) settle(index int, conn io.ReadWriteCloser, err error) {
	if link := &r.Links[index]; link.Conn == nil && link.Err == nil {
		link.Conn, link.Err = conn, err
		r.awaited--
		r.awaitedOn[link.Host]--
		r.releaseCopy(link.Host)
	}
}

func (r *rollCall) failHost(host string, err error) {
	for index, link := range r.Links {
		if link.Host == host {
			r.settle(index, nil, err)
		}
	}
}

// checkProgress gives up on the awaited processes when the launcher has ended, or has been silent for too long.
func (r *rollCall) checkProgress(ctx context.Context) error {
	ended, timeout := r.launcher.HasEnded(), r.Spec.Timeout
	if !ended && (r.busy > 0 || r.Queued != nil && r.Queued(r.launcher.StderrTail())) {
		r.lastProgress = time.Now()
	}
	silence := time.Since(r.lastProgress)
	if (ended || silence > timeout/2) && r.AllOrNothing && r.unreachable == nil && len(r.listening) == 0 {
		r.unreachable = make(chan map[string]error, 1)
		r.findUnreachable(ctx, timeout/2)
	}
	switch {
	case ended:
		return r.giveUp(&LauncherError{stage.WithRemedy(r.launcher.Failure())})
	case silence > timeout:
		return r.giveUp(stage.WithRemedy(r.launcher.Silence(timeout)))
	}
	return nil
}

// findUnreachable tries a shell on each host, in the background.
func (r *rollCall) findUnreachable(ctx context.Context, timeout time.Duration) {
	hosts := slices.Collect(maps.Keys(r.awaitedOn))
	ping := func(sh child.Conversation) error {
		_, err := sh.Ask(stage.PingScript, child.Ready)
		return err
	}
	r.tasks.Go(func() {
		var mu sync.Mutex
		failed := map[string]error{}
		fanOut(ctx, len(hosts), func(i int) {
			if _, err := r.converse(ctx, r.Shell(hosts[i]), timeout, ping); err != nil {
				mu.Lock()
				defer mu.Unlock()
				failed[hosts[i]] = err
			}
		})
		r.unreachable <- failed
	})
}

// giveUp fails every awaited link. It returns an error if nothing was started, and no host is to blame.
func (r *rollCall) giveUp(cause error) error {
	var failed map[string]error
	if r.unreachable != nil {
		failed = <-r.unreachable
	}
	if len(failed) > 0 {
		hosts := hostlist.Compact(slices.Collect(maps.Keys(failed)))
		cause = &LauncherError{fmt.Errorf("not started, since %s could not reach %s", r.launcher.Name(), hosts)}
	}
	for index, link := range r.Links {
		r.settle(index, nil, cmp.Or(failed[link.Host], cause))
	}
	if len(failed) == 0 && len(r.listening) == 0 {
		return &LauncherError{fmt.Errorf("the launcher started nothing: %w", cause)}
	}
	return nil
}
