//go:build linux

package launch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/mpibench/mpibench/internal/base/hostlist"
	"github.com/mpibench/mpibench/internal/handshake"
)

// rollCall links up with the processes of one srun or mpirun, as each announces itself.
// Its fields and the group's links belong to the goroutine in take; others send it events.
type rollCall struct {
	*Group
	self     *build
	me       handshake.Identity
	copyName string
	launcher *child
	// begun is called whenever a process speaks, by when the launcher has read its files.
	begun func()

	events    chan func()
	tasks     sync.WaitGroup
	busy      int // dials and copies under way, each with a deadline of its own
	awaited   int // links with neither Conn nor Err
	awaitedOn map[string]int
	heard     map[int]bool
	lenders   map[string]*child // by host; nil while the copy is under way
	progress  time.Time
	// suspects gives the hosts that cannot be reached, once mpirun has made us wonder.
	suspects chan map[string]error
	// spoke is set once any process has been heard from.
	spoke bool
	// refusal is set if the launcher started nothing, and no host is to blame.
	refusal error
}

func newRollCall(g *Group, self *build, secret handshake.Secret) *rollCall {
	awaitedOn := map[string]int{}
	for _, link := range g.Links {
		awaitedOn[link.Host]++
	}
	return &rollCall{
		Group: g, self: self, me: handshake.Identity{Secret: secret, ID: starterID}, copyName: copyName(),
		events: make(chan func()), awaited: len(g.Links), awaitedOn: awaitedOn,
		heard: map[int]bool{}, lenders: map[string]*child{}, progress: time.Now(),
	}
}

// take returns when every link has its Conn or its Err, or ctx has ended.
func (r *rollCall) take(ctx context.Context) {
	ctx, cancel := context.WithCancel(ctx)
	defer r.tasks.Wait()
	defer cancel()
	go r.listen(ctx)
	tick := time.NewTicker(50 * time.Millisecond)
	defer tick.Stop()
	for r.awaited > 0 && ctx.Err() == nil {
		select {
		case event := <-r.events:
			event()
			r.progress = time.Now()
		case <-tick.C:
			r.watch(ctx)
		}
	}
	for _, lender := range r.lenders {
		if lender != nil {
			lender.Close()
		}
	}
}

// listen reads the launcher's stdout to its end. What is not for us goes to the user's stderr.
func (r *rollCall) listen(ctx context.Context) {
	for {
		said, err := hear(r.launcher.output, r.launcher.stderr)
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
	if err != nil || rank < 0 || rank >= len(r.Links) || r.heard[rank] {
		return
	}
	task := rank
	if r.launcher.ranks != nil {
		rank = r.launcher.ranks[task]
	}
	r.begun()
	r.spoke = true
	if _, err := strconv.Atoi(said[2]); err == nil && r.Spec.allocates() {
		r.Spec.slurmJob = said[2]
	}
	switch said[0] {
	case sayListening:
		r.heard[task] = true
		r.dial(ctx, rank, task, said[3])
	case sayLacking:
		r.supply(ctx, r.Links[rank].Host, said)
	case sayFailed:
		r.settle(rank, Link{Err: diagnose(errors.New(strings.Join(said[3:], " ")))})
	}
}

// task runs work aside, and then what it returns as an event. If ctx has ended by then, the
// event's part is left to Group.Close.
func (r *rollCall) task(ctx context.Context, work func() (then func())) {
	r.busy++
	r.tasks.Go(func() {
		then := work()
		select {
		case r.events <- func() { r.busy--; then() }:
		case <-ctx.Done():
		}
	})
}

func (r *rollCall) dial(ctx context.Context, rank, task int, packed string) {
	host, timeout := r.Links[rank].Host, r.Spec.Timeout
	r.task(ctx, func() func() {
		ctx, cancel := context.WithTimeout(ctx, timeout)
		defer cancel()
		var link Link
		where, err := unpack[endpoint](packed)
		if err == nil {
			var conn net.Conn
			conn, err = where.dial(ctx, r.me, host, task)
			link.Conn = jobStream{conn, r.launcher}
		}
		if err != nil {
			link = Link{Err: fmt.Errorf("it started, but %s cannot reach it: %w", nodeName(), err)}
		}
		return func() { r.settle(rank, link) }
	})
}

// supply lends a copy of the binary to a host, once for all its ranks.
func (r *rollCall) supply(ctx context.Context, host string, lacking []string) {
	if _, begun := r.lenders[host]; begun {
		return
	}
	r.lenders[host] = nil
	shell := r.Spec.shell(host)
	r.task(ctx, func() func() {
		var lender *child
		err := r.self.fits(lacking)
		if err == nil {
			lender, err = r.lend(ctx, shell, r.self, r.copyName)
		}
		return func() {
			if r.lenders[host] = lender; lender != nil && r.awaitedOn[host] == 0 {
				lender.Close()
			}
			r.failAwaited(func(link Link) error {
				if link.Host == host {
					return err
				}
				return nil
			})
		}
	})
}

func (r *rollCall) settle(rank int, outcome Link) {
	if link := &r.Links[rank]; link.Conn == nil && link.Err == nil {
		link.Conn, link.Err = outcome.Conn, outcome.Err
		r.awaited--
		if r.awaitedOn[link.Host]--; r.awaitedOn[link.Host] == 0 && r.lenders[link.Host] != nil {
			r.lenders[link.Host].Close()
		}
	}
}

// failAwaited settles each awaited link for which cause gives an error.
func (r *rollCall) failAwaited(cause func(Link) error) {
	for rank, link := range r.Links {
		if err := cause(link); err != nil {
			r.settle(rank, Link{Err: err})
		}
	}
}

// watch gives up on the awaited processes when the launcher has ended, or has been silent for too long.
func (r *rollCall) watch(ctx context.Context) {
	ended := r.launcher.hasEnded()
	if !ended && (r.busy > 0 || queued(r.launcher.stderr.lastWords())) {
		r.progress = time.Now()
	}
	silent := time.Since(r.progress)
	if (ended || silent > r.Spec.Timeout/2) && r.suspects == nil && r.Spec.Launcher == Mpirun && len(r.heard) == 0 && !r.Spec.allHere() {
		r.suspects = make(chan map[string]error, 1)
		spec := r.Spec
		spec.Timeout /= 2
		r.tasks.Go(func() { r.suspects <- r.unreachable(ctx, spec, spec.Hosts) })
	}
	switch {
	case ended:
		r.giveUp(r.launcher.failure())
	case silent > r.Spec.Timeout:
		r.giveUp(fmt.Errorf("no answer through %s in %v%s", r.launcher.name(), r.Spec.Timeout, r.launcher.stderr.lastWords()))
	}
}

func (r *rollCall) giveUp(cause error) {
	var failed map[string]error
	if r.suspects != nil {
		failed = <-r.suspects
	}
	cause = diagnose(cause)
	switch {
	case len(failed) > 0:
		unreached := hostlist.Compact(slices.Collect(maps.Keys(failed)))
		cause = &LauncherError{fmt.Errorf("not started, since %s could not reach %s", r.launcher.name(), unreached)}
	case !r.spoke:
		r.refusal = &LauncherError{fmt.Errorf("the launcher started nothing: %w", cause)}
	case r.launcher.hasEnded():
		cause = &LauncherError{cause}
	}
	r.failAwaited(func(link Link) error { return cmp.Or(failed[link.Host], cause) })
}
