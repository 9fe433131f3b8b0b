package timeline

import (
	"cmp"
	"slices"
	"time"

	"github.com/mpibench/mpibench/internal/read/profile"
)

// wait is the start of a slice, up to the time at which a late rank made its own call. It is zero for most slices.
type wait struct {
	until time.Duration
	late  int32
}

// waits returns a wait for each slice of each rank. The patterns are Scalasca's late sender, late receiver
// and wait at a collective (Geimer and others, "The Scalasca performance toolset architecture", 2010).
func (t *Timeline) waits() [][]wait {
	waits := make([][]wait, len(t.Tracks))
	for rank, track := range t.Tracks {
		waits[rank] = make([]wait, len(track.Slices))
	}
	note := func(early, late Place) {
		own, until := t.At(early), t.At(late).Began
		w := &waits[early.Rank][early.Slice]
		if early.Rank != late.Rank && until > max(own.Began, w.until) && until <= own.Ended {
			*w = wait{until, late.Rank}
		}
	}
	for _, a := range t.Arrows {
		note(Place{a.To.Rank, a.awaitedIn}, a.From)
		note(a.From, a.To)
	}
	for _, members := range t.collectives() {
		last := slices.MaxFunc(members, func(a, b Place) int { return cmp.Compare(t.At(a).Began, t.At(b).Began) })
		for _, member := range members {
			note(member, last)
		}
	}
	return waits
}

// collective is the one that a group's members make as their nth.
type collective struct {
	group string
	n     int
}

func (t *Timeline) collectives() map[collective][]Place {
	all := map[collective][]Place{}
	for rank, track := range t.Tracks {
		made := map[int32]int{}
		for _, m := range track.Messages {
			if m.Kind == Joined {
				c := collective{track.Groups[m.Peer], made[m.Peer]}
				all[c] = append(all[c], Place{int32(rank), m.Slice})
				made[m.Peer]++
			}
		}
	}
	return all
}

// awaited charges each wait to its late rank, but for the time in which that rank was itself held up in MPI.
func (t *Timeline) awaited(waits [][]wait) []profile.Awaited {
	all := make([]profile.Awaited, len(t.Tracks))
	outside := make([]func(time.Duration) time.Duration, len(t.Tracks))
	for rank, track := range t.Tracks {
		all[rank].Rank, outside[rank] = rank, timeOutsideMPI(track.Slices)
	}
	for rank, track := range t.Tracks {
		for i, w := range waits[rank] {
			if w.until > 0 {
				all[w.late].Time += max(outside[w.late](w.until)-outside[w.late](track.Slices[i].Began), 0)
			}
		}
	}
	all = slices.DeleteFunc(all, func(a profile.Awaited) bool { return a.Time == 0 })
	slices.SortStableFunc(all, func(a, b profile.Awaited) int { return cmp.Compare(b.Time, a.Time) })
	return all
}

// timeOutsideMPI returns a function that gives a rank's time outside MPI up to a moment.
func timeOutsideMPI(calls []Slice) func(time.Duration) time.Duration {
	insideBefore := make([]time.Duration, len(calls)+1)
	for i, s := range calls {
		insideBefore[i+1] = insideBefore[i] + s.Ended - s.Began
	}
	return func(at time.Duration) time.Duration {
		i, _ := slices.BinarySearchFunc(calls, at, func(s Slice, at time.Duration) int { return cmp.Compare(s.Ended, at) })
		if i < len(calls) {
			at = min(at, calls[i].Began)
		}
		return at - insideBefore[i]
	}
}
