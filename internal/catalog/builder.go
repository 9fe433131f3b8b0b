package catalog

import (
	"slices"

	"github.com/mpibench/mpibench/internal/schedule"
)

const (
	floatBytes = 4
	// largeVector is where collectives turn from the fewest steps to the fewest bytes.
	largeVector = 32 << 10
)

// builder gathers one rank's schedule.
type builder struct {
	Spec
	schedule.Schedule
	all group
}

// group is the ranks that an algorithm runs over. It is empty for a rank that is not among them.
type group struct {
	ranks []int
	me    int
}

func newBuilder(spec Spec, participants []int) *builder {
	b := &builder{Spec: spec, all: group{participants, slices.Index(participants, spec.Rank)}}
	b.Memory = Announcement
	return b
}

func (g group) size() int { return len(g.ranks) }

// index returns the place in the group that lies a distance after this rank's, around the ring.
func (g group) index(distance int) int { return ((g.me+distance)%g.size() + g.size()) % g.size() }

// at returns the rank at that place.
func (g group) at(distance int) int { return g.ranks[g.index(distance)] }

// levels splits all ranks into this rank's host, and the first rank of each host.
// It is false where the style or the placement calls for one level.
func (b *builder) levels() (local, leaders group, ok bool) {
	if b.Style != TwoLevel {
		return local, leaders, false
	}
	for rank, host := range b.Hosts {
		if rank == 0 || host != b.Hosts[rank-1] {
			leaders.ranks = append(leaders.ranks, rank)
		}
		if host == b.Hosts[b.Rank] {
			local.ranks = append(local.ranks, rank)
		}
	}
	ok = leaders.size() > 1 && leaders.size() < len(b.Hosts)
	local.me, leaders.me = b.Rank-local.ranks[0], slices.Index(leaders.ranks, b.Rank)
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

// alloc reserves a buffer, aligned as an application's would be.
func (b *builder) alloc(size int) int {
	align := 64
	if size >= 4096 {
		align = 4096
	}
	offset := (b.Memory + align - 1) / align * align
	b.Memory = offset + size
	return offset
}

// input reserves a buffer that holds this rank's payload.
func (b *builder) input(size int, content schedule.Content) int {
	offset := b.alloc(size)
	b.Inputs = append(b.Inputs, schedule.Region{Offset: offset, Length: size, Content: content, Source: b.Rank})
	return offset
}

// expect says that a buffer must end up with a stretch of another rank's payload.
func (b *builder) expect(offset, size, source, position int) {
	b.Outputs = append(b.Outputs, schedule.Region{Offset: offset, Length: size, Source: source, Position: position})
}

// expectSum says that a buffer must end up with a stretch of the sum over all ranks.
func (b *builder) expectSum(offset, size, position int) {
	b.Outputs = append(b.Outputs, schedule.Region{Offset: offset, Length: size, Content: schedule.Sum, Position: position})
}

func (b *builder) add(step schedule.Step) { b.Steps = append(b.Steps, step) }

func (b *builder) send(peer, from, length int) {
	b.add(schedule.Step{Op: schedule.Send, Peer: peer, From: from, Length: length})
}

func (b *builder) receive(peer, to, length int) {
	b.add(schedule.Step{Op: schedule.Receive, Peer: peer, To: to, Length: length})
}

func (b *builder) wait() {
	if n := len(b.Steps); n > 0 && b.Steps[n-1].Op != schedule.Wait {
		b.add(schedule.Step{Op: schedule.Wait})
	}
}

func (b *builder) copy(to, from, length int) {
	if length > 0 && to != from {
		b.add(schedule.Step{Op: schedule.Copy, To: to, From: from, Length: length})
	}
}

func (b *builder) sum(to, from, with, length int) {
	if length > 0 {
		b.add(schedule.Step{Op: schedule.Reduce, To: to, From: from, With: with, Length: length})
	}
}

// library makes the schedule one call of the MPI library's, if that is the style.
func (b *builder) library(op schedule.Op, to, from int) bool {
	if b.Style == Library {
		b.Algorithm = "library"
		b.add(schedule.Step{Op: op, To: to, From: from, Length: b.Size})
	}
	return b.Style == Library
}
