//go:build linux && cgo

package verbs

// #include "cm_library.h"
import "C"

import (
	"errors"
	"os"
	"sync"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// LoadManager opens librdmacm, once. NewManager may be called only after it has succeeded.
var LoadManager = sync.OnceValue(func() error {
	if reason := C.cm_load(); reason != nil {
		return errors.New(C.GoString(reason))
	}
	return nil
})

// Manager is a channel to rdma_cm, the kernel's connection manager. Closing its device closes it.
type Manager struct {
	device  *Device
	channel *C.struct_cma_event_channel
	ids     map[*C.struct_cma_cm_id]*ID
}

// NewManager must come after the queue pairs that it connects, so that it is closed before them.
func (d *Device) NewManager() (*Manager, error) {
	channel, errno := C.cm_create_event_channel()
	if channel == nil {
		return nil, failed("rdma_create_event_channel", errno)
	}
	m := &Manager{device: d, channel: channel, ids: map[*C.struct_cma_cm_id]*ID{}}
	d.onClose(m.close)
	// The library skips some events, and would then block although the descriptor was readable.
	return m, syscall.SetNonblock(int(channel.fd), true)
}

func (m *Manager) close() error {
	for _, id := range m.ids {
		id.Close()
	}
	C.cm_destroy_event_channel(m.channel)
	return nil
}

// NewID makes an ID that can listen or dial.
func (m *Manager) NewID() (*ID, error) {
	var handle *C.struct_cma_cm_id
	if result, errno := C.cm_create_id(m.channel, &handle, nil, C.CMA_PS_TCP); result != 0 {
		return nil, failed("rdma_create_id", errno)
	}
	return m.idOf(handle), nil
}

func (m *Manager) idOf(handle *C.struct_cma_cm_id) *ID {
	if m.ids[handle] == nil {
		m.ids[handle] = &ID{manager: m, handle: handle}
	}
	return m.ids[handle]
}

// Step is what has happened to an ID.
type Step int

// The steps of a connection, and then its failures.
const (
	AddressResolved Step = C.CMA_CM_EVENT_ADDR_RESOLVED
	RouteResolved   Step = C.CMA_CM_EVENT_ROUTE_RESOLVED
	Requested       Step = C.CMA_CM_EVENT_CONNECT_REQUEST
	// Accepted comes to the end that dialled, except on iWARP, which goes straight to Established.
	Accepted    Step = C.CMA_CM_EVENT_CONNECT_RESPONSE
	Established Step = C.CMA_CM_EVENT_ESTABLISHED

	AddressFailed Step = C.CMA_CM_EVENT_ADDR_ERROR
	RouteFailed   Step = C.CMA_CM_EVENT_ROUTE_ERROR
	ConnectFailed Step = C.CMA_CM_EVENT_CONNECT_ERROR
	Unreachable   Step = C.CMA_CM_EVENT_UNREACHABLE
	Rejected      Step = C.CMA_CM_EVENT_REJECTED
	Disconnected  Step = C.CMA_CM_EVENT_DISCONNECTED
	DeviceRemoved Step = C.CMA_CM_EVENT_DEVICE_REMOVAL
)

// Token is the private data of a request or of its acceptance.
type Token [16]byte

// Notice is one of the manager's events. A request comes with a new ID.
type Notice struct {
	ID   *ID
	Step Step
	// Status is a negative errno, or InfiniBand's code for a rejection.
	Status int
	// Token is zero if the other end sent too few bytes.
	Token Token
}

// Next waits for a notice. After the deadline it fails with os.ErrDeadlineExceeded, however many are waiting.
func (m *Manager) Next(deadline time.Time) (Notice, error) {
	for left := time.Until(deadline); left > 0; left = time.Until(deadline) {
		var event *C.struct_cma_cm_event
		result, errno := C.cm_get_cm_event(m.channel, &event)
		if result == 0 {
			return m.take(event), nil
		}
		if !errors.Is(errno, syscall.EAGAIN) && !errors.Is(errno, syscall.EINTR) {
			return Notice{}, failed("rdma_get_cm_event", errno)
		}
		readable := []unix.PollFd{{Fd: int32(m.channel.fd), Events: unix.POLLIN}}
		_, _ = unix.Poll(readable, int(min(left, time.Second).Milliseconds())+1) // the next turn sees any failure
	}
	return Notice{}, os.ErrDeadlineExceeded
}

// take copies an event and gives it back, since its ID cannot be closed before that.
func (m *Manager) take(event *C.struct_cma_cm_event) Notice {
	defer C.cm_ack_cm_event(event)
	n := Notice{ID: m.idOf(event.id), Step: Step(event.event), Status: int(event.status)}
	if data := event.conn.private_data; data != nil && int(event.conn.private_data_len) >= len(n.Token) {
		copy(n.Token[:], unsafe.Slice((*byte)(data), len(n.Token)))
	}
	return n
}
