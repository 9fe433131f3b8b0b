package outer

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strconv"
	"time"

	"github.com/mpibench/mpibench/internal/base/hostlist"
	"github.com/mpibench/mpibench/internal/launch"
	"github.com/mpibench/mpibench/internal/launch/meet"
)

// maxRanks bounds a size that was read from outside.
const maxRanks = 1 << 24

// Meet gives rank 0 a link to every other rank, indexed by rank, and the others one link, to rank 0.
// Rank 0's own entry has a Host alone, and a rank that did not arrive in time has an Err.
//
// It reads the spec's Ports, Timeout and MPIFollows, which must be the same on every rank. If MPI follows,
// the launcher's PMI exchange is left to the MPI library, which can use it only once.
func (s Step) Meet(ctx context.Context, spec launch.Spec) ([]launch.Link, error) {
	ctx, cancel := meet.WithTimeout(ctx, cmp.Or(spec.Timeout, launch.DefaultTimeout))
	defer cancel()
	links, err := s.meet(ctx, spec)
	if err != nil {
		return nil, fmt.Errorf("rank %d on %s: %w", s.Rank, s.hostName(), err)
	}
	return links, nil
}

func (s Step) meet(ctx context.Context, spec launch.Spec) (links []launch.Link, err error) {
	switch {
	case s.launcher.needs == pmiPortVariable:
		s.Size, err = adoptPMIPort(ctx, s.Rank)
	case s.Size == 1:
		return []launch.Link{{Host: s.hostName()}}, nil
	case s.Rank >= s.Size || s.Size > maxRanks:
		err = fmt.Errorf("%s is set, so a launcher started this process, but it does not say among how many; "+
			"give that number in %s, or run mpibench with --hosts and without the launcher",
			s.launcher.rank, sizeVariable)
	}
	if err != nil {
		return nil, err
	}
	board, err := s.openBoard(ctx, spec.MPIFollows)
	if err != nil {
		return nil, err
	}
	defer board.Close()
	meeting := meet.Meeting{Board: board, Host: s.hostName()}
	if s.Rank > 0 {
		first, err := meeting.Join(ctx, s.Rank)
		return []launch.Link{{Host: first.Host, Conn: first.Conn}}, err
	}
	oneHost := os.Getenv(s.launcher.localSize) == strconv.Itoa(s.Size) || s.slurmVariable("SLURM_STEP_NUM_NODES") == "1"
	peers, err := meeting.Gather(ctx, s.Size, spec.Ports, oneHost)
	if err != nil {
		return nil, err
	}
	links = []launch.Link{{Host: meeting.Host}}
	for _, peer := range peers[1:] {
		link := launch.Link{Host: peer.Host, Conn: peer.Conn}
		if peer.Conn == nil {
			link.Host = s.hostOf(len(links))
			link.Err = fmt.Errorf("never reached rank 0 on %s: %w", meeting.Host, context.Cause(ctx))
		}
		links = append(links, link)
	}
	return links, nil
}

func (s Step) openBoard(ctx context.Context, keepPMI bool) (meet.Board, error) {
	exchange, found := inheritedPMI()
	if found && !keepPMI {
		return exchange, exchange.open(ctx)
	}
	// Hydra names its job in no variable. This one question leaves the exchange as it was.
	if found && s.jobName() == "" {
		if err := exchange.askName(ctx); err != nil {
			return nil, err
		}
		return meet.NewFileBoard(exchange.name)
	}
	return meet.NewFileBoard(s.jobName())
}

// slurmVariable is empty under another launcher, whose daemons Slurm's variables may describe.
func (s Step) slurmVariable(name string) string {
	if !s.launcher.slurm {
		return ""
	}
	return os.Getenv(name)
}

// hostName is what the user calls this host.
func (s Step) hostName() string {
	name, _ := os.Hostname()
	return cmp.Or(s.slurmVariable("SLURMD_NODENAME"), name)
}

// hostOf names the host of a rank that never called. Only Slurm tells, and only with a rank on each node.
func (s Step) hostOf(rank int) string {
	if hosts, _ := hostlist.Parse(s.slurmVariable("SLURM_STEP_NODELIST")); len(hosts) == s.Size {
		return hosts[rank].Name
	}
	return fmt.Sprintf("rank-%d", rank)
}

// Leave is called last by every rank that met with MPIFollows. finalised says that MPI ended properly, or never began.
//
// A launcher takes a rank that exits without finalising for a crash. It then kills rank 0 before
// that has said what went wrong, and puts a status of its own, even 0, in place of rank 0's.
func (s Step) Leave(finalised bool) {
	if exchange, found := inheritedPMI(); found && !s.launcher.slurm {
		exchange.Close() // fails at once if the library has done it
	} else if !finalised && s.Rank > 0 {
		time.Sleep(time.Second) // ample for rank 0 to report and exit
	}
}
