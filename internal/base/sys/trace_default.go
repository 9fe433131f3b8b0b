//go:build !linux

package sys

import "errors"

var errNoTraces = errors.New("routes can be traced only on Linux")

// Trace says that it cannot be done on this system.
func (TracePacket) Trace() (TraceAnswer, error) { return TraceAnswer{}, errNoTraces }

func keepRoute(uintptr, string, bool, bool) error { return errNoTraces }
