package mpi

import (
	"cmp"
	"errors"
	"runtime"
	"slices"
	"sync/atomic"
	"syscall"
	"time"
	"unsafe"

	"github.com/mpibench/mpibench/internal/base/sys"
	"github.com/mpibench/mpibench/internal/schedule"
	"github.com/mpibench/mpibench/internal/transport"
)

const tag, root = 1, 0

// operands are the numbers and addresses that one call may need.
type operands struct{ from, to, count, peer, request, statuses, shares uintptr }

// arguments lists the functions that a batch can call, each with its arguments in order.
var arguments = map[function]func(o operands) []uintptr{
	mpiSend:    func(o operands) []uintptr { return o.message(o.from) },
	mpiRecv:    func(o operands) []uintptr { return append(o.message(o.to), statusIgnore) },
	mpiIsend:   func(o operands) []uintptr { return append(o.message(o.from), o.request) },
	mpiIrecv:   func(o operands) []uintptr { return append(o.message(o.to), o.request) },
	mpiWaitall: func(o operands) []uintptr { return []uintptr{o.count, o.request, o.statuses} },
	mpiBarrier: func(operands) []uintptr { return []uintptr{commWorld} },
	mpiBcast:   func(o operands) []uintptr { return []uintptr{o.to, o.count, typeByte, root, commWorld} },

	mpiReduce:        func(o operands) []uintptr { return append(o.sum(o.count), root, commWorld) },
	mpiAllreduce:     func(o operands) []uintptr { return append(o.sum(o.count), commWorld) },
	mpiReduceScatter: func(o operands) []uintptr { return append(o.sum(o.shares), commWorld) },
	mpiAllgather:     operands.exchange,
	mpiAlltoall:      operands.exchange,
	mpiGather:        operands.rootedExchange,
	mpiScatter:       operands.rootedExchange,
}

func (o operands) message(buffer uintptr) []uintptr {
	return []uintptr{buffer, o.count, typeByte, o.peer, tag, commWorld}
}

func (o operands) sum(counts uintptr) []uintptr {
	return []uintptr{o.from, o.to, counts, typeFloat, opSum}
}

func (o operands) exchange() []uintptr {
	return []uintptr{o.from, o.count, typeByte, o.to, o.count, typeByte, commWorld}
}

func (o operands) rootedExchange() []uintptr {
	return []uintptr{o.from, o.count, typeByte, o.to, o.count, typeByte, root, commWorld}
}

// refuses says why an operation cannot run through MS-MPI, or returns nil.
func refuses(op schedule.Op) error {
	if op != schedule.Wait && arguments[functions[op]] == nil {
		return errors.New("on Windows it has no MPI call for one of the probe's steps")
	}
	return nil
}

// boundCall is a call that needs no more decisions.
type boundCall struct {
	call
	address uintptr
	args    []uintptr
}

func (c *boundCall) invoke() int32 {
	code, _, _ := syscall.SyscallN(c.address, c.args...)
	return int32(code)
}

// loop is one batch's calls, and what they write to.
type loop struct {
	calls    []boundCall
	fence    boundCall
	statuses []status
}

// Run runs and times a batch. Without cgo the loop is in Go, so the time of crossing into the library counts.
func (w *world) Run(batch transport.Batch) (time.Duration, error) {
	if w.failure != nil {
		return 0, w.failure
	}
	for _, step := range batch.Steps {
		if err := refuses(step.Op); err != nil {
			return 0, err
		}
	}
	p, err := compile(batch, w.rank, w.ranks)
	if err != nil {
		return 0, err
	}
	var pinner runtime.Pinner
	defer pinner.Unpin()
	l := w.bind(p, &pinner)
	elapsed, failed, code := l.repeat(batch)
	if failed != nil {
		peer, cause := l.blame(failed, code)
		w.fail(failed.function, peer, w.errorText(cause))
	}
	return elapsed, w.failure
}

// pinned returns the address of a slice that will neither move nor be freed.
func pinned[T any](pinner *runtime.Pinner, slice []T) uintptr {
	if len(slice) == 0 {
		return 0
	}
	pinner.Pin(&slice[0])
	return uintptr(unsafe.Pointer(&slice[0]))
}

func (w *world) bind(p *program, pinner *runtime.Pinner) *loop {
	const requestBytes = 4
	l := &loop{statuses: make([]status, p.requests)}
	memory, requests := pinned(pinner, w.memory), pinned(pinner, make([]int32, p.requests))
	o := operands{statuses: pinned(pinner, l.statuses), shares: pinned(pinner, p.shares)}
	bind := func(c call) boundCall {
		o.from, o.to, o.request = memory+uintptr(c.from), memory+uintptr(c.to), requests+uintptr(c.request*requestBytes)
		o.count, o.peer = uintptr(c.count), uintptr(c.peer)
		return boundCall{c, w.addresses[c.function], arguments[c.function](o)}
	}
	l.fence = bind(call{function: mpiBarrier, peer: noPeer})
	for _, c := range p.calls {
		l.calls = append(l.calls, bind(c))
	}
	return l
}

// repeat is the timed loop. It stops at a call that fails, and returns that with its error code.
func (l *loop) repeat(batch transport.Batch) (elapsed time.Duration, failed *boundCall, code int32) {
	// Progress rises by plain stores, since a locked one would stall on the message just sent.
	progress := (*uint64)(unsafe.Pointer(cmp.Or(batch.Progress, new(atomic.Uint64))))
	timesEach := batch.Fenced || batch.Each != nil
	start := sys.Now()
	for i := range batch.Iterations {
		if batch.Fenced {
			if code := l.fence.invoke(); code != 0 {
				return 0, &l.fence, code
			}
			start = sys.Now()
		}
		for k := range l.calls {
			if code := l.calls[k].invoke(); code != 0 {
				return 0, &l.calls[k], code
			}
			*progress++
		}
		if timesEach {
			stop := sys.Now()
			if batch.Each != nil {
				batch.Each[i] = stop - start
			}
			elapsed, start = elapsed+stop-start, stop
		}
	}
	if !timesEach {
		elapsed = sys.Now() - start
	}
	return elapsed, nil, 0
}

// blame returns the peer and the cause of a failure. MPI_Waitall says only that some request failed,
// so its statuses are searched for the real error, and the calls before it for that request's peer.
func (l *loop) blame(failed *boundCall, code int32) (peer int, cause int32) {
	if failed.function != mpiWaitall {
		return failed.peer, code
	}
	i := slices.IndexFunc(l.statuses[:failed.count], func(s status) bool { return s.code != 0 && s.code != errPending })
	if i < 0 {
		return noPeer, code
	}
	for k := 0; &l.calls[k] != failed; k++ {
		if posted := l.calls[k]; posted.peer != noPeer && posted.request == failed.request+i {
			peer = posted.peer
		}
	}
	return peer, l.statuses[i].code
}
