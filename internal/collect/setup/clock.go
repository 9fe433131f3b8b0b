package setup

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/mpibench/mpibench/internal/base/sys"
	"github.com/mpibench/mpibench/internal/cluster"
	"github.com/mpibench/mpibench/results"
)

var readClock = cluster.NewTask("read the clock", func(context.Context, struct{}) (time.Time, error) {
	return sys.WallClock().UTC(), nil
})

// readClocks measures a few hosts at a time, so that the coordinator's own queue does not widen the round trips.
func (v *visit) readClocks(ctx context.Context) {
	const atOnce = 16
	var calls errgroup.Group
	calls.SetLimit(atOnce)
	for _, n := range v.hosts() {
		calls.Go(func() error {
			v.setups[n].Clock = clockOffset(func() (time.Time, error) { return readClock.Call(ctx, n, struct{}{}) })
			return nil
		})
	}
	_ = calls.Wait()
}

// clockOffset keeps the quickest of several round trips. The other clock was read at some moment
// within it, so the offset from its middle is right to within half its length, however uneven the two ways are.
func clockOffset(read func() (time.Time, error)) (best *results.Clock) {
	const roundTrips = 8
	for range roundTrips {
		sent, start := sys.WallClock(), sys.Now()
		theirs, err := read()
		half := (sys.Now() - start) / 2
		if err != nil {
			break
		}
		if best == nil || half < best.Uncertainty {
			best = &results.Clock{Offset: theirs.Sub(sent.Round(0).Add(half)), Uncertainty: half}
		}
	}
	return best
}
