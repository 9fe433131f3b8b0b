package mpi

import (
	"fmt"
	"math"
	"slices"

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

// function is the name of one of MPI's functions.
type function string

const (
	mpiSend          function = "MPI_Send"
	mpiRecv          function = "MPI_Recv"
	mpiIsend         function = "MPI_Isend"
	mpiIrecv         function = "MPI_Irecv"
	mpiWait          function = "MPI_Wait"
	mpiWaitall       function = "MPI_Waitall"
	mpiBarrier       function = "MPI_Barrier"
	mpiBcast         function = "MPI_Bcast"
	mpiReduce        function = "MPI_Reduce"
	mpiAllreduce     function = "MPI_Allreduce"
	mpiAllgather     function = "MPI_Allgather"
	mpiReduceScatter function = "MPI_Reduce_scatter"
	mpiAlltoall      function = "MPI_Alltoall"
	mpiGather        function = "MPI_Gather"
	mpiScatter       function = "MPI_Scatter"
	mpiAlltoallv     function = "MPI_Alltoallv"
	mpiIbarrier      function = "MPI_Ibarrier"
	mpiIbcast        function = "MPI_Ibcast"
	mpiIallreduce    function = "MPI_Iallreduce"
	mpiIalltoall     function = "MPI_Ialltoall"
	mpiPut           function = "MPI_Put"
	mpiGet           function = "MPI_Get"
	mpiFlush         function = "MPI_Win_flush"

	// compute stands between the calls that start a collective and wait for it, and is none of MPI's.
	compute function = "computing"
)

// functions gives the function for each operation. The binding for MS-MPI refuses those that it does not list.
var functions = map[schedule.Op]function{
	schedule.Send: mpiIsend, schedule.Receive: mpiIrecv,
	schedule.Barrier: mpiBarrier, schedule.Broadcast: mpiBcast, schedule.ReduceToRoot: mpiReduce,
	schedule.Allreduce: mpiAllreduce, schedule.Allgather: mpiAllgather,
	schedule.ReduceScatter: mpiReduceScatter, schedule.Alltoall: mpiAlltoall,
	schedule.Gather: mpiGather, schedule.Scatter: mpiScatter, schedule.Alltoallv: mpiAlltoallv,
	schedule.StartBarrier: mpiIbarrier, schedule.StartBroadcast: mpiIbcast, schedule.StartAllreduce: mpiIallreduce,
	schedule.StartAlltoall: mpiIalltoall, schedule.Write: mpiPut, schedule.Read: mpiGet, schedule.Compute: compute,
}

// call is one MPI call, with all that can be worked out beforehand.
type call struct {
	function function
	peer     int
	// count is in bytes, in floats for a reduction, in ranks for MPI_Alltoallv, and in requests for MPI_Waitall.
	count int
	// request is the index of the first request that the call makes or waits for.
	request int
	// from and to are offsets into the rank's memory.
	from, to int
}

// program is a schedule as MPI calls.
type program struct {
	calls []call
	// posted indexes the calls that no Wait has finished yet. requests is the most that are ever posted.
	posted   []int
	requests int
	// unflushed lists the peers of the puts and gets that no Wait has finished yet.
	unflushed []int
	shares    []int32
}

func compile(batch transport.Batch, rank, ranks int) (*program, error) {
	p := &program{calls: make([]call, 0, len(batch.Steps))}
	for _, step := range batch.Steps {
		var err error
		switch {
		case step.Op == schedule.Wait:
			p.wait()
		case step.Op != schedule.Compute || batch.Compute > 0:
			err = p.add(step, rank, ranks)
		}
		if err != nil {
			return nil, err
		}
	}
	p.wait()
	return p, nil
}

func (p *program) add(step schedule.Step, rank, ranks int) error {
	function, known := functions[step.Op]
	if !known {
		return fmt.Errorf("the mpi path has no call for operation %d", step.Op)
	}
	c := call{function: function, peer: noPeer, count: step.Length, from: step.From, to: step.To}
	largest := c.count
	switch function {
	case mpiReduce, mpiAllreduce, mpiIallreduce, mpiReduceScatter:
		c.count /= floatBytes
		largest = c.count
	case mpiAlltoallv:
		c.count, largest = ranks, ranks*step.Length
	case mpiIsend, mpiIrecv, mpiPut, mpiGet:
		c.peer = step.Peer
	}
	if largest > math.MaxInt32 {
		return fmt.Errorf("%s is more than %s can count; use smaller --sizes", units.Bytes(step.Length), function)
	}
	switch function {
	case mpiIsend, mpiIrecv, mpiIbarrier, mpiIbcast, mpiIallreduce, mpiIalltoall:
		c.request, p.posted = len(p.posted), append(p.posted, len(p.calls))
	case mpiPut, mpiGet:
		if !slices.Contains(p.unflushed, c.peer) {
			p.unflushed = append(p.unflushed, c.peer)
		}
	case compute:
	default:
		p.wait()
	}
	switch function {
	case mpiReduceScatter:
		p.shares = shares(c.count, ranks)
	case mpiAlltoallv:
		p.shares = unevenBlocks(step.Length, rank, ranks)
	}
	p.calls = append(p.calls, c)
	return nil
}

// blockingForms are the calls that a lone message becomes, as in OSU's ping-pong.
var blockingForms = map[function]function{mpiIsend: mpiSend, mpiIrecv: mpiRecv}

// wait finishes what was posted.
func (p *program) wait() {
	for _, peer := range p.unflushed {
		p.calls = append(p.calls, call{function: mpiFlush, peer: peer})
	}
	posted := p.posted
	p.posted, p.unflushed, p.requests = nil, nil, max(p.requests, len(posted))
	if len(posted) == 1 {
		lone := &p.calls[posted[0]]
		if blocking, has := blockingForms[lone.function]; has {
			lone.function = blocking
		} else {
			p.calls = append(p.calls, call{function: mpiWait, peer: noPeer})
		}
		return
	}
	first, bytes := 0, 0
	for i, index := range posted {
		bytes += p.calls[index].count
		if bytes >= waitBytes || i == len(posted)-1 {
			wait := call{function: mpiWaitall, peer: noPeer, request: first, count: i + 1 - first}
			p.calls = append(p.calls, wait)
			first, bytes = i+1, 0
		}
	}
}

// unevenBlocks returns the counts and the displacements that a rank sends, and then those that it receives.
func unevenBlocks(size, rank, ranks int) []int32 {
	all := make([]int32, 4*ranks)
	var sent, received int32
	for peer := range ranks {
		out, in := schedule.UnevenBlock(size, rank, peer, ranks), schedule.UnevenBlock(size, peer, rank, ranks)
		all[peer], all[ranks+peer] = int32(out), sent
		all[2*ranks+peer], all[3*ranks+peer] = int32(in), received
		sent, received = sent+int32(out), received+int32(in)
	}
	return all
}

// shares divides a vector's elements among the ranks, as schedule.ReduceScatter says.
func shares(elements, ranks int) []int32 {
	counts := make([]int32, ranks)
	for r := range counts {
		counts[r] = int32((r+1)*elements/ranks - r*elements/ranks)
	}
	return counts
}
