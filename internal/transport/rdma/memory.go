//go:build linux && cgo

package rdma

import (
	"errors"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"github.com/mpibench/mpibench/internal/transport"
	"github.com/mpibench/mpibench/internal/transport/rdma/verbs"
)

// queueBytes allows for what a driver pins for one peer: a send queue of 256-byte requests, a
// receive queue, and a share of a completion queue that is rounded up to a power of two.
const queueBytes = sendDepth*256 + slots*16 + 2*(sendDepth+slots)*64

// lockedBytes is what all transports of this process need, since they share one limit.
var lockedBytes atomic.Int64

// pinned is an endpoint's registered memory.
type pinned struct {
	pages, linkPages transport.Pages
	memory           []byte // the caller's
	linkMemory       []byte
	// keys are for the caller's memory: relaxed where that could be had, and else the strict ones.
	keys, strictKeys, linkKeys verbs.Keys
	need                       int64
}

// Allocate only maps the memory. Offer pins it, when the whole need is known.
func (e *endpoint) Allocate(size int) (_ []byte, err error) {
	e.memory, err = e.pages.Allocate(max(size, 1)) // nothing empty can be registered
	if err != nil {
		return nil, err
	}
	return e.memory[:size], nil
}

func (e *endpoint) pin(peers int) (err error) {
	e.linkMemory, err = e.linkPages.Allocate(max(peers*linkBytes, 1))
	if err != nil {
		return err
	}
	e.need = int64(len(e.memory) + len(e.linkMemory) + peers*queueBytes)
	lockedBytes.Add(e.need)
	e.linkKeys, err = e.device.Register(e.linkMemory)
	if err != nil {
		return err
	}
	e.strictKeys, err = e.device.Register(e.memory)
	if err != nil {
		return err
	}
	e.keys = e.strictKeys
	// Some CPUs reach line rate only with relaxed ordering. It takes a second registration, which
	// counts against a limit again. Libraries and kernels from before 2020 refuse it.
	if memlock().Cur == unix.RLIM_INFINITY {
		if keys, err := e.device.RegisterRelaxed(e.memory); err == nil {
			e.keys = keys
		}
	}
	return nil
}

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
