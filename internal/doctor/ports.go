package doctor

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/mpibench/mpibench/internal/units"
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
	counts := make([]int, len(e.hosts))
	for i, h := range e.hosts {
		counts[i] = working(h)
	}
	want := usual(counts)
	short := func(h results.Host) string {
		return fmt.Sprintf("a job has %s where other hosts have %d", units.Count(working(h), "active "+kind+" port"), want)
	}
	advice := cableAdvice
	ownFabric := kind == results.PortInfiniBand || kind == results.PortOmniPath
	if ownFabric {
		advice += ` A port in the state "init" has a link, and waits for a subnet manager.`
	}
	e.each(fail, "port-down", advice, func(h results.Host) string {
		return when(working(h) < want && idle(h) != "", idle(h)+", so "+short(h))
	})
	e.each(warn, "port-missing", "Unless these hosts are built differently, check that the adapter is in lspci and its driver is loaded.",
		func(h results.Host) string { return when(working(h) < want && idle(h) == "", short(h)) })
	if want == 0 && ownFabric {
		e.each(warn, "port-down", advice, func(h results.Host) string {
			return when(working(h) == 0 && idle(h) != "", "no "+kind+" port is active: "+idle(h))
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
			if f.State == results.InterfaceUp || f.State == "" {
				continue
			}
			state := strings.Replace("is "+f.State, "is no-carrier", "has no carrier", 1)
			if slices.ContainsFunc(h.Interfaces, func(b results.Interface) bool { return b.Name == f.Master && b.Kind == "bond" }) {
				complaints = append(complaints, fmt.Sprintf("%s, a member of %s, %s", f.Name, f.Master, state))
			} else if 2*inUse[f.Name] >= len(e.hosts) {
				complaints = append(complaints, fmt.Sprintf("%s %s, though other hosts use theirs", f.Name, state))
			}
		}
		return some(complaints, "; ")
	})
}

func when(holds bool, text string) string {
	if holds {
		return text
	}
	return ""
}

// rate is how fast some of one host's links are together.
type rate struct {
	host, text string
	mbit       int
}

// checkRates compares like with like: hosts with the same number of one model of port, and interfaces on one network.
func checkRates(e *exam) string {
	rates, minor, seen := map[string][]rate{}, map[string]bool{}, tally{}
	for _, h := range e.hosts {
		alike := map[string][]results.RDMAPort{}
		for _, p := range portsWhere(h, func(p results.RDMAPort) bool { return isActive(p) && p.SpeedMbit > 0 && p.Kind != results.PortSoftware }) {
			alike[p.Kind+" "+p.Model] = append(alike[p.Kind+" "+p.Model], p)
			seen.add(h.Name, p.Kind+" at "+bitRate(p.SpeedMbit))
		}
		for model, ports := range alike {
			key := fmt.Sprint(len(ports), " ", model)
			rates[key] = append(rates[key], rateOfPorts(h.Name, ports))
		}
		for network, f := range networksOf(h) {
			onPort := slices.ContainsFunc(h.RDMAPorts, func(p results.RDMAPort) bool { return p.Interface == f.Name && p.Kind != results.PortSoftware })
			if f.SpeedMbit > 0 && !onPort {
				key := network + " " + f.PCI.ID
				minor[key] = network != jobNetwork
				rates[key] = append(rates[key], rate{h.Name, f.Name + " runs at " + bitRate(f.SpeedMbit), f.SpeedMbit})
				seen.add(h.Name, f.Name+" at "+bitRate(f.SpeedMbit))
			}
		}
	}
	for _, key := range slices.Sorted(maps.Keys(rates)) {
		e.compareRates(rates[key], minor[key])
	}
	return seen.String()
}

func rateOfPorts(host string, ports []results.RDMAPort) rate {
	r, names := rate{host: host}, tally{}
	for _, p := range ports {
		r.mbit += p.SpeedMbit
		names.add(p.Name(), strings.TrimSuffix(bitRate(p.SpeedMbit)+" ("+p.Lanes+")", " ()"))
	}
	var clauses []string
	for _, g := range slices.Backward(names.groups()) {
		clauses = append(clauses, some(g.hosts, ", ")+map[bool]string{true: " runs at ", false: " run at "}[len(g.hosts) == 1]+g.value)
	}
	r.text = strings.Join(clauses, ", and ")
	return r
}

// compareRates fails a host only against a majority, and never for a minor network, which jobs do not use.
func (e *exam) compareRates(rates []rate, minor bool) {
	speeds := make([]int, len(rates))
	for i, r := range rates {
		speeds[i] = r.mbit
	}
	want, slow, sound := usual(speeds), tally{}, []rate{}
	for _, r := range rates {
		if r.mbit < want {
			slow.add(r.host, r.text)
		} else if r.mbit == want {
			sound = append(sound, r)
		}
	}
	severity := warn
	if 2*len(sound) > len(rates) && !minor {
		severity = fail
	}
	for _, g := range slow.groups() {
		e.add(severity, "port-slow", g.hosts, fmt.Sprintf("On %s, %s. %s of the same build %s faster: on %s, %s.", list(g.hosts), g.value,
			units.Count(len(sound), "host"), map[bool]string{true: "is", false: "are"}[len(sound) == 1], sound[0].host, sound[0].text), cableAdvice)
	}
}

func bitRate(mbit int) string { return units.BitRate(float64(mbit)) }

// jobNetwork is the name of the network that a job would use, which may span subnets.
const jobNetwork = "the job's network"

// networksOf returns a host's working interfaces by their network. Bridges other than the job's are for guests.
func networksOf(h results.Host) map[string]results.Interface {
	networks := map[string]results.Interface{}
	if f, ok := jobInterface(h); ok {
		networks[jobNetwork] = f
	}
	for _, f := range h.Interfaces {
		if subnets := subnetsOf(f); len(subnets) > 0 && f.State == results.InterfaceUp && f.Name != h.Setup.Interface &&
			f.Kind != "bridge" && f.Kind != "loopback" {
			networks[subnets[0].Masked().String()] = f
		}
	}
	return networks
}

func checkMTU(e *exam) string {
	mtus := tallies{}
	for _, h := range e.hosts {
		for network, f := range networksOf(h) {
			mtus.add(network, h.Name, when(f.MTU > 0, strconv.Itoa(f.MTU)))
		}
	}
	for _, network := range mtus.subjects() {
		e.agree(warn, "mtu-differs", "The MTU on "+network, mtus[network],
			"Packets above the lower MTU can vanish, so that large messages hang. Set one MTU on every host and switch port.")
	}
	return mtus[jobNetwork].String()
}
