package compare

import (
	"cmp"
	"math"
	"slices"

	"github.com/mpibench/mpibench/internal/base/stats"
	"github.com/mpibench/mpibench/results"
)

// aspect is what a trial compares of a curve.
type aspect int

const (
	// figures are those of a typical iteration where both sides recorded it, and otherwise the launches' means.
	figures aspect = iota
	// tails are the 99th percentiles.
	tails
	// stalls are the mean times over the typical ones, which is all that the typical figures leave out.
	stalls
)

const (
	tailQuantile = 0.99
	// mostPreempted is the share of a sample's slices that may have been preempted. The rest give its figure.
	mostPreempted = 0.75
)

// sample is one launch's figure at one size.
type sample struct {
	// turn is the launch's place among those of its curve.
	turn int
	// log is the logarithm of what is compared, and value the launch's own figure.
	log, value float64
	// cacheLine is the time of one between the CPUs of a curve within one host, or 0.
	cacheLine float64
	pair      hostPair
	protocol  string
	// preempted is the sample's PreemptedShare, and moved its CPUsMoved.
	preempted float64
	moved     bool
}

// source is one side's curve, with what its launches say of its samples.
type source struct {
	points map[int]results.Point // by size
	// launches holds, by ID, the fields of a sample that its launch decides.
	launches map[int]sample
}

// newSource indexes a curve. Its hosts take the names that rename gives.
func newSource(curve results.Curve, r *results.Result, rename map[string]string) source {
	s := source{points: map[int]results.Point{}, launches: map[int]sample{}}
	var ids []int
	for _, p := range slices.Backward(curve.Points) { // of two points with one size, the first counts
		s.points[p.Size] = p
		for _, each := range p.Samples {
			ids = append(ids, each.Launch)
		}
	}
	slices.Sort(ids)
	for turn, id := range slices.Compact(ids) {
		s.launches[id] = sample{turn: turn}
	}
	// Paths take turns, so a launch that recorded no cache line takes that of the latest launch that did.
	latest := 0.0
	for _, launch := range r.Launches {
		latest = cmp.Or(launch.CacheLineNanoseconds, latest)
		known, used := s.launches[launch.ID]
		if !used {
			continue
		}
		if curve.Hosts <= 1 {
			known.cacheLine = latest
		} else if curve.Ranks == 2 {
			known.pair = pairOf(launch, rename)
		}
		s.launches[launch.ID] = known
	}
	return s
}

// hasTypical reports whether every sample of a point recorded its typical iteration.
func hasTypical(p results.Point) bool {
	return !slices.ContainsFunc(p.Samples, func(s results.Sample) bool { return s.TypicalRatio <= 0 })
}

// samples returns one aspect of each launch that has it. Unless typical is set, nothing is known of disturbances.
func (s source) samples(p results.Point, of aspect, typical bool) []sample {
	const smallest, largest = 1e-12, 1e18
	var all []sample
	for _, saved := range p.Samples {
		next := s.launches[saved.Launch]
		value, compared := of.values(p, saved, typical)
		if !(min(value, compared) > smallest && max(value, compared) < largest) {
			continue
		}
		next.value, next.log, next.protocol = value, math.Log(compared), saved.Protocol
		if p.Hosts <= 1 {
			next.cacheLine = cmp.Or(saved.CacheLineNanoseconds, next.cacheLine)
		}
		if typical {
			next.preempted, next.moved = saved.PreemptedShare, saved.CPUsMoved
		}
		all = append(all, next)
	}
	return all
}

// values returns a launch's own figure and the one to compare, or zeros if it lacks them.
func (a aspect) values(p results.Point, s results.Sample, typical bool) (value, compared float64) {
	switch a {
	case tails:
		p.Samples = []results.Sample{s}
		value, _ = p.TailMicroseconds(tailQuantile)
		return value, value
	case stalls:
		if !typical {
			return 0, 0
		}
		return 1 / s.TypicalRatio, 1 / s.TypicalRatio
	}
	value, _ = p.Value(s)
	switch {
	case !typical:
		return value, value
	case p.Unit.HigherIsBetter():
		return value, value / s.TypicalRatio
	}
	return value, value * s.TypicalRatio
}

// hasRoughTail reports whether the median launch has under ten round trips beyond its 99th percentile.
// One interrupt more or less then moves that severalfold.
func hasRoughTail(p results.Point) bool {
	const enough = 1000
	trips := make([]int64, len(p.Samples))
	for i, s := range p.Samples {
		for _, bucket := range s.Tail {
			trips[i] += bucket.Count
		}
	}
	return stats.Quantile(trips, 0.5) < enough
}

// medianOf returns the median of the samples' own figures, and of those that are compared.
func medianOf(samples []sample) (value, compared float64) {
	values := make([]float64, len(samples))
	for i, s := range samples {
		values[i] = s.value
	}
	return stats.Median(values), stats.Median(comparedValues(samples))
}

func comparedValues(samples []sample) []float64 {
	values := make([]float64, len(samples))
	for i, s := range samples {
		values[i] = math.Exp(s.log)
	}
	return values
}

// rounding returns the error in a point's printed figures, as a share of them.
func rounding(p results.Point, samples []sample) float64 {
	step := printedStep(p)
	if step == 0 {
		return 0
	}
	median, _ := medianOf(samples)
	return step / 2 / median
}

// printedStep returns the last digit that another tool printed, or 0.
// Launches that all read 0.19 us have no spread, yet 0.20 us may be the same speed.
func printedStep(p results.Point) float64 {
	steps := []float64{0.01}
	if p.Origin.Tool == "perftest" && p.Unit == results.MBPerSecond {
		steps = []float64{1.25, 0.01048576} // hundredths of Gbit/s and of MiB/s
	}
	for _, step := range steps {
		if !slices.ContainsFunc(p.Samples, func(s results.Sample) bool {
			return s.Reported == 0 || math.Abs(math.Remainder(s.Reported, step)) > step*1e-4
		}) {
			return step
		}
	}
	return 0
}

func launchesOf(curve results.Curve, r *results.Result) []results.Launch {
	used := map[int]bool{}
	for _, p := range curve.Points {
		for _, s := range p.Samples {
			used[s.Launch] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(r.Launches), func(l results.Launch) bool { return !used[l.ID] })
}
