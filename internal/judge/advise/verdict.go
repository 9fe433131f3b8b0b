package advise

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/internal/read/workload"
)

func (o Option) surelyInTime() bool { return o.MeetsDeadline == "" || o.MeetsDeadline == Yes }

// likely is the estimate, or the best case where there is none.
func (o Option) likely() Number {
	if o.Seconds.Known() {
		return o.Seconds
	}
	return o.SecondsLow
}

// relativeCost is the cost of so many seconds, in units that serve to compare where nodes are unknown.
func (a *Advice) relativeCost(o Option, seconds Number) float64 {
	licence := a.Licence
	if !licence.Known() {
		licence = 0
	}
	return float64(seconds*(o.Price+licence)) * float64(max(o.Nodes, 1))
}

func (a *Advice) optionsOf(role Role) []Option {
	return slices.DeleteFunc(slices.Clone(a.Options), func(o Option) bool { return o.Role != role })
}

// choose returns the option that is surely in time on the fewest node-hours, or else the fastest.
func (a *Advice) choose(role Role) Option {
	options := a.optionsOf(role)
	sure := slices.DeleteFunc(slices.Clone(options), func(o Option) bool { return !o.surelyInTime() })
	if len(sure) > 0 {
		nodeSeconds := func(o Option) Number { return o.likely() * Number(o.Nodes) }
		return slices.MinFunc(sure, func(a, b Option) int { return cmp.Compare(nodeSeconds(a), nodeSeconds(b)) })
	}
	possible := slices.DeleteFunc(slices.Clone(options), func(o Option) bool { return o.MeetsDeadline == No })
	if len(possible) > 0 {
		options = possible
	}
	return slices.MinFunc(options, func(a, b Option) int { return cmp.Compare(a.likely(), b.likely()) })
}

// decide picks a network only if its worst case beats the best case of every option of the other
// that might be in time.
func (a *Advice) decide() (Verdict, *Option) {
	if !a.PriceRatio.Known() {
		return NeedsPrices, nil
	}
	verdict := MeasureFirst
	var cheapest *Option
	for _, o := range []Option{a.RDMA, a.Standard} { // so that a tie goes to the standard network
		if !o.surelyInTime() {
			continue
		}
		rival := math.Inf(1)
		for _, other := range a.optionsOf(o.Role.other()) {
			if other.MeetsDeadline != No {
				rival = min(rival, a.relativeCost(other, other.SecondsLow))
			}
		}
		if a.relativeCost(o, o.SecondsHigh) <= rival {
			verdict = map[Role]Verdict{Standard: KeepStandard, RDMA: BuyRDMA}[o.Role]
		}
		if o.Cost.Known() && (cheapest == nil || o.Cost <= cheapest.Cost) {
			cheapest = &o
		}
	}
	return verdict, cheapest
}

// conclude withdraws a verdict that lacks evidence, and words the one that stands.
func (a *Advice) conclude(workloads []*workload.Workload) {
	decided := a.Verdict == BuyRDMA || a.Verdict == KeepStandard
	if f, doubted := doubt(a.Findings, workloads, decided); doubted {
		a.Verdict, a.Reason, a.Cheapest, a.Summary = MeasureFirst, f.Code, nil, "Cannot tell. "+f.Message
		a.forgetRatios()
		if f.Code != "one-host" { // whose ceiling holds for that host
			a.CeilingSeconds, a.CeilingSpeedup = unknown, unknown
		}
		return
	}
	estimated := a.Standard.Seconds.Known() && a.RDMA.Seconds.Known()
	if !estimated && !a.SpeedupHigh.Known() && !decided {
		a.Verdict = MeasureFirst // no price would help
	}
	a.Summary = a.summary()
	switch {
	case a.Verdict != MeasureFirst:
	case a.Standard.MeetsDeadline == No && a.RDMA.MeetsDeadline == No:
		a.Reason = "deadline"
	case estimated:
		a.Reason, a.Leans = closeCall, a.leaning()
		a.Summary += " It leans to " + a.Leans.Title() + "."
	default:
		f, _ := firstWith(a.Findings, "ceiling-only")
		a.Reason, a.Summary = f.Code, strings.TrimSpace(a.Summary+" "+f.Message)
	}
}

var unknown = Number(math.NaN())

// forgetRatios removes the figures that compare the two networks.
func (a *Advice) forgetRatios() {
	a.Speedup, a.SpeedupLow, a.SpeedupHigh, a.NetworkSpeedup = unknown, unknown, unknown, unknown
	a.BreakEvenRatio, a.BreakEvenRatioLow, a.BreakEvenRatioHigh, a.BreakEvenPrice = unknown, unknown, unknown, unknown
	if p := a.OnPremises; p != nil {
		p.BreakEvenPurchase, p.BreakEvenOutlay = unknown, unknown
		p.PaybackYears, p.PaybackYearsLow, p.PaybackYearsHigh = unknown, unknown, unknown
	}
}

// leaning is the network that the estimates favour: the one that they have in time, or else the cheaper.
func (a *Advice) leaning() Role {
	s, r := a.Standard, a.RDMA
	if s.Seconds > a.DeadlineSeconds || r.Seconds > a.DeadlineSeconds {
		return map[bool]Role{true: RDMA, false: Standard}[r.Seconds < s.Seconds]
	}
	return map[bool]Role{true: RDMA, false: Standard}[a.relativeCost(r, r.Seconds) < a.relativeCost(s, s.Seconds)]
}

// summary is the verdict in one sentence.
func (a *Advice) summary() string {
	sentence := a.reason()
	if a.RDMA.StandIn != "" {
		sentence += fmt.Sprintf(" (with %s standing in for RDMA)", a.RDMA.StandIn)
	}
	return sentence + "."
}

func (a *Advice) reason() string {
	s, r := a.Standard, a.RDMA
	switch {
	case s.MeetsDeadline == No && r.MeetsDeadline == No:
		return "Neither network meets the deadline on the node counts given; profile the job on more nodes"
	case s.MeetsDeadline == No:
		return fmt.Sprintf("Only RDMA %s the deadline, on %s", meetsOrMight(r), units.Count(r.Nodes, "node"))
	case r.MeetsDeadline == No:
		return fmt.Sprintf("Only the standard network %s the deadline, on %s", meetsOrMight(s), units.Count(s.Nodes, "node"))
	case a.DeadlineSeconds.Known() && a.PriceRatio.Known():
		return a.deadlineReason()
	case !a.BreakEvenRatio.Known():
		return a.ceilingReason()
	}
	price, limit := Times(a.PriceRatio), Times(a.BreakEvenRatio)
	switch a.Verdict {
	case BuyRDMA:
		return fmt.Sprintf("A job costs %s on RDMA, so it pays: its nodes cost %s as much, under the break-even of %s",
			change(r.Cost, s.Cost), price, limit)
	case KeepStandard:
		return fmt.Sprintf("A job costs %s on RDMA, so it does not pay: its nodes cost %s as much, over the break-even of %s",
			change(r.Cost, s.Cost), price, limit)
	case MeasureFirst:
		return fmt.Sprintf("Too close to call: RDMA nodes cost %s as much, and the break-even lies between %s and %s",
			price, Times(a.BreakEvenRatioLow), Times(a.BreakEvenRatioHigh))
	}
	return fmt.Sprintf("RDMA pays if its nodes cost under %s as much as standard ones (range %s to %s); "+
		"give both prices for a verdict", limit, Times(a.BreakEvenRatioLow), Times(a.BreakEvenRatioHigh))
}

func meetsOrMight(o Option) string {
	if o.MeetsDeadline == Yes {
		return "meets"
	}
	return "might meet"
}

func (a *Advice) deadlineReason() string {
	if a.Cheapest == nil {
		return "No option is known to meet the deadline at a known cost; measure first"
	}
	sentence := fmt.Sprintf("The cheapest sure way to meet the deadline is %s on %s, at %s a job",
		units.Count(a.Cheapest.Nodes, "node"), a.Cheapest.Role.Title(), Money(a.Cheapest.Cost))
	if a.Verdict == MeasureFirst {
		sentence += fmt.Sprintf(", but %s might do it for less, so measure first", a.Cheapest.Role.other().Title())
	}
	return sentence
}

func (a *Advice) ceilingReason() string {
	switch {
	case !a.BreakEvenRatioHigh.Known():
		return "This profile is not enough to say what the standard network would cost; measure first"
	case a.Verdict == KeepStandard:
		return fmt.Sprintf("At %s the price of a standard node, RDMA does not pay: "+
			"even a network that took no time would break even at %s", Times(a.PriceRatio), Times(a.BreakEvenRatioHigh))
	case a.Verdict == BuyRDMA:
		return "Whatever the network gains, RDMA pays: its nodes cost no more for the same work"
	}
	return "Only a ceiling is known: no network could justify nodes that cost over " + Times(a.BreakEvenRatioHigh) +
		" as much as standard ones"
}

func change(cost, from Number) string {
	percent, direction := 100*(1-cost/from), "less"
	if percent < 0 {
		percent, direction = -percent, "more"
	}
	if percent <= 0.5 {
		return "under 1% " + direction
	}
	return fmt.Sprintf("%.0f%% %s", percent, direction)
}

// Times writes a ratio, such as 1.50x.
func Times(ratio Number) string {
	if ratio >= 10 {
		return units.Number(float64(ratio)) + "x"
	}
	return fmt.Sprintf("%.2fx", ratio)
}

// Money writes an amount with no currency, to the cent or to three significant digits.
func Money(amount Number) string {
	if size := math.Abs(float64(amount)); size >= 1 && size < 999.995 {
		return fmt.Sprintf("%.2f", amount)
	}
	return units.Number(float64(amount))
}
