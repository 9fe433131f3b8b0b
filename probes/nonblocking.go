package probes

import (
	"slices"

	"github.com/mpibench/mpibench/internal/schedule"
)

// nonBlocking derives a collective's non-blocking form, in which a rank may compute between starting it and waiting
// for it. An MPI library has a call to start it. Our own algorithms post their first messages, and like a library
// with no progress thread they take their further steps only in the wait.
func nonBlocking(p Probe, start schedule.Op) Probe {
	blocking := p.Build
	p.Summary = "a non-blocking " + p.Name + ", and how much of it overlaps with computing"
	p.Name, p.Fenced, p.nonBlocking = "i"+p.Name, true, true
	p.Build = func(b *Builder) {
		blocking(b)
		if b.style == schedule.Library {
			b.built.Steps[0].Op = start
			b.wait()
		}
		firstWait := slices.IndexFunc(b.built.Steps, func(s schedule.Step) bool { return s.Op == schedule.Wait })
		b.built.Steps = slices.Insert(b.built.Steps, firstWait, schedule.Step{Op: schedule.Compute})
	}
	return p
}
