//go:build linux && cgo

package verbs

// #include "library.h"
import "C"

import "iter"

// Event is something that an adapter reports apart from any request.
type Event int

// The events of queues and of the device, and then those of a port.
const (
	QueueOverrun    Event = C.ABI_EVENT_CQ_ERR
	QueuePairFailed Event = C.ABI_EVENT_QP_FATAL
	InvalidRequest  Event = C.ABI_EVENT_QP_REQ_ERR
	AccessViolation Event = C.ABI_EVENT_QP_ACCESS_ERR
	DeviceFailed    Event = C.ABI_EVENT_DEVICE_FATAL

	PortWentDown   Event = C.ABI_EVENT_PORT_ERR
	LIDChanged     Event = C.ABI_EVENT_LID_CHANGE
	PKeysChanged   Event = C.ABI_EVENT_PKEY_CHANGE
	ManagerChanged Event = C.ABI_EVENT_SM_CHANGE
	GIDsChanged    Event = C.ABI_EVENT_GID_CHANGE
)

// Events takes the events that have come, without waiting, and leaves out those of the device's other ports.
func (d *Device) Events(port uint8) iter.Seq[Event] {
	return func(yield func(Event) bool) {
		for {
			taken := C.verbs_take_async_event(d.context)
			event := Event(taken.event_type)
			elsewhere := event >= PortWentDown && int(taken.port_num) != int(port)
			if event < 0 || !elsewhere && !yield(event) {
				return
			}
		}
	}
}
