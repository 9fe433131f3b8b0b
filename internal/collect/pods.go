package collect

import (
	"fmt"

	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/results"
)

// WarnOfPods adds what qualifies the figures of a result that has Pods. Threads is how many may spin in one pod.
func WarnOfPods(r *results.Result, threads int) {
	if r.Pods == nil {
		return
	}
	network := results.Finding{
		Severity: results.SeverityInfo, Code: "pod-network", Hosts: []string{},
		Message: "The ranks ran in pods, on the pod network.",
		Advice:  "--host-network measures the nodes' own, and --resource asks for an RDMA device.",
	}
	if r.Pods.HostNetwork {
		network.Code, network.Message = "host-network", "The ranks ran in pods, on the nodes' own network."
		network.Advice = ""
	}
	r.Warn(network)
	// A limit that the ranks use up leaves nothing for the agent, and the kernel then pauses the whole pod.
	if limit := r.Pods.CPULimit; limit > 0 && limit <= float64(threads) {
		r.Warn(results.Finding{
			Severity: results.SeverityWarn, Code: "cpu-limit", Hosts: []string{},
			Message: fmt.Sprintf("Each pod has a CPU limit of %g, which throttles %s. The figures include those pauses.",
				limit, units.Count(threads, "spinning rank")),
			Advice: fmt.Sprintf("Remove the limit or raise it to %d, in --pod-template or the namespace's LimitRange.",
				threads+1),
		})
	}
}
