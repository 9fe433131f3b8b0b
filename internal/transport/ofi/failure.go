//go:build linux && cgo

package ofi

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"syscall"

	"github.com/mpibench/mpibench/internal/transport"
	"github.com/mpibench/mpibench/internal/transport/ofi/libfabric"
)

// pollsPerLivenessCheck keeps a system call out of any wait that is short enough for it to show in.
const pollsPerLivenessCheck = 4096

// process names a process. Its PID means the same to all that share its Space.
type process struct {
	Space string
	PID   int
}

var thisProcess = sync.OnceValue(func() process {
	boot, bootErr := os.ReadFile("/proc/sys/kernel/random/boot_id")
	namespace, namespaceErr := os.Readlink("/proc/self/ns/pid")
	if bootErr != nil || namespaceErr != nil {
		return process{}
	}
	return process{string(boot) + namespace, os.Getpid()}
})

// visiblePID returns the PID of a process that this one can see, and otherwise 0.
func (p process) visiblePID() int {
	if p.Space != thisProcess().Space {
		return 0
	}
	return p.PID
}

func (p *peer) isGone() bool { return p.pid != 0 && syscall.Kill(p.pid, 0) == syscall.ESRCH }

// checkPeers fails if an awaited peer's process has ended. Endpoints have no connections, so a provider need not
// notice that. A peer on another host cannot be seen from here, and its own agent reports its end.
func (e *endpoint) checkPeers() {
	var checked *peer // one check serves a run of operations
	check := func(p *peer) {
		if p == nil || p == checked {
			return
		}
		if p.isGone() {
			e.blame(p, transport.ErrPeerGone)
		}
		checked = p
	}
	for _, op := range e.posted {
		check(op.peer)
	}
	if e.sends.hasBacklog() {
		check(e.sends.backlog[e.sends.next].peer)
	}
}

// awaited returns the peer of each operation that has not ended.
func (e *endpoint) awaited() (peers []*peer) {
	for _, op := range slices.Concat(e.posted, e.sends.backlog[e.sends.next:], e.receives.backlog[e.receives.next:]) {
		if op.peer != nil {
			peers = append(peers, op.peer)
		}
	}
	return peers
}

// failOperation blames the peer of the operation that failed. An injection leaves no record of its peer.
func (e *endpoint) failOperation(err error) {
	if failed, ok := errors.AsType[*libfabric.OperationError](err); ok && failed.Slot != libfabric.NoSlot {
		e.blame(e.posted[failed.Slot].peer, err)
		return
	}
	e.checkPeers()
	e.blame(nil, err)
}

// blame fails the transport for an error of the provider's. The peer is nil where it is not known.
func (e *endpoint) blame(p *peer, err error) {
	err = fmt.Errorf("libfabric's %s provider: %w", e.info.Provider, err)
	switch {
	case p == nil:
		e.fail(err)
	case p.isGone():
		e.fail(&transport.PeerError{Peer: p.rank, Err: transport.ErrPeerGone})
	default:
		e.fail(&transport.PeerError{Peer: p.rank, Err: err})
	}
}

// fail keeps the first error.
func (e *endpoint) fail(err error) {
	if e.err == nil {
		e.err = err
	}
}
