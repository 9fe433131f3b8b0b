package transport

import (
	"errors"

	"github.com/mpibench/mpibench/internal/handshake"
	"github.com/mpibench/mpibench/internal/launch"
	"github.com/mpibench/mpibench/internal/schedule"
	"github.com/mpibench/mpibench/results"
)

// Driver describes one path: what it can do, and how to choose and open it. Package paths lists them all.
// Only Path and Open are required.
type Driver struct {
	Path results.Path
	// Title is the path's name in a sentence.
	Title string

	// Default paths are measured when none is named, wherever the hosts have them.
	Default bool
	// SameHost is set for a path that cannot leave a host, and UsesIP for one that needs an interface and address.
	SameHost, UsesIP bool
	// Streams is set where a rank can open the transport several times, and OneSided where it can write and read
	// a peer's memory.
	Streams, OneSided bool
	// Atomics is set where it implements Atomic.
	Atomics bool
	// Library is set where a library chooses the network, waits, and supplies the collectives.
	// Its transport is a Batcher, which gives no sign of life while it waits.
	Library bool
	// Refuses, if it is set, says why this build of the path cannot run an operation that its other traits allow.
	Refuses func(schedule.Op) error
	// NeedsCgo is set for a path that a build without cgo lacks.
	NeedsCgo bool
	// Within, if it is set, carries the traffic within each host, and the best default path carries the rest.
	Within *Driver

	// Adapt is set for a path whose traits depend on the hosts and the settings. It completes a copy of the driver.
	Adapt func(d *Driver, hosts []results.Host, network results.Network)
	// Provider is the part of a library that Adapt chose. Ranks find it in their Setup's Network.
	Provider string

	// Available runs on each host, and says what the path lacks there.
	Available func() error
	// CheckProvider takes its place where that is slow to find out. It runs only if the path is to be used.
	CheckProvider func(name string) error
	// Choose gives each rank a port, by filling in its placement. hosts has an entry for each rank.
	Choose func(hosts []results.Host, network results.Network, ranks []results.Placement) error
	// AskedFor reports whether the user's settings imply this path, so that no other may replace it.
	AskedFor func(results.Network) bool
	// Agents is set for a path whose ranks must each be started by a launcher, once for each launch. It adapts the
	// cluster's way of starting, which is nil under the user's own launcher. crowded is whether ranks share CPUs.
	Agents func(start *launch.Spec, network results.Network, crowded bool) error
	// Open runs in a rank, once for each stream.
	Open func(Setup) (Transport, error)

	// StartAdvice and HangAdvice are added where a rank dies or stalls for no known reason, in Open or later.
	StartAdvice, HangAdvice string
}

// Setup is what a rank opens a transport with.
type Setup struct {
	Config
	// Hosts gives each rank's host, as a number.
	Hosts   []int
	Network results.Network
	// Identity holds the launch's secret and the rank, and for a path that uses IP its address and device.
	Identity handshake.Identity
	// Between is the path between hosts, for a driver that has another Within them. It is nil on one host.
	Between *Driver
	// Used starts as what was chosen for the rank. The transport completes it by the end of Connect.
	Used *Used
}

// Used is what a rank's transport really used, for the result.
type Used struct {
	RDMA *results.RDMAChoice `json:",omitempty"`
	OFI  *results.OFI        `json:",omitempty"`
	MPI  *results.MPI        `json:",omitempty"`
}

// On returns the driver as it is for some hosts and settings.
func (d *Driver) On(hosts []results.Host, network results.Network) *Driver {
	if d.Adapt == nil {
		return d
	}
	adapted := *d
	d.Adapt(&adapted, hosts, network)
	return &adapted
}

// NeedsOwnAgents reports whether each launch needs fresh agents, one for each rank.
func (d *Driver) NeedsOwnAgents() bool { return d.Agents != nil }

// Style returns the kind of collective algorithms that suits the path.
func (d *Driver) Style() schedule.Style {
	switch {
	case d.Library:
		return schedule.Library
	case d.Within != nil:
		return schedule.TwoLevel
	}
	return schedule.Flat
}

// CanRun says why the path cannot run some steps, or returns nil.
func (d *Driver) CanRun(steps []schedule.Step) error {
	for _, step := range steps {
		if d.Refuses != nil && d.Refuses(step.Op) != nil {
			return d.Refuses(step.Op)
		}
		switch step.Op {
		case schedule.Write, schedule.Read, schedule.Stamp, schedule.Watch:
			if !d.OneSided {
				return errors.New("it has no one-sided operations")
			}
		case schedule.FetchAdd, schedule.CompareSwap:
			if !d.Atomics {
				return errors.New("it has no atomic operations")
			}
		case schedule.Copy, schedule.Reduce:
			if d.Library {
				return errors.New("it runs only messages and the library's own collectives, " +
					"and cannot copy or add between them")
			}
		}
	}
	return nil
}
