package workload

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
)

// Place spreads the ranks of a job that ran on one host, or on an unknown number, over so many
// nodes. With zero, a job from one host gets a node for each rank.
func (w *Workload) Place(nodes int) error {
	switch {
	case w.Nodes > 1 && nodes != 0 && nodes != w.Nodes:
		return fmt.Errorf("%s ran on %d nodes, and says nothing about %d; profile it on %d, or leave out --nodes. "+
			"--counts projects a job to at most twice its nodes", w.Source, w.Nodes, nodes, nodes)
	case w.Nodes > 1:
		return nil
	case nodes > w.Ranks || nodes == 1 || nodes < 0:
		return fmt.Errorf("--nodes must be from 2 to %d, the ranks of %s", w.Ranks, w.Source)
	case w.Nodes == 1 && nodes == 0 && w.Unsized != "":
		w.warn("one-host", w.Name+" ran on one host, so its time in MPI says nothing about any network.",
			"Profile it on the nodes that you would use.")
		return nil
	case w.Nodes == 0 && nodes == 0:
		w.Unsized = cmp.Or(w.Unsized, "it does not say on how many nodes the job ran, which --nodes would supply")
		return nil
	}
	w.Local = w.Nodes == 1
	w.Spread(cmp.Or(nodes, w.Ranks))
	if w.Local {
		w.warn("one-host", fmt.Sprintf("%s ran on one host, so none of its traffic crossed a network. "+
			"Its %d ranks are assumed to spread over %d nodes.", w.Name, w.Ranks, w.Nodes),
			"Profile it on the nodes that you would use, or give their number to --nodes.")
		w.suspectCrowding()
	}
	return nil
}

// Spread lays the ranks on so many nodes, filling each in turn, as launchers do by default.
// Where each rank's peers are known, so is the share of its messages that leaves its node.
func (w *Workload) Spread(nodes int) {
	w.Nodes, w.Members = nodes, slices.Clone(w.Members)
	for i := range w.Members {
		r := &w.Members[i]
		r.Host, r.Sent, r.Received = "", unplaced(r.Sent), unplaced(r.Received)
	}
	if !slices.ContainsFunc(w.Members, func(r Rank) bool { return len(r.Peers) > 0 }) {
		return
	}
	nodeOf := func(rank int) int { return rank * nodes / w.Ranks }
	sent, received := make([]crossing, w.Ranks), make([]crossing, w.Ranks)
	for i, r := range w.Members {
		for _, peer := range r.Peers {
			leaves := nodeOf(peer.Rank) != nodeOf(i)
			sent[i].add(peer, leaves)
			received[peer.Rank].add(peer, leaves)
		}
	}
	for i := range w.Members {
		r := &w.Members[i]
		r.Host = strconv.Itoa(nodeOf(i))
		sent[i].place(r.Sent)
		received[i].place(r.Received)
		for j := range r.Sent {
			t := &r.Sent[j]
			t.AtOnce = sent[i].count / max(r.Rounds, 1)
			if t.Op != Send && t.Ranks == w.Ranks {
				t.Nodes, t.Placed = nodes, true
			}
		}
	}
}

// crossing totals a rank's messages in one direction, and those of them that cross between nodes.
type crossing struct{ count, bytes, offCount, offBytes float64 }

func (c *crossing) add(peer Peer, leaves bool) {
	c.count += peer.Count
	c.bytes += peer.Bytes
	if leaves {
		c.offCount += peer.Count
		c.offBytes += peer.Bytes
	}
}

// place gives small messages the share of all messages that cross, and the others the share of all bytes.
func (c crossing) place(traffic []Traffic) {
	const small = 1 << 10
	for i, t := range traffic {
		if t.Op != Send || c.count == 0 {
			continue
		}
		share := c.offCount / c.count
		if t.Bytes >= small && c.bytes > 0 {
			share = c.offBytes / c.bytes
		}
		traffic[i].OffNode, traffic[i].Placed = share, true
	}
}

func unplaced(traffic []Traffic) []Traffic {
	traffic = slices.Clone(traffic)
	for i := range traffic {
		traffic[i].Placed = false
	}
	return traffic
}
