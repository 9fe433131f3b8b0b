// Package retest chooses the hosts for a second check, from the verdict on the first.
package retest

import (
	"errors"
	"slices"
	"strings"

	"github.com/mpibench/mpibench/internal/judge/health"
	"github.com/mpibench/mpibench/results"
)

// leastPeers is enough sound peers to tell a suspect's fault from a peer's.
const leastPeers = 3

// Hosts returns the hosts that did not pass, and some that did, to test them with. Peers have the same ports as
// a suspect where that is possible. If the fault was no host's, all hosts are suspects.
func Hosts(v health.Verdict) (suspects, peers []string, err error) {
	if v.Outcome == health.Healthy {
		return nil, nil, errors.New("every host passed, so there is nothing to retest")
	}
	suspects = slices.Concat(v.Failing, v.Undecided)
	if len(suspects) == 0 {
		return v.Passed, nil, nil
	}
	devices := map[string][]string{}
	for _, p := range v.Ports {
		devices[p.Host] = append(devices[p.Host], p.Device)
	}
	build := func(host string) string { return strings.Join(devices[host], " ") }
	wanted := map[string]int{}
	for _, host := range suspects {
		wanted[build(host)]++
	}
	for build, count := range wanted { // peers outnumber suspects, so that a port that suspects lack is still the usual one
		wanted[build] = max(count+1, leastPeers)
	}
	for _, host := range v.Passed {
		if wanted[build(host)] > 0 {
			wanted[build(host)]--
			peers = append(peers, host)
		}
	}
	if len(peers) == 0 { // the suspects' ports are not known, as for hosts that never answered
		peers = v.Passed[:min(len(v.Passed), max(len(suspects)+1, leastPeers))]
	}
	return suspects, peers, nil
}

// Ports returns the ports that did not pass, on the hosts that the verdict lists as failing or undecided.
// A retest that leaves one of them out cannot pass its host.
func Ports(v health.Verdict) []results.Port {
	isSuspect := map[string]bool{}
	for _, host := range slices.Concat(v.Failing, v.Undecided) {
		isSuspect[host] = true
	}
	isTestedName := map[string]bool{}
	for _, p := range v.Ports {
		isTestedName[p.Device] = isTestedName[p.Device] || p.Network != ""
	}
	var ports []results.Port
	for _, p := range v.Ports {
		// Where no host's port of that name was tested, only doctor looked at it, as it will again.
		wasMeant := isTestedName[p.Device] || slices.Contains(p.Codes, health.NotCovered)
		if isSuspect[p.Host] && wasMeant && p.Device != "" && (p.State == health.PortFailed || p.State == health.PortUndecided) {
			ports = append(ports, results.Port{Host: p.Host, Device: p.Device, Network: p.Network})
		}
	}
	return ports
}
