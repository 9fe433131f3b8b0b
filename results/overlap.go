package results

// StatisticWithComputing is how the OSU Micro-Benchmarks head a non-blocking collective: by its time with computing
// between its start and its wait. A run's figure is its time alone, and both are in an [Overlap].
const StatisticWithComputing Statistic = "with computing"

// Overlap is a non-blocking collective's time alone, and with about as long a computation between its start and
// its wait. Each is a mean over ranks.
type Overlap struct {
	AloneMicroseconds   float64 `json:"alone_us"`
	OverallMicroseconds float64 `json:"overall_us"`
	ComputeMicroseconds float64 `json:"compute_us"`
}

// Share returns the part of the collective's time that the computation hid, from 0 to 1.
func (o Overlap) Share() float64 {
	return min(max(1-(o.OverallMicroseconds-o.ComputeMicroseconds)/o.AloneMicroseconds, 0), 1)
}

// Overlap returns the median of each time over the launches, or false for a point that has none.
func (p *Point) Overlap() (Overlap, bool) {
	of := func(time func(*Overlap) float64) float64 {
		median, _ := p.median(func(s Sample) (float64, bool) {
			if s.Overlap == nil {
				return 0, false
			}
			return time(s.Overlap), true
		})
		return median
	}
	o := Overlap{
		AloneMicroseconds:   of(func(o *Overlap) float64 { return o.AloneMicroseconds }),
		OverallMicroseconds: of(func(o *Overlap) float64 { return o.OverallMicroseconds }),
		ComputeMicroseconds: of(func(o *Overlap) float64 { return o.ComputeMicroseconds }),
	}
	return o, o.AloneMicroseconds > 0
}
