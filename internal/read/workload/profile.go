package workload

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mpibench/mpibench/internal/read/profile"
)

func readProfile(source string, data []byte) (*Workload, error) {
	p, err := profile.Parse(data)
	if err != nil {
		return nil, err
	}
	if !p.Complete {
		return nil, fmt.Errorf("the profile is incomplete (%s); profile the program again",
			cmp.Or(p.StopReason, "it does not say why"))
	}
	w := &Workload{
		Name: p.Program, Source: source, Command: p.Command, Origin: Measured,
		Ranks: p.WorldSize, Nodes: p.Hosts(), Timed: true, Caveats: p.Warnings,
	}
	var unsized []string
	threads := 0
	for _, r := range p.Ranks {
		rank := Rank{Host: r.Host, Compute: r.Wall - r.MPI, MPI: r.MPI}
		rank.Sent, rank.Received = profiledTraffic(r.Sent, r.Rounds, w.Nodes), profiledTraffic(r.Received, 0, w.Nodes)
		calls := map[string]float64{}
		for _, call := range r.Calls {
			calls[bareName(call.Name)] += float64(call.Count)
			if lacksSizes(call.Name, r.Sent) {
				unsized = append(unsized, call.Name)
			}
		}
		rank.Replies = replies(calls, rank.Received)
		w.Members, threads = append(w.Members, rank), max(threads, r.Threads)
	}
	w.warnUnsized(unsized)
	if threads > 1 {
		w.warn("mpi-threads", fmt.Sprintf("Up to %d threads of a rank called MPI, and their times are added.", threads),
			"If other threads computed meanwhile, a faster network gains less than this page says.")
	}
	return w, nil
}

// lacksSizes is true of neighbourhood collectives, and of those on an intercommunicator.
func lacksSizes(call string, sent []profile.Traffic) bool {
	op, sends := opOf(call)
	return strings.Contains(bareName(call), "neighbor") ||
		sends && op != Send && !slices.ContainsFunc(sent, func(t profile.Traffic) bool { return t.Call == call })
}

func profiledTraffic(from []profile.Traffic, rounds int64, nodes int) []Traffic {
	var list []Traffic
	var messages float64
	for _, t := range from {
		op, known := opOf(t.Call)
		if !known {
			continue
		}
		traffic := Traffic{Op: op, Count: float64(t.Count), Ranks: t.Ranks, Nodes: t.Hosts, Placed: true}
		traffic.Bytes = float64(t.Bytes) / traffic.Count
		if t.OffHost {
			traffic.OffNode = 1
		}
		if op == Send && (t.OffHost || nodes == 1) {
			messages += traffic.Count
		}
		list = append(list, traffic)
	}
	for i := range list {
		list[i].AtOnce = messages / float64(max(rounds, 1))
	}
	return list
}
