package setup

import (
	"fmt"
	"strings"

	"github.com/mpibench/mpibench/results"
)

// JudgeAdapters returns what holds back one host's adapters, or hides their errors. It needs no other host.
// pathMTUs is as in results.Setup, and may be nil.
func JudgeAdapters(h results.Host, pathMTUs map[string]int) []results.Finding {
	h.Setup = &results.Setup{PathMTUs: pathMTUs}
	e := &exam{hosts: []results.Host{h}}
	checkPCIe(e)
	e.checkPathMTU()
	e.checkCounters()
	return e.findings
}

// largestPathMTU is the most payload that an InfiniBand or RoCE packet can hold.
const largestPathMTU = 4096

// pathMTU returns the payload of a port's packets, or zero if that is not known.
func pathMTU(h results.Host, p results.RDMAPort) int {
	if mtu := h.Setup.PathMTUs[p.Name()]; mtu > 0 || p.Kind != results.PortRoCE {
		return mtu
	}
	const headers, smallest = 96, 256 // as the kernel reckons
	face, _ := findInterface(h, p.Interface)
	for mtu := largestPathMTU; mtu >= smallest; mtu /= 2 {
		if mtu+headers <= face.MTU {
			return mtu
		}
	}
	return 0
}

func (e *exam) checkPathMTU() {
	for _, fabric := range []struct{ kind, advice string }{
		{results.PortInfiniBand, "Check the MTU of the switch ports, and the subnet manager's settings."},
		{results.PortRoCE, "For 4096, give every host and switch port an MTU of 4200 or more."},
	} {
		small := tally{}
		for _, h := range e.hosts {
			byMTU := tally{}
			for _, p := range portsWhere(h, isActive) {
				if mtu := pathMTU(h, p); p.Kind == fabric.kind && mtu > 0 && mtu < largestPathMTU {
					byMTU.add(p.Name(), fmt.Sprint(mtu))
				}
			}
			for _, g := range byMTU.groups() {
				small.add(h.Name, fmt.Sprintf("the path MTU of %s is %s bytes", joinFirst(g.hosts, ", "), g.value))
			}
		}
		e.report(info, "path-mtu-small", "Smaller packets spend more of the link on headers. "+fabric.advice, small)
	}
}

func (e *exam) checkCounters() {
	const advice = "Such a counter has seen errors, and cannot show new ones. " +
		"Reset it with perfquery -R, and see whether it rises again."
	e.reportEach(info, "counter-stuck", advice, func(h results.Host) string {
		var complaints []string
		for _, p := range h.RDMAPorts {
			if len(p.StuckCounters) > 0 {
				complaints = append(complaints, fmt.Sprintf("%s has %s stuck at the maximum",
					p.Name(), strings.Join(p.StuckCounters, " and ")))
			}
		}
		return joinFirst(complaints, "; ")
	})
}
