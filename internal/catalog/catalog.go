// Package catalog defines each probe as data: a pure function from a rank's place in a job to its schedule.
package catalog

import (
	"cmp"
	"slices"

	"github.com/mpibench/mpibench/internal/schedule"
	"github.com/mpibench/mpibench/results"
)

// All lists the probes.
var All = []*Probe{
	latency, bandwidth, bibandwidth, messageRate,
	writeLatency, writeBandwidth, readLatency, readBandwidth,
	barrier, broadcast, reduce, allreduce, allgather, reduceScatter, alltoall,
}

// Find looks up a probe by name.
func Find(name string) (*Probe, bool) {
	i := slices.IndexFunc(All, func(p *Probe) bool { return p.Name == name })
	if i < 0 {
		return nil, false
	}
	return All[i], true
}

// Party says which ranks take part in a probe.
type Party int

// The parties. Pairs span hosts where there are several.
const (
	OnePair Party = iota
	AllPairs
	Everyone
)

// Probe is one thing to time.
type Probe struct {
	Name, Summary string
	Unit          results.Unit
	Datatype      string
	// Sizes start at MinSize and are multiples of SizeStep, which is 0 without a payload.
	MinSize, SizeStep int
	Party             Party
	// Window is the usual number of messages in flight, for a probe that streams.
	Window int
	// BothWays is set where the figure counts both directions.
	BothWays bool
	// Fenced probes have an untimed barrier between iterations. Tail probes get a pass that times each one.
	Fenced, Tail bool
	OneSided     bool

	build func(*builder)
}

// Style says who supplies the collective algorithms.
type Style int

// The styles.
const (
	Flat     Style = iota
	TwoLevel       // within hosts, and between one rank of each; ranks must be in host order
	Library        // the MPI library's own
)

// Spec is all that a schedule depends on.
type Spec struct {
	Rank int
	// Hosts gives each rank's host, as a number.
	Hosts        []int
	Style        Style
	Size, Window int
	// Distinct gives each message of a window its own buffer and payload, so that all can be verified.
	Distinct bool
}

// Schedule builds one iteration for a rank that takes part.
func (p *Probe) Schedule(spec Spec) schedule.Schedule {
	b := newBuilder(spec, p.Participants(spec.Hosts))
	p.build(b)
	return b.Schedule
}

// Participants lists the ranks that take part. The first leads. In pairs, the first half send to the second.
func (p *Probe) Participants(hosts []int) []int {
	ranks := make([]int, len(hosts))
	for i := range ranks {
		ranks[i] = i
	}
	switch p.Party {
	case OnePair:
		return []int{0, max(1, slices.IndexFunc(hosts, func(h int) bool { return h != hosts[0] }))}
	case AllPairs:
		slices.SortStableFunc(ranks, func(a, b int) int { return cmp.Compare(hosts[a], hosts[b]) })
		pairs := len(ranks) / 2
		return slices.Delete(ranks, pairs, len(ranks)-pairs)
	}
	return ranks
}

// Messages returns how many messages, or calls, the figure counts in one iteration.
func (p *Probe) Messages(participants, window int) int {
	if p.Party == Everyone {
		return 1
	}
	n := participants / 2 * max(window, 1)
	if p.BothWays {
		n *= 2
	}
	return n
}

// Announcement is the part of a rank's memory that Announce fills. No probe touches it.
const Announcement = 64

// Announce builds the schedule that copies the leader's first Announcement bytes to all participants.
func (p *Probe) Announce(spec Spec) schedule.Schedule {
	b := newBuilder(spec, p.Participants(spec.Hosts))
	if local, leaders, ok := b.levels(); ok && p.Party == Everyone {
		b.binomialBroadcast(leaders, 0, Announcement)
		b.binomialBroadcast(local, 0, Announcement)
	} else {
		b.binomialBroadcast(b.all, 0, Announcement)
	}
	return b.Schedule
}

// Barrier builds the schedule that waits for all participants.
func (p *Probe) Barrier(spec Spec) schedule.Schedule {
	if p.Party != Everyone {
		spec.Style = Flat
	}
	b := newBuilder(spec, p.Participants(spec.Hosts))
	barrier.build(b)
	return b.Schedule
}
