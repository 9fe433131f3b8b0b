//go:build linux && cgo

package verbs

// #include "library.h"
import "C"

import (
	"errors"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Why a device cannot be opened, besides an errno.
var (
	ErrNotListed = errors.New("libibverbs does not list it")
	ErrIWARP     = errors.New("it is an iWARP adapter, which connects only through rdma_cm")
	ErrNoRC      = errors.New("it has no reliable-connected (RC) queue pairs")
)

// Device is an open adapter with one protection domain. It owns all that is made from it.
type Device struct {
	// MaxCompletions is the size of the largest completion queue.
	MaxCompletions int
	// ReadsIssued and ReadsServed are how many RDMA reads a queue pair can have under way.
	ReadsIssued, ReadsServed int

	context *C.struct_abi_context
	domain  *C.struct_abi_pd
	channel *C.struct_abi_comp_channel
	undo    []func() error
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
		return ErrIWARP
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
	d.MaxCompletions = int(attr.max_cqe)
	d.ReadsIssued, d.ReadsServed = int(attr.max_qp_init_rd_atom), int(attr.max_qp_rd_atom)
	return err
}

func (d *Device) onClose(undo func() error) { d.undo = append(d.undo, undo) }

// Close destroys all that was made from the device, newest first, and then closes it.
func (d *Device) Close() (err error) {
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
		MTU:        256 << max(attr.active_mtu-C.ABI_MTU_256, 0),
		MaxMessage: int(attr.max_msg_sz),
	}, nil
}

// GID returns an entry of a port's table. One that is empty or absent is all zeros.
func (d *Device) GID(port, index uint8) (gid [16]byte) {
	if C.verbs_query_gid(d.context, C.uint8_t(port), C.int(index), unsafe.Pointer(&gid)) != 0 {
		return [16]byte{}
	}
	return gid
}

// Keys let this rank's requests, and its peers', use registered memory.
type Keys struct{ Local, Remote uint32 }

const allAccess = C.ABI_ACCESS_LOCAL_WRITE | C.ABI_ACCESS_REMOTE_WRITE | C.ABI_ACCESS_REMOTE_READ

// Register pins memory, which must start on a page, outside the Go heap.
func (d *Device) Register(memory []byte) (Keys, error) {
	// On older kernels, a fork would leave the adapter with pages that the process no longer sees.
	if err := unix.Madvise(memory, unix.MADV_DONTFORK); err != nil {
		return Keys{}, failed("madvise", err)
	}
	region, errno := C.verbs_reg_mr(d.domain, unsafe.Pointer(&memory[0]), C.size_t(len(memory)), allAccess)
	return d.keep(region, errno)
}

// RegisterRelaxed is Register with PCIe relaxed ordering, where the device has it:
// bytes may land in any order, though all before their completion.
func (d *Device) RegisterRelaxed(memory []byte) (Keys, error) {
	region, errno := C.verbs_reg_mr_optional(d.domain, unsafe.Pointer(&memory[0]), C.size_t(len(memory)),
		allAccess|C.ABI_ACCESS_RELAXED_ORDERING)
	return d.keep(region, errno)
}

func (d *Device) keep(region *C.struct_abi_mr, errno error) (Keys, error) {
	if region == nil {
		return Keys{}, failed("ibv_reg_mr", errno)
	}
	d.onClose(func() error { return check("ibv_dereg_mr", C.verbs_dereg_mr(region)) })
	return Keys{uint32(region.lkey), uint32(region.rkey)}, nil
}
