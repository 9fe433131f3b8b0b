package health

import (
	"github.com/mpibench/mpibench/internal/judge/cabling"
	"github.com/mpibench/mpibench/internal/judge/health/routed"
	"github.com/mpibench/mpibench/internal/judge/health/topology"
	"github.com/mpibench/mpibench/internal/judge/setup"
	"github.com/mpibench/mpibench/results"
)

// The codes of findings.
const (
	SlowSender     = "slow-sender"
	SlowReceiver   = "slow-receiver"
	SlowPair       = "slow-pair"
	SlowTogether   = "slow-together"
	HighLatency    = "high-latency"
	PacketLoss     = "packet-loss"
	PathMTU        = "path-mtu"
	WrongData      = "wrong-data"
	Intermittent   = "intermittent"
	Unreachable    = "unreachable"
	MissingPort    = "missing-port"
	BelowExpected  = "below-expected"
	BadLink        = "bad-link"
	Oversubscribed = "oversubscribed"
	LinkErrors     = "link-errors"
	Unconfirmed    = "unconfirmed"
	NotCovered     = "not-covered"
	OwnTrouble     = "coordinator-trouble"
)

// Codes lists every code above.
var Codes = []string{
	SlowSender, SlowReceiver, SlowPair, SlowTogether, HighLatency, PacketLoss, PathMTU, WrongData, Intermittent,
	Unreachable, MissingPort, BelowExpected, Oversubscribed, LinkErrors, Unconfirmed, NotCovered, OwnTrouble,
	cabling.Miscabled,
	BadLink,
}

// Outcome is a verdict in one word.
type Outcome = setup.Outcome

// The outcomes.
const (
	// Healthy means that every port was tested both ways, and met what is expected of it.
	Healthy = setup.Healthy
	// Faulty means that a fault was confirmed.
	Faulty = setup.Faulty
	// Undecided means that neither could be shown. No host is then failing.
	Undecided = setup.Undecided
)

// Verdict is all that a check shows.
type Verdict struct {
	Outcome Outcome `json:"verdict"`
	// Findings come worst first.
	Findings []results.Finding `json:"findings"`
	// Each host is in one of the next three lists. Failing are the hosts to drain, which are themselves at fault.
	// Undecided holds those that neither passed nor failed, such as the ends of a bad path.
	Failing   []string `json:"failing_hosts"`
	Passed    []string `json:"passed_hosts"`
	Undecided []string `json:"undecided_hosts"`
	// Ports has a row for every port, host by host. A host whose ports are not known has one row with no device.
	Ports    []Port   `json:"ports"`
	Coverage Coverage `json:"coverage"`
	// BandwidthMbit and LatencyMicroseconds are those of the median pair.
	BandwidthMbit       float64             `json:"median_bandwidth_mbit_per_s,omitempty"`
	LatencyMicroseconds float64             `json:"median_latency_us,omitempty"`
	Groups              *topology.Groups    `json:"groups,omitempty"`
	Bisection           *topology.Bisection `json:"bisection,omitempty"`
	Load                *topology.Load      `json:"latency_under_load,omitempty"`
	Subnets             []cabling.Summary   `json:"subnets,omitempty"`
	Routes              []routed.Summary    `json:"routes,omitempty"`
	NotTested           []string            `json:"not_tested"`

	// FailingCodes are the codes of the findings for which hosts are failing.
	FailingCodes []string `json:"-"`
	// Hosts and Cells are the matrix, with each group's hosts side by side.
	Hosts []string `json:"-"`
	Cells []Cell   `json:"-"`
	// Maps are the switches that were found, with the hosts under each.
	Maps []*cabling.Map `json:"-"`
	// NormalMbit and NormalMicroseconds are what a sound cell shows, however many are not sound.
	NormalMbit, NormalMicroseconds float64 `json:"-"`
}

// PortState says whether a port met what is expected of it.
type PortState string

// The states of a port.
const (
	PortPassed PortState = "passed"
	// PortWaived has a fault that the specification accepts. Its host can pass.
	PortWaived PortState = "waived"
	// PortFailed is itself at fault.
	PortFailed PortState = "failed"
	// PortUndecided was not tested enough, is still a suspect, or has a fault that may lie elsewhere.
	PortUndecided PortState = "undecided"
)

// Port is the verdict on one port. A figure that was not measured is zero.
type Port struct {
	Host string `json:"host"`
	// Device is an interface, or an RDMA port as NAME:PORT. An imported matrix has none.
	Device  string    `json:"port,omitempty"`
	Network string    `json:"network,omitempty"`
	State   PortState `json:"state"`
	// SwitchPort is SWITCH:PORT, as LLDP or the InfiniBand subnet gives it. A bond has a list.
	SwitchPort string `json:"switch_port,omitempty"`
	// Codes are those of the findings that kept it from passing, or that were waived.
	Codes []string `json:"codes,omitempty"`
	// The figures are what the port does with its better peers, so that one bad peer does not move them.
	SendMbit            float64     `json:"send_mbit_per_s,omitempty"`
	ReceiveMbit         float64     `json:"receive_mbit_per_s,omitempty"`
	LatencyMicroseconds float64     `json:"latency_us,omitempty"`
	Expected            Expectation `json:"expected,omitzero"`
	// HighestMicroseconds is the latency of its worst path.
	HighestMicroseconds float64 `json:"-"`
	// Tests counts the readings in which the port sent or received. Flaps counts the times that its link went down.
	Tests int `json:"tests"`
	Flaps int `json:"link_flaps,omitempty"`
}

// Name returns HOST:PORT, as findings write it, or only the host where the port is not known.
func (p Port) Name() string {
	if p.Device == "" {
		return p.Host
	}
	return p.Host + ":" + p.Device
}

// Expectation is the limits that a port must meet, with any tolerance applied. A limit of zero expects nothing.
type Expectation struct {
	LeastMbit        float64 `json:"least_mbit_per_s,omitempty"`
	MostMicroseconds float64 `json:"most_latency_us,omitempty"`
	// Source says where LeastMbit comes from.
	Source Source `json:"source,omitempty"`
}

// Source is where an expectation comes from.
type Source string

// The sources.
const (
	FromSpecification Source = "specification"
	FromMinBandwidth  Source = "min-bandwidth"
	FromKnownGood     Source = "known-good hosts"
	FromBestPorts     Source = "best ports"
)

// Cell is the best that one direction of a pair of ports did, between two of the hosts.
// A figure that was not measured is zero.
type Cell struct {
	From, To            int32
	BandwidthMbit       float32
	LatencyMicroseconds float32
	Failed              bool
}
