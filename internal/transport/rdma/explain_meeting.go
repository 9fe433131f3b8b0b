//go:build linux && cgo

package rdma

import (
	"errors"
	"fmt"
	"os"
	"syscall"

	"github.com/mpibench/mpibench/internal/transport/rdma/verbs"
)

var stepFailures = map[verbs.Step]string{
	verbs.AddressFailed: "its address was not resolved",
	verbs.RouteFailed:   "no route was found",
	verbs.ConnectFailed: "the connection failed",
	verbs.Unreachable:   "it did not answer",
	verbs.Rejected:      "the request was rejected",
	verbs.Disconnected:  "it closed the connection",
	verbs.DeviceRemoved: "the device was removed",
}

func stepError(failure string, n verbs.Notice) error {
	const noListener = 8 // InfiniBand's "invalid service ID"
	switch {
	case n.Status < 0:
		return fmt.Errorf("%s: %w", failure, syscall.Errno(-n.Status))
	case n.Step == verbs.Rejected && n.Status == noListener:
		return fmt.Errorf("%s, since nothing listens there", failure)
	case n.Status > 0:
		return fmt.Errorf("%s, with code %d", failure, n.Status)
	}
	return errors.New(failure)
}

// explain adds both ends and the next step to an error, if there is one.
func (m *meeting) explain(l *link, err error) error {
	if err == nil {
		return nil
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		err = fmt.Errorf("no answer in %v", m.patience)
	}
	if l.dials() {
		return fmt.Errorf("%v cannot connect to %v at port %d through rdma_cm (%w): unless the peer has failed, %s",
			l.local, l.remote, l.remote.ListenPort, err, l.pathAdvice())
	}
	return fmt.Errorf("%v got no connection from %v at port %d through rdma_cm (%w): unless the peer has failed, %s",
		l.local, l.remote, l.local.ListenPort, err, l.pathAdvice())
}
