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
}

var (
	osuAccelerator = lazy(`-(?:CUDA|ROCM|OPENACC|SYCL)|[NRX]CCL`)
	osuFiller      = lazy(`^mpi(?:_cuda|_rocm|_openacc|_sycl)?_|_personalized_exchange|_test`)
	osuTwoRanks    = lazy(`^osu_(?:put_|get_)?(?:latency|bw|bibw)(?:_m[tp])?$`)
	notWord        = lazy(`[^a-z0-9]+`)
)

// osuProgram turns a title such as "MPI Non-blocking Allreduce Latency Test" into osu_iallreduce.
func osuProgram(title string) string {
	name := osuFiller().ReplaceAllString(notWord().ReplaceAllString(strings.ToLower(title), "_"), "")
	name, nonBlocking := strings.CutPrefix(strings.TrimSuffix(name, "_latency"), "non_blocking_")
	name = cmp.Or(osuPrograms[name], name)
	if nonBlocking {
		name = "i" + name
	}
	return "osu_" + name
}
