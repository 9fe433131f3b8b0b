package probes

import (
	"slices"

	"github.com/mpibench/mpibench/internal/schedule"
)

// group is the ranks that an algorithm runs over. It is empty for a rank that is not among them.
type group struct {
	ranks []int
	me    int
}

func (g group) size() int { return len(g.ranks) }

// index returns the place in the group that lies a distance after this rank's, around the ring.
func (g group) index(distance int) int { return ((g.me+distance)%g.size() + g.size()) % g.size() }

// at returns the rank at that place.
func (g group) at(distance int) int { return g.ranks[g.index(distance)] }

// levels splits all ranks into this rank's host, and the first rank of each host.
// It is false where the style or the placement calls for one level.
func (b *Builder) levels() (local, leaders group, ok bool) {
	if b.style != schedule.TwoLevel {
		return local, leaders, false
	}
	for rank, host := range b.hosts {
		if rank == 0 || host != b.hosts[rank-1] {
			leaders.ranks = append(leaders.ranks, rank)
		}
		if host == b.hosts[b.rank] {
			local.ranks = append(local.ranks, rank)
		}
	}
	ok = leaders.size() > 1 && leaders.size() < len(b.hosts)
	local.me, leaders.me = b.rank-local.ranks[0], slices.Index(leaders.ranks, b.rank)
	if leaders.me < 0 {
		leaders = group{}
	}
	return local, leaders, ok
}

// twoLevel names a two-level algorithm after the one that runs between hosts.
func twoLevel(between string) string { return "two-level " + between }

// cuts are the bounds of consecutive blocks: block i runs from cuts[i] to cuts[i+1].
type cuts []int

// evenCuts divides size bytes into n blocks of whole elements.
func evenCuts(size, n, element int) cuts {
	c := make(cuts, n+1)
	for i := range c {
		c[i] = i * (size / element) / n * element
	}
	return c
}

// byHost joins the blocks of each host's ranks.
func (c cuts) byHost(leaders group) cuts {
	var joined cuts
	for _, rank := range leaders.ranks {
		joined = append(joined, c[rank])
	}
	return append(joined, c[len(c)-1])
}

func (c cuts) length(i int) int { return c[i+1] - c[i] }
