package probes

import (
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/mpibench/mpibench/internal/schedule"
	"github.com/mpibench/mpibench/results"
)

// Variables are set before any init function runs, so these probes come first, in this order.
var _ = registerAll(
	latency, bandwidth, bibandwidth, messageRate, multiLatency, incast, halo,
	writeLatency, writeBandwidth, readLatency, readBandwidth, fetchAddLatency, compareSwapLatency,
	barrier, broadcast, reduce, allreduce, allgather, reduceScatter, alltoall, alltoallv, gather, scatter,
	nonBlocking(barrier, schedule.StartBarrier), nonBlocking(broadcast, schedule.StartBroadcast),
	nonBlocking(allreduce, schedule.StartAllreduce), nonBlocking(alltoall, schedule.StartAlltoall),
)

func registerAll(all ...Probe) []Probe {
	for _, p := range all {
		Register(p)
	}
	return all
}

// Party says which ranks take part in a probe, and whose time its figure is.
type Party int

const (
	// OnePair is two ranks, on two hosts if there are several. The figure is from the first one's time.
	OnePair = Party(schedule.OnePair)
	// AllPairs joins each rank of the first half with one of the second. The figure counts the messages of all pairs.
	AllPairs = Party(schedule.AllPairs)
	// Everyone is all ranks. The figure is one rank's, from the mean of their times.
	Everyone = Party(schedule.Everyone)
)

// Probe is one thing to time.
type Probe struct {
	// Name is lower-case letters, digits and hyphens. Summary is a few words for reports and help.
	Name, Summary string
	// Unit is that of the figure: the time of one message or call, a bandwidth, or a message rate.
	Unit results.Unit
	// Sizes start at MinSize and are multiples of SizeStep. A SizeStep of 0 means no payload: the only size is 0.
	MinSize, SizeStep int
	Party             Party
	// Window is the usual number of messages in one iteration of a stream. A run may choose another,
	// so Build must ask [Builder.Window]. It is 0 for a probe that does not stream.
	Window int
	// BothWays is set where a pair's figure counts the messages of both directions, as a ping-pong's does.
	BothWays bool
	// Fenced probes have an untimed barrier before each iteration, so that iterations cannot overlap.
	Fenced bool
	// Tail adds a pass that times each iteration alone, for percentiles.
	Tail bool
	// BusFactor gives a timed probe of Everyone a bus bandwidth. It returns how many times the size
	// crosses the busiest rank's link in one call.
	BusFactor func(ranks int) float64
	// Build adds the steps of one iteration for one rank. It must depend on nothing but the builder.
	Build func(*Builder)

	datatype                        string
	oneSided, watchesMemory, atomic bool
	nonBlocking, perPair, fanIn     bool
}

// Register adds a probe. Call it from an init function, so that every process of a job has the probe.
// It panics if the probe is incomplete, or if its name is taken.
func Register(p Probe) {
	if err := p.validate(); err != nil {
		panic(fmt.Sprintf("probes.Register: probe %q: %v", p.Name, err))
	}
	entry := &schedule.Probe{
		Name: p.Name, Summary: p.Summary, Unit: p.Unit, MinSize: p.MinSize, SizeStep: p.SizeStep,
		Party: schedule.Party(p.Party), Window: p.Window, BothWays: p.BothWays, Fenced: p.Fenced, Tail: p.Tail,
		BusFactor: p.BusFactor, Datatype: p.datatype, OneSided: p.oneSided, WatchesMemory: p.watchesMemory,
		Atomic: p.atomic, NonBlocking: p.nonBlocking, PerPair: p.perPair, FanIn: p.fanIn,
	}
	if p.Unit != results.Microseconds {
		entry.MinSize = max(p.MinSize, p.SizeStep) // empty messages have no bandwidth
	}
	entry.Schedule = scheduler(entry, p.Build)
	entry.Announce = scheduler(entry, (*Builder).announce)
	entry.Barrier = scheduler(entry, func(b *Builder) {
		if p.Party != Everyone {
			b.style = schedule.Flat // the other styles join all ranks
		}
		b.barrier()
	})
	schedule.Register(entry)
}

var probeName = regexp.MustCompile(`^[a-z][a-z0-9-]{0,63}$`)

func (p Probe) validate() error {
	_, taken := schedule.Find(p.Name)
	switch {
	case !probeName.MatchString(p.Name):
		return errors.New("a Name is a lower-case letter, and up to 63 more letters, digits and hyphens")
	case taken:
		return errors.New("its Name is taken")
	case p.Build == nil:
		return errors.New("it has no Build")
	case !slices.Contains([]results.Unit{results.Microseconds, results.MBPerSecond, results.MessagesPerSecond}, p.Unit):
		return errors.New("its Unit must be one of those in package results")
	case p.Party < OnePair || p.Party > Everyone:
		return errors.New("its Party must be OnePair, AllPairs or Everyone")
	case min(p.MinSize, p.SizeStep, p.Window) < 0:
		return errors.New("its MinSize, SizeStep and Window cannot be negative")
	case p.SizeStep == 0 && (p.MinSize > 0 || p.Unit == results.MBPerSecond):
		return errors.New("it has a payload, so it needs a SizeStep, such as 1")
	case p.Window > 0 && (p.Fenced || p.Tail):
		return errors.New("a stream, which has a Window, cannot be Fenced or have a Tail")
	}
	return nil
}

// scheduler returns the function that builds a participant's schedule from some steps.
func scheduler(p *schedule.Probe, steps func(*Builder)) func(schedule.Spec) schedule.Schedule {
	return func(spec schedule.Spec) schedule.Schedule {
		participants := p.Participants(spec.Hosts)
		b := &Builder{
			probe: p.Name, rank: spec.Rank, hosts: spec.Hosts, style: spec.Style,
			size: spec.Size, window: spec.Window, distinct: spec.Distinct,
			all:   group{participants, slices.Index(participants, spec.Rank)},
			built: schedule.Schedule{Memory: schedule.Announcement},
		}
		steps(b)
		b.finish()
		return b.built
	}
}
