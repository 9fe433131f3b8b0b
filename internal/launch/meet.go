//go:build linux

package launch

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strconv"
	"time"

	"github.com/mpibench/mpibench/internal/base/hostlist"
	"github.com/mpibench/mpibench/internal/handshake"
)

// MeetOptions are the same on every rank.
type MeetOptions struct {
	// KeepPMI leaves the launcher's exchange to an MPI library, which can use it only once.
	KeepPMI bool
	Ports   handshake.Ports
	Timeout time.Duration
}

// maxRanks bounds a size that was read from outside.
const maxRanks = 1 << 24

// card is what rank 0 tells the other ranks, and nobody else.
type card struct {
	Secret handshake.Secret
	Host   string
	Where  endpoint
}

// board is a place where rank 0 can leave a word for the others.
type board interface {
	post(ctx context.Context, word string) error
	// read waits for the word. It may be called again if that proves stale.
	read(ctx context.Context) (string, error)
	close()
}

// Meet gives rank 0 a link to every other rank, indexed by rank, and the others one link, to rank 0.
// Rank 0's own entry has a Host alone, and a rank that did not arrive in time has an Err.
func (s Step) Meet(ctx context.Context, options MeetOptions) ([]Link, error) {
	timeout := cmp.Or(options.Timeout, defaultTimeout)
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, lateError(timeout))
	defer cancel()
	if s.sign == "PMI_ID" {
		size, err := adoptPMIPort(ctx, s.Rank)
		if err != nil {
			return nil, fmt.Errorf("rank %d on %s: %w", s.Rank, nodeName(), err)
		}
		s.Size = size
	} else if s.Size == 1 {
		return []Link{{Host: nodeName()}}, nil
	}
	if s.Rank >= s.Size || s.Size > maxRanks {
		return nil, fmt.Errorf("%s is set, so a launcher started this as rank %d, but it does not say of how many; "+
			"give that number in %s, or run mpibench with --hosts and without the launcher", s.sign, s.Rank, sizeVariable)
	}
	place, err := s.openBoard(ctx, options.KeepPMI)
	if err != nil {
		return nil, fmt.Errorf("rank %d on %s: %w", s.Rank, nodeName(), err)
	}
	defer place.close()
	if s.Rank == 0 {
		return s.host(ctx, place, options.Ports)
	}
	link, err := s.join(ctx, place)
	if err != nil {
		return nil, fmt.Errorf("rank %d on %s: %w", s.Rank, nodeName(), err)
	}
	return []Link{link}, nil
}

type lateError time.Duration

func (l lateError) Error() string { return fmt.Sprintf("gave up after %v", time.Duration(l)) }

func (s Step) openBoard(ctx context.Context, keepPMI bool) (board, error) {
	exchange, found := inheritedPMI()
	if found && !keepPMI {
		return exchange, exchange.open(ctx)
	}
	// Hydra names its job in no variable. This one question leaves the exchange as it was.
	if found && s.Family == Hydra {
		if err := exchange.askName(ctx); err != nil {
			return nil, err
		}
	}
	return newFileBoard(exchange.name + s.job)
}

// oneHost says whether the launcher put every rank on this host.
func (s Step) oneHost() bool {
	size := strconv.Itoa(s.Size)
	return s.Family == OpenMPI && os.Getenv("OMPI_COMM_WORLD_LOCAL_SIZE") == size ||
		s.Family == Hydra && os.Getenv("MPI_LOCALNRANKS") == size ||
		s.Family == Slurm && os.Getenv("SLURM_STEP_NUM_NODES") == "1"
}

// host is rank 0's part.
func (s Step) host(ctx context.Context, place board, ports handshake.Ports) ([]Link, error) {
	listener, where, err := listen(ports, s.oneHost())
	if err != nil {
		return nil, err
	}
	me := handshake.Identity{Secret: handshake.NewSecret()}
	arrived := arrivals(ctx, me, listener)
	if err := place.post(ctx, pack(card{me.Secret, nodeName(), where})); err != nil {
		return nil, err
	}
	links := make([]Link, s.Size)
	links[0].Host = nodeName()
	for awaited := s.Size - 1; awaited > 0 && ctx.Err() == nil; {
		select {
		case a := <-arrived:
			if a.peer < 1 || a.peer >= s.Size || links[a.peer].Conn != nil {
				a.conn.Close()
				continue
			}
			links[a.peer] = Link{Host: a.host, Conn: a.conn}
			awaited--
		case <-ctx.Done():
		}
	}
	for rank := 1; rank < s.Size; rank++ {
		if links[rank].Conn == nil {
			links[rank] = Link{Host: s.hostOf(rank), Err: fmt.Errorf("never reached rank 0 on %s: %w", nodeName(), context.Cause(ctx))}
		}
	}
	return links, nil
}

// join is another rank's part. It tries again, since a file may be that of a job that was killed.
func (s Step) join(ctx context.Context, place board) (Link, error) {
	var failure error
	for {
		word, err := place.read(ctx)
		if err != nil {
			return Link{}, cmp.Or(failure, err)
		}
		first, err := unpack[card](word)
		if err != nil {
			return Link{}, err
		}
		conn, err := first.Where.dial(ctx, handshake.Identity{Secret: first.Secret, ID: s.Rank}, first.Host, 0)
		if err == nil {
			return Link{Host: first.Host, Conn: conn}, nil
		}
		if failure == nil || ctx.Err() == nil {
			failure = fmt.Errorf("cannot reach rank 0 on %s: %w", first.Host, err)
		}
		if pause(ctx, headStart) != nil {
			return Link{}, failure
		}
	}
}

// hostOf names the host of a rank that has not said. Only Slurm tells, and only with a rank on each node.
func (s Step) hostOf(rank int) string {
	if hosts, err := hostlist.Parse(os.Getenv("SLURM_STEP_NODELIST")); err == nil && s.Family == Slurm && len(hosts) == s.Size {
		return hosts[rank].Name
	}
	return fmt.Sprintf("rank-%d", rank)
}

func pause(ctx context.Context, length time.Duration) error {
	select {
	case <-time.After(length):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
