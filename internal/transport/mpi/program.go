package mpi

import (
	"fmt"
	"math"

	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/internal/schedule"
)

const (
	floatBytes = 4
	noPeer     = -1
	// waitBytes bounds the data that one MPI_Waitall covers, so that a long window on a slow link
	// still shows progress.
	waitBytes = 4 << 20
)

// function is the name of one of MPI's functions.
type function string

const (
	mpiSend          function = "MPI_Send"
	mpiRecv          function = "MPI_Recv"
	mpiIsend         function = "MPI_Isend"
	mpiIrecv         function = "MPI_Irecv"
	mpiWaitall       function = "MPI_Waitall"
	mpiBarrier       function = "MPI_Barrier"
	mpiBcast         function = "MPI_Bcast"
	mpiReduce        function = "MPI_Reduce"
	mpiAllreduce     function = "MPI_Allreduce"
	mpiAllgather     function = "MPI_Allgather"
	mpiReduceScatter function = "MPI_Reduce_scatter"
	mpiAlltoall      function = "MPI_Alltoall"
)

// functions gives the function for each operation. The binding for MS-MPI refuses those that it does not list.
var functions = map[schedule.Op]function{
	schedule.Send: mpiIsend, schedule.Receive: mpiIrecv,
	schedule.Barrier: mpiBarrier, schedule.Broadcast: mpiBcast, schedule.ReduceToRoot: mpiReduce,
	schedule.Allreduce: mpiAllreduce, schedule.Allgather: mpiAllgather,
	schedule.ReduceScatter: mpiReduceScatter, schedule.Alltoall: mpiAlltoall,
}

// call is one MPI call, with all that can be worked out beforehand.
type call struct {
	function function
	peer     int
	// count is in bytes, in floats for a reduction, and in requests for MPI_Waitall.
	count int
	// request is the index of the first request that the call makes or waits for.
	request int
	// from and to are offsets into the rank's memory.
	from, to int
}

// program is a schedule as MPI calls.
type program struct {
	calls []call
	// posted counts the last calls, which no Wait has finished yet. requests is the most that are ever posted.
	posted, requests int
	shares           []int32
}

func compile(steps []schedule.Step, ranks int) (*program, error) {
	p := &program{calls: make([]call, 0, len(steps))}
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
				units.Bytes(step.Length), function)
		}
		c := call{function: function, peer: noPeer, count: count, from: step.From, to: step.To}
		if step.Op == schedule.Send || step.Op == schedule.Receive {
			c.peer, c.request = step.Peer, p.posted
			p.posted++
		} else {
			p.wait()
		}
		if step.Op == schedule.ReduceScatter {
			p.shares = shares(count, ranks)
		}
		p.calls = append(p.calls, c)
	}
	p.wait()
	return p, nil
}

// wait finishes what was posted. A lone message becomes a blocking call, as in OSU's ping-pong.
func (p *program) wait() {
	posted := p.calls[len(p.calls)-p.posted:]
	p.posted, p.requests = 0, max(p.requests, p.posted)
	if len(posted) == 1 {
		if posted[0].function == mpiIsend {
			posted[0].function = mpiSend
		} else {
			posted[0].function = mpiRecv
		}
		return
	}
	first, bytes := 0, 0
	for i, c := range posted {
		bytes += c.count
		if bytes >= waitBytes || i == len(posted)-1 {
			wait := call{function: mpiWaitall, peer: noPeer, request: first, count: i + 1 - first}
			p.calls = append(p.calls, wait)
			first, bytes = i+1, 0
		}
	}
}

// shares divides a vector's elements among the ranks, as schedule.ReduceScatter says.
func shares(elements, ranks int) []int32 {
	counts := make([]int32, ranks)
	for r := range counts {
		counts[r] = int32((r+1)*elements/ranks - r*elements/ranks)
	}
	return counts
}
