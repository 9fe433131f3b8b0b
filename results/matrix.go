package results

import "iter"

// Matrix holds the pairs of another tool's all-pairs file, in a tenth of the memory that Pairs would take.
// It is saved as pairs, so a result that was read never has one.
type Matrix struct {
	Hosts []string
	Path  Path
	Cells []Cell
}

// Cell is one pair of a Matrix. From and To are indexes into its hosts.
type Cell struct {
	From, To                             int32
	LatencyMicroseconds, BandwidthMBPerS float64
}

// HasPairs reports whether any pair was measured.
func (r *Result) HasPairs() bool { return len(r.Pairs) > 0 || r.Matrix != nil }

// AllPairs yields Pairs, and then those of the Matrix, each in a round of its own.
func (r *Result) AllPairs() iter.Seq[Pair] {
	return func(yield func(Pair) bool) {
		for _, pair := range r.Pairs {
			if !yield(pair) {
				return
			}
		}
		if r.Matrix == nil {
			return
		}
		for i, c := range r.Matrix.Cells {
			pair := Pair{
				From: r.Matrix.Hosts[c.From], To: r.Matrix.Hosts[c.To], Path: r.Matrix.Path, Round: len(r.Pairs) + i,
				LatencyMicroseconds: c.LatencyMicroseconds, BandwidthMBPerS: c.BandwidthMBPerS,
			}
			if !yield(pair) {
				return
			}
		}
	}
}
