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
	e.reportEach(warn, "verbs-unusable", "MPI falls back to TCP without a word where it cannot open the adapter.",
		func(h results.Host) string { return h.Setup.VerbsError })
	e.checkCounters()
	e.checkInterfaces()
	switch {
	case len(kinds) > 0:
		return units.Count(active, "active RDMA port")
	case up > 0:
		return units.Count(up, "interface") + " up; no RDMA device"
	}
	return when(len(e.hosts) > 0, "no RDMA device")
}

func isActive(p results.RDMAPort) bool { return p.State == results.PortActive && !p.ManagesSwitch }

func isActiveHardware(p results.RDMAPort) bool { return isActive(p) && p.Kind != results.PortSoftware }

func portsWhere(h results.Host, match func(results.RDMAPort) bool) []results.RDMAPort {
	return slices.DeleteFunc(slices.Clone(h.RDMAPorts), func(p results.RDMAPort) bool { return !match(p) })
}

// portCount sums up one host's RDMA ports of one kind.
type portCount struct {
	// build lists the models of all those ports, in any state.
	build string
	// working includes a port whose state cannot be read, since it is not known to be down.
	working int
	// idle describes the others, as in "mlx5_0:1 is down".
	idle string
}

func countPorts(h results.Host, kind string) (count portCount) {
	var models, idle []string
	for _, p := range portsWhere(h, func(p results.RDMAPort) bool { return p.Kind == kind && !p.ManagesSwitch }) {
		models = append(models, p.Model)
		if isActive(p) || p.State == "" {
			count.working++
		} else {
			idle = append(idle, p.Name()+" is "+p.State)
		}
	}
	slices.Sort(models)
	count.build, count.idle = fmt.Sprintf("%q", models), joinFirst(idle, ", ")
	return count
}

// checkPortsOfKind compares counts of active ports, since device names differ between hosts
// and spare ports are often not cabled.
func (e *exam) checkPortsOfKind(kind string) {
	var all []int
	byBuild, usualForBuild := map[string][]int{}, map[string]int{}
	for _, h := range e.hosts {
		count := countPorts(h, kind)
		all = append(all, count.working)
		byBuild[count.build] = append(byBuild[count.build], count.working)
	}
	for build, counts := range byBuild {
		usualForBuild[build] = commonest(counts)
	}
	usual := commonest(all)
	hasSubnetManager := kind == results.PortInfiniBand || kind == results.PortOmniPath
	down, missing, allDown := tally{}, tally{}, tally{}
	for _, h := range slices.DeleteFunc(slices.Clone(e.hosts), e.specifiesRDMA) {
		count := countPorts(h, kind)
		has := "a job has " + units.Count(count.working, "active "+kind+" port")
		switch want := usualForBuild[count.build]; {
		case count.working < want:
			down.add(h.Name, fmt.Sprintf("%s, so %s where other hosts have %d", count.idle, has, want))
		case count.working < usual:
			missing.add(h.Name, fmt.Sprintf("%s where other hosts have %d", has, usual))
		case count.working == 0 && count.idle != "" && hasSubnetManager:
			allDown.add(h.Name, "no "+kind+" port is active: "+count.idle)
		}
	}
	advice := cableAdvice +
		when(hasSubnetManager, ` A port in the state "init" has a link, and waits for a subnet manager.`)
	e.report(fail, "port-down", advice, down)
	e.report(warn, "port-missing",
		"Unless these hosts are built differently, check that the adapter is in lspci and its driver is loaded.",
		missing)
	e.report(warn, "port-down", advice, allDown)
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
	e.reportEach(warn, "port-down", cableAdvice, func(h results.Host) string {
		var complaints []string
		for _, f := range h.Interfaces {
			if _, specified := e.spec.Expect(h, f.Name); specified || f.State == results.InterfaceUp || f.State == "" {
				continue
			}
			state := describeState(f.State)
			isItsBond := func(b results.Interface) bool { return b.Name == f.Master && b.Kind == "bond" }
			if slices.ContainsFunc(h.Interfaces, isItsBond) {
				complaints = append(complaints, fmt.Sprintf("%s, a member of %s, %s", f.Name, f.Master, state))
			} else if 2*inUse[f.Name] >= len(e.hosts) {
				complaints = append(complaints, fmt.Sprintf("%s %s, though other hosts use theirs", f.Name, state))
			}
		}
		return joinFirst(complaints, "; ")
	})
}
