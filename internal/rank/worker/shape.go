package worker

import (
	"maps"
	"slices"

	"github.com/mpibench/mpibench/internal/schedule"
	"github.com/mpibench/mpibench/internal/transport/paths"
	_ "github.com/mpibench/mpibench/probes" // registers the built-in probes
	"github.com/mpibench/mpibench/results"
)

// A window whose messages each have a buffer is cut short to fit these limits, but never below two messages.
const (
	verifiedBytes  = 1 << 20
	rewrittenBytes = 8 << 20
)

// Shape is what decides every schedule of a launch.
type Shape struct {
	Path results.Path
	// Hosts gives each rank's host, as a number.
	Hosts  []int
	Sweeps []results.Sweep
	// Window, if it is set, replaces each probe's own.
	Window  int
	Streams int
	// TCPPorts, if they are set, are those of ranks 0 and 1 on the one connection between them.
	TCPPorts [2]uint16 `json:",omitzero"`
}

// Points lists a sweep's points, with their windows left open.
func Points(sweep results.Sweep) []Point {
	var points []Point
	for _, size := range sweep.Sizes {
		points = append(points, Point{Probe: sweep.Probe, Size: size})
	}
	for _, size := range sweep.Rewritten {
		points = append(points, Point{Probe: sweep.Probe, Size: size, Buffers: results.BuffersRewritten})
	}
	return points
}

// Definition returns the point's probe, which a valid plan guarantees.
func (p Point) Definition() *schedule.Probe {
	probe, _ := schedule.Find(p.Probe)
	return probe
}

// FullWindow returns the most messages that a point has in flight, or 0 if it does not stream.
func (s Shape) FullWindow(p Point) int {
	usual := p.Definition().Window
	switch {
	case usual > 0 && s.Window > 0:
		return s.Window
	case p.Buffers == results.BuffersRewritten:
		return windowWithin(rewrittenBytes, usual, p.Size)
	}
	return usual
}

func windowWithin(bytes, window, size int) int { return min(window, max(bytes/max(size, 1), 2)) }

// StreamsFor returns how many streams a point runs on. Rewritten buffers take one, since threads
// that woke each other for every iteration would time the scheduler.
func (s Shape) StreamsFor(p Point) int {
	if p.Definition().Window > 0 && p.Buffers == results.BuffersReused {
		return max(s.Streams, 1)
	}
	return 1
}

// needsOrder reports whether any probe depends on the order in which bytes land. Those run on the first stream.
func (s Shape) needsOrder() bool {
	return s.hasProbe(func(p *schedule.Probe) bool { return p.WatchesMemory || p.Atomic })
}

func (s Shape) hasProbe(like func(*schedule.Probe) bool) bool {
	return slices.ContainsFunc(s.Sweeps, func(sweep results.Sweep) bool {
		return like(Point{Probe: sweep.Probe}.Definition())
	})
}

// Spec returns the spec of the timed schedule.
func (s Shape) Spec(rank int, p Point) schedule.Spec {
	spec := schedule.Spec{
		Rank: rank, Hosts: s.Hosts, Size: p.Size, Window: p.Window, Distinct: p.Buffers == results.BuffersRewritten,
	}
	spec.Style = paths.Find(s.Path).Style()
	return spec
}

// verifying turns a timed schedule's spec into that of the pass that gives each message its own buffer.
func verifying(spec schedule.Spec) schedule.Spec {
	if !spec.Distinct {
		spec.Distinct = true
		spec.Window = windowWithin(verifiedBytes, spec.Window, spec.Size)
	}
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
		whole := Point{Probe: sweep.Probe}
		probe := whole.Definition()
		if stream >= s.StreamsFor(whole) || !slices.Contains(probe.Participants(s.Hosts), rank) {
			continue
		}
		note(probe.Announce(s.Spec(rank, whole)))
		note(probe.Barrier(s.Spec(rank, whole)))
		for _, point := range Points(sweep) {
			point.Window = s.FullWindow(point)
			if stream < s.StreamsFor(point) {
				note(probe.Schedule(verifying(s.Spec(rank, point))))
			}
		}
	}
	return max(memory, schedule.Announcement), slices.Sorted(maps.Keys(seen))
}

// CanRun says why the path cannot run a sweep's probe, or returns nil. It builds the schedules of the
// first few ranks and the last one, which between them take every role in the usual algorithms.
func (s Shape) CanRun(sweep results.Sweep) error {
	const firstFew = 8
	for _, point := range Points(sweep) {
		point.Window = min(s.FullWindow(point), 1)
		ranks := point.Definition().Participants(s.Hosts)
		for i, rank := range ranks {
			if i >= firstFew && i < len(ranks)-1 {
				continue
			}
			built := point.Definition().Schedule(s.Spec(rank, point))
			if err := paths.Find(s.Path).CanRun(built.Steps); err != nil {
				return err
			}
		}
	}
	return nil
}
