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
	var unsized unsizedCalls
	threads := 0
	for _, r := range p.Ranks {
		rank := Rank{Host: r.Host, Compute: r.Wall - r.MPI, MPI: r.MPI, Rounds: float64(r.Rounds)}
		rank.Sent, rank.Received = profiledTraffic(r.Sent, r.Rounds, w.Nodes), profiledTraffic(r.Received, 0, w.Nodes)
		counts := map[string]float64{}
		var calls []callTotal
		for _, call := range r.Calls {
			counts[bareName(call.Name)] += float64(call.Count)
			calls = append(calls, callTotal{call.Name, float64(call.Count), call.Time.Seconds()})
		}
		rank.Replies = replies(counts, rank.Received)
		if r.Unsized == nil {
			r.Unsized = inferUnsized(r, counts)
		}
		unsized.add(rank, calls, r.Unsized)
		w.Members, threads = append(w.Members, rank), max(threads, r.Threads)
	}
	w.noteUnsized(unsized)
	w.noteCrowding(p.Ranks)
	w.notePeers(p.Ranks)
	w.noteCarrier(p.Networks)
	if threads > 1 {
		w.warn("mpi-threads", fmt.Sprintf("Up to %d threads of a rank called MPI, and their times are added.", threads),
			"If other threads computed meanwhile, a faster network gains less than this page says.")
	}
	return w, nil
}

// notePeers takes the ranks' peers, if the ranks are in order and every peer is one of them.
func (w *Workload) notePeers(ranks []profile.Rank) {
	stranger := func(p profile.Peer) bool { return p.Rank < 0 || p.Rank >= len(ranks) || p.Count < 0 || p.Bytes < 0 }
	for i, r := range ranks {
		if r.Rank != i || slices.ContainsFunc(r.Peers, stranger) {
			return
		}
	}
	for i, r := range ranks {
		for _, p := range r.Peers {
			w.Members[i].Peers = append(w.Members[i].Peers, Peer{p.Rank, float64(p.Count), float64(p.Bytes)})
		}
	}
}

// noteCarrier takes the kind of network that the hosts agree on.
func (w *Workload) noteCarrier(networks []profile.Network) {
	differs := func(n profile.Network) bool { return n.Path != networks[0].Path }
	if len(networks) == 0 || slices.ContainsFunc(networks, differs) {
		return
	}
	slowest := slices.MinFunc(networks, func(a, b profile.Network) int { return cmp.Compare(a.RateMbit, b.RateMbit) })
	w.Carrier, w.LineMbit = slowest.Path, slowest.RateMbit
}

// inferUnsized names the unsized calls of a profile that does not list them. Its profiler sized neither neighbourhood
// collectives nor those on an intercommunicator, and saw only the starts of persistent collectives.
func inferUnsized(r profile.Rank, counts map[string]float64) (names []string) {
	var persistent float64
	for _, t := range r.Sent {
		if strings.HasSuffix(bareName(t.Call), "_init") {
			persistent += float64(t.Count)
		}
	}
	if counts["recv_init"] > 0 {
		for _, t := range r.Received {
			persistent += float64(t.Count)
		}
	}
	for _, call := range r.Calls {
		op, sends := opOf(call.Name)
		name := bareName(call.Name)
		sized := slices.ContainsFunc(r.Sent, func(t profile.Traffic) bool { return t.Call == call.Name })
		unexplainedStart := strings.HasPrefix(name, "start") && counts["start"]+counts["startall"] > persistent
		if unexplainedStart || sends && !sized && (op != Send || strings.Contains(name, "neighbor")) {
			names = append(names, call.Name)
		}
	}
	return names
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
	if rounds == 0 { // as for received messages
		return list
	}
	for i := range list {
		list[i].AtOnce = messages / float64(rounds)
	}
	return list
}
