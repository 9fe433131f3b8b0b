//go:build linux

package launch

import (
	"context"
	"os"
	"time"
)

// selfPath runs this very build even after its file was removed or replaced.
const selfPath = "/proc/self/exe"

// startHere starts one process on this host. It inherits our environment and any descriptor that we did.
func (g *Group) startHere(ctx context.Context) (*child, error) {
	c, err := g.spawn(command{
		path:   selfPath,
		argv:   append([]string{os.Args[0]}, g.Spec.Args...),
		env:    g.Spec.Env,
		grace:  time.Second,
		worker: true,
	})
	if err != nil {
		return nil, err
	}
	talk := converse(ctx, c, g.Spec.Timeout)
	_, err = talk.expect(sayReady)
	return c, talk.end(err)
}
