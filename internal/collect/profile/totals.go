package profile

import (
	"cmp"
	"fmt"
	"maps"
	"math/bits"
	"slices"
	"strconv"

	"github.com/mpibench/mpibench/internal/read/profile"
)

// totals turns the ranks' counts for each peer into counts on and off their hosts.
type totals struct {
	job      []*start
	received []trafficTable
	// hostCounts caches how many hosts each group has, by its members.
	hostCounts map[string]int
}

func newTotals(job []*start) *totals {
	t := &totals{job: job, received: make([]trafficTable, len(job)), hostCounts: map[string]int{}}
	for i := range t.received {
		t.received[i] = trafficTable{}
	}
	return t
}

// host is empty for a rank that left no trace, or that belongs to another world.
func (t *totals) host(rank int) string {
	if rank < 0 || rank >= len(t.job) || t.job[rank] == nil {
		return ""
	}
	return t.job[rank].Host
}

func (t *totals) add(s *start, e end) profile.Rank {
	rank := profile.Rank{
		Rank: s.Rank, Host: s.Host, Wall: e.Wall, CPU: e.CPU, Queued: e.Queued, CPUs: e.CPUs,
		Threads: e.Threads, Rounds: e.Rounds, Calls: []profile.Call{}, Unsized: []string{},
	}
	slices.SortFunc(e.Calls, func(a, b call) int { return cmp.Compare(a.Name, b.Name) })
	for _, c := range e.Calls {
		rank.Calls = append(rank.Calls, c.Call)
		rank.MPI = min(rank.MPI+c.Time, rank.Wall)
		if c.Unsized {
			rank.Unsized = append(rank.Unsized, c.Name)
		}
	}
	sent, peers := trafficTable{}, map[int]profile.Peer{}
	for _, b := range e.Bins {
		traffic := profile.Traffic{Call: b.Call, Count: b.Count, Bytes: b.Bytes, OffHost: t.host(b.Peer) != s.Host}
		for _, run := range e.Groups[b.Group] {
			traffic.Ranks += run[2]
		}
		if b.Peer == allMembers {
			traffic.Hosts = t.countHosts(e.Groups[b.Group])
			traffic.OffHost = traffic.Hosts > 1
		} else if t.host(b.Peer) != "" {
			t.received[b.Peer].add(traffic)
			peers[b.Peer] = profile.Peer{Rank: b.Peer, Count: peers[b.Peer].Count + b.Count, Bytes: peers[b.Peer].Bytes + b.Bytes}
		}
		sent.add(traffic)
	}
	rank.Sent = sent.sorted()
	rank.Peers = slices.SortedFunc(maps.Values(peers), func(a, b profile.Peer) int { return a.Rank - b.Rank })
	return rank
}

func (t *totals) countHosts(runs [][3]int) int {
	key := fmt.Sprint(runs)
	if t.hostCounts[key] == 0 {
		hosts := map[string]bool{}
		for _, run := range runs {
			for i := range run[2] {
				hosts[t.host(run[0]+i*run[1])] = true
			}
		}
		t.hostCounts[key] = len(hosts)
	}
	return t.hostCounts[key]
}

// trafficTable merges traffic that differs only in its peer. Its keys have a count of one, and the
// smallest size of their bin.
type trafficTable map[profile.Traffic]profile.Traffic

func (table trafficTable) add(t profile.Traffic) {
	key := t
	key.Count, key.Bytes = 1, 1<<bits.Len64(uint64(t.Bytes/max(t.Count, 1)))>>1
	t.Count += table[key].Count
	t.Bytes += table[key].Bytes
	table[key] = t
}

func (table trafficTable) sorted() []profile.Traffic {
	list := slices.AppendSeq([]profile.Traffic{}, maps.Values(table)) // not nil, which would be saved as null
	slices.SortFunc(list, func(a, b profile.Traffic) int {
		return cmp.Or(cmp.Compare(a.Call, b.Call), cmp.Compare(a.Bytes/a.Count, b.Bytes/b.Count),
			cmp.Compare(a.Ranks, b.Ranks), cmp.Compare(a.Hosts, b.Hosts),
			cmp.Compare(strconv.FormatBool(a.OffHost), strconv.FormatBool(b.OffHost)))
	})
	return list
}
