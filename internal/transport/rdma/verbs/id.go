//go:build linux && cgo

package verbs

// #include "cm_library.h"
// #include "library.h"
import "C"

import (
	"encoding/binary"
	"net/netip"
	"os"
	"runtime"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// ID is rdma_cm's socket: a listener, or one end of a connection. Its queue pair is made and moved by the caller.
type ID struct {
	manager *Manager
	handle  *C.struct_cma_cm_id
}

// Close ends the ID's connection, and drops the notices that it has not given. It may be called again.
func (id *ID) Close() {
	if id.handle != nil && !id.manager.device.abandoned {
		delete(id.manager.ids, id.handle)
		C.cm_destroy_id(id.handle)
		id.handle = nil
	}
}

// called is the error of one of librdmacm's calls, which return -1 and set errno.
func called(call string, result C.int, errno error) error {
	if result == 0 {
		return nil
	}
	return failed(call, errno)
}

func swapToNetworkOrder(port uint16) uint16 {
	return binary.NativeEndian.Uint16(binary.BigEndian.AppendUint16(nil, port))
}

func socketAddress(at netip.AddrPort) *C.struct_sockaddr {
	ip, port := at.Addr(), swapToNetworkOrder(at.Port())
	if ip.Is4() {
		return (*C.struct_sockaddr)(unsafe.Pointer(&unix.RawSockaddrInet4{Family: unix.AF_INET, Port: port, Addr: ip.As4()}))
	}
	return (*C.struct_sockaddr)(unsafe.Pointer(&unix.RawSockaddrInet6{Family: unix.AF_INET6, Port: port, Addr: ip.As16()}))
}

// SetTrafficClass comes before Listen or ResolveRoute.
func (id *ID) SetTrafficClass(class uint8) error {
	result, errno := C.cm_set_option(id.handle, C.CMA_OPTION_ID, C.CMA_OPTION_ID_TOS, unsafe.Pointer(&class), 1)
	return called("rdma_set_option", result, errno)
}

// Bind ties the ID to a local address, and so to the device that has it. With port 0 it takes a free one.
func (id *ID) Bind(at netip.AddrPort) error {
	result, errno := C.cm_bind_addr(id.handle, socketAddress(at))
	return called("rdma_bind_addr", result, errno)
}

// Device names the port that the ID is tied to. The name is empty while there is none.
func (id *ID) Device() (name string, port int) {
	if id.handle.verbs == nil {
		return "", 0
	}
	return C.GoString(&id.handle.verbs.device.name[0]), int(id.handle.port_num)
}

// Listen takes requests at the bound address, and returns its port.
func (id *ID) Listen() (port uint16, err error) {
	const backlog = 1024 // the kernel's usual limit
	result, errno := C.cm_listen(id.handle, backlog)
	return swapToNetworkOrder(uint16(C.cm_get_src_port(id.handle))), called("rdma_listen", result, errno)
}

// ResolveAddress starts to look for a peer from the bound address.
func (id *ID) ResolveAddress(to netip.AddrPort, patience time.Duration) error {
	result, errno := C.cm_resolve_addr(id.handle, nil, socketAddress(to), C.int(patience.Milliseconds()))
	return called("rdma_resolve_addr", result, errno)
}

// ResolveRoute follows AddressResolved.
func (id *ID) ResolveRoute(patience time.Duration) error {
	result, errno := C.cm_resolve_route(id.handle, C.int(patience.Milliseconds()))
	return called("rdma_resolve_route", result, errno)
}

// Follow changes a route to the path that the manager found, from Requested or Accepted on. iWARP has none.
func (id *ID) Follow(r *Route) error {
	var mask C.int
	attr := C.struct_abi_qp_attr{qp_state: C.ABI_QPS_RTR}
	if result, errno := C.cm_init_qp_attr(id.handle, &attr, &mask); result != 0 {
		return failed("rdma_init_qp_attr", errno)
	}
	path := &attr.ah_attr
	r.GIDIndex, r.ServiceLevel = uint8(path.sgid_index), uint8(path.sl)
	r.TrafficClass, r.FlowLabel = uint8(path.traffic_class), uint32(path.flow_label)
	r.MTU = min(r.MTU, mtuBytes(attr.path_mtu))
	return nil
}

// withTerms calls rdma_connect or rdma_accept.
func withTerms(qp *QueuePair, r Route, token Token, call func(*C.struct_cma_conn_param) error) error {
	var pinner runtime.Pinner
	defer pinner.Unpin()
	pinner.Pin(&token)
	return call(&C.struct_cma_conn_param{
		private_data: unsafe.Pointer(&token), private_data_len: C.uint8_t(len(token)), qp_num: C.uint32_t(qp.Number),
		responder_resources: C.uint8_t(r.ReadsServed), initiator_depth: C.uint8_t(r.ReadsIssued),
		retry_count: Retries, rnr_retry_count: Retries,
	})
}

// Dial follows RouteResolved, and sends a request.
//
// Soft-iWARP makes its TCP connection within the call, which takes minutes if a firewall drops it and cannot be
// cancelled. At the deadline the call is left behind, and so is the device: only the process's end frees them.
func (id *ID) Dial(qp *QueuePair, r Route, token Token, deadline time.Time) error {
	done := make(chan error, 1)
	go func() {
		done <- withTerms(qp, r, token, func(terms *C.struct_cma_conn_param) error {
			result, errno := C.cm_connect(id.handle, terms)
			return called("rdma_connect", result, errno)
		})
	}()
	timer := time.NewTimer(time.Until(deadline))
	defer timer.Stop()
	select {
	case err := <-done:
		return err
	case <-timer.C:
		id.manager.device.abandoned = true
		return os.ErrDeadlineExceeded
	}
}

// Establish follows Accepted, once the queue pair is connected.
func (id *ID) Establish() error {
	result, errno := C.cm_establish(id.handle)
	return called("rdma_establish", result, errno)
}

// Accept answers a request. On iWARP it connects the queue pair, which otherwise must be connected already.
func (id *ID) Accept(qp *QueuePair, r Route, token Token) error {
	if id.manager.device.IWARP {
		ready := C.struct_abi_qp_attr{qp_state: C.ABI_QPS_RTR}
		if err := check("ibv_modify_qp to RTR", C.verbs_modify_qp(qp.handle, &ready, C.ABI_QP_STATE)); err != nil {
			return err
		}
	}
	return withTerms(qp, r, token, func(terms *C.struct_cma_conn_param) error {
		result, errno := C.cm_accept(id.handle, terms)
		return called("rdma_accept", result, errno)
	})
}

// Reject refuses a request, and closes its ID.
func (id *ID) Reject() {
	C.cm_reject(id.handle, nil, 0)
	id.Close()
}
