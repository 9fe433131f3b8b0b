package setup

import (
	"fmt"
	"slices"

	"github.com/mpibench/mpibench/internal/read/spec"
	"github.com/mpibench/mpibench/results"
)

// checkLimitsWereMeasured finds ports that have a specified bandwidth or latency, and that a check left out.
// That leaves the verdict open, unless the port belongs to another path, since one check measures only one.
func checkLimitsWereMeasured(e *exam) string {
	if e.spec == nil || e.scan == nil {
		return ""
	}
	tested := map[string][]string{}
	for _, p := range e.scan.Ports {
		tested[p.Host] = append(tested[p.Host], p.Device)
	}
	var leftOut, onOtherPath portSet
	for _, h := range e.hosts {
		isRDMA := func(name string) bool {
			return slices.ContainsFunc(h.RDMAPorts, func(p results.RDMAPort) bool { return p.Name() == name })
		}
		for _, name := range e.portsWithLimits(h) {
			switch {
			case len(tested[h.Name]) == 0 || slices.Contains(tested[h.Name], name):
			case isRDMA(name) == slices.ContainsFunc(tested[h.Name], isRDMA):
				leftOut.add(h.Name, name)
			default:
				onOtherPath.add(h.Name, name)
			}
		}
	}
	report := func(severity results.Severity, s portSet, advice string) {
		if len(s.hosts) > 0 {
			hosts := distinct(s.hosts)
			e.add(severity, NotVerified, hosts,
				fmt.Sprintf("On %s, the specification has limits for %s, which this check did not measure.",
					hostList(hosts), spec.CompactPorts(s.names)), advice)
		}
	}
	report(warn, leftOut, "Add --interface all or --device all, or accept that with --skip "+NotVerified+".")
	report(info, onOtherPath, "That takes a second check, with another --path.")
	return ""
}

// portsWithLimits names the host's working ports that have a specified bandwidth or latency.
func (e *exam) portsWithLimits(h results.Host) (names []string) {
	group := e.spec.GroupOf(h)
	if group == nil {
		return nil
	}
	for _, want := range group.Ports {
		for _, name := range want.Names {
			if port, _ := FindPort(h, name); port.IsUp() && hasLimits(want) && !lacksAddress(h, name) {
				names = append(names, port.Name)
			}
		}
	}
	return names
}
