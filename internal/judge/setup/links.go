package setup

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/results"
)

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
		clauses = append(clauses, some(g.hosts, ", ")+" run"+when(len(g.hosts) == 1, "s")+" at "+g.value)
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
		e.add(severity, "port-slow", g.hosts, fmt.Sprintf("On %s, %s. %s of the same build run%s faster: on %s, %s.", list(g.hosts), g.value,
			units.Count(len(sound), "host"), when(len(sound) == 1, "s"), sound[0].host, sound[0].text), cableAdvice)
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
