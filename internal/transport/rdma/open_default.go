//go:build !linux || !cgo

package rdma

import (
	"errors"
	"runtime"

	"github.com/mpibench/mpibench/internal/transport"
	"github.com/mpibench/mpibench/results"
)

// Available says what this build lacks.
func Available() error {
	if runtime.GOOS != "linux" {
		return errors.New("the rdma path needs Linux")
	}
	return errors.New("this mpibench was built with CGO_ENABLED=0, so it cannot load libibverbs: use a build with cgo")
}

// Open fails as Available does.
func Open(transport.Config, *results.RDMAChoice, results.Network) (transport.Transport, error) {
	return nil, Available()
}

// Try fails as Available does.
func Try(results.RDMAChoice, results.Network) (mtu int, err error) { return 0, Available() }
