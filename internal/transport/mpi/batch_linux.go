//go:build cgo

package mpi

// #include "library.h"
import "C"

import (
	"fmt"
	"math"
	"time"
	"unsafe"

	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/internal/schedule"
	"github.com/mpibench/mpibench/internal/transport"
)

const (
	floatBytes = 4
	noPeer     = -1
	// waitBytes bounds the data that one MPI_Waitall covers, so that a long window on a slow link
	// still shows progress.
	waitBytes = 4 << 20
)

var functionNames = map[C.enum_function]string{
	C.call_send: "MPI_Send", C.call_recv: "MPI_Recv", C.call_isend: "MPI_Isend", C.call_irecv: "MPI_Irecv",
	C.call_waitall: "MPI_Waitall", C.call_barrier: "MPI_Barrier", C.call_bcast: "MPI_Bcast", C.call_reduce: "MPI_Reduce",
	C.call_allreduce: "MPI_Allreduce", C.call_allgather: "MPI_Allgather", C.call_reduce_scatter: "MPI_Reduce_scatter",
	C.call_alltoall: "MPI_Alltoall",
}

var functions = map[schedule.Op]C.enum_function{
	schedule.Send: C.call_isend, schedule.Receive: C.call_irecv,
	schedule.Barrier: C.call_barrier, schedule.Broadcast: C.call_bcast, schedule.ReduceToRoot: C.call_reduce,
	schedule.Allreduce: C.call_allreduce, schedule.Allgather: C.call_allgather,
	schedule.ReduceScatter: C.call_reduce_scatter, schedule.Alltoall: C.call_alltoall,
}

// Run runs and times a batch without leaving C.
func (w *world) Run(batch transport.Batch) (time.Duration, error) {
	if w.failure != nil {
		return 0, w.failure
	}
	p, err := compile(batch.Steps, w.ranks)
	if err != nil {
		return 0, err
	}
	b := C.struct_batch{calls: C.int(len(p.calls)), requests: C.int(p.requests), iterations: C.int64_t(batch.Iterations)}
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
	code := C.mpibench_run(&b, unsafe.SliceData(p.calls), memory, unsafe.SliceData(p.shares), each, progress)
	if code != 0 {
		w.failure = fmt.Errorf("%s failed: %s; %s", functionNames[b.failed], errorText(code), errorAdvice)
		if b.failed_peer != noPeer {
			w.failure = &transport.PeerError{Peer: int(b.failed_peer), Err: w.failure}
		}
	}
	return time.Duration(b.elapsed_ns), w.failure
}

// program is a schedule as MPI calls.
type program struct {
	calls []C.struct_call
	// posted counts the last calls, which no Wait has finished yet. requests is the most that are ever posted.
	posted, requests int
	shares           []C.int
}

func compile(steps []schedule.Step, ranks int) (*program, error) {
	p := &program{calls: make([]C.struct_call, 0, len(steps))}
	for _, step := range steps {
		if step.Op == schedule.Wait {
			p.wait()
			continue
		}
		function, known := functions[step.Op]
		if !known {
			return nil, fmt.Errorf("the mpi path has no call for operation %d; it runs only two-sided probes", step.Op)
		}
		count := step.Length
		if step.Op == schedule.ReduceToRoot || step.Op == schedule.Allreduce || step.Op == schedule.ReduceScatter {
			count /= floatBytes
		}
		if count > math.MaxInt32 {
			return nil, fmt.Errorf("%s is more than %s can count; use smaller --sizes",
				units.Bytes(step.Length), functionNames[function])
		}
		call := C.struct_call{function: function, peer: noPeer, count: C.int(count)}
		call.from, call.to = C.size_t(step.From), C.size_t(step.To)
		if step.Op == schedule.Send || step.Op == schedule.Receive {
			call.peer, call.request = C.int(step.Peer), C.int(p.posted)
			p.posted++
		} else {
			p.wait()
		}
		if step.Op == schedule.ReduceScatter {
			p.shares = shares(count, ranks)
		}
		p.calls = append(p.calls, call)
	}
	p.wait()
	return p, nil
}

// wait finishes what was posted. A lone message becomes a blocking call, as in OSU's ping-pong.
func (p *program) wait() {
	posted := p.calls[len(p.calls)-p.posted:]
	p.posted, p.requests = 0, max(p.requests, p.posted)
	if len(posted) == 1 {
		if posted[0].function == C.call_isend {
			posted[0].function = C.call_send
		} else {
			posted[0].function = C.call_recv
		}
		return
	}
	first, bytes := 0, 0
	for i, call := range posted {
		bytes += int(call.count)
		if bytes >= waitBytes || i == len(posted)-1 {
			wait := C.struct_call{function: C.call_waitall, peer: noPeer, request: C.int(first), count: C.int(i + 1 - first)}
			p.calls = append(p.calls, wait)
			first, bytes = i+1, 0
		}
	}
}

// shares divides a vector's elements among the ranks, as schedule.ReduceScatter says.
func shares(elements, ranks int) []C.int {
	counts := make([]C.int, ranks)
	for r := range counts {
		counts[r] = C.int((r+1)*elements/ranks - r*elements/ranks)
	}
	return counts
}
