package engine

import (
	"time"

	"github.com/mpibench/mpibench/internal/base/sys"
)

// RunComputing is RunFenced with each Compute step lasting about a time. It also returns the sum of those steps.
func (e *Engine) RunComputing(
	p, fence *Program, iterations int, each time.Duration,
) (total, computed time.Duration, err error) {
	e.computeFor, e.computed = each, 0
	total, err = e.RunFenced(p, fence, iterations)
	e.computeFor = 0
	return total, e.computed, err
}

// compute starts what has been posted, and then leaves the transport alone, as a computing application would.
func (e *Engine) compute() error {
	if e.computeFor == 0 {
		return nil
	}
	if _, err := e.transport.Poll(); err != nil {
		return err
	}
	start := sys.Now()
	e.Work(e.computeFor)
	e.computed += sys.Now() - start
	return nil
}

func (e *Engine) spin(length time.Duration) {
	for end := sys.Now() + length; sys.Now() < end; {
		e.pulse.polls++
	}
}
