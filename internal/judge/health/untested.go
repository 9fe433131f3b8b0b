package health

import (
	"slices"

	"github.com/mpibench/mpibench/results"
)

// This file finds the ports that a check did not measure, and cannot pass over.

func endpointsOf(ports []results.Port) []Endpoint {
	endpoints := make([]Endpoint, len(ports))
	for i, port := range ports {
		endpoints[i] = Endpoint{port.Host, port.Device}
	}
	return endpoints
}

// isTested reports whether a port is among those that the check set out to measure.
func (q *inquiry) isTested(e Endpoint) bool { return slices.Contains(endpointsOf(q.Scan.Ports), e) }

// missingPorts returns the ports that hosts lack, though their fellows have them. A host may lack a port that the
// specification lists for those fellows, and not for its own group.
func missingPorts(q *inquiry) []results.Port {
	isListed := func(port results.Port) bool {
		_, listed := q.spec.Expect(q.host(port.Host), port.Device)
		return listed
	}
	isSpecified := map[string]bool{}
	for _, port := range q.Scan.Ports {
		isSpecified[port.Network] = isSpecified[port.Network] || port.Missing == "" && isListed(port)
	}
	return slices.DeleteFunc(slices.Clone(q.Scan.Ports), func(port results.Port) bool {
		isByDesign := isSpecified[port.Network] && q.spec.GroupOf(q.host(port.Host)) != nil && !isListed(port)
		return port.Missing == "" || isByDesign
	})
}

// bypassedFabricPorts returns the InfiniBand and Omni-Path ports of a check that fell back to another network,
// if half of the hosts have such ports. Unlike RoCE, which comes with many Ethernet adapters, they are there to be used.
func bypassedFabricPorts(q *inquiry) []Endpoint {
	if q.Scan.WhyNotRDMA == "" {
		return nil
	}
	isTested := map[Endpoint]bool{}
	for _, port := range q.Scan.Ports {
		isTested[Endpoint{port.Host, port.Interface}] = port.Interface != ""
	}
	var bypassed []Endpoint
	for _, name := range q.Hosts {
		var own []Endpoint
		carriedTCP := false
		for _, port := range q.host(name).RDMAPorts {
			if (port.Kind == results.PortInfiniBand || port.Kind == results.PortOmniPath) && !port.ManagesSwitch {
				own = append(own, Endpoint{name, port.Name()})
				carriedTCP = carriedTCP || isTested[Endpoint{name, port.Interface}]
			}
		}
		if !carriedTCP {
			bypassed = append(bypassed, own...)
		}
	}
	if hosts := len(hostsOf(bypassed)); hosts < 2 || 2*hosts < len(q.Hosts) {
		return nil
	}
	return bypassed
}

// skippedRequiredPorts returns the ports that a retest was for, and that it did not measure.
func skippedRequiredPorts(q *inquiry) []Endpoint {
	isChosen := map[Endpoint]bool{}
	for _, e := range endpointsOf(q.Scan.Ports) {
		isChosen[e] = true
	}
	return slices.DeleteFunc(endpointsOf(q.Scan.Required), func(e Endpoint) bool { return isChosen[e] })
}
