// Package worker is one rank of one launch: a fresh process that connects, verifies and times.
//
// It answers its agent's requests one at a time, and runs nothing else, so that nothing disturbs the timing.
package worker

import (
	"net/netip"
	"time"

	"github.com/mpibench/mpibench/internal/handshake"
	"github.com/mpibench/mpibench/internal/transport"
	"github.com/mpibench/mpibench/results"
)

// Request has one field set. They come in this order, with Prepare and Time repeated for each point.
type Request struct {
	Open    *Setup   `json:",omitempty"`
	Connect Contacts `json:",omitempty"`
	Prepare *Point   `json:",omitempty"`
	Time    *Effort  `json:",omitempty"`
	Close   bool     `json:",omitempty"`
}

// Setup is all that a rank is told about its launch.
type Setup struct {
	Shape
	Rank    int
	Wait    results.Wait
	CPUs    []int // one for each stream, or none
	Timeout time.Duration
	Secret  handshake.Secret
	Network results.Network
	// TimesCacheLine is set where ranks 0 and 1 share a host, and each has a CPU to spin on.
	TimesCacheLine bool
	// Between is the path between hosts, for a path that has another within them.
	Between results.Path
	Address netip.Addr
	// Device, if it is set, is the interface to bind sockets to.
	Device string
	RDMA   *results.RDMAChoice
}

// Contacts holds the addresses of each stream, and then those for timing a cache line.
type Contacts []Addresses

// Addresses holds an address by peer.
type Addresses = map[int]transport.Address

// Point is what to time next.
type Point struct {
	Probe        string
	Size, Window int
	Buffers      results.Buffers
}

// Effort is how long to time a point.
type Effort struct {
	// Share covers warming up, timing and the tail. One iteration of each runs however long it takes.
	Share time.Duration
	// UntilSteady ends the timing early once more of it would not change the figure.
	UntilSteady bool
	// Iterations, if it is set, is timed whatever the share.
	Iterations int
}

// Reply answers a request. Its fields follow the order of the requests.
type Reply struct {
	Fault *Fault `json:",omitempty"`

	Offers Contacts `json:",omitempty"`

	Used transport.Used `json:",omitzero"`

	Algorithm string  `json:",omitempty"`
	Timing    *Timing `json:",omitempty"`

	PeakMemory int64 `json:",omitempty"`
	// Traffic is the payload that crossed an interface.
	Traffic  transport.Traffic `json:",omitzero"`
	PageSize int               `json:",omitempty"`
}

// Timing is one rank's view of a point.
type Timing struct {
	Iterations int64
	// Elapsed is the timed time. Wall adds the barriers between iterations, and CPU was used during Wall.
	Elapsed, Wall, CPU time.Duration
	// Overlap is this rank's own, for a non-blocking probe.
	Overlap *results.Overlap `json:",omitempty"`
	// Span adds the pauses between batches to Wall. Only the leader has it.
	Span                 time.Duration
	CacheLineNanoseconds float64           `json:",omitempty"`
	Protocol             string            `json:",omitempty"`
	Tail                 results.Histogram `json:",omitempty"`
	CPUsMoved            bool              `json:",omitempty"`
	// Slices holds the nanoseconds of an iteration in each slice of the timed batches. Preempted holds the indexes
	// of those in which the rank lost its CPU.
	Slices    []float32 `json:",omitempty"`
	Preempted []int     `json:",omitempty"`
}

// Fault is why a rank cannot go on.
type Fault struct {
	Message string
	// Peer is the rank that it could not talk to, if any.
	Peer *int `json:",omitempty"`
	// Died is set by the agent, for a process that ended without answering.
	Died bool `json:",omitempty"`
}
