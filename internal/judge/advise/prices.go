package advise

import (
	"cmp"
	"errors"
	"fmt"
	"math"
)

const hoursPerYear = 8766

// What is assumed of a purchase, where the user does not say.
const (
	defaultLifetimeYears = 5
	defaultUtilisation   = 0.8
)

// Prices are the user's, in any one currency. Zero means not given.
type Prices struct {
	// Standard and RDMA are for one node: for an hour, or to buy where Purchase is set.
	Standard, RDMA float64
	Purchase       bool
	// Licence is for a node-hour, and is the same on both networks.
	Licence                    float64
	LifetimeYears, Utilisation float64
}

func (p Prices) validate() error {
	flag := map[bool]string{false: "price", true: "purchase"}[p.Purchase]
	for _, v := range []float64{p.Standard, p.RDMA, p.Licence, p.LifetimeYears, p.Utilisation} {
		if v < 0 || math.IsNaN(v) || math.IsInf(v, 0) {
			return errors.New("a price, lifetime or utilisation must be a number above 0")
		}
	}
	switch {
	case p.Standard == 0 && (p.RDMA > 0 || p.Licence > 0):
		return fmt.Errorf("give --standard-%s too: the other costs are relative to it", flag)
	case !p.Purchase && (p.LifetimeYears > 0 || p.Utilisation > 0):
		return errors.New("--lifetime-years and --utilisation are for nodes that you buy; " +
			"give --standard-purchase, or leave them out")
	}
	return nil
}

func (p Prices) years() float64 { return cmp.Or(p.LifetimeYears, defaultLifetimeYears) }

// hours is how many hours of work a price buys.
func (p Prices) hours() float64 {
	if p.Purchase {
		return p.years() * hoursPerYear * cmp.Or(p.Utilisation, defaultUtilisation)
	}
	return 1
}

// hourly is a node-hour's price without licences, or NaN if it was not given.
func (p Prices) hourly(role Role) float64 {
	return cmp.Or(map[Role]float64{Standard: p.Standard, RDMA: p.RDMA}[role], math.NaN()) / p.hours()
}

// breakEven is the highest ratio of an RDMA node's price to a standard one's that pays, where the
// standard network takes gain times the node-hours.
func (p Prices) breakEven(gain float64) Number {
	if p.Licence == 0 {
		return Number(gain)
	}
	return Number((gain*(p.hourly(Standard)+p.Licence) - p.Licence) / p.hourly(Standard))
}

// payback is the years until an RDMA node's extra work, valued at what it would cost on standard
// nodes, equals its extra price. It is infinite if that never happens.
func (p Prices) payback(gain float64) float64 {
	yearly := (gain - 1) * (p.Standard + p.Licence*p.hours()) / p.years()
	switch extra := p.RDMA - p.Standard; {
	case p.RDMA == 0 || math.IsNaN(gain):
		return math.NaN()
	case extra <= 0 && extra <= yearly*p.years():
		return 0
	case yearly <= 0:
		return math.Inf(1)
	default:
		return extra / yearly
	}
}
