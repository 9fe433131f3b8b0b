//go:build linux && cgo

package verbs

// #include "library.h"
import "C"

import (
	"errors"
	"math/bits"
	"runtime"
	"syscall"
	"unsafe"
)

// QueuePair is one end of a reliable connection.
type QueuePair struct {
	Number uint32
	// MaxInline is the most bytes that a request can carry in itself.
	MaxInline int

	handle *C.struct_abi_qp
	port   uint8
}

// QueuePairConfig is what a queue pair is made with.
type QueuePairConfig struct {
	Completions             CompletionQueue
	SendDepth, ReceiveDepth int
	Port                    uint8
	PKeyIndex               uint16
	// InlineSizes are tried in turn, until the device accepts one.
	InlineSizes []int
}

// NewQueuePair makes a queue pair that is ready to have receives posted.
func (d *Device) NewQueuePair(cfg QueuePairConfig) (*QueuePair, error) {
	qp := &QueuePair{port: cfg.Port}
	var errno error
	for _, inline := range cfg.InlineSizes {
		attr := C.struct_abi_qp_init_attr{
			qp_type: C.ABI_QPT_RC, send_cq: cfg.Completions.handle, recv_cq: cfg.Completions.handle,
			max_send_wr: C.uint32_t(cfg.SendDepth), max_recv_wr: C.uint32_t(cfg.ReceiveDepth),
			max_send_sge: 1, max_recv_sge: 1, max_inline_data: C.uint32_t(inline),
		}
		qp.handle, errno = C.verbs_create_qp(d.domain, &attr)
		qp.MaxInline = min(inline, int(attr.max_inline_data)) // a driver may grant less, with no error
		// With too little memory, less inline would quietly give a slower connection.
		if qp.handle != nil || errors.Is(errno, syscall.ENOMEM) {
			break
		}
	}
	if qp.handle == nil {
		if errors.Is(errno, errors.ErrUnsupported) {
			return nil, ErrNoRC
		}
		return nil, failed("ibv_create_qp", errno)
	}
	d.onClose(func() error { return check("ibv_destroy_qp", C.verbs_destroy_qp(qp.handle)) })
	qp.Number = uint32(qp.handle.qp_num)
	mask := C.int(C.ABI_QP_STATE | C.ABI_QP_PORT | C.ABI_QP_ACCESS_FLAGS)
	if !d.IWARP {
		mask |= C.ABI_QP_PKEY_INDEX
	}
	return qp, check("ibv_modify_qp to INIT", C.verbs_modify_qp(qp.handle, &C.struct_abi_qp_attr{
		qp_state: C.ABI_QPS_INIT, port_num: C.uint8_t(cfg.Port), pkey_index: C.uint16_t(cfg.PKeyIndex),
		qp_access_flags: d.remoteAccess(),
	}, mask))
}

// Route is the way to another queue pair, and the terms that both ends keep to.
type Route struct {
	QueuePair uint32
	LID       uint16
	// Global addresses packets by GID, and is the only way to carry a traffic class or a flow label.
	Global                               bool
	GID                                  [16]byte
	GIDIndex, ServiceLevel, TrafficClass uint8
	FlowLabel                            uint32
	// MTU is in bytes.
	MTU int
	// SendSequence and ReceiveSequence are the first packet numbers, of 24 bits.
	SendSequence, ReceiveSequence uint32
	ReadsIssued, ReadsServed      uint8
	// A packet is sent again after 4.096 us times 2 to the power of AckTimeout.
	AckTimeout uint8
}

// Retries is how often a packet is sent again. At 7, Soft-RoCE never gives up on a dead peer.
const Retries = 6

// Connect makes the queue pair ready to receive and to send.
func (qp *QueuePair) Connect(r Route) error {
	const hopLimit, rnrTimer = 255, 12 // the timer's code for 0.64 ms
	attr := C.struct_abi_qp_attr{
		qp_state: C.ABI_QPS_RTR, dest_qp_num: C.uint32_t(r.QueuePair),
		path_mtu: C.ABI_MTU_256 + C.int(bits.TrailingZeros(uint(r.MTU/256))),
		sq_psn:   C.uint32_t(r.SendSequence), rq_psn: C.uint32_t(r.ReceiveSequence),
		max_rd_atomic: C.uint8_t(r.ReadsIssued), max_dest_rd_atomic: C.uint8_t(r.ReadsServed),
		timeout: C.uint8_t(r.AckTimeout), retry_cnt: Retries, rnr_retry: Retries, min_rnr_timer: rnrTimer,
		ah_attr: C.struct_abi_ah_attr{dlid: C.uint16_t(r.LID), sl: C.uint8_t(r.ServiceLevel),
			port_num: C.uint8_t(qp.port)},
	}
	if ah := &attr.ah_attr; r.Global {
		ah.is_global, ah.hop_limit, ah.flow_label = 1, hopLimit, C.uint32_t(r.FlowLabel)
		ah.sgid_index, ah.traffic_class = C.uint8_t(r.GIDIndex), C.uint8_t(r.TrafficClass)
		ah.dgid = *(*[16]C.uint8_t)(unsafe.Pointer(&r.GID))
	}
	if err := check("ibv_modify_qp to RTR",
		C.verbs_modify_qp(qp.handle, &attr, C.ABI_QP_STATE|C.ABI_QP_AV|C.ABI_QP_PATH_MTU|
			C.ABI_QP_DEST_QPN|C.ABI_QP_RQ_PSN|C.ABI_QP_MAX_DEST_RD_ATOMIC|C.ABI_QP_MIN_RNR_TIMER)); err != nil {
		return err
	}
	attr.qp_state = C.ABI_QPS_RTS
	return check("ibv_modify_qp to RTS", C.verbs_modify_qp(qp.handle, &attr, C.ABI_QP_STATE|C.ABI_QP_TIMEOUT|
		C.ABI_QP_RETRY_CNT|C.ABI_QP_RNR_RETRY|C.ABI_QP_SQ_PSN|C.ABI_QP_MAX_QP_RD_ATOMIC))
}

// WritesInOrder reports whether the last byte of a write to strictly ordered memory lands last.
// On x86 it does, and perftest relies on that. Elsewhere only the library can tell.
func (qp *QueuePair) WritesInOrder() bool {
	return runtime.GOARCH == "amd64" || C.verbs_writes_in_order(qp.handle) == 1
}

func (qp *QueuePair) address() C.uintptr_t { return C.uintptr_t(uintptr(unsafe.Pointer(qp.handle))) }
