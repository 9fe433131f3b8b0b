package workload

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// reported is one rank as mpiP or IPM reports it.
type reported struct {
	host      string
	wall, mpi float64
	calls     []reportedCall
}

// reportedCall totals some of a rank's calls to one function.
type reportedCall struct {
	name         string
	count, bytes float64 // bytes is the mean
	seconds      float64
	sized        bool
	// placed is set where the peer's host is known.
	placed, offNode bool
}

// setMembers fills in the members of a workload whose Ranks are set.
func (w *Workload) setMembers(ranks []reported) error {
	if len(ranks) == 0 {
		return errors.New("it lists no rank's time; the report is cut off")
	}
	var unsized unsizedCalls
	var counts []map[string]float64
	sized := false
	for _, r := range ranks {
		if r.wall <= 0 || r.wall > 1e9 || r.mpi > 1.01*r.wall { // the reports round both
			return fmt.Errorf("a rank has %g s in MPI in a run of %g s; the report is damaged", r.mpi, r.wall)
		}
		rank := Rank{Compute: seconds(max(r.wall-r.mpi, 0)), MPI: seconds(min(r.mpi, r.wall))}
		if len(ranks) == w.Ranks {
			rank.Host = r.host
		}
		count := map[string]float64{}
		var calls []callTotal
		var names []string
		for _, call := range r.calls {
			count[bareName(call.name)] += call.count
			calls = append(calls, callTotal{call.name, call.count, call.seconds})
			op, sends := opOf(call.name)
			switch starts := strings.HasPrefix(bareName(call.name), "start"); {
			case !sends && !starts || call.count == 0:
			case sends && sizedByReports(call.name) && (op == Barrier || call.sized):
				rank.add(op, call, w.Ranks)
				sized = sized || op != Barrier
			case !slices.Contains(names, call.name):
				names = append(names, call.name)
			}
		}
		unsized.add(rank, calls, names)
		w.Members, counts = append(w.Members, rank), append(counts, count)
	}
	w.deliver(counts)
	if len(ranks) < w.Ranks {
		w.warn("some-ranks",
			fmt.Sprintf("%s lists %d of %d ranks, which are assumed to stand for all.", w.Source, len(ranks), w.Ranks),
			"If a rank that is left out computes longer, a faster network gains less. Use the whole report.")
	}
	if !sized {
		w.Unsized = "it has no message sizes"
		return nil
	}
	w.noteUnsized(unsized)
	w.warn("report-lacks-detail", w.Source+" does not give communicators or how many messages travel together. "+
		"Each collective is assumed to span all ranks, and each message to travel alone.", "'mpibench profile' records both.")
	return nil
}

func (r *Rank) add(op Op, call reportedCall, ranks int) {
	t := Traffic{Op: op, Count: call.count, Bytes: call.bytes, Ranks: ranks, Placed: op == Send && call.placed}
	if call.offNode {
		t.OffNode = 1
	}
	r.Sent = append(r.Sent, t)
}

// amount reads a number that is finite and not negative.
func amount(text string) (float64, bool) {
	v, err := strconv.ParseFloat(text, 64)
	return v, err == nil && v >= 0 && v < math.MaxInt64
}
