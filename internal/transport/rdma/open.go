//go:build linux && cgo

package rdma

import (
	"errors"

	"github.com/mpibench/mpibench/internal/transport"
	"github.com/mpibench/mpibench/results"
)

// Available returns nil if this process can load libibverbs, or else what is missing and the fix.
func Available() error {
	return errors.New("the verbs transport is not written yet")
}

// Open opens the chosen port. The transport is also a transport.OneSided, and its Connect sets choice.MTU.
func Open(transport.Config, *results.RDMAChoice, results.Network) (transport.Transport, error) {
	return nil, Available()
}
