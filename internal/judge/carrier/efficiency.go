package carrier

import (
	"slices"

	"github.com/mpibench/mpibench/results"
)

// streamingBytes is a size from which bandwidth is bound by the link, not by the cost of a message.
const streamingBytes = 64 << 10

// twins are the figures of MPI and of a native path for the same work on the same pair.
type twins struct {
	size        int
	mpi, native float64
}

func (s scope) twins(probe string, path results.Path) (all []twins) {
	for _, m := range s.points[results.PathMPI] {
		for _, n := range s.points[path] {
			if m.Probe == probe && n.Probe == probe && m.Size == n.Size && n.Streams <= 1 && n.Wait != results.WaitBlock &&
				slices.Equal(pair(m), pair(n)) {
				mpi, _ := m.Figure() // a scope holds only points with figures
				native, _ := n.Figure()
				all = append(all, twins{m.Size, mpi.Value, native.Value})
			}
		}
	}
	return all
}

func pair(p *results.Point) []int {
	if p.Participants == nil {
		return []int{0, 1}
	}
	return p.Participants
}

// bandwidthShare is MPI's peak bandwidth over a native path's, at the large sizes that both measured.
func (s scope) bandwidthShare(path results.Path) (float64, bool) {
	var mpi, native float64
	for _, t := range s.twins("bandwidth", path) {
		if t.size >= streamingBytes {
			mpi, native = max(mpi, t.mpi), max(native, t.native)
		}
	}
	return mpi / native, native > 0
}

// latencyFactor is MPI's latency over a native path's, at the smallest size that both measured.
func (s scope) latencyFactor(path results.Path) (float64, bool) {
	all := s.twins("latency", path)
	if all == nil {
		return 0, false
	}
	smallest := slices.MinFunc(all, func(a, b twins) int { return a.size - b.size })
	return smallest.mpi / smallest.native, true
}
