package profile

import (
	"slices"
	"testing"

	"github.com/mpibench/mpibench/internal/read/profile"
	"github.com/mpibench/mpibench/results"
)

func TestTheNetworkIsNamedOnlyWhereTheCountersShowIt(t *testing.T) {
	const sent = 100 << 20
	ranks := []profile.Rank{{Host: "n1", Sent: []profile.Traffic{{Count: 1, Bytes: sent, OffHost: true}}}}
	for name, c := range map[string]struct {
		ethernet, infiniBand int64
		want                 []profile.Network
	}{
		"TCP":                 {sent, 0, []profile.Network{{Host: "n1", Path: results.PathTCP, Device: "eth0"}}},
		"RDMA":                {9000, sent, []profile.Network{{Host: "n1", Path: results.PathRDMA, Device: "mlx5_0:1", RateMbit: 200000}}},
		"both, as with IPoIB": {sent, sent, nil},
		"neither":             {sent / 10, 0, nil},
	} {
		got := networksOf(ranks, map[string][]portCounter{"n1": {
			{"/sys/class/net/lo/statistics/tx_bytes", 9 * sent, 0},
			{"/sys/class/net/eth0/statistics/tx_bytes", c.ethernet, -1},
			{"/sys/class/infiniband/mlx5_0/ports/1/counters/port_xmit_data", c.infiniBand / 4, 200000},
		}})
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}
