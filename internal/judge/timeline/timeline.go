// Package timeline joins the ranks' recordings of their MPI calls: it puts them on one clock, matches each send
// with its receive, and works out who waited for whom.
package timeline

import (
	"slices"
	"time"

	"github.com/mpibench/mpibench/internal/read/profile"
)

// Track is what one rank recorded. Its times are on its own clock until Join corrects them.
type Track struct {
	Host string
	// Began and Ended are the end of MPI_Init and the start of MPI_Finalize.
	Began, Ended time.Duration
	// Before and After compare its clock with rank 0's, at those two times.
	Before, After Offset
	// Calls names the functions, by the numbers in Slices. CutCalls counts the calls that have no slice.
	Calls    []string
	CutCalls int64
	// Slices are in the order of their ends, and Messages in the order of their slices.
	Slices   []Slice
	Messages []Message
	// Groups has a name for the members of each communicator, which is the same on all of them.
	Groups map[int32]string
}

// Offset says that, when a clock read At, it was ahead of rank 0's by between Least and Most.
type Offset struct{ At, Least, Most time.Duration }

// Slice is one call. Threads count from 1.
type Slice struct {
	Began, Ended time.Duration
	Call, Thread int32
}

// Kind is what a slice did with a message.
type Kind int32

// The kinds.
const (
	Sent Kind = iota
	Arrived
	// Joined is a blocking collective. Its Peer is a key of Groups.
	Joined
	// Probed is a wait for a message that a later call receives.
	Probed
)

// Message is one end of a message.
type Message struct {
	Bytes     int64
	Kind      Kind
	Slice     int32
	Peer, Tag int32
	// Posted orders a rank's receives, and Comm tells its communicators apart.
	Posted, Comm uint32
}

// Place is one slice of one rank.
type Place struct{ Rank, Slice int32 }

// Arrow leads from the start of the call that sent a message to the end of the one that saw it arrive.
type Arrow struct {
	From, To Place
	Bytes    int64
	// awaitedIn is the receiver's slice that waited for it: that of To, or an earlier probe.
	awaitedIn int32
}

// Timeline is all ranks on one clock, which starts at zero.
type Timeline struct {
	Tracks  []Track
	Arrows  []Arrow
	Summary profile.Timeline
}

// At returns the slice at a place.
func (t *Timeline) At(p Place) Slice { return t.Tracks[p.Rank].Slices[p.Slice] }

// Join takes a track for each rank, in order, and corrects their times in place. No arrow runs backwards.
func Join(tracks []Track) *Timeline {
	t := &Timeline{Tracks: tracks}
	t.Arrows = match(tracks)
	t.correctClocks()
	matched := len(t.Arrows)
	t.Arrows = slices.DeleteFunc(t.Arrows, func(a Arrow) bool { return t.earliness(a) > 0 })

	s := &t.Summary
	s.Arrows, s.BackwardArrows = len(t.Arrows), matched-len(t.Arrows)
	for _, track := range tracks {
		if track.CutCalls > 0 && (s.CutCalls == 0 || track.recordedUntil() < s.FirstCut) {
			s.FirstCut = track.recordedUntil()
		}
		s.Span = max(s.Span, track.recordedUntil())
		s.Calls += int64(len(track.Slices))
		s.CutCalls += track.CutCalls
	}
	waits := t.waits()
	s.Awaited, s.Lanes = t.awaited(waits), t.lanes(waits)
	return t
}

// Arrival is the time to which an arrow points. It lies just inside the slice, which viewers need.
func (s Slice) Arrival() time.Duration { return s.Ended - min((s.Ended-s.Began)/2, 2*time.Nanosecond) }

// earliness is the time by which a message seems to arrive before it was sent.
func (t *Timeline) earliness(a Arrow) time.Duration { return t.At(a.From).Began - t.At(a.To).Arrival() }

func (t Track) recordedUntil() time.Duration {
	if t.CutCalls > 0 && len(t.Slices) > 0 {
		return t.Slices[len(t.Slices)-1].Ended
	}
	return t.Ended
}
