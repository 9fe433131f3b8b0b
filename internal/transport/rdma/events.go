//go:build linux && cgo

package rdma

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mpibench/mpibench/internal/transport/rdma/verbs"
)

// eventMeanings has the asynchronous events that can explain a failure.
var eventMeanings = map[verbs.Event]string{
	verbs.QueueOverrun:    "an overrun of a completion queue",
	verbs.QueuePairFailed: "a fatal error of a queue pair",
	verbs.InvalidRequest:  "an invalid request from a peer",
	verbs.AccessViolation: "an access violation by a peer",
	verbs.DeviceFailed:    "a fatal error of the whole device",
	verbs.PortWentDown:    "that the port went down",
	verbs.LIDChanged:      "a new LID",
	verbs.PKeysChanged:    "a change of partitions",
	verbs.ManagerChanged:  "a new subnet manager",
	verbs.GIDsChanged:     "a change of GIDs",
}

// readEvents takes the adapter's asynchronous events, and reports whether one means that nothing more will complete.
func (e *endpoint) readEvents() (fatal bool) {
	for event := range e.device.Events(uint8(e.choice.Port)) {
		if meaning, known := eventMeanings[event]; known && !slices.Contains(e.reported, meaning) {
			e.reported = append(e.reported, meaning)
		}
		fatal = fatal || event == verbs.QueueOverrun || event == verbs.DeviceFailed
	}
	return fatal
}

// checkAdapter ends the transport if the adapter has failed, which no completion may ever tell.
func (e *endpoint) checkAdapter() {
	if e.readEvents() {
		e.fail(e.withEvents(errors.New("the adapter has stopped: " + hereAdvice)))
	}
}

// withEvents adds to an error what the adapter has reported since it was opened.
func (e *endpoint) withEvents(err error) error {
	e.readEvents()
	if len(e.reported) == 0 {
		return err
	}
	return fmt.Errorf("%w; %s reported %s", err, e.name, strings.Join(e.reported, ", and "))
}
