//go:build linux && cgo

package rdma

import (
	"errors"

	"github.com/mpibench/mpibench/internal/transport"
	"github.com/mpibench/mpibench/results"
)

// Try does what a rank does before it connects: it opens the port, registers buffers and creates a queue pair.
// With rdma_cm it binds the port's address too. It sends nothing. It returns the path MTU in bytes, or 0 on iWARP.
func Try(choice results.RDMAChoice, network results.Network) (mtu int, err error) {
	opened, err := Open(transport.Config{Ranks: 2}, &choice, network)
	if err != nil {
		return 0, err
	}
	e := opened.(*endpoint)
	if _, err := e.Allocate(0); err != nil {
		return 0, errors.Join(err, e.Close())
	}
	if err := e.prepare([]int{1}); err != nil {
		return 0, errors.Join(e.explainSetup(err), e.Close())
	}
	if e.usesManager() {
		if err = e.openManager(); err == nil {
			_, err = e.bind(0)
		}
	}
	return e.port.MTU, errors.Join(err, e.Close())
}
