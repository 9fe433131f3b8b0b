// Package probes says what mpibench can time.
package probes

import (
	"github.com/mpibench/mpibench/internal/catalog"
	"github.com/mpibench/mpibench/results"
)

// Info describes a probe.
type Info struct {
	Name    string
	Summary string
	Unit    results.Unit
	// Sizes start at MinSize and are multiples of SizeStep. A SizeStep of 0 means no payload: the only size is 0.
	MinSize, SizeStep int
	// Collective probes involve every rank. OneSided probes need the rdma path.
	Collective, OneSided bool
}

// Names lists the probes, in the order that reports show them.
func Names() []string {
	names := make([]string, len(catalog.All))
	for i, p := range catalog.All {
		names[i] = p.Name
	}
	return names
}

// Describe looks up a probe by its exact name.
func Describe(name string) (Info, bool) {
	p, ok := catalog.Find(name)
	if !ok {
		return Info{}, false
	}
	return Info{
		Name: p.Name, Summary: p.Summary, Unit: p.Unit,
		MinSize: p.MinSize, SizeStep: p.SizeStep,
		Collective: p.Party == catalog.Everyone, OneSided: p.OneSided,
	}, true
}
