package setup

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/internal/read/spec"
	"github.com/mpibench/mpibench/results"
)

// expected returns what the specification asks of a port, which may be nothing.
// Whatever it asks is judged against it alone, and not against other hosts.
func (e *exam) expected(h results.Host, port string) spec.Ports {
	ports, _ := e.spec.Expect(h, port)
	return ports
}

// specifiesRDMA reports whether the specification says which RDMA ports a host has, or that it has none.
func (e *exam) specifiesRDMA(h results.Host) bool {
	listed := func(p results.RDMAPort) bool {
		_, ok := e.spec.Expect(h, p.Name())
		return ok
	}
	return e.spec.GroupOf(h) != nil && (len(h.RDMAPorts) == 0 || slices.ContainsFunc(h.RDMAPorts, listed))
}

// specifiesMTU reports whether the specification gives an MTU to an interface, or to the RDMA port above it.
func (e *exam) specifiesMTU(h results.Host, f results.Interface) bool {
	return e.expected(h, f.Name).MTU > 0 || slices.ContainsFunc(h.RDMAPorts, func(p results.RDMAPort) bool {
		return p.Interface == f.Name && e.expected(h, p.Name()).MTU > 0
	})
}

// breach is one way in which a port misses the specification. Its text follows the port's name in a sentence.
type breach struct{ code, text string }

var breachAdvice = map[string]string{
	"missing-port":     "Check the name against 'mpibench fabric', that the adapter is in lspci, and that its driver is loaded.",
	"no-address":       "Give it its address. Without one it carries no traffic, and cannot be measured.",
	"port-down":        cableAdvice,
	"port-slow":        cableAdvice,
	"mtu-differs":      "Set that MTU on the interface and on its switch port.",
	"firmware-differs": "Flash that version, or add this one to the specification.",
	"pcie-degraded":    "Reseat the adapter, and check that its slot has the lanes and the generation that it needs.",
	NotVerified:        "If this kind of port never reports it, remove that line from the specification.",
}

func checkSpecification(e *exam) string {
	if e.specErr != nil {
		e.add(warn, NotVerified, e.names(), fmt.Sprintf("The saved specification cannot be read: %v.", e.specErr),
			"Judge the result again with 'mpibench report --spec FILE'.")
	}
	if e.spec == nil {
		return ""
	}
	var breaches []breach // in order of first appearance
	var ungrouped []string
	offenders, groups, checked := map[breach]*portSet{}, tally{}, 0
	for _, h := range e.hosts {
		group := e.spec.GroupOf(h)
		if group == nil {
			ungrouped = append(ungrouped, h.Name)
			continue
		}
		groups.add(h.Name, group.Name)
		for _, want := range group.Ports {
			for _, name := range slices.DeleteFunc(slices.Clone(want.Names), e.isExcluded) {
				port, all := examinePort(h, name, want)
				checked++
				for _, b := range all {
					if offenders[b] == nil {
						offenders[b] = &portSet{}
						breaches = append(breaches, b)
					}
					offenders[b].add(h.Name, cmp.Or(port.Name, name))
				}
			}
		}
	}
	for _, b := range breaches {
		e.findings = append(e.findings, offenders[b].finding(b))
	}
	if len(ungrouped) > 0 {
		e.add(warn, NotVerified, ungrouped, fmt.Sprintf("The specification has no group for %s.", hostList(ungrouped)),
			"Add the hosts to a group, or remove one group's hosts so that it applies to any host.")
	}
	e.noteExpiredWaivers()
	return when(checked > 0, fmt.Sprintf("%s, in %s", units.Count(checked, "port"), groups))
}

// examinePort returns a host's port of a name, and the ways in which it misses what is wanted.
func examinePort(h results.Host, name string, want spec.Ports) (Port, []breach) {
	port, found := FindPort(h, name)
	if !found && h.InterfacesError != "" {
		return port, []breach{{NotVerified, "was not seen, since the interfaces could not be read: " + h.InterfacesError}}
	}
	all := breachesOf(port, found, want)
	if hasLimits(want) && lacksAddress(h, name) {
		all = append(all, breach{"no-address", "has no IP address, and the specification gives it limits"})
	}
	return port, all
}

// noteExpiredWaivers tells why a fault that used to be accepted fails again.
func (e *exam) noteExpiredWaivers() {
	for _, w := range e.spec.Waivers {
		hosts := e.tally(func(h results.Host) string {
			return when(w.Expired(e.started) && (len(w.Hosts) == 0 || w.Hosts.Contains(h)), w.Code)
		})[w.Code]
		if len(hosts) > 0 {
			e.add(info, "waiver-expired", hosts,
				fmt.Sprintf("The waiver of %s ended on %s.", w.Code, w.Until.Format(time.DateOnly)),
				"Extend it, or remove it from the specification.")
		}
	}
}

func hasLimits(want spec.Ports) bool { return want.MinBandwidthMbit > 0 || want.MaxLatency > 0 }

// lacksAddress reports whether a host has a working interface of that name, with no address that a peer could use.
// A member of a bond needs none, nor does an interface that carries a VLAN.
func lacksAddress(h results.Host, name string) bool {
	isBuiltOnIt := func(f results.Interface) bool { return f.Parent == name }
	return !slices.ContainsFunc(h.Interfaces, isBuiltOnIt) && slices.ContainsFunc(h.Interfaces,
		func(f results.Interface) bool {
			isIPv4 := func(cidr string) bool { return strings.Contains(cidr, ".") }
			return f.Name == name && f.State == results.InterfaceUp && f.Master == "" &&
				len(subnetsOf(f)) == 0 && !slices.ContainsFunc(f.Addresses, isIPv4)
		})
}

func (e *exam) isExcluded(port string) bool {
	device, _, _ := strings.Cut(port, ":")
	return slices.ContainsFunc(e.ExcludedDevices, func(excluded string) bool {
		return excluded == device || strings.Contains(excluded, ":") && spec.SamePort(excluded, port)
	})
}

func breachesOf(port Port, found bool, want spec.Ports) []breach {
	switch {
	case !found:
		return []breach{{"missing-port", "is missing, and the specification lists it"}}
	case port.State == "":
		return []breach{{NotVerified, "does not report its state"}}
	case !port.IsUp():
		return []breach{{"port-down", describeState(port.State) + ", and the specification lists it"}}
	}
	var breaches []breach
	compare := func(code, property string, known, meets bool, has, wanted string) {
		if !known {
			breaches = append(breaches,
				breach{NotVerified, "does not report its " + property + ", which the specification gives as " + wanted})
		} else if !meets {
			breaches = append(breaches, breach{code, has + ", and the specification asks for " + wanted})
		}
	}
	if want.RateMbit > 0 {
		compare("port-slow", "rate", port.RateMbit > 0, port.RateMbit >= want.RateMbit,
			"runs at "+bitRate(port.RateMbit), bitRate(want.RateMbit))
	}
	if want.MTU > 0 {
		compare("mtu-differs", "MTU", port.MTU > 0, port.MTU == want.MTU,
			fmt.Sprint("has an MTU of ", port.MTU), fmt.Sprint(want.MTU))
	}
	if want.Firmware != nil {
		compare("firmware-differs", "firmware", port.Firmware != "", want.AllowsFirmware(port.Firmware),
			"has the firmware "+port.Firmware, joinFirst(want.Firmware, " or "))
	}
	if link := port.PCIe(); want.PCIe.Lanes > 0 {
		meets := link.SpeedGT >= want.PCIe.SpeedGT && link.Lanes >= want.PCIe.Lanes
		compare("pcie-degraded", "PCIe link", link.Lanes > 0, meets,
			"has a PCIe link of "+link.String(), want.PCIe.String())
	}
	return breaches
}

func describeState(state string) string {
	if state == "no-carrier" {
		return "has no carrier"
	}
	return "is " + state
}

// portSet gathers the ports that share a breach.
type portSet struct {
	hosts, names []string
	// ports are written as HOST:PORT.
	ports []string
}

func (s *portSet) add(host, port string) {
	s.hosts = append(s.hosts, host)
	s.names = append(s.names, port)
	s.ports = append(s.ports, host+":"+port)
}

func (s *portSet) finding(b breach) results.Finding {
	hosts, names := distinct(s.hosts), distinct(s.names)
	subject := fmt.Sprintf("On %s, %s", hostList(hosts), names[0])
	if len(names) > 1 {
		subject = "Each of " + joinFirst(s.ports, ", ")
	}
	f := results.Finding{
		Severity: fail, Code: b.code, Hosts: hosts, Ports: s.ports, Message: subject + " " + b.text + ".",
		Advice: breachAdvice[b.code],
	}
	if b.code == NotVerified {
		f.Severity = warn
	}
	return f
}
