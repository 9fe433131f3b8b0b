//go:build linux && cgo

package rdma

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/internal/transport"
	"github.com/mpibench/mpibench/internal/transport/rdma/verbs"
)

// explainDevice adds the fix to why a device would not open.
func explainDevice(name string, err error) error {
	if !errors.Is(err, verbs.ErrNoRC) {
		err = cmp.Or(deniedNode(name), err)
	}
	fix := "see what `ibv_devinfo` and the kernel log say about it"
	switch {
	case errors.Is(err, verbs.ErrNoRC):
		fix = "measure it with --path ofi or --path mpi"
	case errors.Is(err, fs.ErrPermission):
		fix = "let this user read and write /dev/infiniband/uverbs*, as rdma-core's udev rules do; " +
			"a container must be given those devices"
	case errors.Is(err, verbs.ErrNotListed), errors.Is(err, fs.ErrNotExist):
		fix = findMissingPart(name)
	}
	return fmt.Errorf("cannot use the RDMA device %s: %w: %s", name, err, fix)
}

// deniedNode is the error in opening a device's node, if that is a lack of permission.
// libibverbs goes on to try another name for the node, and reports only that this one is missing.
func deniedNode(name string) error {
	listed, _ := filepath.Glob("/sys/class/infiniband_verbs/uverbs*/ibdev")
	for _, file := range listed {
		if device, _ := os.ReadFile(file); strings.TrimSpace(string(device)) != name {
			continue
		}
		node, err := os.OpenFile(filepath.Join("/dev/infiniband", filepath.Base(filepath.Dir(file))), os.O_RDWR, 0)
		if err == nil {
			node.Close()
		} else if errors.Is(err, fs.ErrPermission) {
			return err
		}
	}
	return nil
}

// findMissingPart tells which of the parts between the kernel and the library is not there.
func findMissingPart(name string) string {
	if _, err := os.Stat(filepath.Join("/sys/class/infiniband", name)); err != nil {
		return "this host has no such device; `mpibench fabric` lists those that it has"
	}
	if nodes, _ := filepath.Glob("/dev/infiniband/uverbs*"); len(nodes) == 0 {
		return "/dev/infiniband has no uverbs device; run `modprobe ib_uverbs`, or give the container those devices"
	}
	return "install its driver for libibverbs (ibverbs-providers), " +
		"and in a container pass in its /dev/infiniband/uverbs device"
}

// explainState completes a sentence about a port that is not active.
func explainState(port verbs.Port) string {
	switch {
	case port.Ethernet:
		return "is down: bring its interface up, and check the cable and the switch port"
	case port.State == verbs.PortInit || port.State == verbs.PortArmed:
		return "has a link but is not active: start a subnet manager, such as opensm"
	}
	return "is down: check the cable and the switch port"
}

// explainSetup adds the fix to a failure in pinning memory or making queues.
func (e *endpoint) explainSetup(err error) error {
	if errors.Is(err, verbs.ErrNoRC) {
		return explainDevice(e.choice.Device, err)
	}
	if !lacksMemory(err) {
		return fmt.Errorf("%s: %w", e.name, err)
	}
	need, limit := uint64(lockedBytes.Load()), memlock().Cur
	if need <= limit {
		return fmt.Errorf("%s ran out of memory for its %s of buffers and queues (%w): "+
			"use smaller --sizes, or fewer ranks or queue pairs",
			e.name, roundedUp(need), err)
	}
	return fmt.Errorf("%s needs %s of locked memory, but the memlock limit is %s (%w): "+
		"set `* - memlock unlimited` in /etc/security/limits.conf and log in again; "+
		"under Slurm or systemd set LimitMEMLOCK=infinity for the daemon, and under Docker --ulimit memlock=-1",
		e.name, roundedUp(need), units.Bytes(int(limit)), err)
}

func roundedUp(bytes uint64) string {
	unit := uint64(1 << 10)
	if bytes > 4<<20 {
		unit = 1 << 20
	}
	return units.Bytes(int((bytes + unit - 1) / unit * unit))
}

func (l *link) pathAdvice() string {
	if l.local.IWARP {
		return "check the link, that the two addresses can ping each other, and that no firewall drops TCP " +
			"between them; see --port-range"
	}
	if l.local.Ethernet {
		return fmt.Sprintf("check the link, that the two addresses can ping each other, and that the switches "+
			"pass UDP port 4791 in traffic class %d at the interfaces' MTU", l.owner.choice.Tuning.TrafficClass)
	}
	return "check the link, and that both ports are in one subnet and one partition"
}

func (l *link) explainLeaving() error {
	return fmt.Errorf("from %v to %v, %w with messages still due", l.local, l.remote, transport.ErrPeerGone)
}

const (
	hereAdvice     = "see this host's kernel log, and check the adapter's firmware, PCIe link and IOMMU settings"
	thereAdvice    = "see the peer's own error and its kernel log"
	firmwareAdvice = "check that both adapters have current firmware"
	bugAdvice      = "if the kernel logs show nothing, report this as a bug in mpibench"
)

// failures gives each status its name in libibverbs, what it means, and the next step.
var failures = map[verbs.Status]struct{ name, meaning, advice string }{
	verbs.LocalLength:      {"local length error", "a message did not fit its buffer or the port", bugAdvice},
	verbs.LocalOperation:   {"local QP operation error", "the adapter rejected a request", hereAdvice},
	verbs.LocalProtection:  {"local protection error", "the adapter could not use a local buffer", hereAdvice},
	verbs.LocalAccess:      {"local access error", "the adapter refused the peer's write", hereAdvice},
	verbs.Flushed:          {"work request flushed", "the adapter shut the connection down", hereAdvice},
	verbs.BadResponse:      {"bad response", "the peer's answer was malformed", firmwareAdvice},
	verbs.RemoteInvalid:    {"remote invalid request", "the peer's adapter rejected a request", thereAdvice},
	verbs.RemoteAccess:     {"remote access error", "the peer refused access to its memory", thereAdvice},
	verbs.RemoteOperation:  {"remote operation error", "the peer's adapter could not carry out a request", thereAdvice},
	verbs.RemoteAborted:    {"remote aborted", "the peer's adapter broke off a request", thereAdvice},
	verbs.RNRRetryExceeded: {"RNR retry counter exceeded", "the peer had no receive ready", bugAdvice},
	verbs.ResponseTimeout:  {"response timeout", "the peer's answer never came", thereAdvice},
	verbs.Fatal:            {"fatal error", "the adapter has failed", hereAdvice},
	verbs.General:          {"general error", "the adapter reported a failure", hereAdvice},
}

// explainCompletion says why a work request failed.
func (l *link) explainCompletion(status verbs.Status, vendor uint32) error {
	e := l.owner
	if port, err := e.device.Port(uint8(e.choice.Port)); err == nil && port.State != verbs.PortActive {
		return fmt.Errorf("%v lost its connection to %v, and %s", l.local, l.remote, explainState(port))
	}
	return l.describe(status, vendor)
}

func (l *link) describe(status verbs.Status, vendor uint32) error {
	if status == verbs.RetryExceeded {
		return fmt.Errorf("%v got no answer from %v for %v (transport retry counter exceeded): "+
			"unless the peer has died, %s",
			l.local, l.remote, retryTime(ackTimeout(l.owner.cfg.Timeout)).Round(100*time.Millisecond), l.pathAdvice())
	}
	if status == verbs.Flushed && l.local.IWARP { // all that iWARP says of a TCP connection's end
		return fmt.Errorf("from %v to %v, %w: unless the peer has died, %s",
			l.local, l.remote, transport.ErrPeerGone, l.pathAdvice())
	}
	failure, known := failures[status]
	if !known {
		failure = failures[verbs.General]
		failure.name = fmt.Sprintf("status %d", status)
	}
	return fmt.Errorf("from %v to %v, %s (%s, vendor code %#x): %s", l.local, l.remote, failure.meaning, failure.name,
		vendor, failure.advice)
}
