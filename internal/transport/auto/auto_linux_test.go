package auto

import (
	"net/netip"
	"testing"

	"github.com/mpibench/mpibench/internal/handshake"
	"github.com/mpibench/mpibench/internal/transport"
	"github.com/mpibench/mpibench/internal/transport/shm"
	"github.com/mpibench/mpibench/internal/transport/tcp"
	"github.com/mpibench/mpibench/internal/transport/transporttest"
)

func TestConformance(t *testing.T) {
	transporttest.Run(t, func(config transport.Config, secret handshake.Secret) (transport.Transport, error) {
		far := tcp.New(config, handshake.Identity{Secret: secret, From: netip.MustParseAddr("127.0.0.1"), Device: "lo"}, handshake.Ports{})
		return New(shm.New(config, secret), far, config.Rank, []int{0, 1, 0}[:config.Ranks]), nil
	})
}
