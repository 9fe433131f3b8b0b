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

// rate is the total line rate of one host's ports of one model, or of one of its interfaces.
type rate struct {
	host, text string
	mbit       int
	// cpu is the host's model of processor, which tells kinds of server apart.
	cpu string
}

// checkRates compares RDMA ports among hosts that have as many of that model, and interfaces within one network.
func checkRates(e *exam) string {
	rates, minor, seen := map[string][]rate{}, map[string]bool{}, tally{}
	for _, h := range e.hosts {
		alike := map[string][]results.RDMAPort{}
		hasRate := func(p results.RDMAPort) bool { return isActiveHardware(p) && p.SpeedMbit > 0 }
		for _, p := range portsWhere(h, hasRate) {
			if e.expected(h, p.Name()).RateMbit == 0 {
				alike[p.Kind+" "+p.Model] = append(alike[p.Kind+" "+p.Model], p)
			}
			seen.add(h.Name, p.Kind+" at "+bitRate(p.SpeedMbit))
		}
		for model, ports := range alike {
			key := fmt.Sprint(len(ports), " ", model)
			rates[key] = append(rates[key], rateOfPorts(h, ports))
		}
		for network, f := range networksOf(h) {
			onPort := slices.ContainsFunc(h.RDMAPorts, func(p results.RDMAPort) bool {
				return p.Interface == f.Name && p.Kind != results.PortSoftware
			})
			if f.SpeedMbit > 0 && !onPort {
				key := network + " " + f.PCI.ID
				minor[key] = network != jobNetwork
				if e.expected(h, f.Name).RateMbit == 0 {
					rates[key] = append(rates[key],
						rate{h.Name, f.Name + " runs at " + bitRate(f.SpeedMbit), f.SpeedMbit, h.CPUModel})
				}
				seen.add(h.Name, f.Name+" at "+bitRate(f.SpeedMbit))
			}
		}
	}
	for _, key := range slices.Sorted(maps.Keys(rates)) {
		e.compareRates(rates[key], minor[key])
	}
	return seen.String()
}

func rateOfPorts(h results.Host, ports []results.RDMAPort) rate {
	r, names := rate{host: h.Name, cpu: h.CPUModel}, tally{}
	for _, p := range ports {
		r.mbit += p.SpeedMbit
		names.add(p.Name(), strings.TrimSuffix(bitRate(p.SpeedMbit)+" ("+p.Lanes+")", " ()"))
	}
	var clauses []string
	for _, g := range slices.Backward(names.groups()) {
		clauses = append(clauses, joinFirst(g.hosts, ", ")+" run"+when(len(g.hosts) == 1, "s")+" at "+g.value)
	}
	r.text = strings.Join(clauses, ", and ")
	return r
}

// compareRates names the hosts that are slower than the fastest. It fails one only where most hosts of its kind are
// faster, it is not part of a whole rack at that rate, and the network is not a minor one, which jobs do not use.
func (e *exam) compareRates(rates []rate, minor bool) {
	fastest := slices.MaxFunc(rates, func(a, b rate) int { return a.mbit - b.mbit })
	inRack, speedsByCPU, fastestCount := racks(rates), map[string][]int{}, 0
	for _, r := range rates {
		speedsByCPU[r.cpu] = append(speedsByCPU[r.cpu], r.mbit)
		if r.mbit == fastest.mbit {
			fastestCount++
		}
	}
	for _, speeds := range speedsByCPU {
		slices.Sort(speeds)
	}
	faulty, doubtful, byDesign := tally{}, tally{}, tally{}
	for _, r := range rates {
		speeds := speedsByCPU[r.cpu]
		switch mostAreFaster := r.mbit < speeds[(len(speeds)-1)/2]; {
		case r.mbit == fastest.mbit:
		case inRack[r.host]:
			byDesign.add(r.host, r.text)
		case mostAreFaster && !minor:
			faulty.add(r.host, r.text)
		default:
			doubtful.add(r.host, r.text)
		}
	}
	others := fmt.Sprintf("%s of the same build run%s faster: on %s, %s.",
		units.Count(fastestCount, "host"), when(fastestCount == 1, "s"), fastest.host, fastest.text)
	report := func(severity results.Severity, slow tally, advice string) {
		for _, g := range slow.groups() {
			e.add(severity, "port-slow", g.hosts, fmt.Sprintf("On %s, %s. %s", hostList(g.hosts), g.value, others),
				advice)
		}
	}
	report(fail, faulty, cableAdvice)
	report(warn, doubtful, cableAdvice)
	report(warn, byDesign,
		"So many hosts at one rate are taken for a rack that is built so. To have that checked, give --spec.")
}

// racks returns the hosts that share their rate with too many others for bad cables to be the likely cause:
// with a quarter of all the hosts, or with the three that are listed next to them.
func racks(rates []rate) map[string]bool {
	const smallestRack = 4
	hostsAt := map[int]int{}
	for _, r := range rates {
		hostsAt[r.mbit]++
	}
	inRack := map[string]bool{}
	for first, end := 0, 0; first < len(rates); first = end {
		for end < len(rates) && rates[end].mbit == rates[first].mbit {
			end++
		}
		sharing := hostsAt[rates[first].mbit]
		for _, r := range rates[first:end] {
			inRack[r.host] = end-first >= smallestRack || sharing > 1 && 4*sharing >= len(rates)
		}
	}
	return inRack
}

func bitRate(mbit int) string { return units.BitRate(float64(mbit)) }

// jobNetwork is the name of the network that a job would use, which may span subnets.
const jobNetwork = "the job's network"

// networksOf returns a host's working interfaces by their network. It leaves out a bridge that jobs do not use,
// since that serves containers or virtual machines.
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
			mtus.add(network, h.Name, when(f.MTU > 0 && !e.specifiesMTU(h, f), strconv.Itoa(f.MTU)))
		}
	}
	for _, network := range mtus.subjects() {
		e.reportDifferences(warn, "mtu-differs", "The MTU on "+network, mtus[network],
			"Packets above the lower MTU can vanish, so that large messages hang. "+
				"Set one MTU on every host and switch port.")
	}
	e.checkPathMTU()
	return e.tally(func(h results.Host) string {
		f, _ := jobInterface(h)
		return when(f.MTU > 0, strconv.Itoa(f.MTU))
	}).String()
}
