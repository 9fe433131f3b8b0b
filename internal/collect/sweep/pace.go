package sweep

import (
	"cmp"
	"slices"
	"time"

	"github.com/mpibench/mpibench/internal/base/stats"
)

// remaining counts the samples that groups have yet to take.
func remaining(groups ...*Group) (n int) {
	for _, g := range groups {
		for _, it := range g.items {
			n += it.left
		}
	}
	return n
}

// done is the share of the run that is behind it.
func (m *measuring) done() float64 {
	if m.settles {
		return min(float64(m.elapsed())/float64(m.plan.Budget), 1)
	}
	total := 0
	for _, g := range m.Groups {
		total += g.Launches * len(g.items)
	}
	return 1 - float64(remaining(m.Groups...))/float64(total)
}

// elapsed is the time that the run's own launches have taken.
func (m *measuring) elapsed() time.Duration {
	if m.launchStart.IsZero() {
		return m.spent
	}
	return m.spent + time.Since(m.launchStart)
}

// shortestUseful is the least share that a range of repeats leaves a sample. In a shorter one a path is not yet warm.
const shortestUseful = 5 * time.Millisecond

// fitLaunches gives a group as many launches as its part of the time has room for, where the plan gives a range.
// It goes by the median launch so far, since one bad moment must not end the group early.
func (m *measuring) fitLaunches(g *Group) {
	cost, points := g.overhead, 0
	for _, it := range g.items {
		cost += max(it.demand().floor, shortestUseful) + it.overhead
	}
	if g.ended > 0 {
		g.costs = append(g.costs, cost)
		cost = stats.Quantile(g.costs, 0.5)
	}
	for _, each := range m.Groups {
		points += len(each.items)
	}
	m.setLaunches(g, int(costlyPart*float64(m.pace)*float64(len(g.items))/float64(points)/float64(cost)))
}

// setLaunches gives a group the number of launches in the plan's range that is nearest to a wish. In a course that
// settles, its points always share the time among all of them, so that samples are as long at the end as at the start.
func (m *measuring) setLaunches(g *Group, wish int) {
	if m.plan.LeastRepeats == 0 || g.most == 1 {
		return
	}
	g.Launches = g.inLaps(min(max(wish, m.plan.LeastRepeats), m.plan.Repeats))
	left := g.Launches
	if !m.settles {
		g.Launches = max(g.Launches, g.inLaps(g.started))
		left = g.Launches - g.ended
	}
	for _, it := range g.items {
		it.left = left
	}
}

// timeLeft is what the budget leaves for points, once the launches to come have started and ended.
func (m *measuring) timeLeft() time.Duration {
	left := m.pace
	if !m.settles {
		left -= m.elapsed()
	}
	for _, g := range m.Groups {
		launches := g.Launches
		if !m.settles {
			launches -= g.started
		}
		left -= time.Duration(launches) * cmp.Or(g.overhead, m.Groups[0].overhead)
	}
	return left
}

// timeFor is a group's own part of the time left, so that a slow path cannot use up a fast one's.
func (m *measuring) timeFor(g *Group) time.Duration {
	return m.timeLeft() / time.Duration(max(remaining(m.Groups...), 1)) * time.Duration(remaining(g))
}

// limit is the most that one of a group's points may cost.
func (m *measuring) limit(g *Group) time.Duration { return maxPointCost(g.demands(), m.timeFor(g)) }

func (m *measuring) share() time.Duration {
	var all []demand
	for _, g := range m.Groups {
		limit := m.limit(g)
		all = append(all, slices.DeleteFunc(g.demands(), func(d demand) bool { return !d.fits(limit) })...)
	}
	return fairShare(all, m.timeLeft())
}
