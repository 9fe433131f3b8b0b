package advise

import (
	"math"

	"github.com/mpibench/mpibench/internal/read/workload"
)

// model gives the time that a workload's traffic takes on one network. Its transfer is the part between nodes.
type model struct {
	*Network
	w       *workload.Workload
	perNode float64
	// sent and received are the bytes of messages through each host's link, by outlook.
	sent, received map[string]span
}

func newModel(w *workload.Workload, n *Network) model {
	m := model{n, w, float64(w.RanksPerNode()), map[string]span{}, map[string]span{}}
	for _, r := range w.Members {
		weight := 1.0
		if r.Host == "" { // the members are a sample of every node
			weight = m.perNode / float64(len(w.Members))
		}
		sent, received := m.sent[r.Host], m.received[r.Host]
		for _, o := range outlooks {
			sent[o] += weight * m.bytesOff(r.Sent, o)
			received[o] += weight * m.bytesOff(r.Received, o)
		}
		m.sent[r.Host], m.received[r.Host] = sent, received
	}
	return m
}

// offNode is the share of messages that leave the node. Where peers are unknown, it lies between
// that of a chain of ranks and that of peers picked at random, and that of a 3D grid is expected.
func (m model) offNode(t workload.Traffic, o outlook) float64 {
	switch {
	case t.Op != workload.Send:
		return 0
	case t.Placed:
		return t.OffNode
	}
	random := (float64(m.w.Ranks) - m.perNode) / float64(m.w.Ranks-1)
	return min(span{1 / m.perNode, 1 / math.Cbrt(m.perNode), 1}[o], random)
}

func (m model) bytesOff(traffic []workload.Traffic, o outlook) (bytes float64) {
	for _, t := range traffic {
		bytes += t.Count * t.Bytes * m.offNode(t, o)
	}
	return bytes
}

// transfer is the time that a rank's traffic takes if nothing hides it.
func (m model) transfer(r workload.Rank, o outlook) float64 {
	seconds := m.messages(r, o)
	for _, t := range r.Sent {
		if t.Op != workload.Send {
			seconds += m.collective(t, o).seconds
		}
	}
	return seconds
}

// messages counts an exchange once, and both halves of a ping-pong. Of the messages that are posted
// together, the first pays the latency and the others stream behind it.
func (m model) messages(r workload.Rank, o outlook) float64 {
	var sending, receiving float64
	for _, t := range r.Sent {
		share := m.offNode(t, o)
		first := 1 / max(t.AtOnce*share, 1)
		sending += t.Count * share * (first*m.loneTime(t.Bytes, o) + (1-first)*m.streamedTime(t.Bytes, o))
	}
	for _, t := range r.Received {
		count := t.Count * m.offNode(t, o)
		sending += count * r.Replies * m.loneTime(t.Bytes, o)
		receiving += count * m.streamedTime(t.Bytes, o)
	}
	alone := max(sending, receiving) + m.takingTurns(r, o)
	if m.perNode == 1 {
		return alone
	}
	return max(alone, m.linkTime(max(m.sent[r.Host][o], m.received[r.Host][o]), o))
}

// rendezvousSize is the size from which Open MPI's TCP waits for the receiver's consent before it sends a message.
const rendezvousSize = 64 << 10

// takingTurns is the time that exchanges of large messages lose on TCP. The consent to one message can queue behind
// the data of the other, and the two then go in turn. In the lab, half did so in one workload and few in another.
func (m model) takingTurns(r workload.Rank, o outlook) float64 {
	if !m.medium.tcp() {
		return 0
	}
	large := func(traffic []workload.Traffic) (seconds float64) {
		for _, t := range traffic {
			if share := m.offNode(t, o); t.Bytes >= rendezvousSize {
				seconds += t.Count * share * m.streamedTime(t.Bytes, o) / max(t.AtOnce*share, 1)
			}
		}
		return seconds
	}
	return span{0, 0.3, 1}[o] * (1 - r.Replies) * min(large(r.Sent), large(r.Received))
}

// collectiveCost is the time of all calls of one size of a collective.
type collectiveCost struct {
	// seconds is between nodes, and within inside them. A measured curve has both in its seconds.
	seconds, within float64
	// modelled is set where the collective crosses nodes and has no curve of its own.
	// largest is then the largest message that the model looked up.
	modelled bool
	largest  float64
}

// worstOverModel is how much slower than the model a library may be, once it has a choice of algorithm.
const worstOverModel = 1.5

func (m model) collective(t workload.Traffic, o outlook) collectiveCost {
	nodes := t.Nodes
	if !t.Placed {
		nodes = min(t.Ranks, m.w.Nodes)
		if o == best {
			nodes = int(math.Ceil(float64(t.Ranks) / m.perNode))
		}
	}
	nodes = max(nodes, 1)
	s := shape{float64(t.Ranks), float64(nodes), max(m.perNode*float64(nodes)/float64(t.Ranks), 1)}
	within := t.Count * withinNode(t.Op, t.Bytes, s, m.perNode)
	if nodes == 1 {
		return collectiveCost{within: within}
	}
	if c, ok := m.measured(t.Op, t.Ranks, nodes, t.Bytes); ok {
		return collectiveCost{seconds: t.Count * c.at(t.Bytes, o)}
	}
	seconds, largest := m.modelled(t.Op, t.Bytes, s, o)
	if o == worst && t.Ranks > 2 {
		seconds *= worstOverModel
	}
	return collectiveCost{t.Count * seconds, within, true, largest}
}
