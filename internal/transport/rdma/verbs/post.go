//go:build linux && cgo

package verbs

// #include "datapath.h"
import "C"

import (
	"syscall"
	"unsafe"

	"github.com/mpibench/mpibench/internal/base/ccall"
)

// Opcode is what a request on the send queue does.
type Opcode int32

// The operations. Sends, and writes with an immediate word, use up one of the peer's receives.
const (
	Send           Opcode = C.ABI_WR_SEND
	SendImmediate  Opcode = C.ABI_WR_SEND_WITH_IMM
	Write          Opcode = C.ABI_WR_RDMA_WRITE
	WriteImmediate Opcode = C.ABI_WR_RDMA_WRITE_WITH_IMM
	Read           Opcode = C.ABI_WR_RDMA_READ
	CompareSwap    Opcode = C.ABI_WR_ATOMIC_CMP_AND_SWP
	FetchAdd       Opcode = C.ABI_WR_ATOMIC_FETCH_AND_ADD
)

// Fetches reports whether the operation fills its local buffer, which rules out inline.
func (op Opcode) Fetches() bool { return op >= Read }

// IsAtomic reports whether the operation takes SetWord in place of SetRemote.
func (op Opcode) IsAtomic() bool { return op > Read }

// Address is where a buffer lies, as adapters see it.
func Address(buffer []byte) uint64 { return uint64(uintptr(unsafe.Pointer(unsafe.SliceData(buffer)))) }

// SendRequest is a request for the send queue. Set comes first, and the other methods add to it.
type SendRequest C.struct_send

// Set makes the request an operation on a local buffer. It completes only if it fails.
func (r *SendRequest) Set(id uint64, op Opcode, buffer []byte, key uint32) {
	r.wr.wr_id, r.wr.opcode, r.wr.send_flags = C.uint64_t(id), C.int(op), 0
	r.wr.num_sge = C.int(min(len(buffer), 1)) // to ConnectX, an entry of length 0 means 2 GiB
	setEntry(&r.sge, buffer, key)
}

// ID is what the request's completion will carry.
func (r *SendRequest) ID() uint64 { return uint64(r.wr.wr_id) }

// Opcode is what the request does.
func (r *SendRequest) Opcode() Opcode { return Opcode(r.wr.opcode) }

// Buffer is what Set was given.
func (r *SendRequest) Buffer() []byte {
	return unsafe.Slice(*(**byte)(unsafe.Pointer(&r.sge.addr)), r.sge.length)
}

// Immediate is what SetImmediate was given.
func (r *SendRequest) Immediate() uint32 { return uint32(r.wr.imm_data) }

// Signalled reports whether Signal was called.
func (r *SendRequest) Signalled() bool { return r.wr.send_flags&C.ABI_SEND_SIGNALED != 0 }

// MakePlainWrite turns a write with an immediate word into one that has none, and completes only if it fails.
func (r *SendRequest) MakePlainWrite() {
	r.wr.opcode = C.int(Write)
	r.wr.send_flags &^= C.ABI_SEND_SIGNALED
}

// SetRemote gives the place in the peer's memory that a write or a read uses.
func (r *SendRequest) SetRemote(address uint64, key uint32) {
	r.wr.remote_addr, r.wr.rkey = C.uint64_t(address), C.uint32_t(key)
}

// SetWord gives the 8 bytes in the peer's memory that an atomic operation uses. Its operands are zero.
func (r *SendRequest) SetWord(address uint64, key uint32) {
	r.wr.remote_addr, r.wr.atomic_rkey = C.uint64_t(address), C.uint32_t(key)
	r.wr.rkey = 0 // in an atomic request, the first operand lies here
}

// SetImmediate gives the word that the peer finds in its completion.
func (r *SendRequest) SetImmediate(word uint32) { r.wr.imm_data = C.uint32_t(word) }

// Inline has the buffer copied as the request is posted.
func (r *SendRequest) Inline() { r.wr.send_flags |= C.ABI_SEND_INLINE }

// Signal has the request complete when it succeeds too, with a new ID.
func (r *SendRequest) Signal(id uint64) {
	r.wr.wr_id = C.uint64_t(id)
	r.wr.send_flags |= C.ABI_SEND_SIGNALED
}

// LoneSend is an inline SendImmediate that is posted alone. Most of it is filled in once, by Init.
type LoneSend C.struct_send

// Init must be called where the request will stay. key is that of every buffer.
func (r *LoneSend) Init(key uint32) {
	r.sge.lkey = C.uint32_t(key)
	r.wr.opcode, r.wr.send_flags = C.int(SendImmediate), C.ABI_SEND_INLINE
	r.wr.sg_list = C.uintptr_t(uintptr(unsafe.Pointer(&r.sge)))
}

// Set gives the message. It completes only if it fails.
func (r *LoneSend) Set(id uint64, buffer []byte, immediate uint32) {
	r.wr.wr_id, r.wr.imm_data, r.wr.num_sge = C.uint64_t(id), C.uint32_t(immediate), C.int(min(len(buffer), 1))
	r.sge.addr, r.sge.length = C.uint64_t(Address(buffer)), C.uint32_t(len(buffer))
}

// ReceiveRequest is a request for the receive queue.
type ReceiveRequest C.struct_receive

// Set makes the request a receive into a buffer that is not empty.
func (r *ReceiveRequest) Set(id uint64, buffer []byte, key uint32) {
	r.wr.wr_id, r.wr.num_sge = C.uint64_t(id), 1
	setEntry(&r.sge, buffer, key)
}

// setEntry stores each field by itself. Copying a struct that was just built would stall the CPU.
func setEntry(entry *C.struct_abi_sge, buffer []byte, key uint32) {
	entry.addr, entry.length, entry.lkey = C.uint64_t(Address(buffer)), C.uint32_t(len(buffer)), C.uint32_t(key)
}

var (
	postSends, postLone = C.verbs_post_sends, C.verbs_post_lone
	postReceives, poll  = C.verbs_post_receives, C.verbs_poll
)

// PostSends posts one request or more, in one call into the library.
func (qp *QueuePair) PostSends(requests []SendRequest) error {
	first := &requests[0]
	first.qp, first.count = qp.address(), C.int(len(requests))
	return check("ibv_post_send", C.int(ccall.Call(postSends, unsafe.Pointer(first))))
}

// PostLone posts a lone send. It returns a bare errno, so that it can be inlined.
func (qp *QueuePair) PostLone(r *LoneSend) syscall.Errno {
	r.qp = C.uintptr_t(uintptr(unsafe.Pointer(qp.handle)))
	return syscall.Errno(ccall.Call(postLone, unsafe.Pointer(r)))
}

// PostReceives is PostSends for the receive queue.
func (qp *QueuePair) PostReceives(requests []ReceiveRequest) error {
	first := &requests[0]
	first.qp, first.count = qp.address(), C.int(len(requests))
	return check("ibv_post_recv", C.int(ccall.Call(postReceives, unsafe.Pointer(first))))
}
