//go:build linux && cgo

package libfabric

// #include <stdlib.h>
// #include "endpoint.h"
import "C"

import (
	"fmt"
	"os"
	"syscall"
	"unsafe"

	"github.com/mpibench/mpibench/internal/base/ccall"
)

// Endpoint is a reliable-datagram endpoint with its own domain and completion queue. One goroutine uses it.
type Endpoint struct {
	c *C.struct_ofi_endpoint
	// contexts holds, for each slot, the room that a provider may use while an operation is outstanding.
	contexts []C.struct_abi_fi_context2
}

// Address stands for a peer of one endpoint.
type Address uint64

// Slot identifies an outstanding operation. The caller numbers them, from 0 to the count that Open was given.
type Slot int

// NoSlot is the slot of a failure that belongs to no known operation.
const NoSlot Slot = -1

// Open opens an endpoint for so many peers and outstanding operations. One that sleeps asks for a WaitFD.
func Open(info Info, peers, slots int, sleeps bool) (*Endpoint, error) {
	e := &Endpoint{c: (*C.struct_ofi_endpoint)(C.calloc(1, C.sizeof_struct_ofi_endpoint))}
	contexts := C.calloc(C.size_t(slots), C.sizeof_struct_abi_fi_context2)
	e.contexts = unsafe.Slice((*C.struct_abi_fi_context2)(contexts), slots)
	var wantsFD C.int
	if sleeps {
		wantsFD = 1
	}
	if err := e.check(C.ofi_open(e.c, info.c, C.size_t(peers), C.size_t(slots), wantsFD)); err != nil {
		_ = e.Close() // the first error is the cause
		return nil, err
	}
	return e, nil
}

func (e *Endpoint) check(result C.int) error {
	if result >= 0 {
		return nil
	}
	return os.NewSyscallError(C.GoString(e.c.failed_call), Errno(-result))
}

// Register declares the one block, outside the Go heap, that holds every buffer.
// It registers the block if the provider needs that.
func (e *Endpoint) Register(memory []byte) error {
	return e.check(C.ofi_register(e.c, unsafe.Pointer(&memory[0]), C.size_t(len(memory))))
}

// Name returns what a peer must Insert to reach this endpoint.
func (e *Endpoint) Name() ([]byte, error) {
	name := make([]byte, 512)
	length := C.size_t(len(name))
	if err := e.check(C.ofi_name(e.c, unsafe.Pointer(&name[0]), &length)); err != nil {
		return nil, err
	}
	return name[:length], nil
}

// Insert adds a peer by its Name.
func (e *Endpoint) Insert(name []byte) (Address, error) {
	padded := append(make([]byte, 0, len(name)+512), name...) // the provider reads as much as its own names take
	var address C.uint64_t
	err := e.check(C.ofi_insert(e.c, unsafe.Pointer(unsafe.SliceData(padded)), &address))
	return Address(address), err
}

// StartProgress starts a thread that serves the provider while the caller is away. Set-up must be over by then.
func (e *Endpoint) StartProgress() error { return e.check(C.ofi_start_progress(e.c)) }

// Close ends outstanding operations, and frees the endpoint.
func (e *Endpoint) Close() error {
	if err := e.check(C.ofi_close(e.c)); err != nil {
		return err // the provider may still use the contexts
	}
	C.free(unsafe.Pointer(unsafe.SliceData(e.contexts)))
	C.free(unsafe.Pointer(e.c))
	return nil
}

// Inject sends a short message, whose buffer is free at once. It has no completion.
// Like Send and Receive, it returns false with no error if the provider has no room until after a Poll.
func (e *Endpoint) Inject(buffer []byte, to Address, tag uint64) (bool, error) {
	e.c.address = C.uint64_t(to)
	return e.post(C.ofi_inject, "fi_tinject", buffer, tag)
}

// Send posts a message.
func (e *Endpoint) Send(buffer []byte, to Address, tag uint64, slot Slot) (bool, error) {
	e.c.address, e.c.context = C.uint64_t(to), C.uintptr_t(uintptr(unsafe.Pointer(&e.contexts[slot])))
	return e.post(C.ofi_send, "fi_tsend", buffer, tag)
}

// Receive posts a buffer for the next message with a tag, from any peer.
func (e *Endpoint) Receive(buffer []byte, tag uint64, slot Slot) (bool, error) {
	e.c.context = C.uintptr_t(uintptr(unsafe.Pointer(&e.contexts[slot])))
	return e.post(C.ofi_receive, "fi_trecv", buffer, tag)
}

func (e *Endpoint) post(function unsafe.Pointer, name string, buffer []byte, tag uint64) (bool, error) {
	e.c.buffer = C.uintptr_t(uintptr(unsafe.Pointer(unsafe.SliceData(buffer))))
	e.c.length, e.c.tag = C.size_t(len(buffer)), C.uint64_t(tag)
	switch result := ccall.Call(function, unsafe.Pointer(e.c)); result {
	case 0:
		return true, nil
	case -int32(syscall.EAGAIN):
		return false, nil
	default:
		return false, os.NewSyscallError(name, Errno(-result))
	}
}

// Poll makes progress, and counts the operations that have ended, for Completion.
// The error of an operation is an *OperationError.
func (e *Endpoint) Poll() (int, error) {
	switch result := ccall.Call(C.ofi_poll, unsafe.Pointer(e.c)); {
	case result >= 0:
		return int(result), nil
	case result == -int32(syscall.EAGAIN):
		return 0, nil
	case result == -C.ABI_FI_EAVAIL:
		return 0, e.readError()
	default:
		return 0, os.NewSyscallError("fi_cq_read", Errno(-result))
	}
}

// Completion returns one of the operations that the last Poll counted, and for a receive the length that arrived.
func (e *Endpoint) Completion(i int) (slot Slot, length int) {
	entry := &e.c.completions[i]
	return e.slotAt(uintptr(entry.op_context)), int(entry.len)
}

func (e *Endpoint) slotAt(context uintptr) Slot {
	index := (context - uintptr(unsafe.Pointer(&e.contexts[0]))) / C.sizeof_struct_abi_fi_context2
	if index >= uintptr(len(e.contexts)) {
		return NoSlot
	}
	return Slot(index)
}

// OperationError is the failure of an operation that had been posted.
type OperationError struct {
	Slot Slot
	Err  Errno
	// Detail is the provider's own account, if it has one.
	Detail string
}

func (e *OperationError) Unwrap() error { return e.Err }

func (e *OperationError) Error() string {
	if e.Detail == "" || e.Detail == e.Err.Error() {
		return e.Err.Error()
	}
	return fmt.Sprintf("%v (%s)", e.Err, e.Detail)
}

func (e *Endpoint) readError() error {
	var context C.uintptr_t
	var detail [256]C.char
	result := C.ofi_read_error(e.c, &context, &detail[0], C.size_t(len(detail)))
	return &OperationError{Slot: e.slotAt(uintptr(context)), Err: Errno(-result), Detail: C.GoString(&detail[0])}
}

// WaitFD returns the descriptor that becomes readable when Poll may have work, or -1 if there is none.
func (e *Endpoint) WaitFD() int { return int(e.c.wait_fd) }

// TryWait reports whether it is safe to sleep on WaitFD.
func (e *Endpoint) TryWait() bool { return ccall.Call(C.ofi_try_wait, unsafe.Pointer(e.c)) == 0 }
