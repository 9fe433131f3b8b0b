package advise

import "github.com/mpibench/mpibench/results"

// Choose is the verdict of a purchase in which one option is the cheapest over the whole range.
const Choose Verdict = "choose"

// Decision is the answer to a Purchase, as it is saved and printed.
type Decision struct {
	FormatVersion int          `json:"format_version"`
	Kind          string       `json:"kind"`
	Complete      bool         `json:"complete"`
	Tool          results.Tool `json:"tool"`
	Name          string       `json:"name"`
	// Verdict is Choose, with a Choice, or MeasureFirst, with a Reason and perhaps the option to which it Leans.
	Verdict Verdict `json:"verdict"`
	Choice  string  `json:"choice,omitempty"`
	Reason  string  `json:"reason,omitempty"`
	Leans   string  `json:"leans,omitempty"`
	Summary string  `json:"summary"`
	// Deciding is the application that gives the cheapest option most of its lead over the next.
	Deciding string `json:"deciding_application,omitempty"`

	Nodes         int     `json:"nodes"`
	LifetimeYears float64 `json:"lifetime_years"`

	Options      []OfferCost       `json:"options"`
	Applications []ApplicationCost `json:"applications"`
	Inputs       []Input           `json:"inputs"`
	Findings     []results.Finding `json:"findings"`
	NextSteps    []string          `json:"next_steps"`
}

// OfferCost is what the work costs on one option.
type OfferCost struct {
	Name    string `json:"name"`
	Network string `json:"network"`
	// Price and the break-even prices are for a node-hour if Rented is set, and otherwise to buy a node.
	Rented bool   `json:"rented"`
	Price  Number `json:"price"`
	Fixed  Number `json:"fixed_cost"`
	// Speedup is the work of one node, against one of the first option. Nodes is how many do the same work,
	// or as many as the largest job takes if that is more and they are bought.
	Speedup  Number `json:"speedup"`
	Nodes    Number `json:"nodes"`
	Cost     Number `json:"cost"`
	CostLow  Number `json:"cost_low"`
	CostHigh Number `json:"cost_high"`
	// PoolCost is that of as many nodes as the pool has, whatever work they do.
	PoolCost Number `json:"pool_cost"`
	// BreakEven is the price at which it costs as much as Against, the cheapest of the others.
	BreakEven     Number `json:"break_even_price"`
	BreakEvenLow  Number `json:"break_even_price_low"`
	BreakEvenHigh Number `json:"break_even_price_high"`
	Against       string `json:"break_even_against"`
}

// ApplicationCost is one application on every option.
type ApplicationCost struct {
	Name    string          `json:"name"`
	Share   float64         `json:"share"`
	Nodes   int             `json:"job_nodes"`
	Options []ApplicationOn `json:"options"`
}

// ApplicationOn is one application on one option.
type ApplicationOn struct {
	Option   string `json:"option"`
	Measured bool   `json:"measured"`
	// Speedup is against the first option.
	Speedup     Number `json:"speedup"`
	SpeedupLow  Number `json:"speedup_low"`
	SpeedupHigh Number `json:"speedup_high"`
	// Cost is that of its part of the work, with its share of the fixed cost and of spare nodes.
	Cost Number `json:"cost"`
}
