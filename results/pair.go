package results

import (
	"strings"
	"time"
)

// Scan is what check set out to measure, and how. A matrix that was imported has only Hosts.
type Scan struct {
	// Hosts includes those in Against, which the user knows to be good.
	Hosts   []string `json:"hosts"`
	Against []string `json:"against,omitempty"`
	Path    Path     `json:"path,omitempty"`
	// OFI is what the ofi path used in its first pair.
	OFI *OFI `json:"ofi,omitempty"`
	// WhyNotRDMA is set where the path was left to the scan, and it took TCP.
	WhyNotRDMA string `json:"why_not_rdma,omitempty"`
	Wait       Wait   `json:"wait,omitempty"`
	// Streams is how many streams each pair ran at once, where that is more than one.
	Streams int `json:"streams,omitempty"`

	Budget time.Duration `json:"budget_ns,omitempty"`
	Soak   time.Duration `json:"soak_ns,omitempty"`
	// MinBandwidthMbit is the payload rate that the user asks of every pair.
	MinBandwidthMbit float64 `json:"min_bandwidth_mbit_per_s,omitempty"`

	Ports  []Port     `json:"ports,omitempty"`
	Lost   []LostHost `json:"lost_hosts,omitempty"`
	Splits []Split    `json:"splits,omitempty"`
	// OtherNetworks names the networks that the hosts have, and that were not tested.
	OtherNetworks []string `json:"other_networks,omitempty"`
	// DeadPorts have an address on a network where no port has a link.
	DeadPorts []Port `json:"dead_ports,omitempty"`
	// Required are the ports that did not pass the check which this one repeats. None may be left untested.
	Required []Port `json:"required_ports,omitempty"`
	// Cabling is what was learnt of the switches between the hosts.
	Cabling *Cabling `json:"cabling,omitempty"`
	// Traces are pairs whose flows were traced and not measured. Only a routed network has any.
	Traces []Pair `json:"traces,omitempty"`
	// Trouble is a failure of the coordinator's own, which ended the check. It is no host's fault.
	Trouble string `json:"coordinator_trouble,omitempty"`
}

// Port is one host's place on one network.
type Port struct {
	Host string `json:"host"`
	// Device is an interface, or an RDMA port as NAME:PORT.
	Device string `json:"device"`
	// Network is the same for all ports that were paired with each other. It is absent where each host has one port.
	Network string `json:"network,omitempty"`
	// Interface carried the datagrams.
	Interface    string `json:"interface,omitempty"`
	LineRateMbit int    `json:"line_rate_mbit_per_s,omitempty"`
	// Software is set where the kernel emulates the device, so that its line rate means nothing.
	Software bool `json:"software,omitempty"`
	// Missing says why the host cannot use this port, though its fellows have one. Device is then their name for it.
	Missing string `json:"missing,omitempty"`
	// Flaps counts the times that the link went down during the check.
	Flaps int `json:"link_flaps,omitempty"`
}

// LostHost is a host that could not be started, or that stopped answering.
type LostHost struct {
	Host string `json:"host"`
	// Round is the one that was running. It is absent for a host that never started.
	Round int    `json:"round,omitempty"`
	Error string `json:"error"`
}

// Split divides hosts into groups, to load the links between the groups.
type Split struct {
	Groups [][]string `json:"groups"`
	// Network is that of the ports that were loaded.
	Network string `json:"network,omitempty"`
}

// Purpose says why a pair was measured.
type Purpose string

// The purposes. A pair without one belongs to the survey of all pairs, or is a retest.
const (
	// PurposeControl is a sound pair, measured alone just after a retest.
	PurposeControl Purpose = "control"
	// PurposeAcross and PurposeWithin are rounds between the groups of a split, and inside them.
	PurposeAcross Purpose = "across"
	PurposeWithin Purpose = "within"
	// PurposeIdle and PurposeLoaded are latency alone, and while other pairs stream.
	PurposeIdle   Purpose = "idle"
	PurposeLoaded Purpose = "loaded"
	// PurposeTogether is one of the streams that ran on all of two hosts' ports at once.
	PurposeTogether Purpose = "together"
	// PurposeRoute is a single stream that tests the links on its route. As a retest, it keeps the ports of a bad flow.
	PurposeRoute Purpose = "route"
)

// Pair is one measurement from a port of one host to a port of another.
type Pair struct {
	From string `json:"from"`
	To   string `json:"to"`
	// FromPort and ToPort are the ports' devices. Where they are absent, each host has one port.
	FromPort string `json:"from_port,omitempty"`
	ToPort   string `json:"to_port,omitempty"`
	Path     Path   `json:"path,omitempty"`
	// Round numbers the sets of pairs that ran together, and AtOnce counts the pairs in this one.
	Round   int       `json:"round"`
	AtOnce  int       `json:"at_once,omitempty"`
	Retest  bool      `json:"retest,omitempty"`
	Purpose Purpose   `json:"purpose,omitempty"`
	Started time.Time `json:"started_utc,omitzero"`
	// Split counts from 1 into the scan's splits.
	Split int `json:"split,omitempty"`
	// Error says why the pair could not be measured.
	Error string `json:"error,omitempty"`
	// LatencyMicroseconds is half the median round trip, or half the mean where too few fitted for a median.
	// An import holds the other tool's figure.
	LatencyMicroseconds float64 `json:"latency_us,omitempty"`
	MeanMicroseconds    float64 `json:"latency_mean_us,omitempty"`
	P99Microseconds     float64 `json:"latency_p99_us,omitempty"`
	BandwidthMBPerS     float64 `json:"bandwidth_mb_per_s,omitempty"`
	// QueuePairs and TrafficClass are what the sender used, on the rdma path.
	QueuePairs   int `json:"queue_pairs,omitempty"`
	TrafficClass int `json:"traffic_class,omitempty"`

	// Flow is absent unless the network is routed.
	Flow      *Flow      `json:"flow,omitempty"`
	Datagrams *Datagrams `json:"datagrams,omitempty"`
	// Counters are the signs of trouble that rose on either host, by how much.
	Counters []Counter `json:"counter_changes,omitempty"`
}

// HasWrongData reports whether any message or datagram arrived with other bytes than were sent.
func (p *Pair) HasWrongData() bool {
	return strings.Contains(p.Error, "wrong data: ") || p.Datagrams != nil && p.Datagrams.Damaged > 0
}

// Datagrams is what became of UDP datagrams that could not be fragmented, on a path with no other load.
type Datagrams struct {
	Sent int `json:"sent"`
	Lost int `json:"lost"`
	// Damaged counts those that arrived with other bytes than were sent.
	Damaged int `json:"damaged,omitempty"`
	// MTU is the largest packet that both hosts expect to pass, and PathMTU the largest that did.
	MTU     int `json:"mtu_bytes,omitempty"`
	PathMTU int `json:"path_mtu_bytes,omitempty"`
}
