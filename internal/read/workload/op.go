package workload

import "strings"

// Op is a kind of traffic. Where a probe times it, the two have the same name.
type Op string

// The kinds of traffic.
const (
	Send          Op = "send"
	Barrier       Op = "barrier"
	Broadcast     Op = "broadcast"
	Reduce        Op = "reduce"
	Allreduce     Op = "allreduce"
	Allgather     Op = "allgather"
	ReduceScatter Op = "reduce-scatter"
	Alltoall      Op = "alltoall"
	Gather        Op = "gather"
	Scatter       Op = "scatter"
	Scan          Op = "scan"
)

// ops holds the blocking form of each MPI function that sends data.
var ops = map[string]Op{
	"send": Send, "ssend": Send, "rsend": Send, "bsend": Send, "sendrecv": Send, "sendrecv_replace": Send,
	"put": Send, "get": Send, "accumulate": Send, "get_accumulate": Send, "fetch_and_op": Send, "compare_and_swap": Send,
	"rput": Send, "rget": Send, "raccumulate": Send, "rget_accumulate": Send, "alltoallv": Send, "alltoallw": Send,
	"barrier": Barrier, "bcast": Broadcast, "reduce": Reduce, "allreduce": Allreduce, "scan": Scan, "exscan": Scan,
	"allgather": Allgather, "allgatherv": Allgather, "alltoall": Alltoall,
	"reduce_scatter": ReduceScatter, "reduce_scatter_block": ReduceScatter,
	"gather": Gather, "gatherv": Gather, "scatter": Scatter, "scatterv": Scatter,
	"neighbor_allgather": Send, "neighbor_allgatherv": Send,
	"neighbor_alltoall": Send, "neighbor_alltoallv": Send, "neighbor_alltoallw": Send,
}

// bareName turns MPI_Send, Send and MPI_Send_c into send.
func bareName(call string) string {
	return strings.TrimSuffix(strings.TrimPrefix(strings.ToLower(call), "mpi_"), "_c")
}

// opOf returns the traffic of an MPI function, or false for one that sends nothing.
func opOf(call string) (Op, bool) {
	op, ok := ops[strings.TrimPrefix(strings.TrimSuffix(bareName(call), "_init"), "i")]
	return op, ok
}

// sizedByReports tells whether the size that mpiP and IPM give for a function is usable. Both give a
// count times a type's size, which says little about a function that takes a list of counts.
func sizedByReports(call string) bool {
	name := bareName(call)
	for _, uneven := range []string{"alltoallv", "alltoallw", "scatterv", "reduce_scatter", "neighbor", "_init"} {
		if strings.Contains(name, uneven) {
			return false
		}
	}
	return true
}
