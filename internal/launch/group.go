//go:build linux

package launch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/mpibench/mpibench/internal/base/hostlist"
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

	copies   chan struct{} // holds a token for each copy of the binary that is under way
	mu       sync.Mutex    // guards children while the group starts
	children []*child
	closing  sync.Once
}

// Start runs this binary once for each of the spec's processes, and returns when each has attached or
// failed. The error is for a start that could not be tried, that the launcher refused (a *LauncherError),
// or that ctx ended; see Group.Err for the hosts' own.
// The processes last until Close, whatever becomes of ctx.
func Start(ctx context.Context, spec Spec) (*Group, error) {
	if len(spec.Hosts) == 0 && spec.Count == 0 {
		spec.Launcher = Local
	}
	for _, name := range spec.Hosts {
		if err := (hostlist.Host{Name: name, Login: spec.Logins[name]}).Check(); err != nil {
			return nil, err
		}
	}
	spec, err := spec.Resolve()
	if err != nil {
		return nil, err
	}
	spec.Timeout = cmp.Or(spec.Timeout, defaultTimeout)
	if spec.Stderr == nil {
		spec.Stderr = os.Stderr
	}
	g := &Group{Spec: spec, copies: make(chan struct{}, maxCopies), Links: make([]Link, cmp.Or(len(spec.Hosts), spec.Count, 1))}
	here, _ := os.Hostname()
	for i := range g.Links {
		if g.Links[i].Host = here; len(spec.Hosts) > 0 {
			g.Links[i].Host = spec.Hosts[i]
		}
	}
	switch spec.Launcher {
	case Local, SSH:
		err = g.startEach(ctx, spec.remoteShell)
	case Batch:
		err = g.startInBatchJob(ctx)
	default:
		err = g.startTogether(ctx)
	}
	if err = cmp.Or(context.Cause(ctx), err); err != nil {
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
	var errs []error
	for _, cause := range causes {
		errs = append(errs, fmt.Errorf("%s: %w", hostlist.Compact(hosts[cause.Error()]), cause))
	}
	return errors.Join(errs...)
}

// Close ends every stream, and waits for the launchers to end. Those that linger are killed.
func (g *Group) Close() { g.end(launcherTidying) }

// Abandon is Close for a group that has lost a host, for which its launcher would wait in vain.
func (g *Group) Abandon() { g.end(hastyTidying) }

func (g *Group) end(tidying time.Duration) {
	g.closing.Do(func() {
		for _, link := range g.Links {
			if link.Conn != nil {
				link.Conn.Close()
			}
		}
		var stopping sync.WaitGroup
		allStarted := g.Err() == nil
		for _, c := range g.children {
			stopping.Go(func() { c.stop(allStarted, tidying) })
		}
		stopping.Wait()
	})
}

// spawn starts a child that Close will stop.
func (g *Group) spawn(cmd command) (*child, error) {
	c, err := spawn(cmd, g.Spec.Stderr)
	if err == nil {
		g.mu.Lock()
		defer g.mu.Unlock()
		g.children = append(g.children, c)
	}
	return c, err
}
