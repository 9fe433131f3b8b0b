package compare

import (
	"fmt"

	"github.com/mpibench/mpibench/results"
)

// pods notes how the ranks' pods differ. A pod's interface and its node's may have the same name and rate.
func (l *changeList) pods(before, after *results.Result) {
	l.note("", "the ranks ran", whereRanksRan(before), whereRanksRan(after))
	if before.Pods != nil && after.Pods != nil {
		l.note("", "image", before.Pods.Image, after.Pods.Image)
		l.note("", "CPU limit", cpuLimit(before.Pods), cpuLimit(after.Pods))
	}
}

func whereRanksRan(r *results.Result) string {
	switch {
	case r.Kind == results.KindImport:
		return ""
	case r.Pods == nil:
		return "on the hosts"
	case r.Pods.HostNetwork:
		return "in pods, on the nodes' network"
	}
	return "in pods, on the pod network"
}

func cpuLimit(pods *results.Pods) string {
	if pods.CPULimit == 0 {
		return "none"
	}
	return fmt.Sprint(pods.CPULimit)
}
