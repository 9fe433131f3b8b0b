//go:build linux

package launch

import (
	"context"
	"errors"
	"io"
	"net/netip"
	"time"

	"github.com/mpibench/mpibench/internal/handshake"
)

const stagedVariable, invitationVariable = "MPIBENCH_STAGED", "MPIBENCH_INVITATION"

func ownAddresses() []netip.Addr { return nil }

func awaitStarter(context.Context, string) (io.ReadWriteCloser, error) {
	return nil, errors.ErrUnsupported
}
func (g *Group) startTogether(context.Context) error { return errors.ErrUnsupported }
func (g *Group) startEach(ctx context.Context) error {
	if g.Spec.Launcher != Local {
		return errors.ErrUnsupported
	}
	for i := range g.Links {
		c, err := g.startHere(ctx)
		if g.Links[i].Err = err; err == nil {
			g.Links[i].Conn = c
		}
	}
	return nil
}

// MeetOptions are the same on every rank.
type MeetOptions struct {
	// KeepPMI leaves the launcher's exchange to an MPI library, which can use it only once.
	KeepPMI bool
	Ports   handshake.Ports
	Timeout time.Duration
}

// Meet gives rank 0 a link to every other rank, indexed by rank, and the others one link, to rank 0.
// Rank 0's own entry has a Host alone.
func (s Step) Meet(context.Context, MeetOptions) ([]Link, error) { return nil, errors.ErrUnsupported }
