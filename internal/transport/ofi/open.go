//go:build linux && cgo

package ofi

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"strconv"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/mpibench/mpibench/internal/base/sys"
	"github.com/mpibench/mpibench/internal/handshake"
	"github.com/mpibench/mpibench/internal/transport"
	"github.com/mpibench/mpibench/internal/transport/ofi/libfabric"
	"github.com/mpibench/mpibench/results"
)

// deepestQueue bounds the operations that are outstanding in each direction, whatever the provider allows.
const deepestQueue = 512

// endpoint is one rank's end of all its conversations.
type endpoint struct {
	transport.Pages
	config   transport.Config
	provider provider
	info     libfabric.Info
	library  *libfabric.Endpoint
	peers    []*peer // by rank
	// nothing is an empty buffer inside the registered memory.
	nothing []byte

	sends, receives lane
	// posted holds the outstanding operations, by slot.
	posted []operation
	// injected is set from an injection until the next poll, since a provider may send nothing before that.
	injected  bool
	idlePolls uint
	// timer ends each sleep. It is -1 in a rank that never sleeps.
	timer int
	err   error
}

// opening lets one stream at a time set the environment and open the library's objects.
var opening sync.Mutex

func open(setup transport.Setup) (transport.Transport, error) {
	opening.Lock()
	defer opening.Unlock()
	p := findProvider(setup.Network.Provider)
	if err := p.configure(setup); err != nil {
		return nil, err
	}
	list, err := offers(p.name)
	if err != nil {
		return nil, err
	}
	info, err := p.chooseDomain(list, setup)
	if err != nil {
		return nil, err
	}
	e := &endpoint{config: setup.Config, provider: p, info: info, peers: make([]*peer, setup.Ranks), timer: -1}
	e.makeLanes(min(max(info.SendDepth, 1), deepestQueue), min(max(info.ReceiveDepth, 1), deepestQueue))
	e.library, err = libfabric.Open(info, setup.Ranks, len(e.posted), setup.Sleeps)
	if err != nil {
		return nil, e.explain(err)
	}
	if setup.Sleeps {
		e.timer, err = unix.TimerfdCreate(unix.CLOCK_MONOTONIC, unix.TFD_CLOEXEC)
		if err != nil {
			return nil, errors.Join(os.NewSyscallError("timerfd_create", err), e.Close())
		}
	}
	e.record(setup)
	return e, nil
}

// configure sets what providers read only from the environment, and raises the limit on locked memory.
func (p provider) configure(setup transport.Setup) error {
	sys.RaiseMemlock()
	// rxm sizes its queues for this many peers, and its default is more than some devices allow.
	variables := map[string]string{"FI_UNIVERSE_SIZE": strconv.Itoa(setup.Ranks)}
	// With its default of 128 packets in flight, 1.17's rxd mixes up its receive buffers, and stalls or garbles.
	if version, _ := libfabric.Load(); strings.HasPrefix(version, "1.") {
		variables["FI_OFI_RXD_MAX_UNACKED"] = "16"
	}
	// Those two yield to the user's own values. The rest follow from the plan.
	maps.DeleteFunc(variables, func(name, _ string) bool { return os.Getenv(name) != "" })
	if port := setup.Used.RDMA; p.unitVariable != "" && port != nil && unitOf(port.Device) != "" {
		variables[p.unitVariable] = unitOf(port.Device)
	}
	ports, err := handshake.ParsePorts(setup.Network.PortRange)
	if p.portVariable != "" && ports.High > 0 {
		variables[p.portVariable+"_LOW_RANGE"] = strconv.Itoa(ports.Low)
		variables[p.portVariable+"_HIGH_RANGE"] = strconv.Itoa(ports.High)
	}
	for name, value := range variables {
		err = errors.Join(err, os.Setenv(name, value))
	}
	return err
}

// record says what the rank really uses.
func (e *endpoint) record(setup transport.Setup) {
	version, _ := libfabric.Load() // it has succeeded
	setup.Used.OFI = &results.OFI{
		Version: version, Provider: e.info.Provider, Fabric: e.info.Fabric, Domain: e.info.Domain,
		Network: e.provider.network, InjectSize: e.info.InjectSize, Registered: e.info.Registers,
		Naps: setup.Sleeps && e.library.WaitFD() < 0, MayBypass: e.provider.bypassesLocally,
	}
	if port := setup.Used.RDMA; port != nil { // the provider chooses the GID, partition and MTU itself
		*port = results.RDMAChoice{
			Device: port.Device, Port: port.Port, LinkLayer: port.LinkLayer, Software: port.Software,
		}
	}
}

// explain adds the provider, and the likely fix, to a failure in set-up.
func (e *endpoint) explain(err error) error {
	advice := "FI_LOG_LEVEL=warn makes libfabric say more"
	isShortOfMemory := errors.Is(err, syscall.ENOMEM) || errors.Is(err, syscall.EPERM)
	if isShortOfMemory && e.provider.network == results.PathRDMA {
		advice = "check the limit on locked memory, which mpibench doctor shows; " + advice
	} else if e.provider.advice != "" {
		advice = e.provider.advice + "; " + advice
	}
	return fmt.Errorf("libfabric's %s provider on %s: %w; %s", e.info.Provider, e.info.Domain, err, advice)
}

// Allocate implements transport.Transport.
func (e *endpoint) Allocate(size int) ([]byte, error) {
	memory, err := e.Pages.Allocate(max(size, 1)) // nothing empty can be registered
	if err != nil {
		return nil, err
	}
	e.nothing = memory[:0]
	if err := e.library.Register(memory); err != nil {
		return nil, e.explain(err)
	}
	return memory[:size], nil
}

// Close implements transport.Transport.
func (e *endpoint) Close() error {
	if e.library == nil {
		return nil
	}
	if e.timer >= 0 {
		unix.Close(e.timer)
	}
	err := e.library.Close()
	e.library = nil
	e.fail(errors.New("the transport is closed"))
	if err != nil || e.nothing == nil {
		return err // after a failure, the provider may still write to the memory
	}
	return e.Free()
}
