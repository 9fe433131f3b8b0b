// Package collect holds what the commands that visit hosts have in common. Each has a package below this one.
package collect

import (
	"time"

	"github.com/mpibench/mpibench/internal/base/version"
	"github.com/mpibench/mpibench/results"
)

// NewResult returns an empty result that starts now.
func NewResult(kind results.Kind) *results.Result {
	return &results.Result{Kind: kind, Tool: version.Tool(), Started: time.Now().UTC()}
}

// Conclude records that a result ends now, and the failure that cut it short, if there was one.
func Conclude(result *results.Result, failure error) {
	result.Finished = time.Now().UTC()
	result.Complete = failure == nil
	if failure != nil {
		result.StopReason = failure.Error()
	}
}
