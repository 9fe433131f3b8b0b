package compare

import (
	"slices"
	"time"

	"github.com/mpibench/mpibench/results"
)

// Verdict is the answer for a point, a range or a whole comparison.
type Verdict string

// The verdicts. NoChange means that a change beyond the limit was ruled out.
const (
	Regression   Verdict = "regression"
	Improvement  Verdict = "improvement"
	NoChange     Verdict = "no-change"
	Inconclusive Verdict = "inconclusive"
)

func (v Verdict) isChange() bool { return v == Regression || v == Improvement }

const formatVersion = 1

// TimesTypical is the unit of stalls: the mean time of an iteration over the typical time.
const TimesTypical results.Unit = "x typical"

// Comparison is all that is known about how two results differ. Its JSON is a promise to scripts.
type Comparison struct {
	FormatVersion int     `json:"format_version"`
	Kind          string  `json:"kind"`
	Verdict       Verdict `json:"verdict"`
	// SlowdownRuledOut is set where no figure can have become worse by more than its limit, and none is lacking.
	SlowdownRuledOut bool `json:"slowdown_ruled_out"`
	// SlowdownBound is the largest slowdown, in percent, that lies within the interval of any figure that has one.
	// TailSlowdownBound is the same for tails and stalls.
	SlowdownBound     *float64 `json:"slowdown_bound_percent,omitempty"`
	TailSlowdownBound *float64 `json:"tail_slowdown_bound_percent,omitempty"`
	// RepeatsNeeded is how many launches a side would probably settle what is inconclusive.
	RepeatsNeeded int `json:"repeats_needed,omitempty"`
	// SettlingThreshold is a threshold at which the same data would leave nothing inconclusive.
	SettlingThreshold float64 `json:"settling_threshold_percent,omitempty"`
	// SingleLaunch is set where some figure was judged by the tolerance, for want of repeats.
	SingleLaunch bool `json:"single_launch"`
	// Interleaved is set where the two sides' launches took turns, and were compared in pairs.
	Interleaved bool `json:"interleaved,omitempty"`
	Limits
	Old Side `json:"old"`
	New Side `json:"new"`

	VanishedPaths []results.Path    `json:"vanished_paths"`
	Curves        []Curve           `json:"curves"`
	Stalls        []Curve           `json:"stalls,omitempty"`
	HostsCompared int               `json:"hosts_compared,omitempty"`
	Hosts         []HostChange      `json:"hosts,omitempty"`
	Missing       []Missing         `json:"missing"`
	Changes       []Change          `json:"changes"`
	Warnings      []results.Finding `json:"warnings"`

	open map[pointKey]bool
	// newPlan is that of the new side, if it is a run.
	newPlan *results.Plan
	// onlyLacking is set where a slowdown would be ruled out but for points that the new side lacks.
	onlyLacking bool
	// explained is set where a warning names a cause of inconclusive points.
	explained bool
}

// AllCurves returns the curves, and then their stalls.
func (c *Comparison) AllCurves() []Curve { return slices.Concat(c.Curves, c.Stalls) }

// Side identifies one of the two results.
type Side struct {
	Name     string       `json:"name"`
	Kind     results.Kind `json:"kind"`
	Started  time.Time    `json:"started_utc,omitzero"`
	Complete bool         `json:"complete"`
	// Hosts is a compact list. Versions are those of the tools, the kernels and the MPI libraries.
	Hosts    string   `json:"hosts,omitempty"`
	Versions []string `json:"versions,omitempty"`
	// Results counts those of a history, which began at Since. Started is then that of the newest.
	Results int       `json:"results,omitempty"`
	Since   time.Time `json:"since_utc,omitzero"`
}

// Curve is one series that both results have.
type Curve struct {
	// Name is for people, such as "TCP bandwidth".
	Name string `json:"name"`
	results.Series
	Tail             bool    `json:"tail"`
	SoftwareRDMA     bool    `json:"software_rdma,omitempty"`
	Verdict          Verdict `json:"verdict"`
	SlowdownRuledOut bool    `json:"slowdown_ruled_out"`
	Ranges           []Range `json:"ranges"`
	Points           []Point `json:"points"`
}

// HigherIsBetter reports whether the curve is of a rate.
func (c Curve) HigherIsBetter() bool { return c.Unit != TimesTypical && c.Unit.HigherIsBetter() }

// Estimate is new against old in percent, so that -18 is 18% lower, with a 95% interval where there is one.
type Estimate struct {
	Change float64  `json:"change_percent"`
	Low    *float64 `json:"low_percent"`
	High   *float64 `json:"high_percent"`
}

// Point is one size of a curve. Old and New are the median launches, in the curve's unit.
type Point struct {
	Size        int     `json:"size_bytes"`
	Verdict     Verdict `json:"verdict"`
	Old         float64 `json:"old_value"`
	New         float64 `json:"new_value"`
	OldLaunches int     `json:"old_launches"`
	NewLaunches int     `json:"new_launches"`
	Estimate
	// Limit is the threshold or the tolerance that the point was judged by.
	Limit float64 `json:"limit_percent"`
	// OldTypical and NewTypical are set where the change is between typical iterations. They are medians too.
	OldTypical float64 `json:"old_typical_value,omitempty"`
	NewTypical float64 `json:"new_typical_value,omitempty"`
	// Unlike is set where too few samples were taken under like conditions. There is then no interval.
	Unlike bool `json:"unlike,omitempty"`
}

// Compared returns the old and the new figure of the kind that the change is between.
func (p Point) Compared() (before, after float64) {
	if p.OldTypical > 0 {
		return p.OldTypical, p.NewTypical
	}
	return p.Old, p.New
}

// Range is neighbouring sizes that changed alike.
type Range struct {
	From    int     `json:"from_bytes"`
	To      int     `json:"to_bytes"`
	Verdict Verdict `json:"verdict"`
	Estimate
	SingleLaunch  bool `json:"single_launch"`
	RepeatsNeeded int  `json:"repeats_needed,omitempty"`
	// Example is the point that people would quote: 8 B for a time, the largest size for a bandwidth.
	Example Point `json:"-"`
}

// Missing is sizes of a series that only one side has a figure for.
type Missing struct {
	Name string `json:"name"`
	results.Series
	// From is "old" or "new": the side that lacks them.
	From   string `json:"missing_from"`
	Sizes  []int  `json:"sizes_bytes"`
	Reason string `json:"reason"`
	// Planned is set where the new run set out to measure them and did not.
	Planned bool `json:"planned"`
	// MaySlow is set where the new side lacks them and the user did not leave them out, so a slowdown may lie there.
	MaySlow bool `json:"slowdown_possible,omitempty"`
}

// Change is a difference in the systems or the settings, on all of the hosts that it names.
type Change struct {
	What  string   `json:"what"`
	Hosts []string `json:"hosts"`
	Old   string   `json:"old"`
	New   string   `json:"new"`
}

// HostChange is how some hosts differ between two scans, or between two runs that had several pairs of hosts.
type HostChange struct {
	// Verdict is absent for hosts that only one side has.
	Verdict Verdict  `json:"verdict,omitempty"`
	Hosts   []string `json:"hosts"`
	// Code is a finding's code, "sending", "receiving", "latency", "pair", "every-host", "not-covered",
	// "added" or "missing".
	Code    string `json:"code"`
	Message string `json:"message"`
}
