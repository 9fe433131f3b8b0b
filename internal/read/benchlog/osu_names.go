package benchlog

import (
	"cmp"
	"strings"
)

// osuProbes names the programs whose figures have the definition of one of our probes.
var osuProbes = map[string]string{
	"osu_latency": "latency", "osu_bw": "bandwidth", "osu_bibw": "bibandwidth", "osu_mbw_mr": "message-rate",
	"osu_barrier": "barrier", "osu_bcast": "broadcast", "osu_reduce": "reduce", "osu_allreduce": "allreduce",
	"osu_allgather": "allgather", "osu_reduce_scatter": "reduce-scatter", "osu_alltoall": "alltoall",
	"osu_gather": "gather", "osu_scatter": "scatter", "osu_alltoallv": "alltoallv", "osu_multi_lat": "multi-latency",
	"osu_ibarrier": "ibarrier", "osu_ibcast": "ibroadcast", "osu_iallreduce": "iallreduce", "osu_ialltoall": "ialltoall",
}

// osuPrograms holds the titles that do not spell their program's name.
var osuPrograms = map[string]string{
	"bandwidth":                       "bw",
	"bi_directional_bandwidth":        "bibw",
	"bidirectional_bandwidth":         "bibw",
	"multiple_bandwidth_message_rate": "mbw_mr",
	"multi":                           "multi_lat",
	"multi_threaded":                  "latency_mt",
	"multi_process":                   "latency_mp",
	"broadcast":                       "bcast",
	"all_to_all":                      "alltoall",
	"all_to_allv":                     "alltoallv",
	"all_to_allw":                     "alltoallw",
	"put":                             "put_latency",
	"get":                             "get_latency",
	"put_bandwidth":                   "put_bw",
	"get_bandwidth":                   "get_bw",
	"put_bi_directional_bandwidth":    "put_bibw",
	"accumulate":                      "acc_latency",
	"get_accumulate":                  "get_acc_latency",
	"fetch_and_op":                    "fop_latency",
	"compare_and_swap":                "cas_latency",
}

const (
	osuUnnamed = "osu_unnamed"
	// osuWindow is the default of the bandwidth tests.
	osuWindow = 64
)

var (
	osuAccelerator = lazy(`-(?:CUDA|ROCM|OPENACC|SYCL|MANAGED)|[NRX]CCL`)
	osuFiller      = lazy(`^(?:one_sided_)?mpi|_(?:cuda|rocm|openacc|sycl|managed|personalized_exchange|test)`)
	osuTwoRanks    = lazy(`^osu_(?:put_|get_|acc_|get_acc_|fop_|cas_)?(?:latency|bw|bibw)(?:_m[tp])?$`)
	osuMPIProgram  = lazy(`^` + osuMPIPrograms + `$`)
	notWord        = lazy(`[^a-z0-9]+`)
)

// osuProgram turns a title such as "MPI Non-blocking Allreduce Latency Test" into osu_iallreduce.
func osuProgram(title string) string {
	name := osuFiller().ReplaceAllString(notWord().ReplaceAllString(strings.ToLower(title), "_"), "")
	name = strings.TrimSuffix(strings.TrimPrefix(name, "_"), "_latency")
	name, nonBlocking := strings.CutPrefix(name, "non_blocking_")
	name = cmp.Or(osuPrograms[name], name)
	if nonBlocking {
		name = "i" + name
	}
	return "osu_" + name
}

// osuCanPrint reports whether a command's program can have printed a test. The titles of OSU's rarer programs
// do not spell their names, so any of its programs can have printed one of those.
func osuCanPrint(program, test string) bool {
	known := osuMPIProgram().MatchString
	return program == test && test != "" || strings.HasPrefix(program, "osu_") && (!known(program) || !known(test))
}

// osuSynchronization returns what a one-sided test uses unless it is told otherwise.
func osuSynchronization(program string) string {
	if program == "osu_put_bibw" {
		return "MPI_Win_post/start/complete/wait"
	}
	return "MPI_Win_flush"
}
