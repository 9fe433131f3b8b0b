// Package probes says what mpibench can time, and lets a program add probes of its own.
//
// A probe is data. From a rank's place in the job it builds the steps of one iteration, and mpibench
// verifies and times those on every path. Package probetest checks a probe with no network.
//
// The built-in collectives cite two papers by their first authors:
//   - Thakur, Rabenseifner and Gropp, "Optimization of Collective Communication Operations in MPICH", 2005.
//   - Bruck, Ho, Kipnis, Upfal and Weathersby, "Efficient Algorithms for All-to-All Communications in
//     Multiport Message-Passing Systems", 1997.
package probes

import (
	"github.com/mpibench/mpibench/internal/schedule"
	"github.com/mpibench/mpibench/results"
)

// Info describes a probe.
type Info struct {
	Name    string
	Summary string
	Unit    results.Unit
	// Sizes start at MinSize and are multiples of SizeStep. A SizeStep of 0 means no payload: the only size is 0.
	MinSize, SizeStep int
	// Collective probes involve every rank. OneSided probes need the rdma or the mpi path.
	Collective, OneSided bool
}

// Names lists the probes, in the order that reports show them.
func Names() []string {
	var names []string
	for _, p := range schedule.Probes() {
		names = append(names, p.Name)
	}
	return names
}

// Describe looks up a probe by its exact name.
func Describe(name string) (Info, bool) {
	p, ok := schedule.Find(name)
	if !ok {
		return Info{}, false
	}
	return Info{
		Name: p.Name, Summary: p.Summary, Unit: p.Unit,
		MinSize: p.MinSize, SizeStep: p.SizeStep,
		Collective: p.Party == schedule.Everyone, OneSided: p.OneSided,
	}, true
}
