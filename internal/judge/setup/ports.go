package setup

import (
	"fmt"
	"maps"
	"slices"

	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/results"
)

const cableAdvice = "Check the cable, its transceivers and the switch port."

func checkPorts(e *exam) string {
	kinds, active, up := map[string]bool{}, 0, 0
	for _, h := range e.hosts {
		for _, p := range h.RDMAPorts {
			kinds[p.Kind] = true
		}
		active += len(portsWhere(h, isActive))
		if _, ok := jobInterface(h); ok {
			up++
		}
	}
	for _, kind := range slices.Sorted(maps.Keys(kinds)) {
		e.checkPortsOfKind(kind)
	}
	e.each(warn, "verbs-unusable", "MPI falls back to TCP without a word where it cannot open the adapter.",
		func(h results.Host) string { return h.Setup.VerbsError })
	e.checkInterfaces()
	switch {
	case len(kinds) > 0:
		return units.Count(active, "active RDMA port")
	case up > 0:
		return units.Count(up, "interface") + " up; no RDMA device"
	}
	return when(len(e.hosts) > 0, "no RDMA device")
}

func isActive(p results.RDMAPort) bool { return p.State == results.PortActive }

func portsWhere(h results.Host, match func(results.RDMAPort) bool) []results.RDMAPort {
	return slices.DeleteFunc(slices.Clone(h.RDMAPorts), func(p results.RDMAPort) bool { return !match(p) })
}

// checkPortsOfKind goes by counts, since devices' names differ between hosts and spare ports are often not cabled.
func (e *exam) checkPortsOfKind(kind string) {
	// A port whose state cannot be read is not known to be down.
	working := func(h results.Host) int {
		return len(portsWhere(h, func(p results.RDMAPort) bool { return p.Kind == kind && (isActive(p) || p.State == "") }))
	}
	idle := func(h results.Host) string {
		var ports []string
		for _, p := range portsWhere(h, func(p results.RDMAPort) bool { return p.Kind == kind && !isActive(p) && p.State != "" }) {
			ports = append(ports, p.Name()+" is "+p.State)
		}
		return some(ports, ", ")
	}
	// A host's build is the ports of this kind that it has, in any state.
	build := func(h results.Host) string {
		var models []string
		for _, p := range portsWhere(h, func(p results.RDMAPort) bool { return p.Kind == kind }) {
			models = append(models, p.Model)
		}
		slices.Sort(models)
		return fmt.Sprintf("%q", models)
	}
	var counts []int
	countsByBuild := map[string][]int{}
	for _, h := range e.hosts {
		counts = append(counts, working(h))
		countsByBuild[build(h)] = append(countsByBuild[build(h)], working(h))
	}
	want, wantByBuild := usual(counts), map[string]int{}
	for build, counts := range countsByBuild {
		wantByBuild[build] = usual(counts)
	}
	short := func(h results.Host, want int) string {
		return fmt.Sprintf("a job has %s where other hosts have %d", units.Count(working(h), "active "+kind+" port"), want)
	}
	advice := cableAdvice
	ownFabric := kind == results.PortInfiniBand || kind == results.PortOmniPath
	if ownFabric {
		advice += ` A port in the state "init" has a link, and waits for a subnet manager.`
	}
	e.each(fail, "port-down", advice, func(h results.Host) string {
		want := wantByBuild[build(h)]
		return when(working(h) < want && !e.specifiesRDMA(h), idle(h)+", so "+short(h, want))
	})
	e.each(warn, "port-missing", "Unless these hosts are built differently, check that the adapter is in lspci and its driver is loaded.",
		func(h results.Host) string {
			likeItsBuild := working(h) >= wantByBuild[build(h)]
			return when(working(h) < want && likeItsBuild && !e.specifiesRDMA(h), short(h, want))
		})
	if want == 0 && ownFabric {
		e.each(warn, "port-down", advice, func(h results.Host) string {
			return when(wantByBuild[build(h)] == 0 && working(h) == 0 && idle(h) != "" && !e.specifiesRDMA(h), "no "+kind+" port is active: "+idle(h))
		})
	}
}

// checkInterfaces looks for a bond that has lost a member, and for an interface that works on most hosts but not all.
func (e *exam) checkInterfaces() {
	inUse := map[string]int{}
	for _, h := range e.hosts {
		for _, f := range h.Interfaces {
			if f.State == results.InterfaceUp && len(subnetsOf(f)) > 0 && f.Kind != "bridge" {
				inUse[f.Name]++
			}
		}
	}
	e.each(warn, "port-down", cableAdvice, func(h results.Host) string {
		var complaints []string
		for _, f := range h.Interfaces {
			if _, specified := e.spec.Expect(h, f.Name); specified || f.State == results.InterfaceUp || f.State == "" {
				continue
			}
			state := describeState(f.State)
			if slices.ContainsFunc(h.Interfaces, func(b results.Interface) bool { return b.Name == f.Master && b.Kind == "bond" }) {
				complaints = append(complaints, fmt.Sprintf("%s, a member of %s, %s", f.Name, f.Master, state))
			} else if 2*inUse[f.Name] >= len(e.hosts) {
				complaints = append(complaints, fmt.Sprintf("%s %s, though other hosts use theirs", f.Name, state))
			}
		}
		return some(complaints, "; ")
	})
}
