//go:build !linux

package setup

import (
	"context"

	"github.com/mpibench/mpibench/results"
)

func readLimits(context.Context, *results.Setup) {}
