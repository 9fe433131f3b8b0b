package health

import (
	"fmt"

	"github.com/mpibench/mpibench/internal/base/counter"
	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/internal/judge/health/matrix"
	"github.com/mpibench/mpibench/results"
)

// countedLoss is what the counters of two RDMA ports say of the packets between them.
type countedLoss struct{ sent, lost, damaged float64 }

// lossOf takes the largest counter of each meaning, since one lost packet moves several, at both ends.
func lossOf(n *network, r matrix.Reading) countedLoss {
	// Where a driver counts no packets, the stream that was timed had at least this many.
	const streamSeconds, largestPacketBits = 0.25, 4096 * 8
	l := countedLoss{sent: r.Mbit * 1e6 * streamSeconds / largestPacketBits}
	for _, c := range r.Pair.Counters {
		if !counts(c, n.Ports[r.From].Port) && !counts(c, n.Ports[r.To].Port) {
			continue
		}
		switch value := float64(c.Value); counter.Of(c.Name) {
		case counter.PacketsSent:
			l.sent = max(l.sent, value)
		case counter.Loss:
			l.lost = max(l.lost, value)
		case counter.Damage:
			l.damaged = max(l.damaged, value)
		default:
		}
	}
	return l
}

// isTooMuch lets a few packets go missing, as they do on RoCE without flow control. None may be damaged.
func (l countedLoss) isTooMuch() bool {
	const strayPackets = 2
	return l.damaged > 0 || l.lost > max(lossLimit*l.sent, strayPackets)
}

// explainCountedLoss adds the share of RDMA packets that were lost. On Ethernet, where no counter speaks of a cable,
// it points to flow control first.
func explainCountedLoss(s *suspect, c *charge) {
	var total countedLoss
	onWire := false
	for _, r := range s.readings() {
		if l := lossOf(s.net, r); l.isTooMuch() {
			total.sent, total.lost = total.sent+l.sent, total.lost+l.lost
		}
		for _, rise := range r.Pair.Counters {
			onWire = onWire || counter.Of(rise.Name).OnWire()
		}
	}
	if total.lost == 0 {
		return
	}
	if total.sent > 0 {
		c.evidence = append(c.evidence, fmt.Sprintf("The ports counted %s%% of their packets as lost or sent again.",
			units.Digits(100*min(total.lost/total.sent, 1), 2)))
	}
	_, lostWhileIdle, _ := countDatagrams(s.readings())
	if !onWire && lostWhileIdle == 0 && s.net.isRoCE(s.ports()[0]) {
		c.advice = "No counter points to a cable. Check that PFC and ECN are on, in the hosts and the switches, " +
			"for the traffic class in use, and give --traffic-class the one that your jobs use."
	}
}

func (n *network) isRoCE(id matrix.ID) bool {
	port := n.Ports[id]
	for _, p := range n.inventory[port.Host].RDMAPorts {
		if p.Name() == port.Device {
			return p.Kind == results.PortRoCE
		}
	}
	return false
}
