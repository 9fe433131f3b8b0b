package launch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/mpibench/mpibench/internal/base/hostlist"
	"github.com/mpibench/mpibench/internal/launch/child"
	"github.com/mpibench/mpibench/internal/launch/stage"
	"github.com/mpibench/mpibench/results"
)

// Link is the starter's end of a private stream to one process. It has either Conn or Err.
type Link struct {
	Host string
	Conn io.ReadWriteCloser
	// Err says why the process did not start, and does not repeat Host.
	Err error
}

// Group is the processes of one Start.
type Group struct {
	// Links are in the order of Spec.Hosts.
	Links []Link
	// Spec is the resolved spec. Further starts that are derived from it share this group's
	// allocation while the group is open, where they would otherwise queue behind it.
	Spec Spec
	// Pods describes the pods that a PodLauncher made.
	Pods *results.Pods

	copies   chan struct{} // holds a token for each copy of the binary that is under way
	mu       sync.Mutex    // guards children while the group starts
	children []*child.Process
	releases []func()
	closing  sync.Once
}

// maxCopies is how many copies of the binary share this host's link at once.
const maxCopies = 8

// Start runs this binary once for each process of a resolved spec, and returns when each has attached or failed.
// The processes last until Close, whatever becomes of ctx. The error is for a start that could not be tried,
// that the launcher refused (a *LauncherError), or that ctx ended. Group.Err gives the hosts' own errors.
func Start(ctx context.Context, spec Spec) (*Group, error) {
	for _, name := range spec.Hosts {
		if err := (hostlist.Host{Name: name, Login: spec.Logins[name]}).Check(); err != nil {
			return nil, err
		}
	}
	spec.Timeout = cmp.Or(spec.Timeout, DefaultTimeout)
	spec.Stderr = cmp.Or[io.Writer](spec.Stderr, os.Stderr)
	g := &Group{Spec: spec, copies: make(chan struct{}, maxCopies)}
	hosts := spec.Hosts
	if here, _ := os.Hostname(); len(hosts) == 0 {
		hosts = slices.Repeat([]string{here}, max(spec.Count, 1))
	}
	for _, host := range hosts {
		g.Links = append(g.Links, Link{Host: host})
	}
	var err error
	if len(spec.Hosts) == 0 && spec.Count == 0 {
		err = g.StartEach(ctx, nil)
	} else {
		err = spec.Launcher.Start(ctx, g)
	}
	if err := cmp.Or(context.Cause(ctx), err); err != nil {
		g.Close()
		return nil, err
	}
	return g, nil
}

// Err names the hosts that did not start, those with one cause together. It is nil if all did.
func (g *Group) Err() error {
	var causes []error
	hosts := map[string][]string{}
	for _, link := range g.Links {
		if link.Err != nil {
			cause := link.Err.Error()
			if hosts[cause] == nil {
				causes = append(causes, link.Err)
			}
			hosts[cause] = append(hosts[cause], link.Host)
		}
	}
	for i, cause := range causes {
		causes[i] = fmt.Errorf("%s: %w", hostlist.Compact(hosts[cause.Error()]), cause)
	}
	return errors.Join(causes...)
}

// Close ends every stream, and waits for the launchers to end. Those that linger are killed.
func (g *Group) Close() { g.end(3 * time.Second) }

// Abandon is Close for a group that has lost a host, for which its launcher would wait in vain.
func (g *Group) Abandon() { g.end(500 * time.Millisecond) }

// end gives a launcher the cleanup time after SIGTERM.
func (g *Group) end(cleanup time.Duration) {
	g.closing.Do(func() {
		for _, link := range g.Links {
			if link.Conn != nil {
				link.Conn.Close()
			}
		}
		var stopping sync.WaitGroup
		allStarted := g.Err() == nil
		for _, process := range g.children {
			stopping.Go(func() { process.Stop(allStarted, cleanup) })
		}
		stopping.Wait()
		for _, release := range g.releases {
			release()
		}
	})
}

// AtClose is for a launcher's Start. It has release called once the processes have ended, even if Start fails.
func (g *Group) AtClose(release func()) { g.releases = append(g.releases, release) }

// spawn starts a child that Close will stop.
func (g *Group) spawn(cmd child.Command) (*child.Process, error) {
	process, err := child.Start(cmd, g.Spec.Stderr)
	if err != nil {
		return nil, &LauncherError{err}
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.children = append(g.children, process)
	return process, nil
}

// converse starts a child, and returns it as a stream if talk succeeds. Any error has its remedy added.
func (g *Group) converse(
	ctx context.Context, cmd child.Command, timeout time.Duration, talk func(child.Conversation) error,
) (io.ReadWriteCloser, error) {
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	process, err := g.spawn(cmd)
	if err != nil {
		return nil, err
	}
	conversation := process.Converse(ctx, timeout)
	if err := conversation.End(talk(conversation)); err != nil {
		return nil, stage.WithRemedy(err)
	}
	return process, nil
}

// awaitTurn waits until few enough copies are under way. Each of those ends with the start's context.
func (g *Group) awaitTurn() (done func()) {
	g.copies <- struct{}{}
	return func() { <-g.copies }
}
