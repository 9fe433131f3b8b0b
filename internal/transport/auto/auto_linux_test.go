package auto

import (
	"testing"

	"github.com/mpibench/mpibench/internal/transport"
	"github.com/mpibench/mpibench/internal/transport/tcp"
	"github.com/mpibench/mpibench/internal/transport/transporttest"
)

func TestConformance(t *testing.T) {
	transporttest.Run(t, func(setup transport.Setup) (transport.Transport, error) {
		setup.Between = tcp.Driver
		return Driver.Open(setup)
	})
}
