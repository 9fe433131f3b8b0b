//go:build linux && cgo

package rdma

import (
	"errors"
	"fmt"
	"math"
	"net/netip"
	"time"

	"github.com/mpibench/mpibench/internal/base/sys"
	"github.com/mpibench/mpibench/internal/transport"
	"github.com/mpibench/mpibench/internal/transport/rdma/verbs"
	"github.com/mpibench/mpibench/results"
)

// endpoint is one rank's end of all its connections.
type endpoint struct {
	cfg     transport.Config
	choice  *results.RDMAChoice
	network results.Network
	name    string // DEVICE:PORT
	device  *verbs.Device
	port    verbs.Port
	// address is the GID, or on iWARP the IP address.
	address netip.Addr
	// manager is set where the links connect through rdma_cm, and listener where a peer dials this rank.
	manager  *verbs.Manager
	listener *verbs.ID

	pinned
	queues    []verbs.CompletionQueue
	links     []*link
	byRank    []turns
	connected bool

	pending int // the caller's operations that have not ended
	moved   bool
	// justWaited is set from the end of a wait until a small message has gone.
	justWaited bool
	active     []*link
	err        error

	idlePolls      uint
	silenceChecked time.Time
	reported       []string // what the adapter's asynchronous events meant
	events         int      // the descriptor that a sleeping rank wakes for

	requested int
	*scratch
	rewritten []verbs.SendRequest // on iWARP, the requests that are really posted
}

// scratch is what the library reads and writes. It stands apart, since C may see no Go pointer.
type scratch struct {
	lone            verbs.LoneSend
	batch           verbs.Batch
	sendRequests    [sendDepth]verbs.SendRequest
	receiveRequests [slots]verbs.ReceiveRequest
}

var _ interface {
	transport.OneSided
	transport.Atomic
	transport.Flusher
	transport.Pipelined
} = (*endpoint)(nil)

// Available returns nil if this process can load libibverbs, or else what is missing and the fix.
func Available() error {
	if err := verbs.Load(); err != nil {
		return fmt.Errorf("cannot load libibverbs (%w): "+
			"install libibverbs1 and ibverbs-providers, or your system's rdma-core", err)
	}
	return nil
}

// Open opens the chosen port. By the end of Connect, the transport has set the choice's MTU and Tuning.
func Open(cfg transport.Config, choice *results.RDMAChoice, network results.Network) (transport.Transport, error) {
	if err := errors.Join(
		inRange("the port", choice.Port, 1, math.MaxUint8),
		inRange("--gid-index", choice.GIDIndex, 0, math.MaxUint8),
		inRange("--service-level", network.ServiceLevel, 0, 15),
		inRange("--traffic-class", network.TrafficClass, 0, math.MaxUint8),
		inRange("--queue-pairs", network.RDMA.QueuePairs, 0, 64),
		inRange("--flow-label", network.RDMA.FlowLabel, 0, 1<<20-1),
		Available(),
	); err != nil {
		return nil, err
	}
	sys.RaiseMemlock()
	device, err := verbs.Open(choice.Device)
	if err != nil {
		return nil, explainDevice(choice.Device, err)
	}
	e := &endpoint{
		cfg: cfg, choice: choice, network: network, name: choice.Name(), device: device, scratch: new(scratch),
	}
	if err := e.readPort(); err != nil {
		return nil, errors.Join(err, device.Close())
	}
	return e, nil
}

func inRange(what string, value, low, high int) error {
	if value < low || value > high {
		return fmt.Errorf("%s must be from %d to %d, not %d", what, low, high, value)
	}
	return nil
}

// readPort checks that the port is still as it was when it was chosen.
func (e *endpoint) readPort() (err error) {
	e.port, err = e.device.Port(uint8(e.choice.Port))
	if err != nil {
		return fmt.Errorf("%s has no port %d (%w): `mpibench fabric` lists the ports", e.choice.Device, e.choice.Port,
			err)
	}
	if e.port.State != verbs.PortActive {
		return fmt.Errorf("%s %s", e.name, explainState(e.port))
	}
	if e.usesManager() {
		if err := e.checkManager(); err != nil {
			return err
		}
	}
	if e.device.IWARP {
		return e.readAddress()
	}
	return errors.Join(e.readGID(), e.limitMTU())
}

func (e *endpoint) readAddress() (err error) {
	e.port.MTU = 0 // TCP's segments follow the interface's
	if e.address, err = netip.ParseAddr(e.choice.Address); err != nil {
		return fmt.Errorf("%s is iWARP, and has no IP address: give its interface one", e.name)
	}
	return nil
}

func (e *endpoint) readGID() error {
	e.address = netip.AddrFrom16(e.device.GID(uint8(e.choice.Port), uint8(e.choice.GIDIndex))).Unmap()
	if e.address.IsUnspecified() {
		return fmt.Errorf("%s has no GID at index %d: "+
			"leave out --gid-index, or take one that `mpibench fabric` lists; "+
			"on RoCE, the interface needs an IP address", e.name, e.choice.GIDIndex)
	}
	if chosen, err := netip.ParseAddr(e.choice.GID); err == nil && chosen.Unmap() != e.address {
		return fmt.Errorf("GID %d of %s changed from %s to %s during the run, "+
			"as it does when addresses are added or removed: run again",
			e.choice.GIDIndex, e.name, chosen.Unmap(), e.address)
	}
	return nil
}
