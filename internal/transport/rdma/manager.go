//go:build linux && cgo

package rdma

import (
	"errors"
	"fmt"
	"io/fs"
	"net/netip"
	"os"
	"strings"
	"syscall"

	"github.com/mpibench/mpibench/internal/handshake"
	"github.com/mpibench/mpibench/internal/transport/rdma/verbs"
)

// portTries is how often a port is drawn. rdma_cm does not know which ones TCP uses, and Soft-iWARP shares them.
const portTries = 8

// usesManager reports whether the links connect through rdma_cm.
func (e *endpoint) usesManager() bool { return e.device.IWARP || e.network.RDMA.ConnectionManager }

// checkManager refuses what cannot be had through rdma_cm.
func (e *endpoint) checkManager() error {
	switch {
	case e.device.IWARP && e.network.RDMA.MTU != 0:
		return fmt.Errorf("%s is iWARP, whose packets follow the interface's MTU: leave out --mtu", e.name)
	case e.network.ServiceLevel != 0 || e.network.RDMA.FlowLabel != 0:
		return fmt.Errorf("%s connects through rdma_cm, which takes no service level or flow label: "+
			"leave out --service-level and --flow-label", e.name)
	}
	if err := verbs.LoadManager(); err != nil {
		return fmt.Errorf("%s connects through rdma_cm, and cannot load librdmacm (%w): "+
			"install librdmacm1, or your system's librdmacm", e.name, err)
	}
	return nil
}

func (e *endpoint) openManager() (err error) {
	e.manager, err = e.device.NewManager()
	if errors.Is(err, fs.ErrPermission) {
		return fmt.Errorf("%s cannot reach rdma_cm (%w): let this user read and write /dev/infiniband/rdma_cm", e.name, err)
	}
	if err != nil {
		return fmt.Errorf("%s cannot reach rdma_cm (%w): run `modprobe rdma_ucm`, and see that this user, "+
			"or the container, can open /dev/infiniband/rdma_cm", e.name, err)
	}
	return nil
}

// bind makes an ID at the port's own address. Unbound, rdma_cm would take whichever device the routes lead to.
func (e *endpoint) bind(port uint16) (*verbs.ID, error) {
	id, err := e.manager.NewID()
	if err == nil {
		err = id.SetTrafficClass(uint8(e.trafficClass()))
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", e.name, err)
	}
	if err := id.Bind(netip.AddrPortFrom(e.address, port)); err != nil {
		id.Close()
		return nil, fmt.Errorf("%s cannot use the address %s (%w): `mpibench fabric` lists those of its interface",
			e.name, e.address, err)
	}
	return id, e.checkDevice(id)
}

// checkDevice makes sure that a connection would cross the chosen port.
func (e *endpoint) checkDevice(id *verbs.ID) error {
	device, port := id.Device()
	if device == e.choice.Device && port == e.choice.Port {
		return nil
	}
	taken := "no RDMA port"
	if device != "" {
		taken = fmt.Sprintf("%s:%d", device, port)
	}
	return fmt.Errorf("rdma_cm takes %s for the address %s, and not %s: give each port an interface and a subnet "+
		"of its own, or name the other with --device", taken, e.address, e.name)
}

// listen takes requests from higher ranks, and returns the port. Only iWARP's is a TCP port that a firewall sees.
func (e *endpoint) listen() (port uint16, err error) {
	var ports handshake.Ports
	if e.device.IWARP {
		if ports, err = handshake.ParsePorts(e.network.PortRange); err != nil {
			return 0, err
		}
	}
	try := func(address string) (err error) {
		if e.listener, err = e.bind(netip.MustParseAddrPort(address).Port()); err != nil {
			return err
		}
		if port, err = e.listener.Listen(); err != nil {
			e.listener.Close()
			return fmt.Errorf("%s cannot listen at %s: %w", e.name, e.address, err)
		}
		return nil
	}
	if ports != (handshake.Ports{}) {
		err = ports.Try(e.address.String(), try)
		return port, err
	}
	for range portTries {
		if err = try(netip.AddrPortFrom(e.address, 0).String()); !errors.Is(err, syscall.EADDRINUSE) {
			break
		}
	}
	return port, err
}

// noteRoute saves what rdma_cm chose for a RoCE link. Its flow label differs by link, and is not saved.
func (e *endpoint) noteRoute(r verbs.Route) error {
	c := e.choice
	c.MTU = min(c.MTU, r.MTU)
	c.Tuning.ServiceLevel, c.Tuning.TrafficClass = int(r.ServiceLevel), int(r.TrafficClass)
	if int(r.GIDIndex) == c.GIDIndex {
		return nil
	}
	if e.network.GIDIndex != nil {
		return fmt.Errorf("rdma_cm takes GID %d of %s, and not %d: leave out --gid-index, "+
			"or set the port's RoCE version with cma_roce_mode", r.GIDIndex, e.name, c.GIDIndex)
	}
	kind, _ := os.ReadFile(fmt.Sprintf("/sys/class/infiniband/%s/ports/%d/gid_attrs/types/%d",
		c.Device, c.Port, r.GIDIndex))
	c.GIDIndex, c.GIDType = int(r.GIDIndex), strings.TrimPrefix(strings.TrimSpace(string(kind)), "IB/")
	c.Reason += fmt.Sprintf("; rdma_cm took GID %d instead", r.GIDIndex)
	return nil
}
