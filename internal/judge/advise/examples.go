package advise

import (
	"slices"

	"github.com/mpibench/mpibench/internal/read/workload"
	"github.com/mpibench/mpibench/results"
)

// Examples is what RDMA would be worth to each example workload.
type Examples struct {
	// RDMA is the hardware that the result measured, or else a reference.
	RDMA     *Network
	Examples []Example
}

// Example is one workload. Its Advice is nil if the result lacks its message sizes.
type Example struct {
	*workload.Workload
	Advice *Advice
}

// ForExamples takes a result's TCP between hosts as the standard network. It returns nil if the result has none,
// and an error if no example can be answered.
func ForExamples(r *results.Result) (*Examples, error) {
	standard, ok := Genuine(r, Standard)
	if !ok {
		return nil, nil
	}
	var err error
	rdma, measured := Genuine(r, RDMA)
	if !measured {
		rdma, err = FromReference(DefaultReference(RDMA))
	}
	if err != nil {
		return nil, err
	}
	all := &Examples{RDMA: rdma}
	var unanswered error
	for _, name := range workload.Examples() {
		w, err := workload.Example(name)
		if err != nil {
			return nil, err
		}
		advice, err := Question{Workloads: []*workload.Workload{w}, Standard: standard, RDMA: rdma}.Answer()
		if err != nil {
			advice, unanswered = nil, err
		}
		all.Examples = append(all.Examples, Example{w, advice})
	}
	if !slices.ContainsFunc(all.Examples, func(e Example) bool { return e.Advice != nil }) {
		return nil, unanswered
	}
	return all, nil
}
