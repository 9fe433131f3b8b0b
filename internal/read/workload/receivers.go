package workload

import (
	"maps"
	"math/bits"
	"slices"
)

// deliver works out what each member receives, which reports do not say, from the counts of its calls.
// A rank receives messages like those that it sends, as far as it makes receives. The rest of what it sends
// goes to the ranks that make more receives than sends.
func (w *Workload) deliver(counts []map[string]float64) {
	wanted := make([]float64, len(w.Members))
	var allWanted float64
	for i, r := range w.Members {
		wanted[i] = max(receives(counts[i])-messageCount(r.Sent), 0)
		allWanted += wanted[i]
	}
	spare, all := sizeBins{}, sizeBins{}
	for i := range w.Members {
		r := &w.Members[i]
		kept := 1.0
		if allWanted > 0 {
			kept = min(receives(counts[i])/max(messageCount(r.Sent), 1), 1)
		}
		for _, t := range r.Sent {
			if t.Op != Send {
				continue
			}
			all.add(t, 1)
			spare.add(t, 1-kept)
			t.Count *= kept
			if t.Count > 0 {
				r.Received = append(r.Received, t)
			}
		}
	}
	if len(spare) == 0 { // the senders are not among the members
		spare = all
	}
	pool := spare.list()
	for i := range w.Members {
		r := &w.Members[i]
		for _, t := range pool {
			t.Count *= wanted[i] / max(allWanted, messageCount(pool))
			if t.Count > 0 {
				r.Received = append(r.Received, t)
			}
		}
		r.Replies = replies(counts[i], r.Received)
	}
	silent := func(r Rank) bool { return messageCount(r.Sent) == 0 }
	saysWhoReceives := slices.ContainsFunc(counts, func(c map[string]float64) bool { return receives(c) > 0 })
	switch {
	case len(all) == 0 && allWanted > 0:
		w.Unsized = "it has ranks that receive messages, and no sizes for their senders"
	case len(all) > 0 && !saysWhoReceives && slices.ContainsFunc(w.Members, silent):
		w.Unsized = "some ranks send nothing, and it does not say what they receive"
	}
}

// receives counts a rank's calls that each take one message.
func receives(counts map[string]float64) (n float64) {
	for _, name := range []string{"recv", "irecv", "mrecv", "imrecv", "sendrecv", "sendrecv_replace"} {
		n += counts[name]
	}
	return n
}

func messageCount(traffic []Traffic) (n float64) {
	for _, t := range traffic {
		if t.Op == Send {
			n += t.Count
		}
	}
	return n
}

// sizeBins merges messages whose sizes lie within a factor of two.
type sizeBins map[int]Traffic

func (s sizeBins) add(t Traffic, share float64) {
	count := t.Count * share
	if count <= 0 {
		return
	}
	key := bits.Len64(uint64(t.Bytes))
	bin := s[key]
	total := bin.Count + count
	s[key] = Traffic{Op: Send, Count: total, Bytes: (bin.Count*bin.Bytes + count*t.Bytes) / total, Ranks: t.Ranks}
}

func (s sizeBins) list() (list []Traffic) {
	for _, key := range slices.Sorted(maps.Keys(s)) {
		list = append(list, s[key])
	}
	return list
}
