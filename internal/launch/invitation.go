//go:build linux

package launch

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"strconv"
	"time"

	"github.com/mpibench/mpibench/internal/handshake"
)

// invitationVariable carries an invitation. Unlike arguments, the environment is hidden from other users.
const invitationVariable = "MPIBENCH_INVITATION"

// starterID is the starter's identity. A started process's is its rank.
const starterID = -1

// invitation tells the processes under srun or mpirun how to wait for the starter.
type invitation struct {
	Secret   handshake.Secret
	Family   Family
	Ports    handshake.Ports
	Loopback bool
	Timeout  time.Duration
}

// awaitStarter listens, prints where, and returns the starter's connection.
func awaitStarter(ctx context.Context, packed string) (io.ReadWriteCloser, error) {
	invited, err := unpack[invitation](packed)
	if err != nil {
		return nil, err
	}
	rankText, job := os.Getenv(rankVariable(invited.Family)), cmp.Or(os.Getenv("SLURM_JOB_ID"), "-")
	rank, err := strconv.Atoi(rankText)
	if err != nil {
		return nil, fmt.Errorf("the launcher did not set %s", rankVariable(invited.Family))
	}
	listener, where, err := listen(invited.Ports, invited.Loopback)
	if err != nil {
		return nil, cmp.Or(say(os.Stdout, sayFailed, rankText, job, err.Error()), err)
	}
	// The starter gives up first, and so is the one to say why.
	ctx, cancel := context.WithTimeoutCause(ctx, 2*invited.Timeout, fmt.Errorf("rank %d was never called by its starter", rank))
	defer cancel()
	arrived := arrivals(ctx, handshake.Identity{Secret: invited.Secret, ID: rank}, listener)
	if err := say(os.Stdout, sayListening, rankText, job, pack(where)); err != nil {
		return nil, err
	}
	select {
	case starter := <-arrived:
		return starter.conn, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}
