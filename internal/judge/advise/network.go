package advise

import (
	"cmp"

	"github.com/mpibench/mpibench/internal/read/workload"
)

// Role is one of the two networks that are compared.
type Role string

// The roles.
const (
	Standard Role = "standard"
	RDMA     Role = "rdma"
)

func (r Role) other() Role { return map[Role]Role{Standard: RDMA, RDMA: Standard}[r] }

// Title names the role in a sentence.
func (r Role) Title() string {
	return map[Role]string{Standard: "the standard network", RDMA: "RDMA"}[r]
}

// medium is what really carried a network's curves.
type medium string

const (
	unknownMedium medium = ""
	tcpMedium     medium = "TCP between hosts"
	rdmaMedium    medium = "RDMA hardware"
	sharedMemory  medium = "shared memory"
	loopback      medium = "TCP on loopback"
	oneHostRDMA   medium = "RDMA within one host"
	softwareRDMA  medium = "software RDMA (Soft-RoCE)"
	withoutRDMA   medium = "MPI between hosts that have no RDMA adapter"
)

func (m medium) local() bool { return m == sharedMemory || m == loopback || m == oneHostRDMA }

func (m medium) tcp() bool { return m == tcpMedium || m == loopback || m == withoutRDMA }

// standsIn reports whether a medium is only a substitute in this role, such as shared memory for RDMA.
func (m medium) standsIn(role Role) bool {
	return m.local() || m == softwareRDMA || role == RDMA && (m == tcpMedium || m == withoutRDMA)
}

// Network is what is known of a network's speed.
type Network struct {
	Name string
	// Source says who measured it.
	Source string
	Origin workload.Origin

	medium medium
	// withoutMPI is set for curves that were measured on a transport directly.
	withoutMPI bool
	// pingPong is never empty.
	pingPong, streaming curve
	collectives         []collectiveCurve
	// shared is the rate of many flows through one link and lineRate the link's nominal one,
	// in bytes a second. Each is zero if unknown.
	shared, lineRate float64
	caveats          caveats
}

type collectiveCurve struct {
	op           workload.Op
	ranks, nodes int
	curve
}

// carried returns the network if a workload's times can have been seen on it, and otherwise nil.
func (n *Network) carried(w *workload.Workload) *Network {
	if w.Timed && (!w.Local || n.medium.local()) {
		return n
	}
	return nil
}

func (n *Network) noSlowerThan(other *Network) bool {
	keepsUp := n.flowRate() == 0 || n.flowRate() >= other.flowRate()
	return keepsUp && n.loneTime(0, expected) <= other.loneTime(0, expected)
}

// flowRate is the bytes a second of one flow, or zero if no large size was measured.
func (n *Network) flowRate() float64 { return cmp.Or(n.streaming.rate(), n.pingPong.rate()) }

// loneTime is the time for a message that nothing overlaps. A link that is rate-limited, as in a cloud,
// lets a ping-pong through on the credit that it earns while idle; a job's traffic gets no such rest.
func (n *Network) loneTime(bytes float64, o outlook) float64 {
	if last := n.pingPong.last(); bytes > last.bytes {
		if rate := n.flowRate(); rate > 0 {
			return n.loneTime(last.bytes, o) + (bytes-last.bytes)/rate
		}
		return last.seconds[o]
	}
	if rate := n.streaming.rate(); rate > 0 {
		return max(n.pingPong.at(bytes, o), bytes/rate)
	}
	return n.pingPong.at(bytes, o)
}

// streamedTime is the time that a message adds behind others.
func (n *Network) streamedTime(bytes float64, o outlook) float64 {
	if len(n.streaming) == 0 {
		return n.loneTime(bytes, o)
	}
	return min(n.streaming.at(bytes, o), n.loneTime(bytes, o))
}

// payloadShare is what is left of a line's rate after headers: 1,448 of 1,538 bytes for TCP on Ethernet.
const payloadShare = 0.94

// linkTime is the least time in which all ranks of a node can send so many bytes. Where only
// one flow was measured, the link's rate lies between that flow's and the line's.
func (n *Network) linkTime(bytes float64, o outlook) float64 {
	rate := n.shared
	if rate == 0 && o != worst {
		rate = payloadShare * n.lineRate
	}
	rate = max(rate, n.flowRate())
	if rate == 0 {
		return 0
	}
	return bytes / rate
}

// measured returns the curve of a collective, if it was taken at this shape and size.
func (n *Network) measured(op workload.Op, ranks, nodes int, bytes float64) (curve, bool) {
	for _, c := range n.collectives {
		if c.op == op && c.ranks == ranks && (c.nodes == nodes || c.nodes == 0) && c.covers(bytes) {
			return c.curve, true
		}
	}
	return nil, false
}
