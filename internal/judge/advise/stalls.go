package advise

import (
	"math"
	"slices"
)

// A point that is this much slower than the rest of its curve allows has stalled, as when a benchmark's
// burst overruns a queue. Applications were not seen to stall where benchmarks did.
const stallFactor = 1.5

// peakRate is the highest rate of any large message, in bytes a second, or zero if there is none.
func (c curve) peakRate() (peak float64) {
	for _, k := range c {
		if k.bytes >= bandwidthSize {
			peak = max(peak, k.bytes/k.seconds[expected])
		}
	}
	return peak
}

// withoutStalls returns the curve with its stalled points mended, and their sizes. A message takes no longer than a
// larger one. A large message also keeps the best rate of the smaller ones, up to linkRate, since on a link that is
// rate-limited those may have passed on credit. The worst case keeps what was measured.
func (c curve) withoutStalls(linkRate float64) (mended curve, stalled []float64) {
	mended = slices.Clone(c)
	limits := make([]float64, len(c))
	larger := math.Inf(1)
	for i, k := range slices.Backward(c) {
		limits[i] = larger
		larger = min(larger, k.seconds[expected])
	}
	var peak float64
	for i, k := range c {
		if k.bytes >= bandwidthSize && min(peak, linkRate) > 0 {
			limits[i] = min(limits[i], k.bytes/min(peak, linkRate))
		}
		peak = max(peak, k.bytes/k.seconds[expected])
		if k.seconds[expected] > stallFactor*limits[i] {
			mended[i].seconds = span{min(k.seconds[best], limits[i]), limits[i], k.seconds[worst]}
			stalled = append(stalled, k.bytes)
		}
	}
	return mended, stalled
}

// mendStalls mends the network's curves between two ranks, and says so.
func (n *Network) mendStalls() {
	linkRate := n.streaming.peakRate()
	curves := []*curve{&n.pingPong, &n.streaming}
	for i, c := range n.collectives {
		if c.ranks == 2 {
			curves = append(curves, &n.collectives[i].curve)
		}
	}
	var sizes []float64
	for _, c := range curves {
		mended, stalled := c.withoutStalls(linkRate)
		*c, sizes = mended, append(sizes, stalled...)
	}
	if len(sizes) > 0 {
		n.caveats.ofStalls(n, slices.Min(sizes), slices.Max(sizes))
	}
}
