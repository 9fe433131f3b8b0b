// Package transport is the contract that moves bytes between ranks.
package transport

import (
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/mpibench/mpibench/internal/base/sys"
	"github.com/mpibench/mpibench/internal/schedule"
)

// Transport joins one rank to its peers. One goroutine, locked to its thread, makes every call:
// Allocate, Offer and Connect once each and in that order, then the rest.
//
// Messages between two ranks arrive in the order that they were posted, and each meets a receive
// of the same length, which may be zero. Posting and polling never block and never allocate.
// A transport has no deadline once connected, and never spins or yields: its caller does that.
type Transport interface {
	// Allocate returns the page-aligned, zeroed memory that every posted buffer is a part of.
	Allocate(size int) ([]byte, error)
	// Offer returns, for each peer, what that peer's Connect needs to reach this rank.
	Offer(peers []int) (map[int]Address, error)
	// Connect takes what each peer offered to this rank. All ranks call it at about the same time.
	Connect(peers map[int]Address) error

	// Send and Receive post a message. The transport owns the buffer until nothing is pending.
	// A failure surfaces in the next Poll.
	Send(peer int, buffer []byte)
	Receive(peer int, buffer []byte)
	// Poll moves what it can. An error is final, and is a *PeerError where a peer is involved.
	Poll() (State, error)
	// Arm prepares to sleep, and appends the descriptors to sleep on. The caller polls once more,
	// and sleeps, for 100 ms at most, only if that finds the transport Idle.
	Arm(wakers []Waker) []Waker

	Close() error
}

// Config is what every transport is told.
type Config struct {
	Rank, Ranks int
	// Sleeps is set on all ranks or on none. Without it no rank calls Arm to sleep, so none needs waking.
	Sleeps bool
	// Unordered is set where no rank will watch memory or use atomics, so that writes may land in any order.
	Unordered bool
	// OneSided is set on all ranks if any will reach into a peer's memory.
	OneSided bool
	// Timeout bounds Connect.
	Timeout time.Duration
}

// Address is opaque to all but the transport that offered it.
type Address []byte

// State is the outcome of a Poll.
type State int

// The states.
const (
	Done   State = iota // nothing is pending
	Moving              // bytes moved since the last Poll, and more are pending
	Idle                // nothing moved
)

// Waker is a descriptor that becomes readable, or writable, when Poll may have work.
type Waker = sys.Waker

// OneSided is a transport that can reach into a peer's memory, at an offset from its start.
// Both methods post, like Send. Of the last write before a Poll, the last byte lands last.
type OneSided interface {
	Write(peer int, local []byte, remote int)
	Read(peer int, local []byte, remote int)
}

// Flusher is a OneSided transport whose writes may end before they have landed.
type Flusher interface {
	// Flush posts an operation that ends only once the earlier writes to the peer have landed.
	Flush(peer int)
}

// Atomic is a transport with atomic operations on 8 aligned bytes of a peer's memory. Both post, like Read, and
// fetch the bytes into local. Their operands are zero, so the bytes keep their value and can be checked.
type Atomic interface {
	FetchAdd(peer int, local []byte, remote int)
	CompareSwap(peer int, local []byte, remote int)
}

// Pipelined is a transport whose caller can post more while earlier operations are under way.
type Pipelined interface {
	// Pending counts the operations that have not ended.
	Pending() int
}

// Metered is a transport that sends through an interface, and counts its payload so that the
// interface's own counters can be checked against it.
type Metered interface {
	Traffic(peer int) Traffic
}

// Traffic is the bytes of payload that have moved each way.
type Traffic struct{ Sent, Received uint64 }

// Add adds other traffic to this.
func (t *Traffic) Add(other Traffic) {
	t.Sent += other.Sent
	t.Received += other.Received
}

// Batcher is a transport that runs and times whole batches itself, collectives included.
type Batcher interface {
	Run(batch Batch) (time.Duration, error)
}

// Batch is a schedule's steps, repeated. Their offsets are into the allocated memory.
type Batch struct {
	Steps      []schedule.Step
	Iterations int
	// Fenced puts an untimed barrier of all ranks before each iteration, and times each alone.
	Fenced bool
	// Each, unless it is nil, receives the time of each iteration.
	Each []time.Duration
	// Compute is how long a Compute step lasts. If it is set, the time that those steps took is added to Computed.
	Compute  time.Duration
	Computed *time.Duration
	// Progress lives outside the Go heap. It must rise as messages complete: a watchdog reads it.
	Progress *atomic.Uint64
}

// ErrPeerGone is the cause of a PeerError when the peer's process has ended.
var ErrPeerGone = errors.New("the connection was closed")

// PeerError is a failure in talking to one rank.
type PeerError struct {
	Peer int
	Err  error
}

func (e *PeerError) Error() string { return fmt.Sprintf("rank %d: %v", e.Peer, e.Err) }
func (e *PeerError) Unwrap() error { return e.Err }

// Tunable is a transport with several ways to move a message, of which only a trial can find the best.
type Tunable interface {
	// Protocols names those worth trying for a size. An index means the same on every rank.
	Protocols(size int) []string
	// Use applies one of them, by its index, to the messages that this rank sends from now on.
	Use(protocol int)
}
