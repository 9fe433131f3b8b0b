package setup

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/results"
)

func checkNames(e *exam) string {
	hostsByName := e.tally(func(h results.Host) string { return h.Setup.Hostname })
	for _, g := range hostsByName.groups() {
		if len(g.hosts) > 1 {
			e.add(fail, "name-duplicate", g.hosts,
				fmt.Sprintf("%s all call themselves %q.", hostList(g.hosts), g.value),
				"MPI takes ranks with one host name to share memory. Give each host a name of its own.")
		}
	}
	owners := map[string]results.Host{}
	for _, h := range e.hosts {
		if len(hostsByName[h.Setup.Hostname]) == 1 {
			owners[h.Setup.Hostname] = h
		}
	}
	// If most hosts cannot resolve a name, the host that has the name is reported, and not those that asked.
	asked, unknownTo := map[string]int{}, tally{}
	lookups := 0
	for _, h := range e.hosts {
		for _, l := range h.Setup.Lookups {
			lookups++
			if l.Name != h.Setup.Hostname {
				asked[l.Name]++
				if len(l.Addresses) == 0 {
					unknownTo.add(h.Name, l.Name)
				}
			}
		}
	}
	unlisted := func(name string) bool { return asked[name] > 1 && 2*len(unknownTo[name]) > asked[name] }
	const advice = "Launchers and MPI libraries find each other by host name. List every host in DNS, " +
		"or in /etc/hosts on all of them."
	e.reportEach(warn, "name-unresolved", advice, func(h results.Host) string {
		if unlisted(h.Setup.Hostname) {
			return "the host's name is one that its peers cannot resolve"
		}
		return namesWhere(h, "the resolver gives no address for ", func(l results.Lookup) bool {
			return len(l.Addresses) == 0 && !unlisted(l.Name)
		})
	})
	e.checkAnswers(owners)
	if lookups == 0 {
		return ""
	}
	return units.Count(lookups, "lookup")
}

func (e *exam) checkAnswers(owners map[string]results.Host) {
	e.reportEach(warn, "name-loopback",
		"MPICH then tells its peers to connect to loopback. Map the name to the host's real address in /etc/hosts.",
		func(h results.Host) string {
			isOwn := func(l results.Lookup) bool { return l.Name == h.Setup.Hostname && isLoopback(l) }
			return when(slices.ContainsFunc(h.Setup.Lookups, isOwn),
				"the host's own name resolves to a loopback address")
		})
	e.reportEach(warn, "name-wrong-address",
		"Correct the entry in /etc/hosts or DNS, unless the address is translated on purpose.",
		func(h results.Host) string {
			return namesWhere(h, "the resolver gives an address that the named host does not have for ",
				func(l results.Lookup) bool {
					owner, known := owners[l.Name]
					ownLoopback := l.Name == h.Setup.Hostname && isLoopback(l)
					return known && len(l.Addresses) > 0 && !ownLoopback && !hasAnyAddress(owner, l.Addresses)
				})
		})
}

// namesWhere returns the prefix followed by the names whose lookups match, or "" if none do.
func namesWhere(h results.Host, prefix string, match func(results.Lookup) bool) string {
	var names []string
	for _, l := range h.Setup.Lookups {
		switch {
		case !match(l):
		case l.TimedOut:
			names = append(names, l.Name+" (timed out)")
		case len(l.Addresses) > 0:
			names = append(names, l.Name+" ("+l.Addresses[0]+")")
		default:
			names = append(names, l.Name)
		}
	}
	if len(names) == 0 {
		return ""
	}
	return prefix + joinFirst(names, ", ")
}

func isLoopback(l results.Lookup) bool {
	if len(l.Addresses) == 0 {
		return false
	}
	first, err := netip.ParseAddr(l.Addresses[0])
	return err == nil && first.IsLoopback()
}

func hasAnyAddress(h results.Host, addresses []string) bool {
	return slices.ContainsFunc(h.Interfaces, func(f results.Interface) bool {
		return slices.ContainsFunc(f.Addresses, func(cidr string) bool {
			address, _, _ := strings.Cut(cidr, "/")
			return slices.Contains(addresses, address) && !strings.HasPrefix(address, "127.") && address != "::1"
		})
	})
}
