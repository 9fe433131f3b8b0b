// Package spec reads and writes specifications: what an admin expects of each group of hosts, and of their ports.
package spec

import (
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/mpibench/mpibench/results"
)

// Spec is a whole specification. A nil Spec expects nothing and waives nothing.
type Spec struct {
	// Groups share no host. At most one of them names no hosts, and so applies to all the others.
	Groups  []Group
	Waivers []Waiver
}

// Group is what is expected of hosts that are built alike.
type Group struct {
	Name  string
	Hosts Hosts
	// Ports share no name.
	Ports []Ports
}

// Ports is what is expected of each of some ports. A field that is zero expects nothing.
type Ports struct {
	// Names are interfaces, or RDMA ports as DEVICE:PORT. A bare DEVICE stands for its first port.
	Names []string
	// RateMbit is the lowest line rate.
	RateMbit int
	MTU      int
	// Firmware lists the versions that are allowed.
	Firmware []string
	// PCIe is the slowest and narrowest link that is allowed.
	PCIe PCIeLink

	// MinBandwidthMbit and MaxLatency are the limits as they were written.
	// A measurement may miss them by the share in Tolerance.
	MinBandwidthMbit float64
	MaxLatency       time.Duration
	Tolerance        float64
}

// PCIeLink is the speed of each lane in GT/s, and the number of lanes.
type PCIeLink struct {
	SpeedGT float64
	Lanes   int
}

// LeastBandwidthMbit returns the lowest payload rate that passes, or 0 if any does.
func (p Ports) LeastBandwidthMbit() float64 { return p.MinBandwidthMbit * (1 - p.Tolerance) }

// MostLatency returns the highest one-way latency that passes, or 0 if any does.
func (p Ports) MostLatency() time.Duration {
	return time.Duration(float64(p.MaxLatency) * (1 + p.Tolerance))
}

// AllowsFirmware reports whether a version is listed. ethtool adds a board's ID after the version, as in
// "28.39.1002 (MT_0000000838)", which the list may leave out.
func (p Ports) AllowsFirmware(version string) bool {
	return slices.ContainsFunc(p.Firmware, func(allowed string) bool {
		return strings.EqualFold(version, allowed) || strings.HasPrefix(version, allowed+" (")
	})
}

// GroupOf returns the group that applies to a host, or nil.
func (s *Spec) GroupOf(host results.Host) *Group {
	if s == nil {
		return nil
	}
	var forAnyHost *Group
	for i := range s.Groups {
		group := &s.Groups[i]
		if group.Hosts.Contains(host) {
			return group
		}
		if len(group.Hosts) == 0 {
			forAnyHost = group
		}
	}
	return forAnyHost
}

// Expect returns what is expected of a host's port, which is an interface or an RDMA port as DEVICE:PORT.
// It returns false if the specification does not list that port.
func (s *Spec) Expect(host results.Host, port string) (Ports, bool) {
	if group := s.GroupOf(host); group != nil {
		for _, ports := range group.Ports {
			if namesPort(ports.Names, port) {
				return ports, true
			}
		}
	}
	return Ports{}, false
}

// SamePort reports whether two names stand for one port, as mlx5_0 and mlx5_0:1 do.
func SamePort(a, b string) bool { return strings.TrimSuffix(a, ":1") == strings.TrimSuffix(b, ":1") }

func namesPort(names []string, port string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return SamePort(name, port) })
}

// Hosts is a set of host names, in lower case.
type Hosts map[string]bool

// NewHosts returns the set of these names.
func NewHosts(names ...string) Hosts {
	set := Hosts{}
	for _, name := range names {
		set.Add(name)
	}
	return set
}

// Add puts a name in the set.
func (set Hosts) Add(name string) { set[strings.ToLower(name)] = true }

// Contains reports whether the set has any name of the host: the one that it was reached by, the one that it calls
// itself, or Slurm's. So one specification serves a check of n3-ib, and a Prolog on n3.example.org.
func (set Hosts) Contains(host results.Host) bool {
	names := []string{host.Name, host.SlurmNode}
	if host.Setup != nil {
		names = append(names, host.Setup.Hostname)
	}
	return slices.ContainsFunc(names, func(name string) bool {
		name = strings.ToLower(name)
		return set[name] || set[withoutDomain(name)]
	})
}

func withoutDomain(name string) string {
	if _, err := netip.ParseAddr(name); err == nil {
		return name
	}
	short, _, _ := strings.Cut(name, ".")
	return short
}
