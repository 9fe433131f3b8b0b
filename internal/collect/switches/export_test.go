package switches

import (
	"context"
	"time"

	"github.com/mpibench/mpibench/results"
)

// AroundFromHere is Around with no agents, so that the subnet is asked from this process.
func (r Request) AroundFromHere(ctx context.Context, result *results.Result, measure func() error) error {
	return r.around(ctx, result, measure, func() (near, wanted []vantage) {
		return []vantage{{host: "login", limit: time.Minute}}, nil
	})
}
