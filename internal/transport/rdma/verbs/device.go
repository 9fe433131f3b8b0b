//go:build linux && cgo

package verbs

// #include "library.h"
import "C"

import (
	"cmp"
	"errors"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Why a device cannot be opened, besides an errno.
var (
	ErrNotListed = errors.New("libibverbs does not list it")
	ErrNoRC      = errors.New("it has no reliable-connected (RC) queue pairs")
)

// Device is an open adapter with one protection domain. It owns all that is made from it.
type Device struct {
	// MaxCompletions is the size of the largest completion queue.
	MaxCompletions int
	// ReadsIssued and ReadsServed are how many RDMA reads a queue pair can have under way.
	ReadsIssued, ReadsServed int
	// Atomics is set if it has fetch-and-add and compare-and-swap.
	Atomics bool
	// IWARP is set if it connects only through a Manager, and has no immediate words.
	IWARP bool

	context *C.struct_abi_context
	domain  *C.struct_abi_pd
	channel *C.struct_abi_comp_channel
	undo    []func() error
	// abandoned is set once a call has been left behind in the kernel. Closing would wait for it.
	abandoned bool
}

// Open opens a device by name.
func Open(name string) (*Device, error) {
	var count C.int
	list := C.verbs_get_device_list(&count)
	if list == nil {
		return nil, ErrNotListed // the kernel has no RDMA
	}
	defer C.verbs_free_device_list(list)
	for _, listed := range unsafe.Slice(list, count) {
		if C.GoString(&listed.name[0]) != name {
			continue
		}
		d := new(Device)
		if err := d.open(listed); err != nil {
			return nil, errors.Join(err, d.Close())
		}
		return d, nil
	}
	return nil, ErrNotListed
}

func (d *Device) open(listed *C.struct_abi_device) (errno error) {
	switch listed.transport_type {
	case C.ABI_TRANSPORT_IB: // RoCE too
	case C.ABI_TRANSPORT_IWARP:
		d.IWARP = true
	default: // EFA and usNIC
		return ErrNoRC
	}
	d.context, errno = C.verbs_open_device(listed)
	if d.context == nil {
		return failed("ibv_open_device", errno)
	}
	d.onClose(func() error { return check("ibv_close_device", C.verbs_close_device(d.context)) })
	d.domain, errno = C.verbs_alloc_pd(d.context)
	if d.domain == nil {
		return failed("ibv_alloc_pd", errno)
	}
	d.onClose(func() error { return check("ibv_dealloc_pd", C.verbs_dealloc_pd(d.domain)) })

	var attr C.struct_abi_device_attr
	err := check("ibv_query_device", C.verbs_query_device(d.context, &attr))
	d.MaxCompletions, d.Atomics = int(attr.max_cqe), attr.atomic_cap != 0
	d.ReadsIssued, d.ReadsServed = int(attr.max_qp_init_rd_atom), int(attr.max_qp_rd_atom)
	return err
}

func (d *Device) onClose(undo func() error) { d.undo = append(d.undo, undo) }

// Close destroys all that was made from the device, newest first, and then closes it.
func (d *Device) Close() (err error) {
	if d.abandoned {
		return nil
	}
	for _, undo := range slices.Backward(d.undo) {
		err = errors.Join(err, undo())
	}
	d.undo = nil
	return err
}

// PortState is how far a port has come up.
type PortState int

// The states of a port.
const (
	PortDown   PortState = C.ABI_PORT_DOWN
	PortInit   PortState = C.ABI_PORT_INIT
	PortArmed  PortState = C.ABI_PORT_ARMED
	PortActive PortState = C.ABI_PORT_ACTIVE
)

// Port is a port's present attributes.
type Port struct {
	State    PortState
	Ethernet bool
	// NeedsGRH is set where even InfiniBand packets within the subnet must be addressed by GID.
	NeedsGRH bool
	LID      uint16
	// MTU and MaxMessage are in bytes.
	MTU, MaxMessage int
}

// usualMaxMessage is taken where a driver reports no limit, as mana does.
const usualMaxMessage = 1 << 30

// Port queries a port. They count from 1.
func (d *Device) Port(number uint8) (Port, error) {
	var attr C.struct_abi_port_attr
	if err := check("ibv_query_port", C.verbs_query_port(d.context, C.uint8_t(number), &attr)); err != nil {
		return Port{}, err
	}
	return Port{
		State:      PortState(attr.state),
		Ethernet:   attr.link_layer == C.ABI_LINK_LAYER_ETHERNET,
		NeedsGRH:   attr.flags&C.ABI_QPF_GRH_REQUIRED != 0,
		LID:        uint16(attr.lid),
		MTU:        mtuBytes(attr.active_mtu),
		MaxMessage: cmp.Or(int(attr.max_msg_sz), usualMaxMessage),
	}, nil
}

func mtuBytes(code C.int) int { return 256 << max(code-C.ABI_MTU_256, 0) }

// GID returns an entry of a port's table. One that is empty or absent is all zeros.
func (d *Device) GID(port, index uint8) (gid [16]byte) {
	if C.verbs_query_gid(d.context, C.uint8_t(port), C.int(index), unsafe.Pointer(&gid)) != 0 {
		return [16]byte{}
	}
	return gid
}

// Keys let this rank's requests, and its peers', use registered memory.
type Keys struct{ Local, Remote uint32 }

// remoteAccess is all that the device can let a peer do.
func (d *Device) remoteAccess() C.uint {
	if d.Atomics {
		return C.ABI_ACCESS_REMOTE_WRITE | C.ABI_ACCESS_REMOTE_READ | C.ABI_ACCESS_REMOTE_ATOMIC
	}
	return C.ABI_ACCESS_REMOTE_WRITE | C.ABI_ACCESS_REMOTE_READ
}

// Ordering is how an adapter's writes to registered memory cross PCIe.
type Ordering bool

// With relaxed ordering bytes may land in any order, though all before their completion.
// Libraries from before 2020 refuse it, and some firmware allows nothing else.
const (
	Strict  Ordering = false
	Relaxed Ordering = true
)

// Region is registered memory.
type Region struct {
	Keys
	handle *C.struct_abi_mr
}

// Register pins memory, which must start on a page, outside the Go heap.
func (d *Device) Register(memory []byte, ordering Ordering) (*Region, error) {
	// On older kernels, a fork would leave the adapter with pages that the process no longer sees.
	errno := unix.Madvise(memory, unix.MADV_DONTFORK)
	if errno != nil {
		return nil, failed("madvise", errno)
	}
	r := new(Region)
	start, length := unsafe.Pointer(&memory[0]), C.size_t(len(memory))
	access := C.ABI_ACCESS_LOCAL_WRITE | d.remoteAccess()
	if ordering == Relaxed {
		r.handle, errno = C.verbs_reg_mr_optional(d.domain, start, length, access|C.ABI_ACCESS_RELAXED_ORDERING)
	} else {
		r.handle, errno = C.verbs_reg_mr(d.domain, start, length, C.int(access))
	}
	if r.handle == nil {
		return nil, failed("ibv_reg_mr", errno)
	}
	r.Keys = Keys{uint32(r.handle.lkey), uint32(r.handle.rkey)}
	d.onClose(r.Release)
	return r, nil
}

// Release unpins the memory before its device is closed.
func (r *Region) Release() error {
	handle := r.handle
	if handle == nil {
		return nil
	}
	r.handle = nil
	return check("ibv_dereg_mr", C.verbs_dereg_mr(handle))
}
