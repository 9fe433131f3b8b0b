package sweep

import (
	"slices"
	"time"
)

const (
	// leastShare is what a point gets when the budget has run out.
	leastShare = time.Millisecond
	// neverSkipped is a cost so small that a busy moment could explain it.
	neverSkipped = 10 * time.Millisecond
	// headlineOverrun is what a path's peak bandwidth may cost even when the budget leaves less.
	headlineOverrun = time.Second
	// costlyPart is how much of the time may go on points' least work, leaving the rest for steady figures.
	costlyPart = 0.7
)

// demand is what a point needs from the launches that it has left.
type demand struct {
	launches int
	// floor is the least that a launch's timing takes, whatever its share. overhead comes on top.
	floor, overhead time.Duration
	// promised is set for a point that every launch must measure: a headline, or one that a launch has measured.
	promised bool
}

func (d demand) cost() time.Duration { return time.Duration(d.launches) * (d.floor + d.overhead) }

// fairShare returns the share that, given to every point, uses up the time.
func fairShare(demands []demand, left time.Duration) time.Duration {
	demands = slices.SortedFunc(slices.Values(demands), func(a, b demand) int { return int(b.floor - a.floor) })
	var launches time.Duration
	for _, d := range demands {
		left, launches = left-time.Duration(d.launches)*d.overhead, launches+time.Duration(d.launches)
	}
	for _, d := range demands { // those that overrun a share take their time first
		if launches > time.Duration(d.launches) && d.floor > left/launches {
			left, launches = left-time.Duration(d.launches)*d.floor, launches-time.Duration(d.launches)
		}
	}
	return max(left/max(launches, 1), leastShare)
}

// maxPointCost returns the highest cost that a point can have and still fit, when the cheapest are served first.
func maxPointCost(demands []demand, left time.Duration) time.Duration {
	left = time.Duration(float64(left) * costlyPart)
	var costs []time.Duration
	for _, d := range demands {
		if d.promised {
			left -= d.cost()
		} else {
			costs = append(costs, d.cost())
		}
	}
	slices.Sort(costs)
	var limit time.Duration
	for _, cost := range costs {
		left -= cost
		if left < 0 {
			break
		}
		limit = cost
	}
	return limit
}

// fits reports whether a point is to be measured, given the limit from maxPointCost.
func (d demand) fits(limit time.Duration) bool {
	return d.promised || d.floor <= neverSkipped || d.cost() <= limit
}
