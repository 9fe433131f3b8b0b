package advise

import (
	"cmp"
	"encoding/json"
	"math"

	"github.com/mpibench/mpibench/internal/read/workload"
	"github.com/mpibench/mpibench/results"
)

// Verdict is the answer in a word.
type Verdict string

// The verdicts.
const (
	BuyRDMA      Verdict = "rdma"
	KeepStandard Verdict = "standard"
	MeasureFirst Verdict = "measure-first"
	NeedsPrices  Verdict = "needs-prices"
)

// Number is a figure that may be unknown (NaN) or unbounded. Either is null in JSON.
type Number float64

// Known reports whether the number is finite.
func (n Number) Known() bool { return !math.IsNaN(float64(n)) && !math.IsInf(float64(n), 0) }

// ifGiven is unknown for zero, which stands for an input that was not given.
func ifGiven(v float64) Number { return Number(cmp.Or(v, math.NaN())) }

// MarshalJSON writes null for a number that is not known.
func (n Number) MarshalJSON() ([]byte, error) {
	if !n.Known() {
		return []byte("null"), nil
	}
	return json.Marshal(float64(n))
}

// Advice is the answer to a Question, as it is saved and printed.
type Advice struct {
	FormatVersion int          `json:"format_version"`
	Kind          string       `json:"kind"`
	Complete      bool         `json:"complete"`
	Tool          results.Tool `json:"tool"`
	Workload      string       `json:"workload"`
	Verdict       Verdict      `json:"verdict"`
	Summary       string       `json:"summary"`
	// Reason says why to measure first: close-call, or the code of a finding. Leans is the cheaper network by
	// the estimates, where they can be trusted that far.
	Reason string `json:"reason,omitempty"`
	Leans  Role   `json:"leans,omitempty"`

	// Speedup is the standard run time over RDMA's. NetworkSpeedup leaves out a difference in CPUs.
	Speedup        Number `json:"speedup"`
	SpeedupLow     Number `json:"speedup_low"`
	SpeedupHigh    Number `json:"speedup_high"`
	NetworkSpeedup Number `json:"network_speedup"`
	// CeilingSeconds is the run time on RDMA nodes whose network takes no time. CeilingSpeedup holds it against the
	// longest standard time, so that no range passes it.
	CeilingSeconds Number `json:"ceiling_seconds"`
	CeilingSpeedup Number `json:"ceiling_speedup"`

	// PriceRatio and the break-even ratios are an RDMA node's price over a standard node's.
	PriceRatio         Number `json:"price_ratio"`
	BreakEvenRatio     Number `json:"break_even_price_ratio"`
	BreakEvenRatioLow  Number `json:"break_even_price_ratio_low"`
	BreakEvenRatioHigh Number `json:"break_even_price_ratio_high"`
	BreakEvenPrice     Number `json:"break_even_price_per_node_hour"`
	Licence            Number `json:"licence_cost_per_node_hour"`

	// Standard and RDMA are each network's best option.
	Standard   Option      `json:"standard"`
	RDMA       Option      `json:"rdma"`
	OnPremises *OnPremises `json:"on_premises,omitempty"`

	DeadlineSeconds Number `json:"deadline_seconds"`
	// Cheapest is the cheapest option that meets the deadline over its whole range, if prices tell.
	Cheapest *Option  `json:"cheapest"`
	Options  []Option `json:"options"`

	Traffic   []TrafficCost     `json:"traffic"`
	Inputs    []Input           `json:"inputs"`
	Findings  []results.Finding `json:"findings"`
	NextSteps []string          `json:"next_steps"`
}

// Option is one way to run the job.
type Option struct {
	Role    Role   `json:"role"`
	Network string `json:"network"`
	// StandIn says what the network really is, where that is not what its role means.
	StandIn string `json:"stand_in,omitempty"`
	Nodes   int    `json:"nodes,omitempty"`
	Ranks   int    `json:"ranks"`
	// Measured is set where the job ran on this network. Its time has no range then, unless the run was crowded.
	Measured      bool   `json:"measured"`
	Seconds       Number `json:"seconds"`
	SecondsLow    Number `json:"seconds_low"`
	SecondsHigh   Number `json:"seconds_high"`
	Compute       Number `json:"compute_seconds"`
	Transfer      Number `json:"transfer_seconds"`
	Waiting       Number `json:"waiting_seconds"`
	WithinNodes   Number `json:"within_nodes_seconds"` // a part of Waiting
	NodeHours     Number `json:"node_hours"`
	Price         Number `json:"price_per_node_hour"`
	Cost          Number `json:"cost_per_job"`
	CostLow       Number `json:"cost_per_job_low"`
	CostHigh      Number `json:"cost_per_job_high"`
	MeetsDeadline Meets  `json:"meets_deadline,omitempty"`

	workload *workload.Workload
}

// Meets says whether all, part or none of an option's range is within the deadline.
type Meets string

// The answers. With no deadline there is none.
const (
	Yes   Meets = "yes"
	Maybe Meets = "maybe"
	No    Meets = "no"
)

// OnPremises is the answer for nodes that are bought.
type OnPremises struct {
	StandardPurchase  Number `json:"standard_purchase_per_node"`
	RDMAPurchase      Number `json:"rdma_purchase_per_node"`
	BreakEvenPurchase Number `json:"break_even_purchase_per_node"`
	BreakEvenOutlay   Number `json:"break_even_outlay_per_node"`
	LifetimeYears     Number `json:"lifetime_years"`
	PaybackYears      Number `json:"payback_years"`
	PaybackYearsLow   Number `json:"payback_years_low"`
	PaybackYearsHigh  Number `json:"payback_years_high"`
}

// TrafficCost is one kind of traffic between nodes, on the slowest rank.
type TrafficCost struct {
	Op        workload.Op `json:"call"`
	Count     float64     `json:"count"`
	MeanBytes float64     `json:"mean_size_bytes"`
	Standard  CurveCost   `json:"standard"`
	RDMA      CurveCost   `json:"rdma"`
}

// CurveCost is what a network's curves say that some traffic takes.
type CurveCost struct {
	Seconds float64 `json:"seconds"`
	// Modelled is set for a collective whose time was derived from the point-to-point curves.
	Modelled bool `json:"modelled"`
}

// Input is one thing that the answer rests on.
type Input struct {
	Name   string          `json:"name"`
	Value  string          `json:"value"`
	Origin workload.Origin `json:"origin"`
}
