package timeline

import (
	"cmp"
	"maps"
	"slices"
)

// channel carries messages that MPI does not let overtake each other, if they are on one communicator.
type channel struct{ from, to, tag int32 }

// match pairs the sends and receives of each channel in order. An end that has no partner gets no arrow.
func match(tracks []Track) []Arrow {
	sent, arrived := map[channel][]*Message{}, map[channel][]*Message{}
	probedIn := map[*Message]int32{}
	for rank, track := range tracks {
		probes := map[channel]int32{}
		for i := range track.Messages {
			switch m := &track.Messages[i]; m.Kind {
			case Sent:
				c := channel{int32(rank), m.Peer, m.Tag}
				sent[c] = append(sent[c], m)
			case Arrived:
				c := channel{m.Peer, int32(rank), m.Tag}
				arrived[c] = append(arrived[c], m)
				if slice, wasProbed := probes[c]; wasProbed {
					probedIn[m] = slice
					delete(probes, c)
				}
			case Probed:
				probes[channel{m.Peer, int32(rank), m.Tag}] = m.Slice
			}
		}
	}
	var arrows []Arrow
	for _, c := range slices.SortedFunc(maps.Keys(arrived), compareChannels) {
		sends, receives := sent[c], arrived[c]
		// Receives match in the order that they were posted. Across communicators that does not hold, and the order
		// in which they completed is at least one that could have happened.
		if !slices.ContainsFunc(receives, func(m *Message) bool { return m.Comm != receives[0].Comm }) {
			slices.SortStableFunc(receives, func(a, b *Message) int { return cmp.Compare(a.Posted, b.Posted) })
		}
		for i := range min(len(sends), len(receives)) {
			a := Arrow{Place{c.from, sends[i].Slice}, Place{c.to, receives[i].Slice}, sends[i].Bytes, receives[i].Slice}
			if slice, wasProbed := probedIn[receives[i]]; wasProbed {
				a.awaitedIn = slice
			}
			arrows = append(arrows, a)
		}
	}
	return arrows
}

func compareChannels(a, b channel) int {
	return cmp.Or(cmp.Compare(a.from, b.from), cmp.Compare(a.to, b.to), cmp.Compare(a.tag, b.tag))
}
