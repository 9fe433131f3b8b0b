package sweep

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"time"

	"github.com/mpibench/mpibench/internal/collect"
	"github.com/mpibench/mpibench/results"
)

// A course that goes on until it is settled is judged after so many launches of each group, and at no other time
// but its end, which stands in for the next of these.
var looks = []int{16, 32, 64, 128, 256, 512, 1000}

// Course is one run, or two whose launches take turns. Each has the whole of its plan's budget.
type Course struct {
	Runs []*Run
	// Settling, if it is set, makes the course go on until nothing is open, or the budget is spent.
	Settling *Settling
}

// Settling says how a course goes on until it is settled.
type Settling struct {
	// Pace is the time that the plan's repeats are to take, which sets the length of a sample.
	Pace time.Duration
	// Judge looks at the results so far, and returns a function that says which of their points are open.
	Judge func() (isOpen func(results.Point) bool, err error)
}

// Observer is called between timed spans, when the results are whole and may be saved. An error ends the course.
type Observer func(done float64, next string) error

// Measure makes every launch. Whatever the outcome, each result holds the finished points and says
// whether it is complete.
func (c Course) Measure(ctx context.Context, observe Observer) (err error) {
	sides := c.begin(observe)
	if c.Settling == nil {
		err = sides.launchAll(ctx)
	} else {
		err = sides.settle(ctx, c.Settling.Judge)
	}
	if err != nil {
		err = cmp.Or(context.Cause(ctx), err)
	}
	for _, m := range sides {
		if err == nil {
			err = m.requireFigure()
		}
	}
	for _, m := range sides {
		collect.Conclude(m.Result, err)
		m.conclude(m.tally, m.spent)
	}
	return err
}

// sides are the runs of a course in progress.
type sides []*measuring

func (c Course) begin(observe Observer) (all sides) {
	mark := rand.Text()
	for _, r := range c.Runs {
		m := &measuring{Run: r, pace: r.plan.Budget, settles: c.Settling != nil}
		m.observe = func(next string) error { return observe(all.done(), next) }
		if m.settles {
			m.pace, r.Result.Looks = min(c.Settling.Pace, r.plan.Budget), len(looks)
		}
		for _, g := range r.Groups {
			m.setLaunches(g, 0) // until it has shown how many fit
		}
		if len(c.Runs) > 1 {
			r.Result.Interleaving = mark
		}
		all = append(all, m)
	}
	return all
}

// done is the share of the course that is behind it. One that settles may end before it reaches 1.
func (s sides) done() (share float64) {
	for _, m := range s {
		share += m.done() / float64(len(s))
	}
	return share
}

// turn is the groups that are launched one straight after the other: one of each side.
type turn []member

type member struct {
	*measuring
	*Group
}

// turns pairs the sides' groups in their order.
func (s sides) turns() (all []turn) {
	for _, m := range s {
		for i, g := range m.Groups {
			if i == len(all) {
				all = append(all, nil)
			}
			all[i] = append(all[i], member{m, g})
		}
	}
	return all
}

// launch launches each member. Who goes first alternates, so that neither side always follows the other.
func (t turn) launch(ctx context.Context) error {
	order := slices.Clone(t)
	// A ring's lap is even, so its pairs would otherwise always see the same order.
	if first := t[0].Group; (first.started+first.started/max(len(first.placements), 2))%2 == 1 {
		slices.Reverse(order)
	}
	for _, each := range order {
		if err := each.launch(ctx, each.Group); err != nil {
			return err
		}
	}
	return nil
}

// launchAll makes as many launches as the plan asks for. The group that is least far on goes next,
// so that each is spread over the whole run.
func (s sides) launchAll(ctx context.Context) error {
	progress := func(t turn) float64 {
		least := slices.MinFunc(t, func(a, b member) int { return a.Launches - b.Launches })
		return float64(least.started) / float64(least.Launches)
	}
	for turns := s.turns(); ; {
		next := slices.MinFunc(turns, func(a, b turn) int { return cmp.Compare(progress(a), progress(b)) })
		if progress(next) >= 1 {
			return nil
		}
		if err := next.launch(ctx); err != nil {
			return err
		}
	}
}

var errBudgetSpent = errors.New("the budget is spent")

// settle launches up to each look, and then goes on with only the points that are open.
func (s sides) settle(ctx context.Context, judge func() (func(results.Point) bool, error)) error {
	for _, look := range looks {
		if err := s.launchUpTo(ctx, look); errors.Is(err, errBudgetSpent) {
			return nil
		} else if err != nil {
			return err
		}
		isOpen, err := judge()
		if err != nil {
			return nil //nolint:nilerr // more launches will not help, and the caller's own comparison says why
		}
		anyOpen := false
		for _, each := range slices.Concat(s.turns()...) {
			for _, it := range each.items {
				it.settled = !isOpen(each.Result.Points[it.index])
			}
			anyOpen = anyOpen || each.isOpen()
		}
		if !anyOpen {
			break
		}
	}
	return nil
}

// launchUpTo launches the groups that have open points, until each has had so many launches. Once the budget is spent
// it launches only those that have had too few to be judged.
func (s sides) launchUpTo(ctx context.Context, launches int) error {
	for {
		spent := slices.ContainsFunc(s, func(m *measuring) bool { return m.spent >= m.plan.Budget })
		goal := func(each member) int {
			if spent {
				return min(each.inLaps(leastLaps), each.most)
			}
			return min(each.inLaps(launches), each.most)
		}
		turns := slices.DeleteFunc(s.turns(), func(t turn) bool {
			return !slices.ContainsFunc(t, func(each member) bool { return each.isOpen() && each.started < goal(each) })
		})
		switch {
		case len(turns) == 0 && spent:
			return errBudgetSpent
		case len(turns) == 0:
			return nil
		}
		next := slices.MinFunc(turns, func(a, b turn) int { return a[0].started*goal(b[0]) - b[0].started*goal(a[0]) })
		if err := next.launch(ctx); err != nil {
			return err
		}
	}
}

func (g *Group) isOpen() bool {
	return slices.ContainsFunc(g.items, func(it *item) bool { return !it.settled })
}
