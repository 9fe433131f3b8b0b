package compare

import (
	"strconv"

	"github.com/mpibench/mpibench/results"
)

// rdmaTuning notes how two launches' queue pairs were set up differently, where both recorded that.
func (l *changeList) rdmaTuning(a, b results.Launch) {
	type tuning = results.RDMATuning
	onOrOff := map[bool]string{true: "on", false: "off"}
	for _, f := range []struct {
		what string
		of   func(tuning) string
	}{
		{"RDMA queue pairs", func(t tuning) string { return strconv.Itoa(t.QueuePairs) }},
		{"RDMA inline size", func(t tuning) string { return strconv.Itoa(t.Inline) + " B" }},
		{"RDMA service level", func(t tuning) string { return strconv.Itoa(t.ServiceLevel) }},
		{"RDMA traffic class", func(t tuning) string { return strconv.Itoa(t.TrafficClass) }},
		{"RDMA flow label", func(t tuning) string { return strconv.Itoa(t.FlowLabel) }},
		{"PCIe relaxed ordering", func(t tuning) string { return onOrOff[t.RelaxedOrdering] }},
		{"rdma_cm", func(t tuning) string { return onOrOff[t.ConnectionManager] }},
	} {
		recorded := func(p results.Placement) string {
			if t := rdmaOf(p).Tuning; t != (tuning{}) {
				return f.of(t)
			}
			return ""
		}
		l.note("", f.what, distinct(a.Ranks, recorded), distinct(b.Ranks, recorded))
	}
}
