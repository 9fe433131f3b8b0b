package sweep

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/internal/job"
	"github.com/mpibench/mpibench/internal/judge/carrier"
	"github.com/mpibench/mpibench/results"
)

// measuring is a run in progress.
type measuring struct {
	*Run
	observe func(next string) error
	// pace is the time for the plan's repeats. It is the budget, unless the run goes on until it settles.
	pace    time.Duration
	settles bool
	// spent is what its finished launches took. launchStart is set during one.
	spent       time.Duration
	launchStart time.Time
	tally       tally
}

// requireFigure fails a run that skipped every point.
func (r *Run) requireFigure() error {
	points := r.Result.Points
	measured := func(p results.Point) bool { return p.Status == results.StatusOK }
	if len(points) == 0 || slices.ContainsFunc(points, measured) {
		return nil
	}
	return fmt.Errorf("nothing was measured, since every point was skipped; for %s, %s", points[0].Probe,
		points[0].Reason)
}

func (m *measuring) launch(ctx context.Context, g *Group) (err error) {
	m.launchStart = time.Now()
	defer func() { m.spent, m.launchStart = m.elapsed(), time.Time{} }()
	if err := m.announce(g, "starting"); err != nil {
		return err
	}
	start := time.Now()
	g.spec.Nodes = g.placements[g.started%len(g.placements)]
	l, err := job.Start(ctx, m.cluster, g.spec)
	if err != nil {
		return fmt.Errorf("starting %s: %w", g.Path, err)
	}
	g.started++
	g.overhead = time.Since(start)
	l.Record.ID = len(m.Result.Launches)
	m.Result.Launches = append(m.Result.Launches, l.Record)
	defer func() {
		closing := time.Now()
		if closeErr := l.Close(ctx); err == nil && closeErr != nil {
			err = m.badEnding(ctx, g, closeErr)
		}
		m.noteDetours(g, l.Detours)
		g.overhead += time.Since(closing)
		g.ended++
		m.tally.launching += g.overhead
		m.Result.Launches[l.Record.ID] = l.Record
	}()

	// A skipped point is considered again, in case the last forecast was made in a bad moment. On a slow link
	// a pilot is costly, so only the first few launches make one.
	const mostPilots = 3
	unmeasured := g.started <= mostPilots && slices.ContainsFunc(g.items, func(it *item) bool { return !it.measured() })
	if unmeasured {
		speed, err := l.Pilot(ctx)
		if err != nil {
			return err
		}
		g.forecast(speed, m.share(), m.plan.Window > 0 || m.plan.Iterations > 0)
	}
	m.fitLaunches(g)
	if unmeasured {
		g.chooseHeadline(m.timeFor(g))
	}
	for _, it := range g.items {
		if it.settled {
			continue
		}
		if err := m.point(ctx, l, g, it); err != nil {
			return err
		}
		if !m.settles {
			it.left--
		}
	}
	return nil
}

func (m *measuring) announce(g *Group, what string) error {
	return m.observe(fmt.Sprintf("%s %s", g.Path, what))
}

func (m *measuring) point(ctx context.Context, l *job.Launch, g *Group, it *item) error {
	if reason := cmp.Or(adapterLacks(l.Ranks, it), libraryLacks(l.Record.MPI, it), m.reasonToSkip(g, it)); reason != "" {
		skipped := l.Point(it.Point)
		skipped.Window = 0
		skipped.Status, skipped.Reason, skipped.Messages = results.StatusSkipped, reason, 0
		m.place(g, it, skipped)
		return nil
	}
	if err := m.announce(g, it.Probe+" "+units.Bytes(it.Size)); err != nil {
		return err
	}
	start, share := time.Now(), m.share()
	got, err := l.Measure(ctx, job.Request{
		Probe: it.Probe, Size: it.Size, Buffers: it.Buffers, Window: it.Window,
		Share: share, UntilSteady: true, Iterations: m.plan.Iterations,
	})
	if err != nil {
		return err
	}
	g.learn(it, got, max(time.Since(start)-max(share, 2*got.Iteration), got.Overhead))
	m.tally.count(g, got, m.plan.Iterations == 0 && share <= leastShare)

	sample := got.Samples[0]
	sample.Launch, got.Samples = l.Record.ID, nil
	if !it.measured() {
		m.place(g, it, got.Point)
	}
	it.carriers = append(it.carriers, got.Carrier)
	point := &m.Result.Points[it.index]
	point.Samples, point.Carrier = append(point.Samples, sample), carrier.Agree(it.carriers...)
	return nil
}

// place puts an item's point in the result, in place of one that was skipped.
func (m *measuring) place(g *Group, it *item, point results.Point) {
	if g.started > 1 {
		m.Result.Points[it.index] = point
		return
	}
	it.index, m.Result.Points = len(m.Result.Points), append(m.Result.Points, point)
}

// adapterLacks says what a point needs that a connected rank's RDMA adapter does not have.
func adapterLacks(ranks []results.Placement, it *item) string {
	const cacheLine = 64 // a write within one lands whole
	probe := it.Definition()
	for _, rank := range ranks {
		if rank.RDMA == nil || rank.RDMA.Tuning == (results.RDMATuning{}) || rank.Peers == 0 {
			continue
		}
		if probe.Atomic && !rank.RDMA.Tuning.Atomics {
			return fmt.Sprintf("%s of %s has no atomic operations", rank.RDMA.Device, rank.Host)
		}
		if probe.WatchesMemory && it.Size > cacheLine && !rank.RDMA.Tuning.OrderedWrites {
			return fmt.Sprintf("%s of %s may not place a write's bytes in order, so the last does not show that "+
				"all have landed; use the latency probe", rank.RDMA.Device, rank.Host)
		}
	}
	return ""
}

// libraryLacks says what a point needs that the launch's MPI library, if it has one, refused.
func libraryLacks(library *results.MPI, it *item) string {
	if library == nil || library.NoWindow == "" || !it.Definition().OneSided {
		return ""
	}
	return "the MPI library could not make a window for put and get (" + library.NoWindow + "); " +
		"it may have no one-sided component for this network"
}

func (m *measuring) reasonToSkip(g *Group, it *item) string {
	if it.Definition().WatchesMemory && g.Wait == results.WaitBlock && !g.Driver.Library {
		return "an RDMA write wakes nobody, so it cannot be waited for with --wait block"
	}
	if d := it.demand(); m.plan.Iterations == 0 && !d.fits(m.limit(g)) {
		return fmt.Sprintf("it needs about %v of each launch on this path; raise --budget",
			(d.floor + d.overhead).Round(10*time.Millisecond))
	}
	return ""
}

// badEnding forgives a library that cannot finalise, as MPICH 4.0 over TCP sometimes cannot.
func (m *measuring) badEnding(ctx context.Context, g *Group, err error) error {
	if !g.Driver.Library || ctx.Err() != nil {
		return fmt.Errorf("ending %s: %w", g.Path, err)
	}
	m.note(results.SeverityWarn, "finalize-failed", fmt.Sprintf("MPI_Finalize did not end: %v.", err),
		"The figures were finished and verified before that. Applications may hang at their end too; "+
			"try a newer library.")
	return nil
}
