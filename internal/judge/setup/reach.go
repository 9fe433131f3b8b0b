package setup

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/results"
)

// attempt is one trial connection. It has no error if it was made.
type attempt struct{ from, to, err string }

func checkReachability(e *exam) string {
	lost := tally{}
	for _, f := range e.Unreached {
		lost.add(f.Host, f.Error)
	}
	for _, g := range lost.groups() {
		e.add(fail, "unreachable", g.hosts,
			fmt.Sprintf("%s could not be examined: %s.", hostList(g.hosts), strings.TrimSuffix(g.value, ".")),
			"Check that it is up, and that the launcher can start a process there.")
	}
	unexamined := tally{}
	for _, f := range e.Unexamined {
		unexamined.add(f.Host, strings.TrimSuffix(f.Error, "."))
	}
	for _, g := range unexamined.groups() {
		e.add(warn, NotExamined, g.hosts, fmt.Sprintf("%s could not be examined: %s.", hostList(g.hosts), g.value),
			"The cause may lie in the launcher or the host that ran mpibench, so no host is blamed. Remove it, "+
				"and run again.")
	}
	if e.NetworkError != "" {
		e.add(fail, "no-network", nil, "The hosts have no network in common: "+e.NetworkError+".",
			"'mpibench fabric' shows a host's interfaces.")
	}
	for _, why := range e.Rejected {
		e.add(warn, "network-unusable", nil, fmt.Sprintf("Jobs must use %s, since %s.", e.Network, why),
			"MPI may try the other network and hang. Repair it, or tell MPI which interface to use.")
	}
	var attempts []attempt
	for _, h := range e.hosts {
		for _, peer := range h.Setup.Reached {
			attempts = append(attempts, attempt{h.Name, peer, ""})
		}
		for _, f := range h.Setup.Unreached {
			attempts = append(attempts, attempt{h.Name, f.Host, f.Error})
		}
	}
	failed := slices.DeleteFunc(slices.Clone(attempts), func(a attempt) bool { return a.err == "" })
	e.blameConnections(attempts, failed)
	asked := len(e.hosts) + len(e.Unreached) + len(e.Unexamined)
	if asked == 0 {
		return ""
	}
	seen := fmt.Sprintf("%d of %s answered", len(e.hosts), units.Count(asked, "host"))
	if len(attempts) > 0 {
		seen += fmt.Sprintf("; %d of %d connections made on %s", len(attempts)-len(failed), len(attempts), e.Network)
	}
	return seen
}

// blameConnections names each host whose connections all fail in one direction. It reports other failures by pair.
func (e *exam) blameConnections(attempts, failed []attempt) {
	if len(failed) == 0 {
		return
	}
	if len(e.hosts) > 2 && len(failed) < len(attempts) {
		sends, receives := map[string]bool{}, map[string]bool{}
		for _, a := range attempts {
			if a.err == "" {
				sends[a.from], receives[a.to] = true, true
			}
		}
		// A host that its peers reach, and that reaches them, is known to be sound.
		examples := map[string]string{}
		failed = slices.DeleteFunc(failed, func(a attempt) bool {
			if !receives[a.to] {
				examples[a.to] = fmt.Sprintf("%s: %s", a.from, a.err)
			} else if !sends[a.from] && examples[a.from] == "" {
				examples[a.from] = fmt.Sprintf("%s: %s", a.from, a.err)
			}
			return !receives[a.to] || !sends[a.from]
		})
		for _, h := range e.hosts {
			if example := examples[h.Name]; example != "" {
				e.add(fail, "unreachable", []string{h.Name}, fmt.Sprintf("%s %s on %s. For example, %s.",
					h.Name, describeIsolation(sends[h.Name], receives[h.Name]), e.Network, example), e.firewallAdvice())
			}
		}
	}
	if len(failed) == 0 {
		return
	}
	var hosts, pairs []string
	for _, a := range failed {
		hosts = append(hosts, a.from, a.to)
		pairs = append(pairs, a.from+" to "+a.to)
	}
	e.add(fail, "unreachable", distinct(hosts),
		fmt.Sprintf("Connections failed on %s, with no one host to blame: %s. The first: %s.",
			e.Network, joinFirst(pairs, ", "), failed[0].err), e.firewallAdvice())
}

func describeIsolation(sends, receives bool) string {
	switch {
	case sends:
		return "connects to its peers, but none can connect to it"
	case receives:
		return "takes its peers' connections, but can connect to none"
	}
	return "is cut off from all its peers"
}

// jobInterface returns the interface that a job's traffic would leave a host by.
func jobInterface(h results.Host) (results.Interface, bool) {
	i := slices.IndexFunc(h.Interfaces, func(f results.Interface) bool { return f.Name == h.Setup.Interface })
	if i < 0 || h.Interfaces[i].Kind == "loopback" {
		return results.Interface{}, false
	}
	return h.Interfaces[i], true
}
