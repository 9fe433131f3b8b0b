package schedule

import (
	"cmp"
	"slices"

	"github.com/mpibench/mpibench/results"
)

// registered is filled by package probes while the program initialises, and only read afterwards.
var registered []*Probe

// Register adds a probe to the table.
func Register(p *Probe) { registered = append(registered, p) }

// Probes lists the probes in the order that they were registered.
func Probes() []*Probe { return slices.Clone(registered) }

// Find looks up a probe by name.
func Find(name string) (*Probe, bool) {
	i := slices.IndexFunc(registered, func(p *Probe) bool { return p.Name == name })
	if i < 0 {
		return nil, false
	}
	return registered[i], true
}

// Party says which ranks take part in a probe.
type Party int

// The parties. Pairs span hosts where there are several.
const (
	OnePair Party = iota
	AllPairs
	Everyone
)

// Probe is a registered probe. The fields that it shares with probes.Probe are described there.
type Probe struct {
	Name, Summary          string
	Unit                   results.Unit
	MinSize, SizeStep      int
	Party                  Party
	Window                 int
	BothWays, Fenced, Tail bool
	BusFactor              func(ranks int) float64
	// Datatype is that of a reduction's elements.
	Datatype string
	// OneSided probes reach into a peer's memory. WatchesMemory is set where no message tells a rank of that.
	OneSided, WatchesMemory bool
	// Atomic probes need an adapter that has atomic operations.
	Atomic bool
	// NonBlocking probes have a Compute step, and a pass that measures how much of their time overlaps with it.
	NonBlocking bool
	// PerPair is set where the figure is one pair's, from the mean of the pairs' times. FanIn is set where it counts
	// the messages that the first rank gets from all others.
	PerPair, FanIn bool

	// Schedule builds one iteration for a rank that takes part. Barrier waits for all participants,
	// and Announce copies the leader's first Announcement bytes to them.
	Schedule, Barrier, Announce func(Spec) Schedule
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
// Where everyone takes part, those are one rank's.
func (p *Probe) Messages(participants, window int) int {
	switch {
	case p.FanIn:
		return (participants - 1) * max(window, 1)
	case p.Party == Everyone:
		return max(window, 1)
	case p.PerPair:
		participants = 2
	}
	n := participants / 2 * max(window, 1)
	if p.BothWays {
		n *= 2
	}
	return n
}

// Announcement is the part of a rank's memory that Announce fills. No probe touches it.
const Announcement = 64
