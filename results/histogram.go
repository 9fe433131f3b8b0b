package results

import (
	"cmp"
	"math/bits"
	"slices"
	"time"
)

// Histogram counts durations in buckets that are under 1% wide, in rising order.
// All histograms share their bucket bounds, so they merge exactly.
type Histogram []Bucket

// Bucket counts the durations that round to its time.
type Bucket struct {
	Time  time.Duration `json:"time_ns"`
	Count int64         `json:"count"`
}

// NewHistogram counts the durations.
func NewHistogram(durations []time.Duration) Histogram {
	const significantBits = 8
	h := make(Histogram, len(durations))
	for i, d := range durations {
		dropped := max(bits.Len64(uint64(d))-significantBits, 0)
		h[i] = Bucket{Time: d>>dropped<<dropped + 1<<dropped/2, Count: 1}
	}
	return h.merge(nil)
}

// merge returns the sum of two histograms.
func (h Histogram) merge(other Histogram) Histogram {
	all := slices.Concat(h, other)
	slices.SortFunc(all, func(a, b Bucket) int { return cmp.Compare(a.Time, b.Time) })
	var merged Histogram
	for _, b := range all {
		if last := len(merged) - 1; last >= 0 && merged[last].Time == b.Time {
			merged[last].Count += b.Count
		} else {
			merged = append(merged, b)
		}
	}
	return merged
}

// Quantile returns the duration that a share q of the counts do not exceed.
// It is false where there are too few counts for one to lie beyond q.
func (h Histogram) Quantile(q float64) (time.Duration, bool) {
	const rounding = 1e-9
	var total, seen float64
	for _, b := range h {
		total += float64(b.Count)
	}
	if total*(1-q) < 1-rounding {
		return 0, false
	}
	for _, b := range h {
		if seen += float64(b.Count); seen >= q*total-rounding {
			return b.Time, true
		}
	}
	return 0, false
}
