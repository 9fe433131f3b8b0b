package health

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/internal/judge/health/matrix"
	"github.com/mpibench/mpibench/results"
)

// Coverage says how much of a cluster was measured. A pair of ports counts once for each direction.
type Coverage struct {
	Hosts         int `json:"hosts"`
	HostsMeasured int `json:"hosts_measured"`
	Ports         int `json:"ports"`
	PortsMeasured int `json:"ports_measured"`
	Pairs         int `json:"pairs"`
	PairsMeasured int `json:"pairs_measured"`
	Retests       int `json:"retests"`
}

func coverageOf(q *inquiry) Coverage {
	c := Coverage{Hosts: len(q.Hosts)}
	isMeasured := map[string]bool{}
	for _, n := range q.rails {
		sent, received := make([]bool, len(n.Ports)), make([]bool, len(n.Ports))
		good := len(n.Where(func(port matrix.ID) bool { return n.Ports[port].Trusted }))
		for p := range n.Paths() {
			e := p.Ends()
			sent[e.From], received[e.To] = true, true
			if good == 0 || n.Ports[e.From].Trusted != n.Ports[e.To].Trusted {
				c.PairsMeasured++
			}
		}
		for i, port := range n.Ports {
			// Another tool's matrix may hold only one direction of each pair.
			measured := sent[i] && received[i] || n.Imported && (sent[i] || received[i])
			earlier, seen := isMeasured[port.Host]
			isMeasured[port.Host] = measured && (earlier || !seen)
			c.PortsMeasured += int(passes(measured))
		}
		for _, r := range n.Readings {
			c.Retests += int(passes(r.Pair.Retest && r.Pair.Purpose != results.PurposeControl))
		}
		c.Ports += len(n.Ports)
		wanted := len(n.Ports)
		if len(q.rails) == 1 {
			wanted = len(q.Hosts) // those that never started too
		}
		if good > 0 {
			c.Pairs += 2 * good * (wanted - good)
		} else {
			c.Pairs += wanted * (wanted - 1)
		}
	}
	c.Ports += len(missingPorts(q))
	for _, measured := range isMeasured {
		c.HostsMeasured += int(passes(measured))
	}
	return c
}

// unvouched returns the ports that are no suspects, and yet have no reading that meets what is expected of them.
func (s *survey) unvouched() []portRole {
	var all []portRole
	for id, port := range s.net.Ports {
		hasLimit := s.symptom != &underFloor || s.net.limits[id].floorMbit > 0
		for _, role := range matrix.Roles {
			at := portRole{matrix.ID(id), role}
			isExempt := port.Lost || port.Trusted || s.net.isAccused(at.port)
			if s.symptom.required && hasLimit && !isExempt && s.side(at.port, role).good == 0 {
				all = append(all, at)
			}
		}
	}
	return all
}

// uncovered returns the ports that have not earned a pass. An imported one earns it with any figure, in either role.
func (n *network) uncovered() []matrix.ID {
	if n.Imported {
		return n.Where(func(port matrix.ID) bool {
			return !n.isAccused(port) && !n.Ports[port].Lost && !slices.ContainsFunc(n.surveys, func(s *survey) bool {
				hasBandwidth := n.limits[port].barMbit > 0
				return (s.symptom == &slow || !hasBandwidth) &&
					s.side(port, matrix.Sender).good+s.side(port, matrix.Receiver).good > 0
			})
		})
	}
	var ports []matrix.ID
	for _, s := range n.surveys {
		for _, at := range s.unvouched() {
			ports = append(ports, at.port)
		}
	}
	return distinct(ports)
}

// chargeUncovered names the ports that have not earned a pass, and that no earlier charge accounts for.
func chargeUncovered(q *inquiry, earlier []charge) []charge {
	named := map[Endpoint]bool{}
	for _, c := range earlier {
		for _, subject := range c.subjects {
			named[subject] = named[subject] || c.effect != informs
		}
	}
	var charges []charge
	add := func(subjects []Endpoint, seen, advice string) {
		subjects = slices.DeleteFunc(subjects,
			func(e Endpoint) bool { return named[e] || named[Endpoint{Host: e.Host}] })
		if len(subjects) > 0 {
			charges = append(charges, charge{
				severity: results.SeverityWarn, code: NotCovered, effect: leavesOpen, subjects: subjects,
				advice: advice,
				seen:   fmt.Sprintf(seen, describe(subjects, len(q.rails) > 1 || !q.isTested(subjects[0]))),
			})
		}
	}
	var ports, hosts []Endpoint
	hasPort := map[string]bool{}
	advice := "Run again with a larger --budget. If other hosts failed, add --against hosts that are known to be good."
	for _, n := range q.rails {
		ports = append(ports, n.endpoints(n.uncovered())...)
		for _, port := range n.Ports {
			hasPort[port.Host] = true
		}
		if n.Imported {
			advice = "Run mpibench check on them, beside a host that is up."
		}
	}
	for _, lost := range q.Scan.Lost {
		hasPort[lost.Host] = true
	}
	if q.result.Doctor != nil {
		var unexamined []string
		for _, failure := range q.result.Doctor.Unexamined {
			if !hasPort[failure.Host] && slices.Contains(q.Hosts, failure.Host) {
				unexamined, hasPort[failure.Host] = append(unexamined, failure.Host), true
			}
		}
		add(wholeHosts(unexamined), "%s was not tested, since mpibench could not run there.", "")
	}
	portless := slices.DeleteFunc(slices.Clone(q.Hosts), func(host string) bool { return hasPort[host] })
	ports = append(ports, wholeHosts(portless)...)
	add(ports, "No test with a sound peer shows that %s can send and receive at the rate expected.", advice)
	for _, n := range q.wholeHosts {
		hosts = append(hosts, n.endpoints(n.uncovered())...)
	}
	add(hosts, "No test shows that %s can stream on all ports at once.", advice)
	add(endpointsOf(q.Scan.DeadPorts), "No port has a link on the network of %s, so it was not tested.",
		"Check its switch. To leave it out, name the networks to test with --interface.")
	add(bypassedFabricPorts(q), "Most hosts have a fabric that the check could not use, so %s went untested.",
		"Check the switch, the subnet manager and the RDMA software. To test only TCP, give --path tcp.")
	add(skippedRequiredPorts(q), "This check did not test %s, which did not pass the earlier one.",
		"See that each has a link and its address, and a peer on its network; 'mpibench fabric' shows a host's ports.")
	if !q.result.Complete && q.result.Kind == results.KindCheck || len(q.Hosts) == 0 {
		charges = append(charges, charge{
			severity: results.SeverityWarn, code: NotCovered, effect: leavesOpen, subjects: wholeHosts(q.Hosts),
			seen: "The check did not run to its end, so no host has passed.", advice: "Run it again.",
		})
	}
	return charges
}

func notTested(q *inquiry) []string {
	notes := []string{}
	note := func(holds bool, text string) {
		if holds {
			notes = append(notes, text)
		}
	}
	c, scan := coverageOf(q), q.Scan
	note(c.PairsMeasured < c.Pairs,
		fmt.Sprintf("%s of the %s directed pairs.", number(c.Pairs-c.PairsMeasured), number(c.Pairs)))
	if q.result.Kind != results.KindCheck {
		return append(notes, "Loss, path MTU, bisection bandwidth and latency under load: "+
			"an imported matrix does not hold them.")
	}
	var silent, withoutIP int
	var hasBisection, hasLoad, hasRate bool
	for _, n := range q.rails {
		for p := range n.Paths() {
			surveyed := slices.ContainsFunc(p,
				func(r matrix.Reading) bool { return r.Pair.Purpose == "" && r.Pair.Error == "" })
			switch {
			case !surveyed || slices.ContainsFunc(p, func(r matrix.Reading) bool { return r.Pair.Datagrams != nil }):
			case n.Ports[p.Ends().From].Interface == "" || n.Ports[p.Ends().To].Interface == "":
				withoutIP++
			default:
				silent++
			}
		}
		hasBisection, hasLoad = hasBisection || n.layout.Bisection() != nil, hasLoad || n.layout.Load() != nil
		for i, port := range n.Ports {
			hasRate = hasRate || lineRate(port.Port) > 0 || n.limits[i].floorMbit > 0
		}
	}
	note(len(scan.Against) > 0 && len(q.Hosts)-len(scan.Against) > 1,
		"Every pair of new hosts: they were held against the known-good ones.")
	note(silent > 0, fmt.Sprintf("Path MTU and datagram loss on %s, where no UDP got through; see --port-range.",
		units.Count(silent, "directed pair")))
	note(withoutIP > 0, "Path MTU and datagram loss on ports that have no IP address. "+
		"Only their counters speak for loss.")
	note(len(q.rails) > 1 && len(q.wholeHosts) == 0,
		"All of a host's ports at once: no two sound hosts share all their networks.")
	note(!hasBisection, "Bisection bandwidth.")
	note(!hasLoad, "Latency under load.")
	note(!hasRate, "Whether all hosts are equally slow: their ports are virtual or report no rate. "+
		"Give --min-bandwidth or --spec.")
	note(scan.Network() == results.PathRDMA, "TCP; see --path.")
	note(scan.OFI != nil && scan.Network() != results.PathRDMA && scan.Network() != "",
		"RDMA: libfabric's "+scan.Provider()+" provider does not use it.")
	note(scan.Path == results.PathTCP, "RDMA: "+cmp.Or(scan.WhyNotRDMA, "--path was tcp")+".")
	note(len(scan.OtherNetworks) > 0,
		"The hosts' other networks ("+strings.Join(scan.OtherNetworks, ", ")+"); see --interface and --device.")
	note(len(scan.Ports) > 0 && scan.Ports[0].Network == "",
		"Any other port of each host; see --interface and --device.")
	note(scan.Soak == 0, "Faults that come and go over minutes or hours; see --soak.")
	return notes
}
