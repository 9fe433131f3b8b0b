//go:build linux && cgo

package verbs

/*
#include "datapath.h"
#include "library.h"

static int notify_cq(uintptr_t handle) {
	struct abi_cq *cq = (struct abi_cq *)handle;
	return cq->context->req_notify_cq(cq, 0);
}

static void take_event(uintptr_t channel) {
	struct abi_cq *cq;
	void *user;
	if (verbs_get_cq_event((struct abi_comp_channel *)channel, &cq, &user) == 0)
		verbs_ack_cq_events(cq, 1);
}
*/
import "C"

import (
	"errors"
	"syscall"
	"unsafe"

	"github.com/mpibench/mpibench/internal/base/ccall"
)

// Status is how a work request ended.
type Status int

// The statuses that a reliable connection can give.
const (
	Success          Status = C.ABI_WC_SUCCESS
	LocalLength      Status = C.ABI_WC_LOC_LEN_ERR
	LocalOperation   Status = C.ABI_WC_LOC_QP_OP_ERR
	LocalProtection  Status = C.ABI_WC_LOC_PROT_ERR
	Flushed          Status = C.ABI_WC_WR_FLUSH_ERR
	BadResponse      Status = C.ABI_WC_BAD_RESP_ERR
	LocalAccess      Status = C.ABI_WC_LOC_ACCESS_ERR
	RemoteInvalid    Status = C.ABI_WC_REM_INV_REQ_ERR
	RemoteAccess     Status = C.ABI_WC_REM_ACCESS_ERR
	RemoteOperation  Status = C.ABI_WC_REM_OP_ERR
	RetryExceeded    Status = C.ABI_WC_RETRY_EXC_ERR
	RNRRetryExceeded Status = C.ABI_WC_RNR_RETRY_EXC_ERR
	RemoteAborted    Status = C.ABI_WC_REM_ABORT_ERR
	Fatal            Status = C.ABI_WC_FATAL_ERR
	ResponseTimeout  Status = C.ABI_WC_RESP_TIMEOUT_ERR
	General          Status = C.ABI_WC_GENERAL_ERR
)

// Completion is a work request that has ended. After a failure only ID, Status and VendorError hold.
type Completion C.struct_abi_wc

// ID is what the request was posted or signalled with.
func (c *Completion) ID() uint64 { return uint64(c.wr_id) }

// Status is how it ended.
func (c *Completion) Status() Status { return Status(c.status) }

// VendorError is the adapter's own code for a failure.
func (c *Completion) VendorError() uint32 { return uint32(c.vendor_err) }

// Length is how many bytes arrived.
func (c *Completion) Length() int { return int(c.byte_len) }

// Immediate is the word that came with them.
func (c *Completion) Immediate() uint32 { return uint32(c.imm_data) }

// SetArrival replaces Length and Immediate.
func (c *Completion) SetArrival(length, immediate uint32) {
	c.byte_len, c.imm_data = C.uint32_t(length), C.uint32_t(immediate)
}

// CompletionQueue gathers the completions of some queue pairs.
type CompletionQueue struct {
	handle *C.struct_abi_cq
}

// EnableEvents returns a descriptor that Notify makes readable, for the queues made from now on.
func (d *Device) EnableEvents() (fd int, err error) {
	d.channel, err = C.verbs_create_comp_channel(d.context)
	if d.channel == nil {
		return 0, failed("ibv_create_comp_channel", err)
	}
	d.onClose(func() error { return check("ibv_destroy_comp_channel", C.verbs_destroy_comp_channel(d.channel)) })
	return int(d.channel.fd), syscall.SetNonblock(int(d.channel.fd), true)
}

// TakeEvent takes one event off that descriptor, if it has any.
func (d *Device) TakeEvent() { C.take_event(C.uintptr_t(uintptr(unsafe.Pointer(d.channel)))) }

// NewCompletionQueue makes a queue with room for size completions.
func (d *Device) NewCompletionQueue(size int) (CompletionQueue, error) {
	handle, errno := C.verbs_create_cq(d.context, C.int(size), nil, d.channel, 0)
	if handle == nil {
		return CompletionQueue{}, failed("ibv_create_cq", errno)
	}
	d.onClose(func() error { return check("ibv_destroy_cq", C.verbs_destroy_cq(handle)) })
	return CompletionQueue{handle}, nil
}

var errPoll = errors.New("ibv_poll_cq failed")

// BatchSize is the most completions that one Poll takes.
const BatchSize = C.BATCH

// Batch is room for what one Poll takes.
type Batch C.struct_batch

// Poll returns the completions that have come, in a part of the batch.
func (q CompletionQueue) Poll(b *Batch) ([]Completion, error) {
	b.cq = q.address()
	n := ccall.Call(poll, unsafe.Pointer(b))
	if n < 0 {
		return nil, errPoll
	}
	return (*[BatchSize]Completion)(unsafe.Pointer(&b.completions))[:n], nil
}

// Notify asks for one event, at the next completion.
func (q CompletionQueue) Notify() error { return check("ibv_req_notify_cq", C.notify_cq(q.address())) }

func (q CompletionQueue) address() C.uintptr_t { return C.uintptr_t(uintptr(unsafe.Pointer(q.handle))) }
