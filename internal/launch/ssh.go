//go:build linux

package launch

import (
	"context"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// maxLogins start at once, to spare name servers, jump hosts and the home file system.
	maxLogins = 32
	// slowLogin is when a login stops counting, so that dead hosts do not hold up the rest.
	slowLogin = 2 * time.Second
)

// fanOut calls login for 0 to count-1, a bounded number at a time, and waits for all.
func fanOut(ctx context.Context, count int, login func(i int)) {
	places := make(chan struct{}, maxLogins)
	var all sync.WaitGroup
	for i := 0; i < count && ctx.Err() == nil; i++ {
		places <- struct{}{}
		leave := sync.OnceFunc(func() { <-places })
		all.Go(func() {
			defer time.AfterFunc(slowLogin, leave).Stop()
			defer leave()
			login(i)
		})
	}
	all.Wait()
}

// startEach gives every process a child of its own, so that each fails alone.
// It returns an error only if the remote shell refused every login.
func (g *Group) startEach(ctx context.Context, shell func(host string) command) error {
	var logins, refused atomic.Int64
	fanOut(ctx, len(g.Links), func(i int) {
		link := &g.Links[i]
		if link.Conn != nil {
			return
		}
		var c *child
		if g.Spec.Launcher == Local || g.Spec.chosen && g.Spec.isHere(link.Host) {
			c, link.Err = g.startHere(ctx)
		} else {
			c, link.Err = g.startThere(ctx, shell(link.Host))
			logins.Add(1)
			if errors.As(link.Err, new(refusedLogin)) {
				refused.Add(1)
			}
		}
		if link.Err == nil {
			link.Conn = c
		}
	})
	if refused.Load() > 0 && refused.Load() == logins.Load() {
		return &LauncherError{fmt.Errorf("no host could be logged in to: %w", g.Err())}
	}
	return nil
}

// refusedLogin is the error of a remote shell that ended by itself, and did not blame the network.
// On one host among many, the cause is on that host. On all of them, it is our options, key or account.
type refusedLogin struct{ error }

func (r refusedLogin) Unwrap() error { return r.error }

// networkFailure matches what ssh says of a host that it cannot reach.
var networkFailure = regexp.MustCompile(`connect to host|Could not resolve|timed out|Connection (closed|reset)|No route to host`)

// loaderFailure matches what a host says when it was reached, but cannot load the binary.
var loaderFailure = regexp.MustCompile(oldLibc + "|" + missingLibc)

// startThere needs one login, with or without a copy of the binary.
func (g *Group) startThere(ctx context.Context, shell command) (*child, error) {
	self, err := ownBuild()
	if err != nil {
		return nil, err
	}
	c, err := g.spawn(shell)
	if err != nil {
		return nil, refusedLogin{&LauncherError{err}}
	}
	talk := converse(ctx, c, g.Spec.Timeout)
	said, err := talk.run(self.startScript(g.Spec), sayReady, sayLacking)
	if err != nil && c.hasEnded() && !networkFailure.MatchString(err.Error()) && !loaderFailure.MatchString(err.Error()) {
		return nil, talk.end(refusedLogin{diagnose(err)})
	}
	if err == nil && said[0] == sayLacking {
		if err = self.fits(said); err == nil {
			done := g.awaitTurn()
			err = self.copy(talk, "go\n")
			done()
		}
		if err == nil {
			_, err = talk.expect(sayReady)
		}
	}
	return c, talk.end(diagnose(err))
}

// remoteShell is the command for an sh on a host, which reads its script from stdin.
// So the user's login shell, which may be csh, has nothing to parse.
func (s Spec) remoteShell(host string) command {
	argv := slices.Clone(s.RemoteShell)
	if s.Launcher == SSH {
		argv = append(argv, s.LauncherArgs...)
	}
	if user := s.Logins[host].User; user != "" {
		argv = append(argv, "-l", user)
	}
	if port := s.Logins[host].Port; port != 0 {
		argv = append(argv, "-p", strconv.Itoa(port))
	}
	if filepath.Base(argv[0]) == "ssh" {
		// ssh keeps the first value of an option, so the user's own win. It gives up just before we
		// do, since it can say at which step.
		seconds := math.Max(1, math.Floor(0.9*s.Timeout.Seconds()))
		argv = append(argv, "-T", "-x", "-o", "BatchMode=yes", "-o", fmt.Sprintf("ConnectTimeout=%.0f", seconds), "--")
	}
	// Ending ssh early does no harm: the far side sees its stream end all the same.
	return command{argv: append(argv, host, "sh"), label: host + ": ", grace: 500 * time.Millisecond}
}

// run sends a script to a shell, and returns its first marked line.
func (t conversation) run(script string, first ...string) ([]string, error) {
	if err := t.send(strings.NewReader(script)); err != nil {
		return nil, err
	}
	return t.expect(first...)
}
