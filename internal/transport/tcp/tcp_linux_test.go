package tcp

import (
	"net/netip"
	"testing"

	"github.com/mpibench/mpibench/internal/handshake"
	"github.com/mpibench/mpibench/internal/transport"
	"github.com/mpibench/mpibench/internal/transport/transporttest"
)

func TestConformance(t *testing.T) {
	transporttest.Run(t, func(config transport.Config, secret handshake.Secret) (transport.Transport, error) {
		return New(config, handshake.Identity{Secret: secret, From: netip.MustParseAddr("127.0.0.1"), Device: "lo"}, handshake.Ports{}), nil
	})
}
