package worker

import (
	"maps"
	"slices"

	"github.com/mpibench/mpibench/internal/catalog"
	"github.com/mpibench/mpibench/internal/schedule"
	"github.com/mpibench/mpibench/results"
)

// verifiedBytes caps the memory for a buffer for each message. A longer window is verified in part.
const verifiedBytes = 1 << 20

// Shape is what decides every schedule of a launch.
type Shape struct {
	Path results.Path
	// Hosts gives each rank's host, as a number.
	Hosts  []int
	Sweeps []results.Sweep
	// Window, if it is set, replaces each probe's own.
	Window  int
	Streams int
}

// FullWindow returns the most messages that a probe has in flight, or 0 if it does not stream.
func (s Shape) FullWindow(probe *catalog.Probe) int {
	if probe.Window > 0 && s.Window > 0 {
		return s.Window
	}
	return probe.Window
}

// StreamsFor returns how many streams a probe runs on.
func (s Shape) StreamsFor(probe *catalog.Probe) int {
	if probe.Window > 0 {
		return max(s.Streams, 1)
	}
	return 1
}

// Spec returns the spec of the timed schedule.
func (s Shape) Spec(rank, size, window int) catalog.Spec {
	spec := catalog.Spec{Rank: rank, Hosts: s.Hosts, Size: size, Window: window}
	switch s.Path {
	case results.PathAuto:
		spec.Style = catalog.TwoLevel
	case results.PathMPI:
		spec.Style = catalog.Library
	}
	return spec
}

// verifying turns a timed schedule's spec into that of the pass that gives each message its own buffer.
func verifying(spec catalog.Spec) catalog.Spec {
	spec.Distinct, spec.Window = true, min(spec.Window, max(verifiedBytes/max(spec.Size, 1), 2))
	return spec
}

// Needs returns the memory that one stream of a rank addresses, and the peers that it talks to.
func (s Shape) Needs(rank, stream int) (memory int, peers []int) {
	seen := map[int]bool{}
	note := func(built schedule.Schedule) {
		memory = max(memory, built.Memory)
		for _, step := range built.Steps {
			if step.Op == schedule.Send || step.Op == schedule.Receive {
				seen[step.Peer] = true
			}
		}
	}
	for _, sweep := range s.Sweeps {
		probe, _ := catalog.Find(sweep.Probe)
		if stream >= s.StreamsFor(probe) || !slices.Contains(probe.Participants(s.Hosts), rank) {
			continue
		}
		note(probe.Announce(s.Spec(rank, 0, 0)))
		note(probe.Barrier(s.Spec(rank, 0, 0)))
		for _, size := range sweep.Sizes {
			note(probe.Schedule(verifying(s.Spec(rank, size, s.FullWindow(probe)))))
		}
	}
	return max(memory, catalog.Announcement), slices.Sorted(maps.Keys(seen))
}
