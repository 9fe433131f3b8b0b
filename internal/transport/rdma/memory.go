//go:build linux && cgo

package rdma

import (
	"errors"
	"fmt"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"github.com/mpibench/mpibench/internal/transport"
	"github.com/mpibench/mpibench/internal/transport/rdma/verbs"
)

// queueBytes allows for what a driver pins for one link: a send queue of 256-byte requests, a
// receive queue, and a share of a completion queue that is rounded up to a power of two.
const queueBytes = sendDepth*256 + slots*16 + 2*(sendDepth+slots)*64

// lockedBytes is what all transports of this process need, since they share one limit.
var lockedBytes atomic.Int64

// pinned is an endpoint's registered memory.
type pinned struct {
	pages, linkPages transport.Pages
	memory           []byte // the caller's
	linkMemory       []byte
	// keys and strictKeys are for the caller's memory. Where it has only one registration, both are that one's.
	keys, strictKeys, linkKeys verbs.Keys
	// strict and relaxed say which registrations it has.
	strict, relaxed bool
	need            int64
}

// Allocate only maps the memory. Offer pins it, when the whole need is known.
func (e *endpoint) Allocate(size int) (_ []byte, err error) {
	e.memory, err = e.pages.Allocate(max(size, 1)) // nothing empty can be registered
	if err != nil {
		return nil, err
	}
	return e.memory[:size], nil
}

// pinLinks registers the links' own buffers. Only completions announce what lands there, so any ordering will do.
func (e *endpoint) pinLinks(links int) (err error) {
	e.linkMemory, err = e.linkPages.Allocate(max(links*e.bytesPerLink(), 1))
	if err != nil {
		return err
	}
	e.need = int64(len(e.memory) + len(e.linkMemory) + links*queueBytes)
	lockedBytes.Add(e.need)
	region, _, err := e.register(e.linkMemory)
	if err != nil {
		return err
	}
	e.linkKeys = region.Keys
	return nil
}

// register uses the ordering that was asked for. By default it tries relaxed ordering first, since some CPUs reach
// line rate only with that.
func (e *endpoint) register(memory []byte) (*verbs.Region, verbs.Ordering, error) {
	asked := e.network.RDMA.RelaxedOrdering
	ordering := verbs.Ordering(asked == nil || *asked)
	region, err := e.device.Register(memory, ordering)
	switch {
	case err == nil || lacksMemory(err):
		return region, ordering, err
	case asked != nil:
		return nil, ordering, fmt.Errorf("%w; the adapter or libibverbs may not allow that ordering: "+
			"leave out --relaxed-ordering", err)
	}
	region, err = e.device.Register(memory, verbs.Strict)
	return region, verbs.Strict, err
}

// pinMemory registers the caller's memory. It comes after the queues are made, because a second, strict
// registration counts against the memlock limit again, and must not take their room.
func (e *endpoint) pinMemory() error {
	first, ordering, err := e.register(e.memory)
	if err != nil {
		return err
	}
	e.keys, e.strictKeys = first.Keys, first.Keys
	e.strict, e.relaxed = ordering == verbs.Strict, ordering == verbs.Relaxed
	if e.strict || e.cfg.Unordered {
		return nil
	}
	second, err := e.device.Register(e.memory, verbs.Strict)
	if lacksMemory(err) && e.network.RDMA.RelaxedOrdering == nil {
		return e.pinOnlyStrictly(first)
	}
	// Without a strict registration, the result says that writes were not ordered.
	if err == nil {
		e.strictKeys, e.strict = second.Keys, true
	}
	return nil
}

// pinOnlyStrictly gives up the relaxed registration, where only one fits.
func (e *endpoint) pinOnlyStrictly(relaxed *verbs.Region) error {
	if err := relaxed.Release(); err != nil {
		return err
	}
	region, err := e.device.Register(e.memory, verbs.Strict)
	if err != nil {
		return err
	}
	e.keys, e.strictKeys = region.Keys, region.Keys
	e.strict, e.relaxed = true, false
	return nil
}

// lacksMemory reports whether pinning failed for want of room. A memlock limit of zero gives EPERM.
func lacksMemory(err error) bool { return errors.Is(err, unix.ENOMEM) || errors.Is(err, unix.EPERM) }

func (e *endpoint) releaseMemory() error {
	err := errors.Join(e.pages.Free(), e.linkPages.Free())
	lockedBytes.Add(-e.need)
	e.pinned = pinned{}
	return err
}

func memlock() (limit unix.Rlimit) {
	_ = unix.Getrlimit(unix.RLIMIT_MEMLOCK, &limit) // it fails only for an unknown resource
	return limit
}
