package carrier

import (
	"slices"

	"github.com/mpibench/mpibench/results"
)

// streamingBytes is a size from which bandwidth is bound by the link, not by the cost of a message.
const streamingBytes = 64 << 10

// matchedFigures are those of MPI and of a native path for the same work on the same pair.
type matchedFigures struct {
	size        int
	mpi, native float64
}

func (s scope) match(probe string, path results.Path) (all []matchedFigures) {
	for _, m := range s.library {
		for _, n := range s.native[path] {
			sameWork := m.Probe == probe && n.Probe == probe && m.Size == n.Size && slices.Equal(pair(m), pair(n))
			if sameWork && n.Streams <= 1 && n.Wait != results.WaitBlock {
				mpi, _ := m.Figure() // a scope holds only points with figures
				native, _ := n.Figure()
				all = append(all, matchedFigures{m.Size, mpi.Value, native.Value})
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
	for _, t := range s.match("bandwidth", path) {
		if t.size >= streamingBytes {
			mpi, native = max(mpi, t.mpi), max(native, t.native)
		}
	}
	return mpi / native, native > 0
}

// latencyFactor is MPI's latency over a native path's, at the smallest size that both measured.
func (s scope) latencyFactor(path results.Path) (float64, bool) {
	all := s.match("latency", path)
	if all == nil {
		return 0, false
	}
	smallest := slices.MinFunc(all, func(a, b matchedFigures) int { return a.size - b.size })
	return smallest.mpi / smallest.native, true
}
