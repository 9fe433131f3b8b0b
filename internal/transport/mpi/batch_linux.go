//go:build cgo

package mpi

// #include "library.h"
import "C"

import (
	"time"
	"unsafe"

	"github.com/mpibench/mpibench/internal/transport"
)

// cFunctions gives the loop's number for each function.
var cFunctions = map[function]C.enum_function{
	mpiSend: C.call_send, mpiRecv: C.call_recv, mpiIsend: C.call_isend, mpiIrecv: C.call_irecv,
	mpiWaitall: C.call_waitall, mpiBarrier: C.call_barrier, mpiBcast: C.call_bcast, mpiReduce: C.call_reduce,
	mpiAllreduce: C.call_allreduce, mpiAllgather: C.call_allgather, mpiReduceScatter: C.call_reduce_scatter,
	mpiAlltoall: C.call_alltoall, mpiGather: C.call_gather, mpiScatter: C.call_scatter, mpiAlltoallv: C.call_alltoallv,
	mpiIbarrier: C.call_ibarrier, mpiIbcast: C.call_ibcast, mpiIallreduce: C.call_iallreduce,
	mpiIalltoall: C.call_ialltoall, mpiPut: C.call_put, mpiGet: C.call_get, mpiFlush: C.call_flush,
	mpiWait: C.call_wait, compute: C.call_compute,
}

// cCalls returns calls as the loop reads them.
func cCalls(calls []call) []C.struct_call {
	converted := make([]C.struct_call, len(calls))
	for i, c := range calls {
		converted[i] = C.struct_call{
			function: cFunctions[c.function], peer: C.int(c.peer), count: C.int(c.count), request: C.int(c.request),
			from: C.size_t(c.from), to: C.size_t(c.to),
		}
	}
	return converted
}

func functionNumbered(number C.enum_function) function {
	for f, n := range cFunctions {
		if n == number {
			return f
		}
	}
	return ""
}

// Run runs and times a batch without leaving C.
func (w *world) Run(batch transport.Batch) (time.Duration, error) {
	if w.failure != nil {
		return 0, w.failure
	}
	p, err := compile(batch, w.rank, w.ranks)
	if err != nil {
		return 0, err
	}
	b := C.struct_batch{calls: C.int(len(p.calls)), requests: C.int(p.requests), iterations: C.int64_t(batch.Iterations)}
	b.compute_ns = C.int64_t(batch.Compute)
	if batch.Fenced {
		b.fenced = 1
	}
	var each *C.int64_t
	if batch.Each != nil {
		each = (*C.int64_t)(unsafe.SliceData(batch.Each[:batch.Iterations]))
	}
	progress := (*C.uint64_t)(unsafe.Pointer(batch.Progress))
	if progress == nil {
		progress = new(C.uint64_t)
	}
	memory := (*C.char)(unsafe.Pointer(unsafe.SliceData(w.memory)))
	shares := (*C.int)(unsafe.SliceData(p.shares))
	if code := C.mpibench_run(&b, unsafe.SliceData(cCalls(p.calls)), memory, shares, each, progress); code != 0 {
		w.fail(functionNumbered(b.failed), int(b.failed_peer), errorText(code))
	}
	if batch.Compute > 0 {
		*batch.Computed += time.Duration(b.computed_ns)
	}
	return time.Duration(b.elapsed_ns), w.failure
}
