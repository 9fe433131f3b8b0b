//go:build linux && cgo

package ofi

import (
	"testing"

	"github.com/mpibench/mpibench/internal/lab"
	"github.com/mpibench/mpibench/internal/transport"
	"github.com/mpibench/mpibench/internal/transport/transporttest"
	"github.com/mpibench/mpibench/results"
)

func TestConformance(t *testing.T) {
	lab.EachLibfabric(t, func(t *testing.T, _ string) {
		for _, provider := range []string{"tcp", "shm", "udp;ofi_rxd"} {
			t.Run(provider, func(t *testing.T) {
				transporttest.Run(t, func(setup transport.Setup) (transport.Transport, error) {
					setup.Network.Provider = provider
					return open(setup)
				})
			})
		}
	})
}

func TestConformanceOverVerbs(t *testing.T) {
	if !lab.InGuest(t) {
		return
	}
	transporttest.Run(t, func(setup transport.Setup) (transport.Transport, error) {
		setup.Network.Provider = "verbs"
		setup.Used.RDMA = &results.RDMAChoice{Device: "rxe0", Port: 1}
		return open(setup)
	})
}
